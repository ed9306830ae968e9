//! What a process uses, from Linux's /proc. `None` elsewhere.

use std::fs;

/// Fixed in Linux's interface, whatever the kernel's own rate.
const TICKS_A_SECOND: f64 = 100.0;

/// With the children that it has waited for.
pub fn cpu_seconds(pid: u64) -> Option<f64> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let ticks = stat.rsplit_once(") ")?.1.split(' ').skip(11).take(4).map(|field| field.parse::<f64>().ok());
    Some(ticks.sum::<Option<f64>>()? / TICKS_A_SECOND)
}

pub fn peak_mib(pid: u64) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    Some(status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<f64>().ok()? / 1024.0)
}

pub fn descriptors(pid: u64) -> Option<usize> {
    Some(fs::read_dir(format!("/proc/{pid}/fd")).ok()?.count())
}
