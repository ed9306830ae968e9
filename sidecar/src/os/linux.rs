//! Linux, through `/proc`.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::Stat;
use crate::paths;

/// The kernel stamps a terminal with its last write only when the stamp is about this many seconds old.
pub const TERMINAL_STAMP_STEP: i64 = 8;

/// For asking about one process again and again, at half the cost.
#[derive(Debug)]
pub struct Probe(File);

impl Probe {
    pub fn new(pid: u32) -> Option<Self> {
        File::open(format!("/proc/{pid}/stat")).ok().map(Self)
    }

    /// The numbers after the name, which may itself hold spaces and brackets.
    fn fields<T>(&self, read: impl FnOnce(&[&str]) -> Option<T>) -> Option<T> {
        let mut buffer = [0; 1024];
        let length = self.0.read_at(&mut buffer, 0).ok()?;
        let name_end = memchr::memrchr(b')', &buffer[..length])?;
        let mut words = str::from_utf8(&buffer[name_end + 1..length]).ok()?.split_ascii_whitespace();
        let fields: [&str; 20] = std::array::from_fn(|_| words.next().unwrap_or_default());
        (fields[0] != "Z").then(|| read(&fields))?
    }

    pub fn stat(&self) -> Option<Stat> {
        self.fields(|fields| {
            Some(Stat {
                stopped: fields[0] == "T",
                parent: fields[1].parse().ok()?,
                group: fields[2].parse().ok()?,
                foreground: fields[5].parse().ok(),
                start: fields[19].parse().ok()?,
            })
        })
    }
}

/// `None` for a process that has ended, even if nobody has waited for it.
pub fn stat(pid: u32) -> Option<Stat> {
    Probe::new(pid)?.stat()
}

pub fn children(pid: u32) -> Vec<u32> {
    static LISTED: LazyLock<bool> = LazyLock::new(|| Path::new("/proc/thread-self/children").exists());
    if !*LISTED {
        return super::children_from_table(pid);
    }
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let lists = threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok());
    lists.collect::<String>().split_ascii_whitespace().filter_map(|child| child.parse().ok()).collect()
}

/// The kernel's short name for it.
pub fn name(pid: u32) -> Option<String> {
    Some(fs::read_to_string(format!("/proc/{pid}/comm")).ok()?.trim_end().to_owned())
}

pub fn open_files(pid: u32) -> Vec<PathBuf> {
    let descriptors = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    descriptors.filter_map(|descriptor| fs::read_link(descriptor.path()).ok()).collect()
}

/// The TCP ports that a process listens on, over IPv4.
pub fn listening_ports(pid: u32) -> Vec<u16> {
    const LISTENING: &str = "0A";
    let (open, table) = (open_files(pid), fs::read_to_string(format!("/proc/{pid}/net/tcp")).unwrap_or_default());
    let port = |row: &str| {
        let cells: Vec<&str> = row.split_ascii_whitespace().collect();
        let is_its = *cells.get(3)? == LISTENING && open.contains(&format!("socket:[{}]", cells.get(9)?).into());
        u16::from_str_radix(cells[1].rsplit(':').next()?, 16).ok().filter(|_| is_its)
    };
    table.lines().filter_map(port).collect()
}

/// The pseudo-terminal that a process belongs to.
pub fn terminal(pid: u32) -> Option<PathBuf> {
    const PSEUDO_TERMINAL: u32 = 136;
    let device: u64 = Probe::new(pid)?.fields(|fields| fields[4].parse().ok())?;
    (rustix::fs::major(device) == PSEUDO_TERMINAL).then(|| format!("/dev/pts/{}", rustix::fs::minor(device)).into())
}

/// Whether an agent's own note of its start time, where it can be compared, is this process's.
pub fn is_same_start(noted: &str, start: u64) -> Option<bool> {
    Some(noted.parse::<u64>().ok()? == start)
}

pub fn zellij_cache_dir() -> PathBuf {
    paths::xdg("XDG_CACHE_HOME", ".cache").join("zellij")
}

pub fn zellij_config_dir() -> PathBuf {
    paths::xdg("XDG_CONFIG_HOME", ".config").join("zellij")
}

pub fn zellij_runtime_dir() -> Option<PathBuf> {
    paths::from_env("XDG_RUNTIME_DIR").map(|runtime| runtime.join("zellij"))
}

pub fn notice_command(title: &str, body: &str) -> Vec<String> {
    // Notice servers read the body as markup.
    let body = body.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('\\', "\\\\");
    ["notify-send", "--app-name=Zentry", "--", title, &body].map(String::from).into()
}
