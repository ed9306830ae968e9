//! Zellij's own servers and clients, in the process table.

use std::path::{Path, PathBuf};

use zentry_platform::processes::{argv, environment};
use zentry_platform::{os, paths};

fn is_zellij(name: &str) -> bool {
    name.trim_start_matches('.').starts_with("zellij")
}

/// This reads the whole table.
pub(crate) fn all() -> Vec<u32> {
    let table = os::process_table();
    let listed = table.iter().flat_map(|table| table.processes().values());
    listed
        .filter(|process| is_zellij(&process.name().to_string_lossy()))
        .map(|process| process.pid().as_u32())
        .collect()
}

/// The processes by which this user is attached to Zellij sessions.
pub fn clients() -> Vec<u32> {
    let is_client = |pid: &u32| {
        let in_front = os::stat(*pid).is_some_and(|stat| stat.foreground.is_some());
        in_front && environment(*pid).get("HOME").is_some_and(|home| Path::new(home) == paths::home())
    };
    all().into_iter().filter(is_client).collect()
}

/// If this is a Zellij server, the socket that it was started on. A rename changes the name, but not the folder.
pub fn server_socket(pid: u32) -> Option<PathBuf> {
    os::system().name(pid).filter(|name| is_zellij(name))?;
    argv(pid).into_iter().skip_while(|arg| arg != "--server").nth(1).map(PathBuf::from)
}

/// Whether this process, or an ancestor, is a pane's first process.
pub(crate) fn is_in_pane() -> bool {
    os::ancestors().into_iter().any(|pid| server_socket(pid).is_some())
}
