//! Sessions, as files show them.

use std::env;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::PathBuf;

use zentry_wire::Millis;

use crate::{clock, os, paths};

const CONTRACT: &str = "contract_version_1";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Socket {
    pub name: String,
    pub path: PathBuf,
    /// These two outlast a rename of the session.
    pub inode: u64,
    pub created: Millis,
}

pub fn socket_dir() -> PathBuf {
    let chosen = env::var_os("ZELLIJ_SOCKET_DIR").map(PathBuf::from).or_else(os::zellij_runtime_dir);
    chosen.unwrap_or_else(|| env::temp_dir().join(format!("zellij-{}", paths::uid()))).join(CONTRACT)
}

/// A killed server leaves its socket behind, so some of these may not answer.
pub fn sockets() -> Vec<Socket> {
    let socket = |entry: std::fs::DirEntry| {
        let metadata =
            entry.metadata().ok().filter(|file| file.file_type().is_socket() && file.uid() == paths::uid())?;
        let (name, created) =
            (entry.file_name().to_string_lossy().into_owned(), clock::millis(metadata.modified().ok()?));
        Some(Socket { name, path: entry.path(), inode: metadata.ino(), created })
    };
    socket_dir().read_dir().into_iter().flatten().flatten().filter_map(socket).collect()
}

/// Whether Zellij has kept an ended session of this name, to bring back on attach.
pub fn is_saved(name: &str) -> bool {
    os::zellij_cache_dir().join(CONTRACT).join("session_info").join(name).join("session-layout.kdl").exists()
}
