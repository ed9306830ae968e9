use serde_json::Value;
use zentry_test_support::{Client, Sandbox, Signal, sandbox, signal, until};

use crate::puppet::{AGENT, Puppet, SHELL, code};

fn lock(sandbox: &Sandbox, target: &str, seconds: &str) {
    let take =
        || sandbox.json(&["pane", "lock", target, "--for", seconds, "--agent-id", "lead", "--agent-name", "Lead"]);
    until("the lock", take, |lease| lease["input_locked"] == true);
}

/// Zellij tells the plugin of a move or a new mode only afterwards. By its second renewal from now, it has heard.
fn expect_lock_to_follow(sandbox: &Sandbox) {
    let renewals = || sandbox.log().matches("Holding(").count();
    let before = renewals();
    until("two renewals", renewals, |count| *count >= before + 2);
}

fn expect_free(sandbox: &Sandbox, target: &str) {
    until("no hold", || sandbox.json(&["pane", "status", target]), |entry| entry["controller"]["controlling"] != true);
}

/// The first keys may still be held off.
fn expect_typing_to_arrive(sandbox: &Sandbox, client: &Client<'_>) {
    let typed = || {
        client.type_text("z");
        sandbox.read("typed")
    };
    until("typing arrive", typed, |typed| typed.ends_with('z'));
}

#[test]
fn a_lock_holds_typing_off_its_pane_alone_until_one_key_takes_it_back() {
    let sandbox = sandbox!();
    let puppet = Puppet::start(&sandbox);
    let client = &puppet.client;
    lock(&sandbox, AGENT, "600");
    client.expect_sidebar("Agent controlling ·");
    client.expect_sidebar("input locked");
    client.expect_sidebar("by Lead");
    client.enter("echo free $((1 + 1))");
    client.expect("free 2");
    // Zellij's own keys work, there and back.
    for tab in [2, 1, 2] {
        client.go_to_tab(tab);
        sandbox.expect(&format!("work:{tab}"), "watched", true);
    }
    expect_lock_to_follow(&sandbox);
    client.type_text("held");
    client.expect_sidebar("An agent controls this");
    assert_eq!(code(&sandbox, &["pane", "send", AGENT, "x", "--agent-id", "rival"]), "pane_locked");
    assert_eq!(code(&sandbox, &["pane", "unlock", AGENT, "--agent-id", "rival"]), "pane_locked");
    sandbox.json(&["pane", "send", AGENT, "mine ", "--agent-id", "lead"]);
    puppet.expect_typed("mine ");
    client.in_mode("C-t", "r");
    client.expect("RENAMING");
    expect_lock_to_follow(&sandbox);
    client.enter("named");
    client.expect_gone("RENAMING");
    sandbox.expect(AGENT, "tab_name", "named");
    expect_lock_to_follow(&sandbox);
    client.press(&["C-x"]);
    client.expect_gone("input locked");
    client.type_text("person");
    puppet.expect_typed("mine person");
    assert_eq!(code(&sandbox, &["pane", "lock", AGENT, "--agent-id", "lead"]), "control_taken");
}

#[test]
fn a_lock_lifts_when_its_lease_ends_or_its_caller_or_the_sidecar_dies() {
    let sandbox = sandbox!();
    let puppet = Puppet::start(&sandbox);
    let client = &puppet.client;
    client.go_to_tab(2);
    assert!(sandbox.json(&["pane", "lock", AGENT, "--for", "0.5"])["target"].is_string());
    expect_free(&sandbox, AGENT);
    expect_typing_to_arrive(&sandbox, client);

    // Neither the wrapper nor the subshell is the lock's owner.
    let script = r#"said=$(echo work:2 | xargs zentry pane lock --for 600 | cat)
                    zentry pane lock work:2 --for 600 >/dev/null && echo "$said" >~/locked; exec sleep 600"#;
    let mut script = sandbox.command("sh").args(["-c", script]).spawn().unwrap();
    // The sidebar may still show the first lock.
    until("the script's lock", || sandbox.read("locked"), |said| !said.is_empty());
    client.expect_sidebar("input locked");
    script.kill().unwrap();
    script.wait().unwrap();
    expect_free(&sandbox, AGENT);

    lock(&sandbox, AGENT, "600");
    sandbox.json(&["pane", "send", AGENT, ".", "--agent-id", "lead"]);
    until("the mark", || sandbox.read("typed"), |typed| typed.ends_with('.'));
    // Stopped, it neither renews the hold nor is replaced.
    let sidecar = sandbox.sidecar_pid().unwrap();
    signal(sidecar, Signal::STOP);
    expect_typing_to_arrive(&sandbox, client);
    signal(sidecar, Signal::KILL);
    let controller =
        until("a new sidecar", || sandbox.json(&["pane", "status", AGENT])["controller"].clone(), Value::is_object);
    assert_eq!((&controller["label"], &controller["controlling"]), (&"Lead".into(), &false.into()));
}

#[test]
fn a_plain_pane_is_listed_while_it_is_locked_and_a_second_client_is_held_off_too() {
    let sandbox = sandbox!();
    let _puppet = Puppet::start(&sandbox);
    let second = sandbox.attach("work");
    until(
        "two clients",
        || sandbox.json(&["sidecar", "status"])["sessions"][0]["clients"].clone(),
        |clients| clients == 2,
    );
    lock(&sandbox, SHELL, "600");
    second.expect_sidebar("by Lead");
    second.type_text("held");
    second.expect_sidebar("An agent controls this");
    assert_eq!(sandbox.json(&["pane", "unlock", SHELL])["until"], Value::Null, "a person may end any hold");
    second.expect_gone("by Lead");
    assert_eq!(sandbox.json(&["pane", "read", SHELL])["text"], "ready$");
}

#[test]
fn a_locked_task_says_so_and_is_taken_back_from_its_viewer() {
    let sandbox = sandbox!();
    let puppet = Puppet::start(&sandbox);
    let id = sandbox.json(&["task", "start", "--", "cat"])["id"].as_str().unwrap().to_owned();
    let task = format!("task:{id}");
    lock(&sandbox, &task, "600");
    puppet.client.expect_sidebar("by Lead");
    let viewer = sandbox.terminal(&["zentry", "task", "attach", &id]);
    viewer.expect("Agent controlling · input locked");
    viewer.type_text("held");
    viewer.press(&["C-x"]);
    puppet.client.expect_gone("input locked");
    viewer.type_text("free");
    assert_eq!(sandbox.json(&["wait", "output", &task, "--match", "free", "--timeout", "60"])["line"], "free");
    sandbox.json(&["task", "clean", &id]);
}
