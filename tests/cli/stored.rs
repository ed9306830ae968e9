//! The state files of an earlier release, and of other machines that share the home.

use std::fs;

use serde_json::{Value, json};
use zentry_test_support::{Sandbox, checkout, sandbox, until};

const STATE: &str = ".local/state/zentry";
const OLD: &str = "b69bc400-cf87-484f-8379-4419abd774ba";
const HIDDEN: &str = "6986c621-f1f7-46df-afad-b0b7e13b6371";

/// A home in which 0.1.0 has left an agent and its fork running, two callers, and a hidden conversation.
fn home_of_the_first_release() -> Sandbox {
    let sandbox = sandbox!();
    for name in ["agents.json", "callers.json", "hidden.json"] {
        let stored = fs::read_to_string(checkout().join("tests/stored/0.1.0").join(name)).unwrap();
        sandbox.write(
            &format!("{STATE}/{name}"),
            stored.replace("/home/dev/shop", sandbox.path("shop").to_str().unwrap()),
        );
    }
    for id in [OLD, HIDDEN] {
        let message = json!({"role": "user", "content": "mend the cart"});
        let line = json!({"type": "user", "sessionId": id, "cwd": sandbox.path("shop"), "message": message});
        sandbox.write(&format!(".claude/projects/shop/{id}.jsonl"), format!("{line}\n"));
    }
    sandbox
}

fn state(sandbox: &Sandbox, name: &str) -> Value {
    serde_json::from_str(&sandbox.read(&format!("{STATE}/{name}"))).unwrap_or_default()
}

fn fields(list: &Value, field: &str) -> Vec<Value> {
    list.as_array().unwrap_or_else(|| panic!("{list}")).iter().map(|item| item[field].clone()).collect()
}

fn waiting(sandbox: &Sandbox) -> Vec<Value> {
    fields(&sandbox.json(&["agent", "restore", "--dry-run"])["agents"], "name")
}

fn callers(sandbox: &Sandbox) -> Vec<Value> {
    fields(&sandbox.json(&["caller", "ls"])["callers"], "agentId")
}

/// Stops the sidecar, and changes what the state folder says of its machine.
fn change_machine(sandbox: &Sandbox, field: &str, value: Value) {
    sandbox.zentry(&["sidecar", "stop"]);
    let mut machine = state(sandbox, "machines/1.json");
    machine[field] = value;
    sandbox.write(&format!("{STATE}/machines/1.json"), machine.to_string());
}

#[test]
fn what_the_first_release_stored_opens_whole() {
    let sandbox = home_of_the_first_release();
    let before = state(&sandbox, "agents.json");
    let planned = &sandbox.json(&["agent", "restore", "--dry-run"])["agents"];
    assert_eq!(fields(planned, "name"), ["old", "twin"]);
    assert_eq!(fields(planned, "way"), ["resume", "fork"]);
    assert_eq!(planned[0]["command"], json!(["claude", "--resume", OLD]));
    assert_eq!(fields(&sandbox.json(&["history", "--hidden"])["conversations"], "id"), [HIDDEN]);
    assert_eq!(callers(&sandbox), ["x", "lead"]);

    let after = until("the roster saved", || state(&sandbox, "agents.json"), |it| it["agents"][0]["ended"].is_u64());
    for field in ["session", "seat", "name", "topic", "conversation", "binding", "prompted", "parent"] {
        assert_eq!(fields(&after["agents"], field), fields(&before["agents"], field));
    }
    assert_eq!(after["former"][0]["recipe"]["flags"], json!([["--model", "claude-haiku-4-5"]]));
}

#[test]
fn a_machine_keeps_its_agents_under_a_new_name_and_leaves_anothers_alone() {
    let sandbox = home_of_the_first_release();
    assert_eq!(waiting(&sandbox), ["old", "twin"]);
    change_machine(&sandbox, "host", "its-name-on-another-network".into());
    assert_eq!(waiting(&sandbox), ["old", "twin"]);

    change_machine(&sandbox, "id", 7.into());
    let theirs = || ["agents.json", "callers.json"].map(|name| state(&sandbox, name));
    let before = theirs();
    assert_eq!((waiting(&sandbox), callers(&sandbox)), (vec![], vec![]));
    sandbox.zentry(&["agent", "restore", "--forget"]);
    sandbox.zentry(&["agent", "prompt", "nobody", "hello", "--agent-id", "own"]);
    until("its own callers saved", || state(&sandbox, "callers-2.json"), |it| it["callers"][0]["agentId"] == "own");
    assert_eq!(theirs(), before);
}
