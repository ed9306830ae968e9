//! Several callers at once.

use std::fs;

use zentry_test_support::{Signal, real, sandbox, signal, until};

use crate::puppet::{AGENT, Puppet, Running, expect_call};

#[test]
fn agents_started_at_once_all_answer_and_prompts_sent_at_once_take_turns() {
    let mut sandbox = sandbox!();
    let (sandbox, _client) = real::start(&mut sandbox, &[]);
    let start =
        |name| (name, Running::new(sandbox, &["agent", "start", "claude", "--name", name, "--prompt", name, "--wait"]));
    let prompt = |text| (text, Running::new(sandbox, &["agent", "prompt", "alpha", text, "--wait"]));
    let expect_echo = |(text, call): (&str, Running)| {
        let reply = call.result();
        assert_eq!(reply["answer"], format!("Echo: {text}"), "{reply}");
        assert_eq!(real::calls(sandbox, |call| call["prompt"] == text).len(), 1);
    };
    ["alpha", "beta", "gamma"].map(start).into_iter().for_each(expect_echo);
    ["one", "two", "three", "four", "five"].map(prompt).into_iter().for_each(expect_echo);
}

#[test]
fn a_prompt_waits_for_one_that_is_being_typed_and_can_give_up() {
    let sandbox = sandbox!();
    let puppet = Puppet::start(&sandbox);
    let first = Running::new(&sandbox, &["agent", "prompt", AGENT, "first"]);
    puppet.expect_typed("\x1b[200~first\x1b[201~");
    puppet.rest("first");
    let _second = Running::new(&sandbox, &["agent", "prompt", AGENT, "second", "--agent-id", "rival"]);
    expect_call(&sandbox, "rival");
    assert_eq!(crate::puppet::code(&sandbox, &["agent", "prompt", AGENT, "third", "--timeout", "0.2"]), "timeout");
    until("Enter", || sandbox.read("typed"), |typed| typed.ends_with('\r'));
    puppet.work();
    assert_eq!(first.result()["state"], "working");
    assert!(!sandbox.read("typed").contains("second"));
    puppet.rest("");
    let typed = until("the next paste", || sandbox.read("typed"), |typed| typed.ends_with("second\x1b[201~"));
    assert!(!typed.contains("third"));
}

/// A child looks like its parent from the moment it is forked until it runs its own program.
#[test]
fn an_agent_has_not_exited_when_a_child_that_looked_like_it_has() {
    let sandbox = sandbox!();
    let puppet = Puppet::start(&sandbox);
    let pid = || {
        puppet.work();
        sandbox.json(&["pane", "status", AGENT])["pid"].as_u64().unwrap()
    };
    let own = pid();
    fs::write(sandbox.path("orders"), "bash -c 'exec -a claude sleep 600'\n").unwrap();
    let child = until("the child", pid, |pid| *pid != own);
    let mut prompt = Running::new(&sandbox, &["agent", "prompt", AGENT, "hello", "--agent-id", "lead"]);
    expect_call(&sandbox, "lead");
    signal(child, Signal::KILL);
    until("its own process", pid, |pid| *pid == own);
    assert!(prompt.is_running(), "{}", prompt.result());
    puppet.rest("");
    puppet.expect_typed("\x1b[200~hello\x1b[201~");
}
