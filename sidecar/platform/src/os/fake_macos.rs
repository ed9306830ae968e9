//! Linux, showing no more than macOS does, so that tests can run Zentry under macOS's restrictions.
//!
//! The system's own shells hide their environment, nothing tells of a write to a terminal or a folder, and what only
//! `/proc` knows is unknown. Release builds leave this out.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use super::linux::{self, Linux};
use super::{Description, Stat, System, ZellijDirs, procargs};

/// Of the programs that macOS ships, those that run in panes. Debian's `sh` is dash.
const RESTRICTED: [&str; 8] = ["sh", "dash", "bash", "zsh", "env", "script", "sleep", "ssh"];

pub struct FakeMacOs;

pub fn is_chosen() -> bool {
    static CHOSEN: LazyLock<bool> =
        LazyLock::new(|| std::env::var_os("ZENTRY_TEST_OS").is_some_and(|os| os == "macos"));
    *CHOSEN
}

fn exe(pid: u32) -> Option<PathBuf> {
    Linux.program(pid)?.read_link().ok()
}

/// As `KERN_PROCARGS2` would give it.
fn procargs(pid: u32) -> Vec<u8> {
    let is_shipped = |exe: &PathBuf| exe.starts_with("/usr/bin") || exe.starts_with("/bin");
    let is_restricted =
        exe(pid).is_none_or(|exe| is_shipped(&exe) && RESTRICTED.iter().any(|name| exe.ends_with(name)));
    let arguments = linux::read(pid, "cmdline");
    let count = arguments.iter().filter(|byte| **byte == 0).count() as u32;
    let environment = if is_restricted { Vec::new() } else { linux::read(pid, "environ") };
    [&count.to_ne_bytes(), &b"program\0\0\0"[..], &arguments, &environment].concat()
}

impl System for FakeMacOs {
    fn stat(&self, pid: u32) -> Option<Stat> {
        // In microseconds, so that nothing can rely on Linux's ticks.
        Linux.stat(pid).map(|stat| Stat { start: stat.start * 10_000, ..stat })
    }

    fn children(&self, pid: u32) -> Vec<u32> {
        Linux.children(pid)
    }

    fn name(&self, pid: u32) -> Option<String> {
        // It is the executable's name there, and neither a script's nor a title's.
        Some(exe(pid)?.file_name()?.to_string_lossy().chars().take(16).collect())
    }

    fn describe(&self, pids: &[u32]) -> HashMap<u32, Description> {
        let rename = |(pid, description)| Some((pid, Description { name: self.name(pid)?, ..description }));
        Linux.describe(pids).into_iter().filter_map(rename).collect()
    }

    fn argv(&self, pid: u32) -> Vec<String> {
        procargs::argv(&procargs(pid))
    }

    fn environment(&self, pid: u32) -> HashMap<String, String> {
        procargs::environment(&procargs(pid))
    }

    fn program(&self, pid: u32) -> Option<PathBuf> {
        exe(pid).filter(|exe| exe.exists())
    }

    fn memory(&self, pid: u32) -> Option<u64> {
        Linux.memory(pid)
    }

    fn open_files(&self, pid: u32) -> Vec<PathBuf> {
        Linux.open_files(pid).into_iter().filter(|path| path.is_absolute()).collect()
    }

    fn listening_ports(&self, pid: u32) -> Vec<u16> {
        Linux.listening_ports(pid)
    }

    fn terminal(&self, pid: u32) -> Option<PathBuf> {
        Linux.terminal(pid)
    }

    fn terminal_stamp_step(&self) -> i64 {
        Linux.terminal_stamp_step()
    }

    fn can_watch_folders(&self) -> bool {
        false
    }

    fn temp_dir(&self) -> PathBuf {
        Linux.temp_dir()
    }

    /// Zellij itself still runs on Linux.
    fn zellij_dirs(&self) -> ZellijDirs {
        Linux.zellij_dirs()
    }

    fn notice_command(&self, title: &str, body: &str) -> Vec<String> {
        Linux.notice_command(title, body)
    }
}
