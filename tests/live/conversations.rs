//! Binding, hooks and usage, with the real Claude Code and Codex.

use serde_json::Value;
use zentry_test_support::real::{calls, prompt, send, start, visit};
use zentry_test_support::{Sandbox, binding_trial, sandbox, until};

fn served_conversation(sandbox: &Sandbox, words: &str) -> Value {
    until("the call", || calls(sandbox, |call| call["prompt"] == words), |calls| !calls.is_empty())[0]["session"]
        .clone()
}

#[test]
fn two_claudes_and_two_codexes_in_one_folder_are_each_bound_to_their_own_also_after_clear() {
    let panes = ["claude", "claude", "codex", "codex"].map(|agent| (agent, "/clear"));
    let outcomes = binding_trial::run(&mut sandbox!(), &panes);
    assert_eq!(outcomes.len(), 8);
    for outcome in &outcomes {
        assert!(outcome.bound_after.is_some() && !outcome.wrong, "{outcomes:#?}");
        assert_eq!(outcome.certainty, if outcome.agent == "claude" { "exact" } else { "inferred" });
    }
}

#[test]
fn usage_equals_what_the_model_served_and_an_error_shows_as_failed() {
    let mut sandbox = sandbox!();
    let (sandbox, client) = start(&mut sandbox, &["claude", "codex"]);
    for (tab, agent) in [(2, "claude"), (3, "codex")] {
        let before = sandbox.expect(agent, "state", "idle");
        assert!(
            before["model"].is_null() && before["tokens"].is_null(),
            "nothing is known before a real message: {before}"
        );
        for turn in 1..=2 {
            let words = format!("think 1 turn {turn} of {agent}");
            prompt(sandbox, tab, &words);
            let id = served_conversation(sandbox, &words);
            let served = calls(sandbox, |call| call["session"] == id);
            let sum = |field: &str| served.iter().map(|call| call["usage"][field].as_u64().unwrap()).sum::<u64>();
            let look = || sandbox.expect(agent, "conversation", id.clone());
            let entry = until("the totals", look, |entry| {
                entry["tokens"]["output"] == sum("output_tokens") && entry["state"] == "done"
            });
            assert_eq!(
                (&entry["tokens"]["input"], &entry["model"]),
                (&sum("input_tokens").into(), &served[0]["model"])
            );
            assert!(entry["context_percent"].as_f64().unwrap() > 0.0);
            client.expect_sidebar(&format!("{} ▱", entry["model"].as_str().unwrap().trim_start_matches("claude-")));
        }
        prompt(sandbox, tab, "fail");
        assert!(sandbox.expect(agent, "state", "failed")["detail"].to_string().contains("Scripted failure"));
    }
}

#[test]
fn hook_events_land_on_their_own_pane_also_through_a_shared_daemon() {
    let mut sandbox = sandbox!();
    for agent in ["claude", "codex"] {
        assert!(sandbox.zentry(&["integration", "install", agent]).status.success());
    }
    let (sandbox, client) = start(&mut sandbox, &["claude"]);
    let claude = sandbox.expect("claude", "hooks_active", true);

    // The first one asks whether to trust the hooks, and starts the daemon with its own pane's variables.
    client.enter("codex");
    client.expect("Hooks need review");
    sandbox.expect("work:1", "state", "blocked");
    let answered = sandbox.json(&["agent", "answer", "work:1", "--choice", "Trust all and continue", "--yes"]);
    assert!(answered["error"].is_null(), "{answered}");
    client.expect_gone("Hooks need review");
    client.in_mode("C-t", "n");
    sandbox.expect("work:3", "watched", true);
    client.expect("ready$");
    client.enter("codex");
    client.expect("Ask Codex");
    visit(sandbox, &client, 2);

    let hook_says = |tab: u32| {
        let witnesses = sandbox.json(&["explain", &format!("work:{tab}")])["witnesses"].clone();
        witnesses
            .as_array()
            .unwrap()
            .iter()
            .find(|witness| witness["source"] == "hook")
            .map(|witness| witness["says"].clone())
    };
    prompt(sandbox, 3, "think 1 shell true");
    until("its own event", || hook_says(3), |says| *says == Some("blocked".into()));
    assert_eq!((hook_says(1), &sandbox.expect("work:1", "state", "idle")["hooks_active"]), (None, &false.into()));
    prompt(sandbox, 1, "think 1 hello");
    until("its own event", || hook_says(1), |says| *says == Some("idle".into()));
    assert_eq!(hook_says(3), Some("blocked".into()));

    // A nested agent inherits the pane's variables, and runs the same hooks.
    prompt(sandbox, 2, "shell claude -p nested-prompt");
    client.expect("Do you want to proceed?");
    until(
        "the nested agent",
        || (send(sandbox, 2, "1"), calls(sandbox, |call| call["prompt"] == "nested-prompt")).1,
        |calls| !calls.is_empty(),
    );
    client.expect("Shell call finished");
    assert_eq!(sandbox.expect("claude", "state", "idle")["conversation"], claude["conversation"]);
}
