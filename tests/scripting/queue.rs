use std::os::unix::fs::PermissionsExt;

use serde_json::Value;
use zentry_test_support::trials::kill_around_prompts;
use zentry_test_support::{real, sandbox, until};

use crate::puppet::{AGENT, Puppet, Running, code};

#[test]
fn a_sidecar_that_is_killed_never_sends_a_prompt_twice_or_drops_one() {
    let sandbox = sandbox!();
    let agent = sandbox.stand_in("taker").with_prompts();
    sandbox.write(".config/zentry/manifests/claude.toml", "agent = \"claude\"\nsettle_ms = 100\n");
    sandbox.tabs(&["pane".into(), agent.pane()]);
    let _client = sandbox.attach("work");
    agent.expect(&sandbox, "idle");
    until("its conversation", || sandbox.json(&["pane", "status", AGENT]), |entry| entry["conversation"].is_string());
    sandbox.json(&["agent", "prompt", AGENT, "first", "--wait", "--timeout", "1"]);
    kill_around_prompts(&sandbox, AGENT, |text| {
        sandbox.read("taker.prompts").lines().filter(|line| *line == text).count()
    });
}

#[test]
fn the_command_line_lists_edits_drops_and_resumes_and_an_agent_cannot_touch_its_own() {
    let sandbox = sandbox!();
    let puppet = Puppet::start(&sandbox);
    let say = |args: &[&str]| String::from_utf8(sandbox.zentry(&[&["agent"], args].concat()).stdout).unwrap();
    puppet.work();
    for text in ["one", "two\nlines"] {
        say(&["prompt", AGENT, text, "--queue"]);
    }
    let file = sandbox.path(".local/state/zentry/queue.json");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(say(&["queue", "--show", "2"]), "two\nlines\n");
    for args in ["prompt work:2 mine --queue", "queue --edit 1 --text mine", "queue work:2 --resume", "close work:2 -y"]
    {
        assert_eq!(puppet.calls(&format!("agent {args}"))["error"]["code"], "own_pane", "{args}");
    }
    puppet.fail();
    sandbox.expect(AGENT, "queue_paused", "a turn failed");
    say(&["queue", "--drop", "1"]);
    assert_eq!(code(&sandbox, &["agent", "queue", "--drop", "1"]), "not_queued");
    let listed = say(&["queue", AGENT, "--edit", "2", "--text", "three"]);
    assert_eq!(listed.lines().nth(1), Some("2   work:%1  claude  paused: a turn failed  three"), "{listed}");
    say(&["queue", AGENT, "--resume"]);
    puppet.expect_typed("\x1b[200~three\x1b[201~");
}

#[test]
fn a_first_prompt_waits_for_the_question_of_trust_and_its_answer_counts_as_read() {
    let mut sandbox = sandbox!();
    let (sandbox, client) = real::start(&mut sandbox, &[]);
    sandbox.write("new/file", "");
    let cwd = sandbox.path("new").to_str().unwrap().to_owned();
    let start = ["agent", "start", "claude", "--name", "helper", "--cwd", &cwd, "--prompt", "hello", "--wait"];
    let started = Running::new(sandbox, &start);
    sandbox.expect_agents(1);
    sandbox.expect("helper", "queue_paused", "a dialog is open");
    real::await_dialog(sandbox, "helper");
    let screen = sandbox.json(&["pane", "read", "helper"])["text"].to_string();
    if !screen.contains("❯ Yes") && !screen.contains("❯ 1. Yes") {
        real::send(sandbox, 2, "\x1b[B");
        until("yes chosen", || sandbox.json(&["pane", "read", "helper"])["text"].to_string(), |now| *now != screen);
    }
    real::send(sandbox, 2, "\r");
    assert_eq!(started.result()["answer"], "Echo: hello");
    let entry = sandbox.json(&["pane", "status", "helper"]);
    assert!(entry["attention"] == false && entry["controller"].is_object(), "{entry}");

    // Codex shows its input box for a while before it asks.
    assert!(sandbox.command("git").args(["init", "-q", &cwd]).status().unwrap().success());
    let late = sandbox.json(&["agent", "start", "codex", "--name", "late", "--cwd", &cwd, "--prompt", "later"]);
    assert_eq!(late["queue_paused"], "a dialog is open", "{late}");
    assert_eq!(code(sandbox, &["agent", "interrupt", "late"]), "agent_blocked");
    real::await_dialog(sandbox, "late");
    real::send(sandbox, 3, "\r");
    sandbox.json(&["wait", "agent-status", "late", "--status", "done", "--timeout", "60"]);
    assert_eq!(real::calls(sandbox, |call| call["prompt"] == "later").len(), 1);

    real::visit(sandbox, &client, 2);
    real::prompt(sandbox, 2, "slow 1");
    sandbox.expect("helper", "controller", Value::Null);
}
