//! A fault of Zellij 0.45.1: a client probes a running session before it attaches, and under load the probe's end can
//! remove the client, or its next probe, which has been given the same id. After a failed probe it starts a second server.

use std::cell::Cell;
use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use crate::Sandbox;

thread_local! {
    static WAS_DROPPED: Cell<bool> = const { Cell::new(false) };
}

/// For a test whose client goes to another running session. It runs once more only on evidence of that fault.
pub fn again_if_zellij_drops_the_client(test: impl Fn()) {
    match catch_unwind(AssertUnwindSafe(&test)) {
        Err(_) if WAS_DROPPED.take() => test(),
        outcome => outcome.unwrap_or_else(|panic| resume_unwind(panic)),
    }
}

/// Looks for the evidence in a failed test's logs.
pub(crate) fn note(sandbox: &Sandbox) {
    let zellijs = sandbox.read(&format!("tmp/zellij-{}/zellij-log/zellij.log", rustix::process::getuid().as_raw()));
    let sidecars = sandbox.log();
    let links = sidecars.lines().filter_map(|line| line.split_once("linked to session ")?.1.split_once(" at "));
    let servers: HashSet<(&str, &str)> = links.collect();
    let sockets: HashSet<&str> = servers.iter().map(|(_, socket)| *socket).collect();
    if zellijs.contains("Your zellij client lost connection") || sockets.len() < servers.len() {
        WAS_DROPPED.set(true);
    }
}
