use serde_json::Value;
use zentry_test_support::trials::interrupt_a_turn;
use zentry_test_support::{is_running, real, revival, sandbox, until};

use crate::puppet::code;

#[test]
fn real_agents_are_interrupted_closed_and_reopened() {
    let mut sandbox = sandbox!();
    let (sandbox, _client) = real::start(&mut sandbox, &[]);
    assert_eq!(code(sandbox, &["agent", "reopen"]), "nothing_closed");
    for (agent, flags) in [("claude", ["--model", "haiku"]), ("codex", ["--sandbox", "read-only"])] {
        let name = &format!("my-{agent}");
        let start = ["agent", "start", agent, "--name", name, "--prompt", "first words", "--wait", "--"];
        assert_eq!(sandbox.json(&[&start[..], &flags].concat())["answer"], "Echo: first words");
        interrupt_a_turn(sandbox, name);
        let before =
            until("its conversation", || sandbox.json(&["pane", "status", name]), |it| it["conversation"].is_string());
        assert_eq!(code(sandbox, &["agent", "close", name]), "confirmation_needed");
        let closed = sandbox.json(&["agent", "close", name, "--yes"]);
        assert!(closed["pane_closed"] == true && closed["can_reopen"] == true, "{closed}");
        assert!(!is_running(before["pid"].as_u64().unwrap()));
        sandbox.expect_roster(&[]);
        assert!(sandbox.json(&["status"])["warnings"].to_string().contains(&format!("{name} has gone with a prompt")));

        let reopened = sandbox.json(&["agent", "reopen"]);
        let after = sandbox.expect(name, "queue_paused", "the agent was restarted");
        assert_eq!(
            ["conversation", "cwd", "name"].map(|key| &after[key]),
            ["conversation", "cwd", "name"].map(|key| &before[key])
        );
        assert!(revival::command_line(sandbox, &after).contains(flags[1]), "{reopened}");
        assert_eq!(after["watched"], false);
        let id = sandbox.json(&["agent", "queue", name])["prompts"][0]["id"].to_string();
        sandbox.json(&["agent", "queue", "--edit", &id, "--text", "recall"]);
        sandbox.json(&["agent", "queue", name, "--resume"]);
        sandbox.expect(name, "queued", 0);
        sandbox.json(&["wait", "agent-status", name, "--status", "done"]);
        let recalled = sandbox.json(&["agent", "result", name]);
        assert!(recalled["answer"].as_str().is_some_and(|answer| answer.contains("first words")), "{recalled}");
        if agent == "claude" {
            // Its only sign of an interrupt before the first word is the prompt back in its input box.
            sandbox.json(&["agent", "prompt", name, "wait 200 early"]);
            sandbox.json(&["wait", "output", name, "--match", "esc to interrupt", "--timeout", "60"]);
            assert_eq!(sandbox.json(&["agent", "interrupt", name])["turn"]["outcome"], "interrupted");
            sandbox.json(&["pane", "send", name, "--key", "C-u"]);
            until(
                "its box empty",
                || sandbox.json(&["pane", "read", name]).to_string(),
                |text| !text.contains("early"),
            );
        }
        sandbox.json(&["agent", "prompt", name, "slow 200"]);
        assert_eq!(code(sandbox, &["agent", "close", name]), "confirmation_needed");
        assert_eq!(sandbox.json(&["agent", "close", name, "--yes"])["pane_closed"], true);
    }
    assert!(!sandbox.log().contains("needs attention: Failed"));
    let reopened = [(); 2].map(|()| sandbox.json(&["agent", "reopen"])["agent"].clone());
    assert_eq!(reopened, ["codex", "claude"]);
}

#[test]
fn a_pane_stays_if_something_else_runs_there_or_it_is_the_last() {
    let sandbox = sandbox!();
    sandbox.write(".bashrc", "PS1='ready$ '; sleep 700 &\n");
    let agent = sandbox.stand_in("busy");
    sandbox.tabs(&["pane"]);
    let client = sandbox.attach("work");
    client.expect("ready$");
    for (before, why) in [("", "it is the session's last"), ("sleep 600 & ", "something else runs there")] {
        client.enter(&format!("clear; {before}{}", agent.command()));
        agent.expect(&sandbox, "idle");
        agent.be(&sandbox, "working");
        agent.be(&sandbox, "idle");
        let refusal = sandbox.json(&["agent", "close", "work:1"])["error"].clone();
        assert!(
            refusal["message"].as_str().is_some_and(|it| it.contains("its conversation is not known")),
            "{refusal}"
        );
        let closed = sandbox.json(&["agent", "close", "work:1", "--yes"]);
        assert_eq!([&closed["pane_closed"], &closed["can_reopen"]], [false, false], "{closed}");
        assert_eq!(closed["notes"][0], format!("its pane stays, since {why}"));
        assert_eq!(sandbox.agents(), Vec::<Value>::new());
    }
}

#[test]
fn a_pane_stays_if_its_start_up_file_runs_a_program_around_the_agent() {
    let sandbox = sandbox!();
    sandbox.write(".bashrc", "PS1='ready$ '; [ -n \"$INNER\" ] || INNER=1 script -qc bash /dev/null\n");
    let agent = sandbox.stand_in("wrapped");
    sandbox.tabs(&["pane", "pane"]);
    let client = sandbox.attach("work");
    client.expect("ready$");
    client.enter(&agent.command());
    agent.expect(&sandbox, "idle");
    let closed = sandbox.json(&["agent", "close", "work:1", "--yes"]);
    assert_eq!(closed["notes"][0], "its pane stays, since something else runs there", "{closed}");
}
