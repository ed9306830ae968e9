//! The one atomic write. It is a crate because `tasks` and `platform` both need it, and neither knows the other.

use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// How a temporary file's name starts. A writer that is killed may leave one behind.
pub const DRAFT_PREFIX: &str = ".zentry-";
/// The mode of a file that only its owner may read.
pub const PRIVATE: u32 = 0o600;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    /// Waits for the disk, so that the file survives a loss of power.
    Synced,
    Volatile,
}

/// A reader sees the old file or the new one, never a part. A symbolic link at `path` is replaced, not followed.
pub fn write(path: &Path, bytes: &[u8], mode: u32, durability: Durability) -> io::Result<()> {
    let mut draft = tempfile::Builder::new().prefix(DRAFT_PREFIX).tempfile_in(path.parent().unwrap_or(path))?;
    draft.as_file_mut().write_all(bytes)?;
    draft.as_file().set_permissions(Permissions::from_mode(mode))?;
    if durability == Durability::Synced {
        draft.as_file().sync_data()?;
    }
    draft.persist(path)?;
    Ok(())
}
