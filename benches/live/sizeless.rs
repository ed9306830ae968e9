//! How often bare Zellij leaves a new pane with a terminal of 0 by 0 cells.

use zentry_test_support::{results, sandbox, until};

const PANES: usize = 2000;

pub fn run() {
    let sandbox = sandbox!();
    sandbox.tabs(&["pane"]);
    let client = sandbox.terminal(&["zellij", "-s", "a"]);
    client.expect("ready$");
    // Each later shell waits in readline, as at its first prompt, and then tells its size.
    sandbox.write(".bashrc", "read -e -t 0.02; sleep 0.04; stty size >>~/sizes; exit\n");
    let sizes = || sandbox.read("sizes");
    for opened in 1..=PANES {
        client.press(&["M-n"]);
        // One at a time, since the next pane would resize this one.
        until("the shell end", || sizes().lines().count(), |ended| *ended == opened);
    }
    let result = format!("{} of {PANES}", sizes().lines().filter(|size| *size == "0 0").count());
    results::row("bare Zellij: new panes with no size", "", &result, None);
}
