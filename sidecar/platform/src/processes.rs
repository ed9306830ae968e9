//! The process table, read only where it is asked about.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use zentry_engine::fact::{Process, ProcessId, ProcessTree};

use crate::os::{self, Stat};
use crate::paths;

/// An agent is near the top of its pane's tree; a build can put thousands of processes below it.
const MOST_PROCESSES: usize = 48;
const MOST_ARGS: usize = 256;

/// As it was when the process started; empty if it cannot be read.
pub fn environment(pid: u32) -> HashMap<String, String> {
    os::system().environment(pid)
}

/// The first readable environment among these processes. macOS hides that of its own shells.
pub fn first_environment(pids: impl IntoIterator<Item = u32>) -> HashMap<String, String> {
    pids.into_iter().map(environment).find(|variables| !variables.is_empty()).unwrap_or_default()
}

pub fn argv(pid: u32) -> Vec<String> {
    os::system().argv(pid)
}

pub fn is_alive(process: ProcessId) -> bool {
    os::stat(process.pid).is_some_and(|stat| stat.start == process.start)
}

/// The process, then each generation in turn, with the foreground job first.
pub fn descendants(root: u32) -> Vec<(u32, Stat)> {
    let mut found: Vec<(u32, Stat)> = os::stat(root).map(|stat| (root, stat)).into_iter().collect();
    let mut next = 0;
    while let Some((parent, _)) = found.get(next).copied().filter(|_| found.len() < MOST_PROCESSES) {
        let mut children: Vec<(u32, Stat)> =
            os::system().children(parent).into_iter().filter_map(|pid| Some((pid, os::stat(pid)?))).collect();
        children.sort_by_key(|(pid, stat)| (Some(stat.group) != found[0].1.foreground, stat.start, *pid));
        found.extend(children.into_iter().take(MOST_PROCESSES / 2));
        next += 1;
    }
    found
}

/// The first processes of a server's panes. A command that a plugin runs has no terminal.
pub fn children_with_terminal(server: u32) -> Vec<u32> {
    let has_terminal = |pid: &u32| os::stat(*pid).is_some_and(|stat| stat.foreground.is_some());
    os::system().children(server).into_iter().filter(has_terminal).collect()
}

/// Without the processes' projects. This may block.
pub fn tree(root: u32) -> Option<ProcessTree> {
    let found = descendants(root);
    let foreground = found.first()?.1.foreground?;
    let mut descriptions = os::system().describe(&found.iter().map(|(pid, _)| *pid).collect::<Vec<_>>());
    let text = |path: PathBuf| path.to_string_lossy().into_owned();
    let describe = |(pid, stat): (u32, Stat)| {
        let description = descriptions.remove(&pid)?;
        Some(Process {
            id: ProcessId { pid, start: stat.start },
            parent: stat.parent,
            group: stat.group,
            stopped: stat.stopped,
            is_fork: stat.is_fork,
            started_at: description.started_at,
            name: description.name,
            exe: description.exe.map(text),
            argv: argv(pid).into_iter().take(MOST_ARGS).collect(),
            cwd: description.cwd.map(text),
            project: None,
        })
    };
    Some(ProcessTree { processes: found.into_iter().filter_map(describe).collect(), foreground })
}

fn is_zellij(name: &str) -> bool {
    name.trim_start_matches('.').starts_with("zellij")
}

/// This reads the whole table.
pub fn zellij_processes() -> Vec<u32> {
    let table = os::process_table();
    let all = table.iter().flat_map(|table| table.processes().values());
    all.filter(|process| is_zellij(&process.name().to_string_lossy())).map(|process| process.pid().as_u32()).collect()
}

/// The processes by which this user is attached to Zellij sessions.
pub fn zellij_clients() -> Vec<u32> {
    let is_client = |pid: &u32| {
        let in_front = os::stat(*pid).is_some_and(|stat| stat.foreground.is_some());
        in_front && environment(*pid).get("HOME").is_some_and(|home| Path::new(home) == paths::home())
    };
    zellij_processes().into_iter().filter(is_client).collect()
}

/// If this is a Zellij server, the socket that it was started on. A rename changes the name, but not the folder.
pub fn zellij_server_socket(pid: u32) -> Option<PathBuf> {
    os::name(pid).filter(|name| is_zellij(name))?;
    argv(pid).into_iter().skip_while(|arg| arg != "--server").nth(1).map(PathBuf::from)
}

/// Whether this process, or an ancestor, is a pane's first process.
pub fn runs_in_zellij_pane() -> bool {
    os::ancestors().into_iter().any(|pid| zellij_server_socket(pid).is_some())
}
