//! A command's process group, which can outlive the command.

use std::time::{Duration, Instant};

use rustix::process::{self, Pid, Signal};

/// Nothing tells of the end of processes that are not our children.
const POLL_INTERVAL: Duration = Duration::from_millis(5);

pub fn ends_within(group: Pid, time: Duration) -> bool {
    let began = Instant::now();
    while process::test_kill_process_group(group).is_ok() {
        if began.elapsed() >= time {
            return false;
        }
        std::thread::sleep(POLL_INTERVAL);
    }
    true
}

/// SIGTERM, and after the grace SIGKILL.
pub fn end(group: Pid, grace: Duration) {
    if process::kill_process_group(group, Signal::TERM).is_ok() && !ends_within(group, grace) {
        process::kill_process_group(group, Signal::KILL).ok();
    }
}
