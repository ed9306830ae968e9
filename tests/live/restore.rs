//! History, launches and restores, with a script in Claude Code's place that notes how it was started.

use serde_json::{Value, json};
use zentry_test_support::revival::keys;
use zentry_test_support::{Client, Sandbox, sandbox, until};

const AGENT: &str = r#"echo "$PWD|$*|$CLAUDE_CONFIG_DIR|$CLAUDE_CODE_CHILD_SESSION|$LIVE" >> ~/launches
echo "agent $$ is up"; read -r line"#;

fn conversation(sandbox: &Sandbox, home: &str, id: &str, prompt: &str) {
    let message = json!({"role": "user", "content": prompt});
    let line = json!({"type": "user", "sessionId": id, "cwd": sandbox.path("shop"), "message": message});
    sandbox.write(&format!("{home}/projects/shop/{id}.jsonl"), format!("{line}\n"));
}

/// Types each command into a tab of its own, from the second on.
fn session<'a>(sandbox: &'a Sandbox, commands: &[&str]) -> Client<'a> {
    sandbox.agent_script("claude", AGENT);
    sandbox.tabs(&vec!["pane"; 1 + commands.len()]);
    let client = sandbox.attach("work");
    for (tab, command) in (2..).zip(commands) {
        keys(sandbox, &sandbox.expect(&format!("work:{tab}"), "tab", tab), &format!("{command}\r"));
        sandbox.expect(&format!("work:{tab}"), "agent", "claude");
    }
    client
}

/// The script draws nothing that has a state.
#[track_caller]
fn agents(sandbox: &Sandbox, count: usize) -> Vec<Value> {
    until(&format!("{count} agents"), || sandbox.agents(), |agents| agents.len() == count)
}

#[track_caller]
fn expect_launch(sandbox: &Sandbox, ending: &str) {
    until(ending, || sandbox.read("launches"), |launches| launches.lines().any(|line| line.ends_with(ending)));
}

#[test]
fn history_is_resumed_hidden_and_searched_in_the_sidebar_and_the_switcher() {
    let sandbox = sandbox!();
    conversation(&sandbox, ".claude", "one", "mend the cart");
    conversation(&sandbox, ".claude", "two", "paint the shed");
    let client = session(&sandbox, &[]);
    client.click("All");
    let (_, line) = client.find("↺ mend the cart");
    client.mouse(0, 25, line);
    client.expect_gone("mend the cart");
    assert_eq!(sandbox.json(&["history", "--hidden"])["conversations"][0]["id"], "one");
    client.click("Undo");
    client.expect_gone("Undo");
    client.click("mend the cart");
    expect_launch(&sandbox, "shop|--resume one|||");
    let first = sandbox.expect("claude", "watched", true);
    assert_eq!(sandbox.json(&["agent", "resume", "one"])["id"], first["id"], "it is open already");

    client.press_after_leader("h");
    client.expect("▸ mend the cart");
    client.type_text("shed");
    client.expect_gone("▸ mend the cart");
    client.press(&["Enter"]);
    expect_launch(&sandbox, "shop|--resume two|||");
    client.expect_gone("Ctrl x hide");
    client.press(&["Enter"]);
    agents(&sandbox, 1);
    client.enter("echo $((6 * 7)) shells");
    client.expect("42 shells");
}

#[test]
fn a_fork_gets_the_live_environment_without_markers_and_refuses_to_guess() {
    let sandbox = sandbox!();
    conversation(&sandbox, "own home", "one", "mend the cart");
    let bound = "ZENTRY_CONVERSATION=one CLAUDE_CONFIG_DIR=~/'own home' CLAUDE_CODE_CHILD_SESSION=1 LIVE=hush \
                 claude --model m 'first prompt'";
    let client = session(&sandbox, &[bound, "claude"]);
    let code = |args: &[&str]| sandbox.json(&[&["agent"], args].concat())["error"]["code"].clone();
    assert_eq!(code(&["fork", "work:1"]), "fork_unsupported");
    assert_eq!(code(&["fork", "work:3"]), "conversation_unknown");
    assert_eq!(code(&["resume", "--", "--help"]), "conversation_unknown");
    sandbox.expect("work:2", "conversation", "one");
    assert_eq!(code(&["fork", "work:2", "--worktree"]), "worktree_failed");

    client.go_to_tab(2);
    sandbox.expect("work:2", "watched", true);
    client.press_after_leader("f");
    expect_launch(&sandbox, &format!(" --model m|{}||hush", sandbox.path("own home").display()));
    sandbox.expect("work:2.1", "watched", true);
    client.expect_sidebar("↳ from");
    sandbox.expect_roster(&agents(&sandbox, 3));
    let roster = sandbox.read(".local/state/zentry/agents.json");
    assert!(!roster.contains("hush") && !roster.contains("first prompt"), "{roster}");
}

#[test]
fn a_restore_confirms_a_bypass_asks_about_the_unbound_and_leaves_the_quit_alone() {
    let sandbox = sandbox!();
    conversation(&sandbox, ".claude", "one", "mend the cart");
    conversation(&sandbox, ".claude", "two", "paint the shed");
    let bypass = "ZENTRY_CONVERSATION=one claude --dangerously-skip-permissions 'fix it'";
    session(&sandbox, &[bypass, "claude --continue", "claude --model untouched", "claude --model quit"]);
    sandbox.expect("work:2", "conversation", "one");
    sandbox.expect_roster(&agents(&sandbox, 4));
    keys(&sandbox, &sandbox.expect("work:5", "agent", "claude"), "\r");
    sandbox.expect_roster(&agents(&sandbox, 3));
    sandbox.kill_session();
    sandbox.write("launches", "");
    let planned = sandbox.json(&["agent", "restore", "--dry-run"]);
    let ways: Vec<&Value> = planned["agents"].as_array().unwrap().iter().map(|agent| &agent["way"]).collect();
    assert_eq!(ways, ["resume", "pick", "fresh"]);

    let client = sandbox.terminal(&["zentry", "-s", "work"]);
    client.expect("--dangerously-skip-permissions bypasses permissions");
    expect_launch(&sandbox, "|--model untouched|||");
    assert_eq!(sandbox.read("launches").lines().count(), 1);
    client.press(&["Enter"]);
    expect_launch(&sandbox, "|--resume one --dangerously-skip-permissions|||");
    client.go_to_tab(3);
    let screen = client.expect("Its number");
    let choice = screen.lines().find_map(|line| line.split_once("paint the shed")?.0.split_whitespace().nth_back(1));
    client.press(&[choice.unwrap(), "Enter"]);
    sandbox.expect("work:3", "conversation", "two");
    assert_eq!(sandbox.read("launches").lines().count(), 3);
}

#[test]
fn tabs_are_rebuilt_when_zellij_has_kept_nothing() {
    let sandbox = sandbox!();
    sandbox.write(
        ".config/zellij/config.kdl",
        sandbox.read(".config/zellij/config.kdl") + "session_serialization false\n",
    );
    sandbox.write(".local/state/zentry/agents.json", "{\"format\":1,\"agents\":[{");
    conversation(&sandbox, ".claude", "one", "mend the cart");
    session(&sandbox, &["ZENTRY_CONVERSATION=one claude", "mkdir gone; cd gone; claude"]);
    assert!(sandbox.json(&["status"])["warnings"][0].as_str().unwrap().contains("set aside as"));
    sandbox.expect("work:2", "conversation", "one");
    sandbox.expect_roster(&agents(&sandbox, 2));
    sandbox.kill_session();
    std::fs::remove_dir(sandbox.path("shop/gone")).unwrap();

    sandbox.tabs(&["pane"]);
    let client = sandbox.terminal(&["zentry", "-s", "work"]);
    client.expect("Restore these 2 agents?");
    client.press(&["Escape"]);
    client.expect_sidebar("2 to restore");
    let restored = sandbox.json(&["agent", "restore"]);
    assert!(restored["agents"][1]["error"].as_str().unwrap().contains("shop/gone is gone"), "{restored}");
    assert_eq!(sandbox.expect("claude", "conversation", "one")["tab_name"], "t2");
    sandbox.json(&["agent", "restore", "--forget"]);
    client.expect_gone("to restore");

    sandbox.expect_roster(&agents(&sandbox, 1));
    sandbox.kill_session();
    assert_eq!(sandbox.json(&["agent", "restore"])["agents"][0]["started"], true, "with no session running");
    assert_eq!(sandbox.expect("claude", "conversation", "one")["tab_name"], "t2");
}

#[test]
fn a_new_name_reaches_history_usage_and_only_a_tab_that_zentry_named() {
    let sandbox = sandbox!();
    conversation(&sandbox, ".claude", "one", "mend the cart");
    let message =
        json!({"id": "m1", "role": "assistant", "model": "m", "usage": {"input_tokens": 5, "output_tokens": 7}});
    let call =
        json!({"type": "assistant", "sessionId": "one", "timestamp": "2026-01-01T00:00:00Z", "message": message});
    let transcript = ".claude/projects/shop/one.jsonl";
    sandbox.write(transcript, format!("{}{call}\n", sandbox.read(transcript)));
    let _client = session(&sandbox, &["ZENTRY_CONVERSATION=one claude"]);
    sandbox.expect("work:2", "conversation", "one");
    sandbox.expect_roster(&agents(&sandbox, 1));
    sandbox.json(&["agent", "name", "work:2", "cart"]);
    assert_eq!(sandbox.json(&["history"])["conversations"][0]["title"], "cart");
    assert_eq!(sandbox.json(&["usage", "--by", "conversation"])["rows"][0]["title"], "cart");

    // The script never looks ready, which is all that the command would wait for.
    sandbox.zentry(&["agent", "start", "claude", "--name", "first", "--timeout", "1s"]);
    sandbox.expect("first", "agent", "claude");
    sandbox.json(&["agent", "name", "first", "second"]);
    sandbox.expect("second", "tab_name", "second");
    assert_eq!(sandbox.expect("cart", "name", "cart")["tab_name"], "t2");
}

#[test]
fn the_provider_that_a_shell_gives_to_an_agent_of_zentrys_is_remembered() {
    let sandbox = sandbox!();
    conversation(&sandbox, ".claude", "one", "mend the cart");
    let plain = sandbox.read(".bashrc");
    sandbox.write(".bashrc", format!("{plain}\nexport ANTHROPIC_BASE_URL=http://localhost:1\n"));
    let client = session(&sandbox, &[]);
    sandbox.json(&["agent", "resume", "one"]);
    let agent = sandbox.expect("claude", "conversation", "one");
    client.expect("is up");
    keys(&sandbox, &agent, "\r");
    agents(&sandbox, 0);
    sandbox.write(".bashrc", plain);
    sandbox.json(&["agent", "resume", "one"]);
    client.expect("ANTHROPIC_BASE_URL");
    client.expect("[y/N]");
    assert_eq!(sandbox.read("launches").lines().count(), 1);
}

#[test]
fn a_conversation_goes_to_another_provider_only_after_a_question() {
    let sandbox = sandbox!();
    conversation(&sandbox, ".claude", "one", "mend the cart");
    let client =
        session(&sandbox, &["ANTHROPIC_BASE_URL=http://localhost:1/private ZENTRY_CONVERSATION=one claude -c"]);
    let agent = sandbox.expect("claude", "conversation", "one");
    let roster = || sandbox.read(".local/state/zentry/agents.json");
    assert!(!until("it saved", roster, |roster| roster.contains("\"one\"")).contains("private"));
    keys(&sandbox, &agent, "\r");
    until("it among the past launches", roster, |roster| roster.contains(r#""agents":[]"#));
    sandbox.json(&["agent", "resume", "one"]);
    client.expect("ANTHROPIC_BASE_URL");
    client.expect("[y/N]");
    assert_eq!(sandbox.read("launches").lines().count(), 1);
    client.enter("y");
    until("its launch", || sandbox.read("launches"), |launches| launches.lines().count() == 2);
}
