//! What a pane's shell is doing, as its processes tell.

use rustix::fs::{Mode, OFlags};
use zentry_engine::fact::{Process, ProcessId};
use zentry_engine::parking;
use zentry_platform::os::{self, Stat};
use zentry_platform::processes::{self, children};

pub fn is_interactive(pid: u32) -> bool {
    let (name, argv) = (os::system().name(pid).unwrap_or_default(), processes::argv(pid));
    parking::is_interactive_shell(&Process { name, argv, ..Process::default() })
}

/// Whether this is the pane's shell, with the terminal to itself and nothing left to read.
///
/// `last_agent` is one that the shell has run. It waits for no child that is older than that.
pub fn waits_for_input(server: u32, pid: u32, last_agent: Option<ProcessId>) -> Option<bool> {
    let shell = os::stat(pid).filter(|shell| shell.foreground == Some(shell.group))?;
    (shell.parent == server || is_interactive(pid)).then_some(())?;
    let is_new = |child: &Stat| last_agent.is_none_or(|agent| child.start > agent.start);
    let is_busy = children(pid).any(|(_, child)| child.group == shell.group && is_new(&child));
    let flags = OFlags::RDONLY | OFlags::NOCTTY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let terminal = rustix::fs::open(os::system().terminal(pid)?, flags, Mode::empty()).ok()?;
    Some(!is_busy && rustix::io::ioctl_fionread(terminal).ok()? == 0)
}

/// What the shell keeps running for itself beside a live agent, such as a prompt's worker.
///
/// A job that a person starts has a process group of its own, on the shell's terminal.
pub fn helpers(pid: u32, agent: ProcessId) -> Vec<u32> {
    let Some(shell) = os::stat(pid).filter(|_| is_interactive(pid)) else { return Vec::new() };
    let (terminal, above_agent) = (os::system().terminal(pid), Vec::from_iter(os::lineage(agent.pid)));
    let is_job = |(child, stat): &(u32, Stat)| stat.group != shell.group && os::system().terminal(*child) == terminal;
    children(pid).filter(|child| !is_job(child)).map(|(pid, _)| pid).filter(|pid| !above_agent.contains(pid)).collect()
}

pub fn runs_only(pid: u32, helpers: &[u32]) -> bool {
    children(pid).all(|(child, _)| helpers.contains(&child))
}
