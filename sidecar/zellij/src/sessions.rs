//! Sessions, as files show them.

use std::collections::BTreeSet;
use std::env;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use zentry_platform::{clock, os, paths, processes};
use zentry_wire::Millis;

use crate::processes::server_socket;

const CONTRACT: &str = "contract_version_1";

pub const SOCKET_VARIABLE: &str = "ZELLIJ_SOCKET_DIR";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Socket {
    pub name: String,
    pub path: PathBuf,
    /// These two outlast a rename of the session.
    pub inode: u64,
    pub created: Millis,
}

impl Socket {
    /// False once a new session of the same name has taken the path of a killed one.
    pub(crate) fn is_at_its_path(&self) -> bool {
        self.path.parent().into_iter().flat_map(sockets_in).any(|found| found == *self)
    }
}

pub(crate) fn socket_dir() -> PathBuf {
    let chosen = env::var_os(SOCKET_VARIABLE).map(PathBuf::from).or_else(|| os::system().zellij_dirs().runtime);
    chosen.unwrap_or_else(|| env::temp_dir().join(format!("zellij-{}", paths::uid()))).join(CONTRACT)
}

/// Holds a link to each folder of sockets that a command has seen.
pub fn registry() -> PathBuf {
    paths::runtime_dir().join("zellij-folders")
}

/// Zellij's folder follows `TMPDIR` and other variables, so the sidecar's own may not be the only one in use.
pub fn register_folder() {
    let is_own = |pid: &u32| processes::environment(*pid).get("HOME").is_some_and(|home| paths::home() == *home);
    let around = |pid: u32| Some(server_socket(pid).filter(|_| is_own(&pid))?.parent()?.to_owned());
    for folder in os::ancestors().into_iter().filter_map(around).chain([socket_dir()]) {
        let link = registry().join(paths::short_hash(&folder));
        if !link.exists() && folder.is_absolute() && folder.exists() {
            // Without it, only that folder's sessions are missed, and `zentry doctor` says so.
            std::fs::create_dir_all(registry()).and_then(|()| std::os::unix::fs::symlink(folder, link)).ok();
        }
    }
}

/// This process's own folder, and the registered ones that are still there.
pub fn folders() -> BTreeSet<PathBuf> {
    let links = registry().read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let follow = |link: PathBuf| link.canonicalize().inspect_err(|_| drop(std::fs::remove_file(&link))).ok();
    links.filter_map(follow).chain([socket_dir().canonicalize().unwrap_or_else(|_| socket_dir())]).collect()
}

/// The sockets of the versions of Zellij that speak another protocol. Their folders lie beside `folder`.
pub(crate) fn of_other_versions(folder: &Path) -> Vec<Socket> {
    let beside = folder.parent().and_then(|parent| parent.read_dir().ok()).into_iter().flatten().flatten();
    beside.filter(|entry| entry.file_name() != CONTRACT).flat_map(|entry| sockets_in(&entry.path())).collect()
}

/// Those that the `zellij` program finds from here.
pub fn sockets() -> Vec<Socket> {
    sockets_in(&socket_dir())
}

/// Those that it finds with [`SOCKET_VARIABLE`] set to `folder`.
pub fn sockets_under(folder: &Path) -> Vec<Socket> {
    sockets_in(&folder.join(CONTRACT))
}

/// A killed server leaves its socket behind, so some of these may not answer.
pub(crate) fn sockets_in(folder: &Path) -> Vec<Socket> {
    let socket = |entry: std::fs::DirEntry| {
        let metadata =
            entry.metadata().ok().filter(|file| file.file_type().is_socket() && file.uid() == paths::uid())?;
        let (name, created) =
            (entry.file_name().to_string_lossy().into_owned(), clock::millis(metadata.modified().ok()?));
        Some(Socket { name, path: entry.path(), inode: metadata.ino(), created })
    };
    folder.read_dir().into_iter().flatten().flatten().filter_map(socket).collect()
}

/// Where Zellij keeps what it saves of the session.
pub(crate) fn info_dir(name: &str) -> PathBuf {
    os::system().zellij_dirs().cache.join(CONTRACT).join("session_info").join(name)
}

#[cfg(test)]
mod tests {
    use std::os::unix::net::UnixListener;

    use super::*;

    #[test]
    fn a_socket_is_not_the_one_that_took_its_path() {
        let folder = tempfile::tempdir().unwrap();
        let (path, next) = (folder.path().join("work"), folder.path().join("next"));
        let _killed = UnixListener::bind(&path).unwrap();
        let [old] = &sockets_in(folder.path())[..] else { panic!("one socket is there") };
        assert!(old.is_at_its_path());
        let _successor = UnixListener::bind(&next).unwrap();
        std::fs::rename(next, path).unwrap();
        assert!(!old.is_at_its_path() && sockets_in(folder.path())[0].is_at_its_path());
    }
}
