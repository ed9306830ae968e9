//! The process table, read only where it is asked about.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::Path;

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};
use zentry_engine::fact::{Process, ProcessId, ProcessTree};

use crate::os::{self, Stat};
use crate::paths;

/// An agent is near the top of its pane's tree; a build can put thousands of processes below it.
const MOST_PROCESSES: usize = 48;
const MOST_ARGS: usize = 256;

struct Table(Option<System>);

impl Table {
    /// A new one each time: sysinfo keeps a process's first name for good, which `exec` outdates.
    fn read(which: ProcessesToUpdate<'_>, kind: ProcessRefreshKind) -> Self {
        let mut table = System::new().ok();
        table.as_mut().map(|table| table.refresh_processes_specifics(which, false, kind.without_tasks()));
        Self(table)
    }

    fn of(pids: &[u32], kind: ProcessRefreshKind) -> Self {
        Self::read(ProcessesToUpdate::Some(&pids.iter().copied().map(Pid::from_u32).collect::<Vec<_>>()), kind)
    }

    fn get(&self, pid: u32) -> Option<&sysinfo::Process> {
        self.0.as_ref()?.process(Pid::from_u32(pid))
    }

    fn all(&self) -> impl Iterator<Item = &sysinfo::Process> {
        self.0.iter().flat_map(|table| table.processes().values())
    }
}

fn lossy(text: impl AsRef<OsStr>) -> String {
    text.as_ref().to_string_lossy().into_owned()
}

/// As it was when the process started; empty if it cannot be read.
pub fn environment(pid: u32) -> HashMap<String, String> {
    let table = Table::of(&[pid], ProcessRefreshKind::nothing().with_environ(UpdateKind::Always));
    let entries = table.get(pid).map_or(&[][..], sysinfo::Process::environ);
    entries
        .iter()
        .filter_map(|entry| lossy(entry).split_once('=').map(|(name, value)| (name.into(), value.into())))
        .collect()
}

pub fn argv(pid: u32) -> Vec<String> {
    let table = Table::of(&[pid], ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always));
    table.get(pid).map(|process| process.cmd().iter().map(lossy).collect()).unwrap_or_default()
}

pub fn is_alive(process: ProcessId) -> bool {
    os::stat(process.pid).is_some_and(|stat| stat.start == process.start)
}

pub fn tree(root: u32) -> Option<ProcessTree> {
    let mut found: Vec<(u32, Stat)> = vec![(root, os::stat(root)?)];
    let foreground = found[0].1.foreground?;
    let mut next = 0;
    while let Some((parent, _)) = found.get(next).copied().filter(|_| found.len() < MOST_PROCESSES) {
        let mut children: Vec<(u32, Stat)> =
            os::children(parent).into_iter().filter_map(|pid| Some((pid, os::stat(pid)?))).collect();
        children.sort_by_key(|(pid, stat)| (stat.group != foreground, stat.start, *pid));
        found.extend(children.into_iter().take(MOST_PROCESSES / 2));
        next += 1;
    }
    let always = UpdateKind::Always;
    let pids: Vec<u32> = found.iter().map(|(pid, _)| *pid).collect();
    let table = Table::of(&pids, ProcessRefreshKind::nothing().with_cmd(always).with_exe(always).with_cwd(always));
    let mut projects: HashMap<&Path, String> = HashMap::new();
    let describe = |(pid, stat): (u32, Stat)| {
        let process = table.get(pid)?;
        Some(Process {
            id: ProcessId { pid, start: stat.start },
            parent: stat.parent,
            group: stat.group,
            stopped: stat.stopped,
            started_at: process.start_time() * 1000,
            name: lossy(process.name()),
            exe: process.exe().map(lossy),
            argv: process.cmd().iter().take(MOST_ARGS).map(lossy).collect(),
            cwd: process.cwd().map(lossy),
            project: process
                .cwd()
                .map(|cwd| projects.entry(cwd).or_insert_with(|| lossy(paths::project_of(cwd))).clone()),
        })
    };
    Some(ProcessTree { processes: found.into_iter().filter_map(describe).collect(), foreground })
}

/// The processes by which this user is attached to Zellij sessions.
pub fn zellij_clients() -> Vec<u32> {
    let table = Table::read(ProcessesToUpdate::All, ProcessRefreshKind::nothing());
    let named = table.all().filter(|process| lossy(process.name()).trim_start_matches('.').starts_with("zellij"));
    let is_client = |pid: &u32| {
        let in_front = os::stat(*pid).is_some_and(|stat| stat.foreground.is_some());
        in_front && environment(*pid).get("HOME").is_some_and(|home| Path::new(home) == paths::home())
    };
    named.map(|process| process.pid().as_u32()).filter(is_client).collect()
}

/// Whether this process, or an ancestor, is a pane's first process.
pub fn runs_in_zellij_pane() -> bool {
    let ancestors = os::ancestors();
    let table = Table::of(&ancestors, ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always));
    let is_server = |process: &sysinfo::Process| {
        lossy(process.name()).contains("zellij") && process.cmd().iter().any(|arg| arg == "--server")
    };
    table.all().any(is_server)
}
