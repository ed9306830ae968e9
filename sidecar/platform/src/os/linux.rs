//! Linux, through `/proc`.

use std::collections::HashMap;
use std::fs::{self, File};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use rustix::param::clock_ticks_per_second;
use rustix::time::{ClockId, clock_gettime};
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, UpdateKind};
use zentry_wire::Millis;

use super::tty_watch::Inotify;
use super::{Description, Probe, Stat, System, TtyWatch, ZellijDirs};
use crate::paths;

const PF_FORKNOEXEC: u32 = 0x40;

pub struct Linux;

struct StatFile(File);

impl StatFile {
    fn open(pid: u32) -> Option<Self> {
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

    fn stat(&self) -> Option<Stat> {
        self.fields(|fields| {
            Some(Stat {
                stopped: fields[0] == "T",
                is_fork: fields[6].parse::<u32>().ok()? & PF_FORKNOEXEC != 0,
                parent: fields[1].parse().ok()?,
                group: fields[2].parse().ok()?,
                foreground: fields[5].parse().ok(),
                start: fields[19].parse().ok()?,
            })
        })
    }
}

/// Empty for a process that has ended or is another user's.
pub(super) fn read(pid: u32, file: &str) -> Vec<u8> {
    fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default()
}

fn strings(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.strip_suffix(&[0]).unwrap_or(bytes).split(|byte| *byte == 0)
}

/// The kernel appends " (deleted)" to a removed folder's name, even once another has taken its place.
fn folder_name(cwd: &Path) -> PathBuf {
    let removed = cwd.to_str().and_then(|name| name.strip_suffix(" (deleted)")).filter(|_| !cwd.exists());
    removed.map_or_else(|| cwd.into(), PathBuf::from)
}

/// Of a start in ticks since the boot. sysinfo's is up to 2 s early, so that the last turn of an agent that was just
/// closed would count as its successor's.
fn wall_time(ticks: u64) -> Option<Millis> {
    let [now, uptime] =
        [ClockId::Realtime, ClockId::Boottime].map(|clock| Duration::try_from(clock_gettime(clock)).ok());
    Some(now?.checked_sub(uptime?)?.as_millis() as Millis + ticks * 1000 / clock_ticks_per_second())
}

impl System for Linux {
    fn stat(&self, pid: u32) -> Option<Stat> {
        StatFile::open(pid)?.stat()
    }

    /// Keeping the file open halves the cost.
    fn probe(&self, pid: u32) -> Option<Probe> {
        let file = StatFile::open(pid)?;
        Some(Box::new(move || file.stat()))
    }

    fn children(&self, pid: u32) -> Vec<u32> {
        static LISTED: LazyLock<bool> = LazyLock::new(|| Path::new("/proc/thread-self/children").exists());
        if !*LISTED {
            return super::children_from_table(pid);
        }
        let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
        let lists = threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok());
        lists.collect::<String>().split_ascii_whitespace().filter_map(|child| child.parse().ok()).collect()
    }

    fn name(&self, pid: u32) -> Option<String> {
        Some(fs::read_to_string(format!("/proc/{pid}/comm")).ok()?.trim_end().to_owned())
    }

    fn describe(&self, pids: &[u32]) -> HashMap<u32, Description> {
        // A new table each time: sysinfo keeps a process's first name for good, which `exec` outdates.
        let Ok(mut table) = sysinfo::System::new() else { return HashMap::new() };
        let pids: Vec<Pid> = pids.iter().copied().map(Pid::from_u32).collect();
        let kind = ProcessRefreshKind::nothing().with_exe(UpdateKind::Always).with_cwd(UpdateKind::Always);
        table.refresh_processes_specifics(ProcessesToUpdate::Some(&pids), false, kind.without_tasks());
        let describe = |(pid, process): (&Pid, &sysinfo::Process)| {
            let description = Description {
                name: process.name().to_string_lossy().into_owned(),
                exe: process.exe().map(PathBuf::from),
                cwd: process.cwd().map(folder_name),
                started_at: wall_time(self.stat(pid.as_u32())?.start)?,
            };
            Some((pid.as_u32(), description))
        };
        table.processes().iter().filter_map(describe).collect()
    }

    /// sysinfo would drop the empty ones.
    fn argv(&self, pid: u32) -> Vec<String> {
        super::argv_from(strings(&read(pid, "cmdline")))
    }

    fn environment(&self, pid: u32) -> HashMap<String, String> {
        super::environment_from(strings(&read(pid, "environ")))
    }

    fn program(&self, pid: u32) -> Option<PathBuf> {
        Some(format!("/proc/{pid}/exe").into())
    }

    fn memory(&self, pid: u32) -> Option<u64> {
        let kilobytes = |line: &str| {
            let size = ["RssAnon:", "RssShmem:", "VmSwap:"].iter().find_map(|name| line.strip_prefix(name))?;
            size.trim().strip_suffix(" kB")?.parse::<u64>().ok()
        };
        String::from_utf8_lossy(&read(pid, "status"))
            .lines()
            .filter_map(kilobytes)
            .map(|size| size << 10)
            .reduce(|a, b| a + b)
    }

    fn open_files(&self, pid: u32) -> Vec<PathBuf> {
        let descriptors = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
        descriptors.filter_map(|descriptor| fs::read_link(descriptor.path()).ok()).collect()
    }

    fn listening_ports(&self, pid: u32) -> Vec<u16> {
        const LISTENING: &str = "0A";
        let (open, table) = (self.open_files(pid), read(pid, "net/tcp"));
        let port = |row: &str| {
            let cells: Vec<&str> = row.split_ascii_whitespace().collect();
            let is_its = *cells.get(3)? == LISTENING && open.contains(&format!("socket:[{}]", cells.get(9)?).into());
            u16::from_str_radix(cells[1].rsplit(':').next()?, 16).ok().filter(|_| is_its)
        };
        String::from_utf8_lossy(&table).lines().filter_map(port).collect()
    }

    fn is_same_start(&self, noted: &str, start: u64) -> Option<bool> {
        Some(noted.parse::<u64>().ok()? == start)
    }

    fn terminal(&self, pid: u32) -> Option<PathBuf> {
        const PSEUDO_TERMINAL: u32 = 136;
        let device: u64 = StatFile::open(pid)?.fields(|fields| fields[4].parse().ok())?;
        (rustix::fs::major(device) == PSEUDO_TERMINAL).then(|| format!("/dev/pts/{}", rustix::fs::minor(device)).into())
    }

    fn terminal_stamp_step(&self) -> i64 {
        8
    }

    fn tty_watch(&self) -> Option<Box<dyn TtyWatch>> {
        Some(Box::new(Inotify::new()?))
    }

    fn machine_id(&self) -> Option<String> {
        fs::read_to_string("/etc/machine-id").ok()
    }

    fn temp_dir(&self) -> PathBuf {
        "/tmp".into()
    }

    fn login_runtime_dir(&self) -> Option<PathBuf> {
        let folder = PathBuf::from(format!("/run/user/{}", paths::uid()));
        folder.metadata().is_ok_and(|found| found.uid() == paths::uid()).then_some(folder)
    }

    fn zellij_dirs(&self) -> ZellijDirs {
        ZellijDirs {
            cache: paths::xdg("XDG_CACHE_HOME", ".cache").join("zellij"),
            config: paths::xdg("XDG_CONFIG_HOME", ".config").join("zellij"),
            runtime: paths::from_env("XDG_RUNTIME_DIR").map(|runtime| runtime.join("zellij")),
        }
    }

    fn notice_command(&self, title: &str, body: &str) -> Vec<String> {
        // Notice servers read the body as markup.
        let body = body.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('\\', "\\\\");
        ["notify-send", "--app-name=Zentry", "--", title, &body].map(String::from).into()
    }
}
