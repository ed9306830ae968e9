//! Remotes, through real ssh and a real sshd on loopback, and the tasks that are listed as they are.

mod far;
mod faults;
mod parking;
mod requests;
mod review;
mod sidebar;
mod starts;
mod tasks;

use serde_json::Value;
use zentry_test_support::{Sandbox, until};

/// Turns the chimes on. Each adds a line to `~/chimes`, and each alert one to `~/events`.
fn listen(sandbox: &Sandbox) {
    sandbox.script("chime", "echo \"$1\" >> ~/chimes");
    sandbox.script("tell", "cat >> ~/events");
    let sound = "[sound]\ndone = true\nblocked = true\ncommand = ['chime', '{chime}']\n";
    sandbox.write(".config/zentry/config.toml", format!("{sound}[alerts]\non_attention = ['tell']\n"));
}

#[track_caller]
fn expect_events(sandbox: &Sandbox, count: usize) -> Vec<Value> {
    let events = until("the alerts", || sandbox.read("events"), |events| events.matches('\n').count() >= count);
    assert_eq!(events.lines().count(), count, "{events}");
    events.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[track_caller]
fn add(sandbox: &Sandbox, host: &str) {
    let added = sandbox.json(&["remote", "add", host]);
    assert_eq!(added["state"], "up", "{added}");
}

#[track_caller]
fn expect_tasks(sandbox: &Sandbox, accept: impl Fn(&[Value]) -> bool) -> Vec<Value> {
    until("the tasks", || sandbox.json(&["status"])["tasks"].as_array().unwrap().clone(), |tasks| accept(tasks))
}
