//! How often bare Zellij leaves a new pane with a terminal of 0 by 0 cells.

use zentry_test_support::{results, sandbox};

use crate::tap::Tap;

const PANES: usize = 3000;

pub fn run() {
    let sandbox = sandbox!();
    sandbox.tabs(&["pane"]);
    let client = sandbox.terminal(&["zellij", "-s", "a"]);
    client.expect("ready$");
    let mut tap = Tap::new(&sandbox, &client);
    let prompts = |screen: &str| screen.matches("ready$").count();
    for _ in 0..PANES {
        tap.time("\x1bn", |screen| prompts(screen) == 2);
        tap.time("stty size >>~/sizes; exit\r", |screen| prompts(screen) == 1 && !screen.contains("exit"));
    }
    let sizes = sandbox.read("sizes");
    let result = format!("{} of {}", sizes.lines().filter(|size| *size == "0 0").count(), sizes.lines().count());
    results::row("bare Zellij: new panes with no size", "", &result, None);
}
