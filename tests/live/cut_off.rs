//! What agents needed before a restore, they need after it.

use serde_json::{Value, json};
use zentry_test_support::revival::{Room, keys, screen};
use zentry_test_support::{Sandbox, Signal, sandbox, signal, until};

use crate::scripted::{run, session};

fn prompt(sandbox: &Sandbox, tab: u32, words: &str) {
    let outcome = sandbox.json(&["agent", "prompt", &format!("zentry:{tab}"), words]);
    assert!(outcome["error"].is_null(), "{outcome}");
}

#[test]
fn a_turn_that_a_quit_cut_off_is_marked_and_an_unread_answer_stays_unread() {
    let mut sandbox = sandbox!();
    let room = Room::open(&mut sandbox, 4);
    let sandbox = room.sandbox;
    let blocked = room.run(4, "claude");
    room.run(3, "codex");
    let working = room.run(2, "claude");
    prompt(sandbox, 3, "think 1 all is well");
    prompt(sandbox, 4, "background sleep 100");
    // Claude Code tells a resumed conversation of the shell that it has lost, in a record that looks like a prompt.
    prompt(sandbox, 2, "background sleep 200");
    sandbox.expect("zentry:2", "state", "blocked");
    let approve = || {
        keys(sandbox, &working, "\r");
        screen(sandbox, &working)
    };
    until("the shell start", approve, |screen| screen.contains("Background call finished"));
    room.ready("zentry:2");
    prompt(sandbox, 2, "slow 60");
    sandbox.expect("zentry:3", "state", "done");
    sandbox.expect(blocked["target"].as_str().unwrap(), "state", "blocked");
    let before = until("their ids", || sandbox.agents(), |all| all.iter().all(|it| it["conversation"].is_string()));
    room.expect_saved(&before);
    room.quit();

    room.client.enter("zentry");
    room.client.expect_sidebar("cut off in");
    if before.iter().any(|agent| agent["binding"] == "inferred") {
        room.client.expect("its conversation is only inferred");
        room.client.press(&["Enter"]);
    }
    room.client.expect("didn't finish before the previous session ended");
    room.client.expect_sidebar("cut off at:");
    let standing = |entry: &Value| json!([entry["state"], entry["turn"]["outcome"], entry["attention"]]);
    // Claude Code flashes a spinner as it takes that record.
    let is_settled = |entry: &Value| entry["model"].is_string() && entry["state"] != "working";
    let is_read = |all: &Vec<Value>| all.len() == 3 && all.iter().all(is_settled);
    until("their transcripts read", || sandbox.agents(), is_read);
    room.ready("zentry:3");
    let after: Vec<Value> = sandbox.agents().iter().map(standing).collect();
    let cut_off = json!(["failed", "failed", true]);
    assert_eq!(after, [cut_off.clone(), json!(["done", "done", true]), cut_off]);

    prompt(sandbox, 4, "think 1 go on");
    assert_eq!(standing(&sandbox.expect("zentry:4", "state", "done")), json!(["done", "done", true]));
}

#[test]
fn needs_outlast_a_power_cut_whether_the_agent_is_restored_detached_or_resumed_by_hand() {
    let sandbox = sandbox!();
    let client = session(&sandbox, &["shop"; 3]);
    // The session will come back with this tab in front.
    client.go_to_tab(2);
    sandbox.expect("work:2", "watched", true);
    client.in_mode("C-o", "d");
    sandbox.expect("work:2", "watched", false);
    let [finished, crashed, _] = ["work:2", "work:3", "work:4"].map(|target| {
        keys(&sandbox, &sandbox.expect(target, "state", "idle"), "work\r");
        sandbox.expect(target, "state", "working")
    });
    signal(crashed["pid"].as_u64().unwrap(), Signal::KILL);
    keys(&sandbox, &finished, "stop\r");
    let roster = || sandbox.read(".local/state/zentry/agents.json");
    until("their needs saved", roster, |it| it.matches("\"cut_off\"").count() == 2 && it.contains("\"done\""));
    sandbox.kill_session();

    sandbox.attach("other");
    sandbox.json(&["agent", "resume", "c4", "--no-focus"]);
    let (succeeded, report) = run(&sandbox, &["agent", "restore"]);
    assert!(succeeded, "{report}");
    let needs = || {
        let mut agents = sandbox.agents();
        agents.sort_by_key(|agent| agent["conversation"].to_string());
        agents.iter().map(|agent| json!([agent["conversation"], agent["state"], agent["unseen"]])).collect::<Value>()
    };
    let wanted = json!([["c2", "done", true], ["c3", "failed", true], ["c4", "failed", true]]);
    until("what they needed", needs, |needs| *needs == wanted);
}
