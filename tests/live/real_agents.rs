//! The real Claude Code and Codex, against the mock model.

use serde_json::Value;
use zentry_test_support::{Client, Sandbox, sandbox, until};

/// A session with a shell in its first tab, and one more tab for each command.
pub fn start<'a>(sandbox: &'a mut Sandbox, commands: &[&str]) -> (&'a Sandbox, Client<'a>) {
    let mut command = sandbox.real_agents();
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
            |seen| seen["rule"].is_string() && seen["state"] == "idle",
        );
    }
    visit(sandbox, &client, 1);
    (sandbox, client)
}

pub fn visit(sandbox: &Sandbox, client: &Client<'_>, tab: u32) {
    client.go_to_tab(tab);
    sandbox.expect(&format!("work:{tab}"), "watched", true);
}

/// Writes to a pane without going there. Zellij's CLI fails now and then, and says so.
pub fn send(sandbox: &Sandbox, tab: u32, text: &str) {
    let pane = sandbox.json(&["status", &format!("work:{tab}")])["agents"][0]["pane"].to_string();
    let write = || {
        sandbox
            .command("zellij")
            .args(["--session", "work", "action", "write-chars", "--pane-id", &pane, text])
            .output()
            .unwrap()
    };
    until("Zellij take the keys", write, |output| output.status.success());
}

pub fn prompt(sandbox: &Sandbox, tab: u32, text: &str) {
    send(sandbox, tab, &format!("\x1b[200~{text}\x1b[201~\r"));
}

/// Claude Code drops a key that comes the moment its dialog does, so this waits for the dialog's age to show.
pub fn approve(sandbox: &Sandbox, client: &Client<'_>, tab: u32) {
    let is_settled = |sidebar: &String| {
        sidebar.lines().any(|line| line.contains(&format!("tab {tab}")) && line.contains('◆') && !line.contains(" 0s"))
    };
    until("the dialog stand", || client.sidebar(), is_settled);
    send(sandbox, tab, "1");
}

#[test]
fn claude_and_codex_go_working_blocked_and_done_in_background_tabs() {
    let mut sandbox = sandbox!();
    let (sandbox, client) = start(&mut sandbox, &["claude", "codex"]);
    let settings =
        || [".claude/settings.json", ".codex/config.toml", ".codex/hooks.json"].map(|file| sandbox.read(file));
    assert!(!settings().concat().contains("zentry"));
    client.enter("echo claude cursor codex; echo Do you want to proceed?; sleep 999");

    for (tab, agent) in [(2, "claude"), (3, "codex")] {
        client.expect_sidebar(&format!("○ {agent}"));
        prompt(sandbox, tab, "think 4 shell sleep 3");
        client.expect_sidebar(&format!("◐ {agent}"));
        client.expect_sidebar(&format!("◆ {agent}"));
        client.expect_sidebar("   sleep 3");
        approve(sandbox, &client, tab);
        client.expect_sidebar(&format!("◐ {agent}"));
        client.expect_sidebar(&format!("● {agent}"));
    }
    let agents: Vec<Value> = sandbox.agents().iter().map(|entry| entry["agent"].clone()).collect();
    assert_eq!(agents, ["claude", "codex"], "the shell that printed their names is no agent");
    assert_eq!(sandbox.json(&["explain", "claude"])["basis"], "status file");

    client.click("● claude");
    client.expect("Claude Code v");
    client.expect_sidebar("▎○ claude");
    client.expect_sidebar("● codex");
    client.click("● codex");
    client.expect("Ask Codex");
    client.expect_sidebar("▎○ codex");
    assert!(!settings().concat().contains("zentry"));
}

#[test]
fn an_unwatched_turn_with_one_approval_chimes_twice_and_nothing_else_does() {
    let mut sandbox = sandbox!();
    sandbox.script("player", r#"echo "$1" >> ~/chimes"#);
    sandbox
        .write(".config/zentry/config.toml", "[sound]\ndone = true\nblocked = true\ncommand = ['player', '{chime}']\n");
    let (sandbox, client) = start(&mut sandbox, &["claude"]);

    send(sandbox, 2, "slow 60");
    until(
        "the draft",
        || sandbox.json(&["explain", "claude"])["matched"].to_string(),
        |input| input.contains("slow 60"),
    );
    send(sandbox, 2, "\r");
    client.expect_sidebar("◐ claude");
    client.expect_sidebar(" 2s");
    send(sandbox, 2, "\x1b");
    client.expect_sidebar("○ claude");

    prompt(sandbox, 2, "shell sleep 2");
    approve(sandbox, &client, 2);
    client.expect_sidebar("● claude");
    until("the second chime", || sandbox.read("chimes"), |chimes| chimes.contains("done"));
    assert_eq!(sandbox.read("chimes"), "blocked\ndone\n");
}
