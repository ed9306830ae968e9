//! Runs Zentry in real Zellij, for the tests and benchmarks. Everything lives in a scratch home.

pub mod binding_trial;
mod client;
pub mod command;
mod dropped_client;
mod git;
pub mod real;
pub mod results;
pub mod revival;
mod sandbox;
mod stand_in;
pub mod team;
pub mod trials;
pub mod usage;

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

pub use client::Client;
pub use dropped_client::again_if_zellij_drops_the_client;
pub use sandbox::{Sandbox, ZELLIJ_CACHE};
pub use stand_in::StandIn;

/// Generous: it only decides how long a failing test takes.
static DEADLINE_SECONDS: AtomicU64 = AtomicU64::new(60);

#[macro_export]
macro_rules! sandbox {
    () => {
        $crate::Sandbox::new(env!("CARGO_BIN_EXE_zentry")).for_suite(env!("CARGO_CRATE_NAME"))
    };
}

pub fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

fn deadline() -> Duration {
    Duration::from_secs(DEADLINE_SECONDS.load(Ordering::Relaxed))
}

/// For a benchmark whose session takes minutes to start.
pub fn set_deadline(deadline: Duration) {
    DEADLINE_SECONDS.store(deadline.as_secs(), Ordering::Relaxed);
}

/// Looks until `accept` takes what it sees, and returns that.
#[track_caller]
pub fn until<T: Debug>(what: &str, mut look: impl FnMut() -> T, accept: impl Fn(&T) -> bool) -> T {
    let deadline = Instant::now() + deadline();
    loop {
        let seen = look();
        if accept(&seen) {
            return seen;
        }
        assert!(
            Instant::now() < deadline,
            "never saw {what}; last saw:\n{}",
            format!("{seen:#?}").replace("\\n", "\n")
        );
        std::thread::sleep(Duration::from_millis(50));
    }
}

pub fn signal(pid: u64, signal: rustix::process::Signal) {
    assert!(signal_if_running(pid, signal), "process {pid} has ended");
}

pub fn signal_if_running(pid: u64, signal: rustix::process::Signal) -> bool {
    rustix::process::kill_process(rustix::process::Pid::from_raw(pid as i32).unwrap(), signal).is_ok()
}

pub use rustix::process::Signal;

/// False for a process that has ended, even if nobody has waited for it.
pub fn is_running(pid: u64) -> bool {
    let state = std::process::Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output().unwrap().stdout;
    !matches!(state.trim_ascii().first(), None | Some(b'Z'))
}
