//! Everything that differs between operating systems, behind [`System`].

#[cfg(all(target_os = "linux", debug_assertions))]
mod fake_macos;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
#[cfg(any(target_os = "macos", debug_assertions))]
mod procargs;
#[cfg(target_os = "linux")]
mod tty_watch;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::pin::Pin;

use zentry_wire::Millis;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stat {
    pub parent: u32,
    pub group: u32,
    /// The process group that has this process's terminal, if it has one.
    pub foreground: Option<u32>,
    pub stopped: bool,
    /// It has not called `exec` since it was forked.
    pub is_fork: bool,
    /// In the system's own unit.
    pub start: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Description {
    /// The kernel's short name for it.
    pub name: String,
    pub exe: Option<PathBuf>,
    pub cwd: Option<PathBuf>,
    pub started_at: Millis,
}

/// Reads one process's [`Stat`] again and again.
pub type Probe = Box<dyn Fn() -> Option<Stat> + Send + Sync>;

#[derive(Debug, Default)]
pub struct TtyEvents {
    /// The watches whose terminals were written to. Each fires once.
    pub written: Vec<i32>,
    /// Some terminal has been opened or closed.
    pub came_or_went: bool,
}

/// Notifies of writes to quiet terminals, so that they need not be polled.
pub trait TtyWatch: Send + Sync {
    fn add(&self, terminal: &Path) -> Option<i32>;
    /// Since the last call.
    fn events(&self) -> TtyEvents;
    /// Ends once there are events.
    fn wait(&self) -> Pin<Box<dyn Future<Output = ()> + Send + '_>>;
}

/// The folders that Zellij chooses on this system, unless it is told otherwise.
pub struct ZellijDirs {
    pub cache: PathBuf,
    pub config: PathBuf,
    pub runtime: Option<PathBuf>,
}

pub trait System: Sync {
    /// `None` for a process that has ended, even if nobody has waited for it.
    fn stat(&self, pid: u32) -> Option<Stat>;
    fn probe(&self, pid: u32) -> Option<Probe> {
        Some(Box::new(move || stat(pid)))
    }
    fn children(&self, pid: u32) -> Vec<u32>;
    /// The kernel's short name for it.
    fn name(&self, pid: u32) -> Option<String>;
    /// May block while a process's folder is on a hung mount.
    fn describe(&self, pids: &[u32]) -> HashMap<u32, Description>;
    /// With its empty arguments.
    fn argv(&self, pid: u32) -> Vec<String>;
    /// As it was when the process started. It is empty if it cannot be read, as that of Apple's own shells on macOS.
    fn environment(&self, pid: u32) -> HashMap<String, String>;
    /// A path that runs the very program that the process runs, even after an upgrade.
    fn program(&self, pid: u32) -> Option<PathBuf>;
    /// The bytes that this process alone takes, in memory or swapped out. Files that it maps are left out.
    fn memory(&self, pid: u32) -> Option<u64>;
    fn open_files(&self, pid: u32) -> Vec<PathBuf>;
    /// The TCP ports that a process listens on, over IPv4.
    fn listening_ports(&self, pid: u32) -> Vec<u16>;
    /// Whether an agent's own note of its start time is this process's. `None` where they cannot be compared.
    fn is_same_start(&self, _noted: &str, _start: u64) -> Option<bool> {
        None
    }

    /// The pseudo-terminal that a process belongs to.
    fn terminal(&self, pid: u32) -> Option<PathBuf>;
    /// The kernel stamps a terminal with its last write only when the stamp is about this many seconds old.
    fn terminal_stamp_step(&self) -> i64;
    /// Without a watch, quiet terminals are polled as often as busy ones.
    fn tty_watch(&self) -> Option<Box<dyn TtyWatch>> {
        None
    }
    fn can_watch_folders(&self) -> bool {
        true
    }

    fn machine_id(&self) -> Option<String> {
        sysinfo::Product::uuid().ok()
    }
    /// Where the user's temporary files go, whatever `TMPDIR` says.
    fn temp_dir(&self) -> PathBuf;
    /// What a login sets `XDG_RUNTIME_DIR` to, if that folder is there.
    fn login_runtime_dir(&self) -> Option<PathBuf> {
        None
    }
    fn zellij_dirs(&self) -> ZellijDirs;
    fn notice_command(&self, title: &str, body: &str) -> Vec<String>;
}

/// glibc gives threads heaps of their own, and each grows to the largest job that it has had. The sidecar's jobs go to
/// any thread, so its memory would creep up for hours.
pub fn use_one_heap() {
    #[cfg(target_env = "gnu")]
    #[expect(unsafe_code)]
    // SAFETY: it only sets a number in the allocator.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}

#[cfg(target_os = "macos")]
pub fn system() -> &'static dyn System {
    &macos::MacOs
}

#[cfg(target_os = "linux")]
pub fn system() -> &'static dyn System {
    #[cfg(debug_assertions)]
    if fake_macos::is_chosen() {
        return &fake_macos::FakeMacOs;
    }
    &linux::Linux
}

pub fn stat(pid: u32) -> Option<Stat> {
    system().stat(pid)
}

/// This process's ancestors, the nearest first.
pub fn ancestors() -> Vec<u32> {
    lineage(std::os::unix::process::parent_id()).collect()
}

/// The process, then its ancestors.
pub fn lineage(pid: u32) -> impl Iterator<Item = u32> {
    std::iter::successors(Some(pid), |pid| Some(stat(*pid)?.parent).filter(|parent| *parent > 1)).take(64)
}

/// Every process, which takes some milliseconds.
pub fn process_table() -> Option<sysinfo::System> {
    let mut table = sysinfo::System::new().ok()?;
    let kind = sysinfo::ProcessRefreshKind::nothing().without_tasks();
    table.refresh_processes_specifics(sysinfo::ProcessesToUpdate::All, true, kind);
    Some(table)
}

/// The home that the system has on record for this user, whatever `HOME` says.
pub(crate) fn account_home() -> Option<PathBuf> {
    Some(nix::unistd::User::from_uid(nix::unistd::getuid()).ok()??.dir)
}

/// For systems that cannot list one process's children.
fn children_from_table(pid: u32) -> Vec<u32> {
    let table = process_table();
    let all = table.iter().flat_map(|table| table.processes().values());
    let children = all.filter(|process| process.parent().is_some_and(|parent| parent.as_u32() == pid));
    children.map(|process| process.pid().as_u32()).collect()
}

fn argv_from<'a>(words: impl Iterator<Item = &'a [u8]>) -> Vec<String> {
    let mut argv: Vec<String> = words.map(|word| String::from_utf8_lossy(word).into_owned()).collect();
    // A program that overwrites its command line with a title pads it with zeros.
    if argv.iter().skip(1).all(String::is_empty) {
        argv.retain(|word| !word.is_empty());
    }
    argv
}

fn environment_from<'a>(entries: impl Iterator<Item = &'a [u8]>) -> HashMap<String, String> {
    let variable =
        |entry| String::from_utf8_lossy(entry).split_once('=').map(|(name, value)| (name.into(), value.into()));
    entries.filter_map(variable).collect()
}
