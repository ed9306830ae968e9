use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::Value;
use zentry_test_support::{Signal, sandbox, signal, until};

use crate::puppet::{AGENT, Puppet, Running, SHELL, code, expect_call};

fn until_state<'a>(state: &'a str, id: &'a str) -> [&'a str; 9] {
    ["wait", "agent-status", AGENT, "--status", state, "--agent-id", id, "--timeout", "120"]
}

#[test]
fn done_is_a_turns_end_whether_seen_or_not_and_across_a_restart() {
    let sandbox = sandbox!();
    let puppet = Puppet::start(&sandbox);
    let never = sandbox.zentry(&["wait", "agent-status", AGENT, "--status", "done", "--timeout", "0.1"]);
    assert_eq!(never.status.code(), Some(124), "no turn has ended yet");
    puppet.client.go_to_tab(2);
    sandbox.expect(AGENT, "watched", true);
    puppet.work();
    let waiter = Running::new(&sandbox, &until_state("done", "a"));
    expect_call(&sandbox, "a");
    signal(sandbox.sidecar_pid().unwrap(), Signal::KILL);
    sandbox.expect(AGENT, "state", "working");
    puppet.rest("");
    let entry = waiter.result();
    assert_eq!([&entry["state"], &entry["turn"]["outcome"]], ["idle", "done"]);
    assert_eq!(sandbox.json(&until_state("done", "late"))["turn"], entry["turn"]);
}

#[test]
fn a_wait_ends_with_an_error_if_the_turn_fails_or_the_agent_exits() {
    let sandbox = sandbox!();
    let puppet = Puppet::start(&sandbox);
    puppet.work();
    let waiters =
        [("done,blocked", "a"), ("failed", "b")].map(|(state, id)| Running::new(&sandbox, &until_state(state, id)));
    puppet.fail();
    let [done, failed] = waiters.map(Running::result);
    assert_eq!([&done["error"]["code"], &failed["state"]], ["agent_failed", "failed"]);
    let waiter = Running::new(&sandbox, &until_state("working", "c"));
    expect_call(&sandbox, "c");
    signal(failed["pid"].as_u64().unwrap(), Signal::KILL);
    let outcome = waiter.result();
    assert!(["agent_exited", "no_agent"].map(Value::from).contains(&outcome["error"]["code"]), "{outcome}");
}

#[test]
fn output_is_found_even_if_it_scrolls_past_and_old_scrollback_is_not() {
    let sandbox = sandbox!();
    let _puppet = Puppet::start(&sandbox);
    let run = |command: &str| sandbox.json(&["pane", "send", SHELL, command, "--enter"]);
    run("echo passed $((1 + 1)); seq 1000 1200");
    sandbox.json(&["wait", "output", SHELL, "--regex", "^1200$", "--timeout", "60"]);
    assert_eq!(code(&sandbox, &["wait", "output", SHELL, "--match", "passed 2", "--timeout", "1.5"]), "timeout");
    assert_eq!(sandbox.json(&["pane", "read", SHELL, "-n", "2"])["text"], "1200\nready$");
    assert!(
        sandbox.json(&["pane", "read", SHELL, "--scrollback"])["text"].as_str().unwrap().contains("passed 2\n1000")
    );
    let mut waiter = Running::new(&sandbox, &["wait", "output", SHELL, "--regex", r"^passed (3)$"]);
    // Again and again: the first may come before the wait has begun.
    run("while sleep 0.5; do printf '%s\\n' \"passed $((1 + 2))\" $(seq 1 200); done");
    zentry_test_support::until("the match", || waiter.is_running(), |running| !running);
    assert_eq!(waiter.result()["matched"], "passed 3");
    assert_eq!(code(&sandbox, &["wait", "output", SHELL, "--regex", "(", "--timeout", "1"]), "bad_regex");
    assert_eq!(code(&sandbox, &["wait", "output", "nobody", "--match", "x"]), "target_not_found");
}

#[test]
fn a_task_is_read_typed_into_and_waited_on_like_a_pane() {
    let sandbox = sandbox!();
    let id = sandbox.json(&["task", "start", "--", "sh", "-c", "read name; echo hello $name"])["id"].clone();
    let task = format!("task:{}", id.as_str().unwrap());
    sandbox.json(&["pane", "send", &task, "you", "--enter"]);
    assert_eq!(sandbox.json(&["wait", "output", &task, "--regex", "hello .*", "--timeout", "60"])["line"], "hello you");
    assert_eq!(code(&sandbox, &["wait", "output", &task, "--match", "goodbye", "--timeout", "60"]), "pane_exited");
}

#[test]
fn a_pane_knows_itself_with_or_without_its_variables() {
    let sandbox = sandbox!();
    let puppet = Puppet::start(&sandbox);
    assert_eq!(puppet.calls("pane status")["agent"], "claude");
    puppet.client.enter("ZELLIJ_PANE_ID=1 zentry pane status | grep '^target' >~/own");
    let own = until("its target", || sandbox.read("own"), |own| own.ends_with('\n'));
    assert!(own.ends_with(" work:%0\n"), "{own}");
    puppet.client.enter("test -S $ZENTRY_SOCKET_PATH; echo socket $?");
    puppet.client.expect("socket 0");
    assert_eq!(code(&sandbox, &["pane", "status"]), "target_not_found");
}

#[test]
fn events_tell_each_change_once() {
    let sandbox = sandbox!();
    let puppet = Puppet::start(&sandbox);
    let mut events = sandbox.command("zentry").arg("events").stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(events.stdout.take().unwrap()).lines();
    let mut next = |count: usize| {
        let told = lines.by_ref().take(count).map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        told.map(|event| format!("{} {}", event["event"], event["state"]).replace('"', "")).collect::<Vec<_>>()
    };
    assert_eq!(next(2), ["present idle", "ready null"]);
    puppet.work();
    assert_eq!(next(1), ["state working"]);
    puppet.rest("");
    assert_eq!(next(3), ["state done", "turn_ended done", "attention done"]);
    events.kill().unwrap();
    events.wait().unwrap();
}
