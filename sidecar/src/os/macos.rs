//! macOS, through libproc.
#![allow(unsafe_code)]

use std::path::PathBuf;

use super::Stat;
use crate::paths;

/// Every write stamps the terminal.
pub const TERMINAL_STAMP_STEP: i64 = 0;

const NO_TERMINAL: u32 = u32::MAX;

fn info(pid: u32) -> Option<libc::proc_bsdinfo> {
    let size = size_of::<libc::proc_bsdinfo>() as libc::c_int;
    // SAFETY: the struct is plain integers, and the kernel writes at most `size` bytes to it.
    unsafe {
        let mut info: libc::proc_bsdinfo = std::mem::zeroed();
        let written = libc::proc_pidinfo(pid as libc::c_int, libc::PROC_PIDTBSDINFO, 0, (&raw mut info).cast(), size);
        (written == size && info.pbi_status != libc::SZOMB).then_some(info)
    }
}

/// `None` for a process that has ended, even if nobody has waited for it.
pub fn stat(pid: u32) -> Option<Stat> {
    let info = info(pid)?;
    Some(Stat {
        parent: info.pbi_ppid,
        group: info.pbi_pgid,
        foreground: (info.e_tdev != NO_TERMINAL).then_some(info.e_tpgid),
        stopped: info.pbi_status == libc::SSTOP,
        start: info.pbi_start_tvsec * 1_000_000 + info.pbi_start_tvusec,
    })
}

/// For asking about one process again and again.
#[derive(Debug)]
pub struct Probe(u32);

impl Probe {
    pub fn new(pid: u32) -> Option<Self> {
        Some(Self(pid))
    }

    pub fn stat(&self) -> Option<Stat> {
        stat(self.0)
    }
}

pub fn children(pid: u32) -> Vec<u32> {
    let mut pids = [0u32; 1024];
    let size = size_of_val(&pids) as libc::c_int;
    // SAFETY: the kernel writes at most `size` bytes to the array.
    let count = unsafe { libc::proc_listchildpids(pid as libc::pid_t, pids.as_mut_ptr().cast(), size) };
    match usize::try_from(count) {
        Ok(count) if count < pids.len() => pids[..count].to_vec(),
        _ => super::children_from_table(pid),
    }
}

/// The kernel's short name for it.
pub fn name(pid: u32) -> Option<String> {
    let bytes: Vec<u8> = info(pid)?.pbi_comm.iter().map(|byte| *byte as u8).take_while(|byte| *byte != 0).collect();
    String::from_utf8(bytes).ok()
}

fn lsof(pid: u32, filters: &[&str]) -> Vec<String> {
    let output = std::process::Command::new("/usr/sbin/lsof")
        .args(["-nP", "-Fn", "-a", "-p", &pid.to_string()])
        .args(filters)
        .output();
    let listed = output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default();
    listed.lines().filter_map(|line| line.strip_prefix('n')).map(str::to_owned).collect()
}

pub fn open_files(pid: u32) -> Vec<PathBuf> {
    lsof(pid, &[]).into_iter().map(PathBuf::from).collect()
}

/// The TCP ports that a process listens on, over IPv4.
pub fn listening_ports(pid: u32) -> Vec<u16> {
    lsof(pid, &["-i4TCP", "-sTCP:LISTEN"])
        .iter()
        .filter_map(|address| address.rsplit(':').next()?.parse().ok())
        .collect()
}

/// The pseudo-terminal that a process belongs to.
pub fn terminal(pid: u32) -> Option<PathBuf> {
    let device = info(pid)?.e_tdev;
    (device != NO_TERMINAL).then(|| format!("/dev/ttys{:03}", device & 0x00ff_ffff).into())
}

/// Agents note their start time here in a form that cannot be compared.
pub fn is_same_start(_noted: &str, _start: u64) -> Option<bool> {
    None
}

pub fn zellij_cache_dir() -> PathBuf {
    paths::home().join("Library/Caches/org.Zellij-Contributors.Zellij")
}

pub fn zellij_config_dir() -> PathBuf {
    paths::home().join("Library/Application Support/org.Zellij-Contributors.Zellij")
}

pub fn zellij_runtime_dir() -> Option<PathBuf> {
    None
}

pub fn notice_command(title: &str, body: &str) -> Vec<String> {
    let script = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run";
    ["osascript", "-e", script, "--", title, body].map(String::from).into()
}

/// Nothing tells of a write to a terminal here, so quiet ones are asked as often as busy ones.
#[derive(Debug)]
pub enum Tripwires {}

impl Tripwires {
    pub fn new() -> Option<Self> {
        None
    }

    pub fn set(&self, _terminal: &std::path::Path) -> Option<i32> {
        match *self {}
    }

    pub fn trips(&self) -> Vec<super::Trip> {
        match *self {}
    }

    pub async fn wait(&self) {
        match *self {}
    }
}
