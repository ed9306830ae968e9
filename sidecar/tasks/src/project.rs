//! The project that a task was started in.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    pub folder: PathBuf,
    pub folder_id: FolderId,
    /// The settings file, if the user named one.
    pub config: Option<PathBuf>,
    /// The value at the task's start. It applies once the project's settings have gone.
    pub completed_ttl: Duration,
}

/// Names a folder whatever it is renamed to.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct FolderId {
    inode: u64,
    /// Inodes are reused, so the time of creation is compared too.
    created: Option<SystemTime>,
    /// Only where there is no time of creation, since a device's number can change at a reboot.
    device: Option<u64>,
}

impl FolderId {
    pub fn of(folder: &Path) -> io::Result<Self> {
        let found = folder.metadata()?;
        let created = found.created().ok().filter(|time| *time > SystemTime::UNIX_EPOCH);
        Ok(Self { inode: found.ino(), created, device: created.is_none().then(|| found.dev()) })
    }
}
