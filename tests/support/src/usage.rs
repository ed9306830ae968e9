//! What a process uses, from Linux's /proc. `None` elsewhere.

use std::fs;
use std::time::Instant;

/// With the children that it has waited for.
fn cpu_seconds(pid: u64) -> Option<f64> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let ticks = stat.rsplit_once(") ")?.1.split(' ').skip(11).take(4).map(|field| field.parse::<f64>().ok());
    Some(ticks.sum::<Option<f64>>()? / rustix::param::clock_ticks_per_second() as f64)
}

/// Each group of processes' share of one core while `window` runs, in percent.
pub fn cpu_percent<const N: usize>(groups: [&[u64]; N], window: impl FnOnce()) -> [Option<f64>; N] {
    let spent = |pids: &[u64]| pids.iter().map(|pid| cpu_seconds(*pid)).sum::<Option<f64>>();
    let (start, before) = (Instant::now(), groups.map(spent));
    window();
    std::array::from_fn(|at| Some((spent(groups[at])? - before[at]?) * 100.0 / start.elapsed().as_secs_f64()))
}

/// The CPU time so far of each live thread whose name starts so, in all.
pub fn thread_ms(pid: u64, prefix: &str) -> Option<f64> {
    let spent = |thread: fs::DirEntry| {
        let read = |name: &str| fs::read_to_string(thread.path().join(name)).ok();
        read("comm").filter(|name| name.starts_with(prefix))?;
        read("schedstat")?.split(' ').next()?.parse::<f64>().ok()
    };
    Some(fs::read_dir(format!("/proc/{pid}/task")).ok()?.flatten().filter_map(spent).sum::<f64>() / 1e6)
}

fn mib(pid: u64, field: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    Some(status.split_once(field)?.1.split_whitespace().next()?.parse::<f64>().ok()? / 1024.0)
}

pub fn peak_mib(pid: u64) -> Option<f64> {
    mib(pid, "VmHWM:")
}

pub fn resident_mib(pid: u64) -> Option<f64> {
    mib(pid, "VmRSS:")
}

/// Resident memory that is no file's: the heap and the stacks, where a leak shows.
pub fn own_mib(pid: u64) -> Option<f64> {
    mib(pid, "RssAnon:")
}

pub fn descriptors(pid: u64) -> Option<usize> {
    Some(fs::read_dir(format!("/proc/{pid}/fd")).ok()?.count())
}
