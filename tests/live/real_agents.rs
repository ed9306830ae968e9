//! The real Claude Code and Codex, against the mock model.

use serde_json::Value;
use zentry_test_support::real::start_with;
pub use zentry_test_support::real::{approve, await_dialog, prompt, send, start};
use zentry_test_support::{sandbox, until};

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
    until("two seconds on its row", || client.sidebar(), |it| (2..60).any(|age| it.contains(&format!(" {age}s"))));
    send(sandbox, 2, "\x1b");
    client.expect_sidebar("○ claude");

    prompt(sandbox, 2, "shell sleep 2");
    approve(sandbox, &client, 2);
    client.expect_sidebar("● claude");
    until("the second chime", || sandbox.read("chimes"), |chimes| chimes.contains("done"));
    assert_eq!(sandbox.read("chimes"), "blocked\ndone\n");
}

#[test]
fn claude_and_codex_at_the_limit_of_a_subscription_have_failed_with_the_reason() {
    let mut sandbox = sandbox!();
    let (sandbox, client) = start_with(&mut sandbox, &["--signed-in"], &["claude", "codex"]);
    let expect_detail = |agent: &str, state: &str, start: &str| {
        let entry = || sandbox.json(&["status", agent])["agents"][0].clone();
        until(start, entry, |entry| {
            entry["state"] == state && entry["detail"].as_str().is_some_and(|detail| detail.starts_with(start))
        });
    };

    prompt(sandbox, 2, "quota");
    prompt(sandbox, 3, "quota");
    expect_detail("claude", "failed", "You've hit your 5-hour limit · resets ");
    let limit = || sandbox.json(&["status", "claude"])["agents"][0]["limit"].clone();
    until("its own wait", limit, |limit| limit["continues_itself"] == true && limit["resets_at"].is_u64());
    expect_detail("codex", "blocked", "Approaching rate limits Switch to ");
    await_dialog(sandbox, "codex");
    send(sandbox, 3, "\x1b");
    expect_detail("codex", "failed", "You’ve hit your usage limit.");
    for text in ["✗ claude", "You've hit your", "✗ codex", "You’ve hit your"] {
        client.expect_sidebar(text);
    }
}
