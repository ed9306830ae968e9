//! Drives real agents, on the mock model, in a session named `work`.

use serde_json::Value;

use crate::{Client, Sandbox, until};

/// A session with a shell in its first tab, and one more tab for each command.
pub fn start<'a>(sandbox: &'a mut Sandbox, commands: &[&str]) -> (&'a Sandbox, Client<'a>) {
    start_with(sandbox, &[], commands)
}

/// As [`start`], with flags for the mock model.
pub fn start_with<'a>(sandbox: &'a mut Sandbox, flags: &[&str], commands: &[&str]) -> (&'a Sandbox, Client<'a>) {
    let mut command = sandbox.real_agents();
    let before_dashes = command.len() - 1;
    command.splice(before_dashes..before_dashes, flags.iter().map(|&flag| flag.into()));
    command.extend(["zentry", "-s", "work"].map(String::from));
    sandbox.tabs(&vec!["pane"; 1 + commands.len()]);
    let client = sandbox.terminal(&command);
    client.expect_sidebar("No agents yet");
    for (tab, command) in (2..).zip(commands) {
        visit(sandbox, &client, tab);
        client.expect("ready$");
        client.enter(command);
        sandbox.expect(&format!("work:{tab}"), "state", "idle");
        until(
            "the agent",
            || sandbox.json(&["explain", &format!("work:{tab}")]),
            |seen| (seen["rule"].is_string() || seen["title"] == seen["agent"]) && seen["state"] == "idle",
        );
    }
    visit(sandbox, &client, 1);
    (sandbox, client)
}

pub fn visit(sandbox: &Sandbox, client: &Client<'_>, tab: u32) {
    // Zellij's keys reach only nine tabs.
    if tab > 9 {
        drop(sandbox.json(&["focus", &format!("work:{tab}")]))
    } else {
        client.go_to_tab(tab)
    }
    sandbox.expect(&format!("work:{tab}"), "watched", true);
}

/// Writes to a pane without going there.
pub fn send(sandbox: &Sandbox, tab: u32, text: &str) {
    let pane = sandbox.json(&["status", &format!("work:{tab}")])["agents"][0]["pane"].to_string();
    sandbox.zellij_action("work", &["write-chars", "--pane-id", &pane, text]);
}

/// Agents drop a key that comes the moment their dialog does. Reading a dialog waits until it has stood.
#[track_caller]
pub fn await_dialog(sandbox: &Sandbox, target: &str) {
    until("its dialog", || sandbox.json(&["agent", "answer", target]), |read| read["dialog"].is_string());
}

pub fn prompt(sandbox: &Sandbox, tab: u32, text: &str) {
    send(sandbox, tab, &format!("\x1b[200~{text}\x1b[201~\r"));
}

pub fn approve(sandbox: &Sandbox, client: &Client<'_>, tab: u32) {
    await_dialog(sandbox, &format!("work:{tab}"));
    client.expect_sidebar("◆ ");
    send(sandbox, tab, "1");
}

/// The calls that the mock model served, without those for titles.
pub fn calls(sandbox: &Sandbox, wanted: impl Fn(&Value) -> bool) -> Vec<Value> {
    let log = sandbox.read("mock-model.jsonl");
    log.lines()
        .filter_map(|line| serde_json::from_str(line).ok())
        .filter(|call: &Value| call["kind"] != "title" && call["kind"] != "side" && wanted(call))
        .collect()
}

pub fn entry(sandbox: &Sandbox, tab: u32) -> Value {
    sandbox.json(&["status", &format!("work:{tab}")])["agents"][0].clone()
}

/// The prompt that Zentry sends at a limit's reset.
pub fn is_wake(call: &Value) -> bool {
    call["prompt"].as_str().is_some_and(|prompt| prompt.contains("limit has reset"))
}

/// Codex offers a cheaper model once, when it first hears that its limit is near.
pub fn keep_model(sandbox: &Sandbox, tab: u32) {
    sandbox.expect(&format!("work:{tab}"), "state", "blocked");
    let refused = sandbox.json(&["agent", "prompt", &format!("work:{tab}"), "go on"]);
    assert_eq!(refused["error"]["code"], "agent_blocked");
    send(sandbox, tab, "\x1b");
    until("the offer gone", || entry(sandbox, tab), |entry| entry["state"] != "blocked");
}
