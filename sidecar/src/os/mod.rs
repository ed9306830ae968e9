//! Everything that differs between operating systems. sysinfo covers the rest of the process table.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod system;
#[cfg(target_os = "linux")]
mod tripwires;

pub use system::*;
#[cfg(target_os = "linux")]
pub use tripwires::Tripwires;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
pub enum Trip {
    Wire(i32),
    /// Some terminal has been opened or closed.
    Terminals,
}

/// The parts of a process that sysinfo does not tell.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stat {
    pub parent: u32,
    pub group: u32,
    /// The process group that has this process's terminal, if it has one.
    pub foreground: Option<u32>,
    pub stopped: bool,
    pub start: u64,
}

/// This process's ancestors, the nearest first.
pub fn ancestors() -> Vec<u32> {
    lineage(std::os::unix::process::parent_id()).collect()
}

/// The process, then its ancestors.
pub fn lineage(pid: u32) -> impl Iterator<Item = u32> {
    std::iter::successors(Some(pid), |pid| Some(stat(*pid)?.parent).filter(|parent| *parent > 1)).take(64)
}

/// For systems that cannot list one process's children.
fn children_from_table(pid: u32) -> Vec<u32> {
    let Ok(mut table) = sysinfo::System::new() else { return Vec::new() };
    let kind = sysinfo::ProcessRefreshKind::nothing().without_tasks();
    table.refresh_processes_specifics(sysinfo::ProcessesToUpdate::All, true, kind);
    let is_child = |process: &&sysinfo::Process| process.parent().is_some_and(|parent| parent.as_u32() == pid);
    table.processes().values().filter(is_child).map(|process| process.pid().as_u32()).collect()
}
