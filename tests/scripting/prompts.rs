use zentry_test_support::{sandbox, until};

use crate::puppet::{AGENT, Puppet, Running, SHELL, code, expect_call};

#[test]
fn a_prompt_to_a_blocked_agent_or_over_a_draft_writes_nothing() {
    let sandbox = sandbox!();
    let puppet = Puppet::start(&sandbox);
    puppet.rest("half a thought");
    assert_eq!(code(&sandbox, &["agent", "prompt", AGENT, "hello"]), "draft_present");
    puppet.ask("rm -rf build");
    assert_eq!(code(&sandbox, &["agent", "prompt", AGENT, "hello"]), "agent_blocked");
    assert_eq!(code(&sandbox, &["pane", "send", AGENT, "--enter"]), "agent_blocked");
    for bad in ["", "a\x1b[201~\rb", "!rm -rf build"] {
        assert_eq!(code(&sandbox, &["agent", "prompt", AGENT, bad]), "bad_prompt");
    }
    assert_eq!(code(&sandbox, &["agent", "prompt", SHELL, "hello"]), "no_agent");
    assert_eq!(puppet.calls("agent prompt work:2 hello")["error"]["code"], "own_pane");
    puppet.expect_nothing_typed();
}

#[test]
fn a_prompt_waits_out_a_turn_and_succeeds_only_once_its_own_has_started() {
    let sandbox = sandbox!();
    let puppet = Puppet::start(&sandbox);
    puppet.work();
    assert_eq!(code(&sandbox, &["agent", "prompt", AGENT, "early", "--timeout", "0.2"]), "timeout");
    let mut prompt = Running::new(&sandbox, &["agent", "prompt", AGENT, "one\r\ntwo", "--agent-id", "lead"]);
    expect_call(&sandbox, "lead");
    puppet.rest("\x1b[2mrun the tests");
    puppet.expect_typed("\x1b[200~one\ntwo\x1b[201~");
    puppet.client.expect_sidebar("input locked");
    puppet.rest("one two");
    until("Enter", || sandbox.read("typed"), |typed| typed.ends_with('\r'));
    puppet.rest("");
    puppet.client.expect_sidebar("driven by lead");
    assert!(prompt.is_running());
    puppet.work();
    assert_eq!(prompt.result()["state"], "working");
}

#[test]
fn enter_is_not_pressed_on_a_dialog_that_opens_over_the_paste() {
    let sandbox = sandbox!();
    let puppet = Puppet::start(&sandbox);
    let prompt = Running::new(&sandbox, &["agent", "prompt", AGENT, "hello"]);
    puppet.expect_typed("\x1b[200~hello\x1b[201~");
    puppet.ask("rm -rf build");
    assert_eq!(prompt.result()["error"]["code"], "agent_blocked");
    sandbox.json(&["pane", "send", AGENT, "mark", "--force"]);
    puppet.expect_typed("\x1b[200~hello\x1b[201~mark");
}

#[test]
fn a_pane_that_is_scrolled_back_takes_no_prompt_or_answer_and_stays_where_it_is() {
    let sandbox = sandbox!();
    let puppet = Puppet::start(&sandbox);
    puppet.print(&(1..=200).map(|number| format!("old {number}\n")).collect::<String>());
    puppet.rest("");
    puppet.client.go_to_tab(2);
    let (column, line) = puppet.client.find("for shortcuts");
    puppet.client.mouse(64, column, line);
    puppet.client.expect("old 1");
    let before = sandbox.json(&["pane", "read", AGENT]);
    assert_eq!(code(&sandbox, &["agent", "prompt", AGENT, "hello"]), "pane_scrolled");
    assert_eq!(code(&sandbox, &["agent", "answer", AGENT, "approve"]), "pane_scrolled");
    // Nor does typing into another pane scroll it.
    sandbox.json(&["pane", "send", SHELL, "echo $((6 * 7))", "--enter"]);
    assert_eq!(sandbox.json(&["wait", "output", SHELL, "--match", "42", "--timeout", "60"])["line"], "42");
    assert_eq!(sandbox.json(&["pane", "read", AGENT]), before);
    puppet.expect_nothing_typed();
}

#[test]
fn an_agent_that_cannot_start_is_an_error_with_its_cause() {
    let sandbox = sandbox!();
    let _puppet = Puppet::start(&sandbox);
    sandbox.script("codex", "echo \"in $ZENTRY_PANE_ID at $ZENTRY_SOCKET_PATH: $1\"; exit 3");
    let message =
        sandbox.json(&["agent", "start", "codex", "--name", "new", "--", "$(id)"])["error"]["message"].to_string();
    assert!(message.contains("ended as it started (in 2 at ") && message.contains("sidecar.sock: $(id)"), "{message}");
    assert_eq!(code(&sandbox, &["agent", "start", "nobody"]), "unknown_agent");
    assert_eq!(code(&sandbox, &["agent", "start", "codex", "--cwd", "nowhere"]), "folder_missing");
    assert_eq!(code(&sandbox, &["agent", "start", "codex", "--worktree"]), "worktree_failed");
    sandbox.json(&["agent", "name", AGENT, "mine"]);
    assert_eq!(code(&sandbox, &["agent", "start", "codex", "--name", "Mine"]), "name_taken");
    sandbox.expect(SHELL, "watched", true);
}
