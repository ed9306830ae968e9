//! A session that no client is attached to.

use zentry_test_support::revival::Room;
use zentry_test_support::{Client, Sandbox, sandbox, until};

use crate::puppet::Running;

fn detach(sandbox: &Sandbox, client: &Client<'_>) {
    client.in_mode("C-o", "d");
    until("no client", || sandbox.json(&["sidecar", "status"]), |status| status["sessions"][0]["clients"] == 0);
}

/// Zellij holds a pane for a second at each query that it has passed to a client which does not answer.
#[test]
fn a_pane_that_asks_for_the_terminals_colours_is_not_held_up() {
    let sandbox = sandbox!();
    sandbox.script("ask", r#"stty -echo; for n in $(seq 0 255); do printf '\033]4;%d;?\007' $n; done; echo asked all"#);
    let client = sandbox.attach("work");
    client.expect("ready$");
    detach(&sandbox, &client);
    sandbox.json(&["pane", "send", "work:1", "ask; cat", "--enter"]);
    let found = sandbox.json(&["wait", "output", "work:1", "--match", "asked all", "--timeout", "60"]);
    assert_eq!(found["matched"], "asked all", "{found}");
}

fn expect_each_to_answer(agents: &[&str]) {
    let mut sandbox = sandbox!();
    // Aider would ask whether to make one.
    assert!(sandbox.command("git").args(["init", "--quiet"]).status().unwrap().success());
    let Room { sandbox, client } = Room::open(&mut sandbox, 1);
    detach(sandbox, &client);
    for agent in agents {
        let prompt = format!("hello {agent}");
        let reply = Running::new(sandbox, &["agent", "start", agent, "--prompt", &prompt, "--wait"]).result();
        assert_eq!(reply["turn"]["outcome"], "done", "{agent}: {reply}");
        let target = reply["target"].as_str().unwrap();
        let screen = sandbox.json(&["pane", "read", target, "--scrollback"])["text"].to_string();
        assert!(screen.contains(&format!("Echo: {prompt}")) && !screen.contains("rgb:"), "{agent}: {screen}");
        // So that only one agent runs at a time.
        let close = ["--session", "zentry", "action", "close-pane", "--pane-id", &reply["pane"].to_string()];
        until(
            "it closed",
            || sandbox.command("zellij").args(close).output().unwrap(),
            |output| output.status.success(),
        );
    }
}

#[test]
fn the_agents_that_ask_for_colours_start_with_a_prompt_and_answer() {
    expect_each_to_answer(&["gemini", "pi"]);
}

#[test]
#[ignore = "slow: it starts every other agent"]
fn the_other_agents_start_with_a_prompt_and_answer() {
    expect_each_to_answer(&["claude", "codex", "copilot", "opencode", "kimi", "qwen", "aider"]);
}
