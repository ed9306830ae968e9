//! Faults of the machine while prompts are queued. None may lose one, or send one twice.

use std::fs;

use serde_json::Value;
use zentry_test_support::{Client, Sandbox, StandIn, sandbox, until};

use crate::machine::{Disks, in_namespace, sandbox_with_clock};
use crate::stalls::{Fault, faulty_sandbox};

const AGENT: &str = "work:2";

/// An agent in the middle of a turn, with the prompts `one` and `two` queued.
fn start(sandbox: &Sandbox) -> (StandIn, Client<'_>) {
    let agent = sandbox.stand_in("taker").with_prompts();
    sandbox.tabs(&["pane".into(), agent.pane()]);
    let client = sandbox.attach("work");
    agent.expect(sandbox, "idle");
    sandbox.expect_roster(&[sandbox.expect(AGENT, "binding", "exact")]);
    agent.be(sandbox, "working");
    for text in ["one", "two"] {
        assert_eq!(queue(sandbox, text)["error"], Value::Null);
    }
    (agent, client)
}

fn queue(sandbox: &Sandbox, text: &str) -> Value {
    sandbox.json(&["agent", "prompt", AGENT, text, "--queue"])
}

#[track_caller]
fn expect_each_taken_once(sandbox: &Sandbox) {
    sandbox.expect(AGENT, "queued", 0);
    assert_eq!(sandbox.read("taker.prompts"), "one\ntwo\n");
}

#[test]
fn on_a_full_disk_the_queue_refuses_and_waits_and_is_saved_once_there_is_room() {
    in_namespace(|| {
        let sandbox = sandbox!();
        let disks = Disks::mount(&sandbox);
        let (agent, _client) = start(&sandbox);
        disks.fill();
        let is_unsaved = |words: &Value| words.to_string().contains("the queue cannot be saved");
        let refusal = queue(&sandbox, "three");
        assert!(is_unsaved(&refusal["error"]), "{refusal}");
        agent.tell("idle");
        until("the reason", || sandbox.json(&["pane", "status", AGENT])["queue_paused"].clone(), is_unsaved);
        assert_eq!(sandbox.read("taker.prompts"), "");

        agent.be(&sandbox, "working");
        agent.tell("failed");
        sandbox.expect(AGENT, "queue_paused", "a turn failed");
        disks.make_room();
        until("the pause saved", || sandbox.read(".local/state/zentry/queue.json"), |it| it.contains("turn_failed"));
        sandbox.json(&["agent", "queue", AGENT, "--resume"]);
        expect_each_taken_once(&sandbox);
    });
}

#[test]
fn a_prompt_waits_for_a_disk_that_does_not_sync_and_the_sidebar_does_not() {
    let sandbox = faulty_sandbox();
    let (agent, client) = start(&sandbox);
    let fault = Fault::begin(&sandbox, "disk");
    agent.tell("idle");
    let is_being_saved = || {
        let mut files = fs::read_dir(sandbox.path(".local/state/zentry")).unwrap().flatten();
        files.any(|file| fs::read_to_string(file.path()).is_ok_and(|text| text.contains(r#""sending":{"#)))
    };
    until("the first step on its way to the disk", is_being_saved, |is| *is);
    agent.tell("blocked make all");
    client.expect_sidebar("make all");
    assert_eq!(sandbox.read("taker.prompts"), "");
    drop(fault);
    agent.tell("idle");
    expect_each_taken_once(&sandbox);
}

#[test]
fn a_clock_that_jumps_either_way_neither_holds_nor_repeats_a_prompt() {
    let sandbox = sandbox_with_clock();
    let (agent, client) = start(&sandbox);
    let pid = sandbox.sidecar_pid();
    sandbox.write("offset", "7200");
    client.expect_sidebar("2h ⋮");
    sandbox.write("offset", "-3600");
    until("another sidecar", || sandbox.sidecar_pid(), |now| now.is_some() && *now != pid);
    assert_eq!(agent.expect(&sandbox, "working")["queued"], 2);
    agent.tell("idle");
    expect_each_taken_once(&sandbox);
}
