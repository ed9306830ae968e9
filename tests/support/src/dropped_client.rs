//! A fault of Zellij 0.45.1: a client probes a running session before it attaches, and under load the probe's end can
//! remove the client, which has been given the same id.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::Path;

thread_local! {
    static WAS_DROPPED: Cell<bool> = const { Cell::new(false) };
}

/// For a test whose client goes to another running session. It runs once more only if Zellij's log shows that fault.
pub fn again_if_zellij_drops_the_client(test: impl Fn()) {
    match catch_unwind(AssertUnwindSafe(&test)) {
        Err(_) if WAS_DROPPED.take() => test(),
        outcome => outcome.unwrap_or_else(|panic| resume_unwind(panic)),
    }
}

/// Reads the log under a failed test's temporary folder.
pub(crate) fn note(temporary: &Path) {
    let log = temporary.join(format!("zellij-{}/zellij-log/zellij.log", rustix::process::getuid().as_raw()));
    if std::fs::read_to_string(log).is_ok_and(|log| log.contains("Your zellij client lost connection")) {
        WAS_DROPPED.set(true);
    }
}
