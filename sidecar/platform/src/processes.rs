//! The process table, read only where it is asked about.

use std::collections::HashMap;
use std::path::PathBuf;

use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};
use zentry_engine::fact::{Process, ProcessId, ProcessTree};

use crate::os::{self, Stat};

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

/// Much cheaper than [`is_alive`], but true also of a zombie, and of another process that has taken the pid.
pub fn exists(pid: u32) -> bool {
    let pid = i32::try_from(pid).ok().and_then(Pid::from_raw);
    pid.is_some_and(|pid| test_kill_process(pid) != Err(Errno::SRCH))
}

pub fn is_alive(process: ProcessId) -> bool {
    os::stat(process.pid).is_some_and(|stat| stat.start == process.start)
}

/// Those that have not ended.
pub fn children(pid: u32) -> impl Iterator<Item = (u32, Stat)> {
    os::system().children(pid).into_iter().filter_map(|child| Some((child, os::stat(child)?)))
}

/// The process, then each generation in turn, with the foreground job first.
pub fn descendants(root: u32) -> Vec<(u32, Stat)> {
    let mut found: Vec<(u32, Stat)> = os::stat(root).map(|stat| (root, stat)).into_iter().collect();
    let mut next = 0;
    while let Some((parent, _)) = found.get(next).copied().filter(|_| found.len() < MOST_PROCESSES) {
        let mut children: Vec<(u32, Stat)> = children(parent).collect();
        children.sort_by_key(|(pid, stat)| (Some(stat.group) != found[0].1.foreground, stat.start, *pid));
        found.extend(children.into_iter().take(MOST_PROCESSES / 2));
        next += 1;
    }
    found
}

/// The memory of a process and of all below it. `None` if it has ended, or cannot be measured.
pub fn tree_memory(root: ProcessId) -> Option<u64> {
    let system = os::system();
    let (mut total, mut left) = (system.memory(root.pid).filter(|_| is_alive(root))?, system.children(root.pid));
    while let Some(pid) = left.pop() {
        total += system.memory(pid).unwrap_or(0);
        left.extend(system.children(pid));
    }
    Some(total)
}

/// The first processes of a server's panes. A command that a plugin runs has no terminal.
pub fn children_with_terminal(server: u32) -> Vec<u32> {
    children(server).filter(|(_, stat)| stat.foreground.is_some()).map(|(pid, _)| pid).collect()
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

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};

    use crate::{clock, os};

    #[test]
    fn a_processs_start_is_known_to_within_a_tick() {
        let before = clock::now();
        let mut child = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
        let (after, started_at) = (clock::now(), os::system().describe(&[child.id()])[&child.id()].started_at);
        child.wait().unwrap();
        assert!((before - 20..=after).contains(&started_at), "{started_at} is not between {before} and {after}");
    }
}
