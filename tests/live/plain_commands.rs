use serde_json::Value;
use zentry_test_support::{Sandbox, sandbox, until};

/// A pane that runs `then` once [`release`] is called for `name`.
fn gated(sandbox: &Sandbox, name: &str, then: &str) -> String {
    assert!(sandbox.command("mkfifo").arg(sandbox.path(name)).status().unwrap().success());
    sandbox.script(name, &format!("read -r _ < ~/{name}\n{then}"));
    format!("pane command=\"{name}\"")
}

fn release(sandbox: &Sandbox, name: &str) {
    std::fs::write(sandbox.path(name), "\n").unwrap();
}

#[test]
fn an_exit_needs_attention_until_seen_and_has_its_exact_code() {
    let sandbox = sandbox!();
    sandbox.tabs(&["pane".into(), gated(&sandbox, "build", "echo it broke; exit 7")]);
    let client = sandbox.attach("work");
    assert_eq!(sandbox.expect("work:2", "state", "idle")["attention"], false);
    assert!(sandbox.agents().is_empty());
    release(&sandbox, "build");
    let entry = sandbox.expect("work:2", "exit_code", 7);
    assert_eq!(
        (&entry["attention"], &entry["agent"], &entry["model"], &entry["tokens"]),
        (&true.into(), &Value::Null, &Value::Null, &Value::Null)
    );
    client.expect_sidebar("✗ build");
    client.click("exit 7");
    client.expect("it broke");
    sandbox.expect_agents(0);
    assert_eq!(sandbox.json(&["status", "--all"])["agents"][1]["state"], "exited");
}

#[test]
fn a_command_runs_while_it_prints_even_if_its_screen_stays_the_same() {
    let sandbox = sandbox!();
    sandbox.tabs(&[
        "pane".into(),
        gated(&sandbox, "tick", r"until [ -e ~/stop ]; do printf '\r'; sleep 0.2; done; read -r _"),
    ]);
    let _client = sandbox.attach("work");
    sandbox.expect("work:2", "state", "idle");
    release(&sandbox, "tick");
    sandbox.expect("work:2", "state", "running");
    sandbox.write("stop", "");
    sandbox.expect("work:2", "state", "idle");
}

#[test]
fn a_bell_names_its_pane_only_when_no_other_could_have_rung_it() {
    let sandbox = sandbox!();
    let ring = r"printf '\a'; read -r _";
    let noisy = "pane command=\"sh\" { args \"-c\" \"while :; do echo noise; sleep 0.1; done\"; }";
    let tabs = [
        "pane".into(),
        format!("{}\n{}", gated(&sandbox, "silent", ""), gated(&sandbox, "alone", ring)),
        format!("{noisy}\n{}", gated(&sandbox, "crowded", ring)),
    ];
    sandbox.tabs(&tabs);
    let client = sandbox.attach("work");
    for target in ["work:2.0", "work:2.1"] {
        until("its process", || sandbox.expect(target, "state", "idle"), |entry| entry["pid"].is_u64());
    }

    release(&sandbox, "alone");
    assert_eq!(sandbox.expect("work:2.1", "attention", true)["detail"], "rang the bell");
    release(&sandbox, "crowded");
    client.expect_sidebar("one of its panes");
    let unplaced = sandbox.agents().pop().unwrap();
    assert_eq!((&unplaced["target"], &unplaced["pane"]), (&"work:3".into(), &Value::Null));
    client.click("one of its panes");
    client.expect("noise");
    client.click("rang the bell");
    sandbox.expect_agents(0);
}
