//! Real agents' questions and plans, answered from outside, and a hand-over between two.

use serde_json::{Value, json};
use zentry_test_support::{Sandbox, real, sandbox, until};

use crate::puppet::code;

fn raise(sandbox: &Sandbox, target: &str, prompt: &str) -> Value {
    sandbox.json(&["agent", "prompt", target, prompt]);
    sandbox.expect(target, "state", "blocked");
    let shown = sandbox.json(&["agent", "answer", target]);
    assert!(shown["error"].is_null(), "{shown}\n{}", sandbox.json(&["pane", "read", target]));
    shown
}

/// The model is called with all these parts in one field.
fn expect_call(sandbox: &Sandbox, field: &str, parts: &[&str]) {
    let has_all = |call: &Value| parts.iter().all(|part| call[field].as_str().is_some_and(|text| text.contains(part)));
    until("the model's call", || real::calls(sandbox, |_| true), |calls| calls.iter().any(has_all));
}

#[test]
fn claude_and_codex_take_choices_and_reasons_and_one_hands_over_to_the_other() {
    let mut sandbox = sandbox!();
    let (sandbox, _client) = real::start(&mut sandbox, &["claude --permission-mode plan", "codex -m mock-1"]);
    let (claude, codex) = ("work:2", "work:3");
    let answer = |target: &str, args: &[&str]| {
        let answered = sandbox.json(&[&["agent", "answer", target], args].concat());
        assert!(answered["error"].is_null(), "{args:?}: {answered}");
    };

    assert_eq!(raise(sandbox, claude, "plan Paint it red.")["options"][0]["lasting"], true);
    assert_eq!(code(sandbox, &["agent", "answer", claude, "--choice", "1"]), "confirmation_needed");
    answer(claude, &["deny", "--reason", "Make it blue"]);
    expect_call(sandbox, "tool_result", &["Make it blue"]);
    raise(sandbox, claude, "plan Paint it blue.");
    answer(claude, &["--choice", "2"]);
    expect_call(sandbox, "tool_result", &["approved your plan"]);

    let shown = raise(sandbox, claude, "pick Which colours? | Which borders?");
    assert_eq!(shown["choices"], json!(["Red", "Blue", "Green", "Type something else", "deny"]));
    answer(claude, &["--choice", "1,3", "--dialog", shown["dialog"].as_str().unwrap()]);
    answer(claude, &["--choice", "2,4", "--text", "teal, 2 px"]);
    answer(claude, &["--choice", "Submit answers"]);
    expect_call(sandbox, "tool_result", &["Red, Green", "Blue", "teal, 2 px"]);

    assert_eq!(raise(sandbox, codex, "shell rm -rf none")["choices"], json!(["approve", "deny"]));
    answer(codex, &["deny", "--reason", "Leave that folder"]);
    expect_call(sandbox, "prompt", &["Leave that folder"]);
    sandbox.json(&["wait", "agent-status", codex, "--status", "done"]);
    real::send(sandbox, 3, "\x1b[Z");
    sandbox.json(&["wait", "output", codex, "--match", "Plan mode"]);
    raise(sandbox, codex, "ask Which colour? | Which border?");
    answer(codex, &["--choice", "2"]);
    answer(codex, &["--choice", "3", "--text", "dotted"]);
    expect_call(sandbox, "tool_result", &["Blue", "dotted"]);

    for (file, word) in [("refused.txt", "deny"), ("written.txt", "approve")] {
        raise(sandbox, claude, &format!("edit {file}"));
        answer(claude, &[word]);
    }
    sandbox.json(&["agent", "prompt", claude, "quote It is blue now.", "--wait"]);
    let hand_over = |flag: &str| sandbox.json(&["agent", "handover", claude, "--to", "codex", flag]);
    let brief = hand_over("--dry-run")["brief"].as_str().unwrap().to_owned();
    for part in ["> plan Paint it red.", "answer:\n\n> It is blue now.", "):\n\n- written.txt\n\n"] {
        assert!(brief.contains(part), "{part:?} is not in {brief}");
    }
    assert_eq!(sandbox.agents().len(), 2);
    assert_eq!(hand_over("--yes")["started"]["agent"], "codex");
    expect_call(sandbox, "prompt", &[&brief]);
}
