//! Reads files with a size limit, and writes them atomically.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rustix::fs::{Mode, OFlags};
use zentry_atomic::Durability;

const USUAL_MODE: u32 = 0o644;

/// What an edit did to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileState {
    Changed,
    Unchanged,
}

/// Reads at most `limit + 1` bytes, so the caller can tell that a file is too long without reading it all.
pub fn read_limited(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    // Opening a named pipe would otherwise wait for its writer for ever.
    let file = File::from(rustix::fs::open(path, OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty())?);
    rustix::fs::fcntl_setfl(&file, OFlags::empty())?;
    let mut bytes = Vec::new();
    file.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// `None` if there is no such file.
pub fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    match read_limited(path, zentry_engine::user_file::MAX_SIZE) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some).with_context(|| format!("cannot read {}", path.display())),
    }
}

/// The file that `path` leads to, even if the last link dangles.
pub fn follow_links(path: &Path) -> PathBuf {
    let step = |path: &PathBuf| Some(path.parent()?.join(fs::read_link(path).ok()?));
    std::iter::successors(Some(path.to_owned()), step).take(40).last().unwrap_or_else(|| path.to_owned())
}

/// Replaces a file in one step. A symbolic link stays a link, and the mode is kept.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes, USUAL_MODE, Durability::Synced)
}

/// As [`write`], but only its owner may read a new file.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes, zentry_atomic::PRIVATE, Durability::Synced)
}

/// As [`write`], without waiting for the disk: for files that mean nothing after a reboot.
pub fn write_volatile(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes, USUAL_MODE, Durability::Volatile)
}

fn replace(path: &Path, bytes: &[u8], new_mode: u32, durability: Durability) -> Result<()> {
    let path = follow_links(path);
    let permissions = path.metadata().map_or(PermissionsExt::from_mode(new_mode), |metadata| metadata.permissions());
    ensure!(!permissions.readonly(), "{} is read-only; make it writable, or edit it by hand", path.display());
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)
        .and_then(|()| zentry_atomic::write(&path, bytes, permissions.mode(), durability))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Returns true if the file had to be written.
pub fn write_if_changed(path: &Path, bytes: &[u8]) -> Result<bool> {
    let same = read_limited(path, bytes.len()).is_ok_and(|present| present == bytes);
    if !same {
        write(path, bytes)?;
    }
    Ok(!same)
}
