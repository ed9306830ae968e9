//! A session that no client is attached to.

use zentry_test_support::sandbox;
use zentry_test_support::trials::{detach, expect_each_to_answer};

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
    assert_eq!(found["matched"], "asked all", "{found}\n{}", sandbox.json(&["pane", "read", "work:1"]));
}

#[test]
fn the_agents_that_ask_for_colours_start_with_a_prompt_and_answer() {
    expect_each_to_answer(sandbox!(), &["gemini", "pi"]);
}
