//! Trials that the tests run on a stand-in or two agents, and the benchmark `agents` on the others.

use std::time::Duration;

use serde_json::Value;

use crate::command::{Running, code};
use crate::real::calls;
use crate::revival::Room;
use crate::{Client, Sandbox, Signal, is_running, signal, until};

/// Kills the sidecar at 20 moments, from before the call to after the turn's start. `received` counts a prompt.
pub fn kill_around_prompts(sandbox: &Sandbox, target: &str, received: impl Fn(&str) -> usize) {
    let (mut random, mut outcomes) = (fastrand::Rng::with_seed(18), Vec::new());
    let at_rest = |entry: &Value| entry["turn"]["started"].is_null() || entry["turn"]["ended"].is_u64();
    for round in 0..20 {
        let (text, sidecar) = (format!("round {round} of the trial"), sandbox.sidecar_pid().unwrap());
        let call = Running::new(sandbox, &["agent", "prompt", target, &text, "--queue"]);
        std::thread::sleep(Duration::from_millis(random.u64(round * 30..(round + 1) * 30)));
        signal(sidecar, Signal::KILL);
        until("it dead", || is_running(sidecar), |running| !running);
        let was_accepted = call.result()["error"].is_null();
        let settled = |entry: &Value| {
            let is_decided = entry["queued"] == 0 || entry["queue_paused"] == "it may have been sent already";
            is_decided && at_rest(entry) && entry["state"] != "working"
        };
        let entry = until("the queue settled", || sandbox.json(&["pane", "status", target]), settled);
        if entry["queued"] == 0 {
            until(&text, || received(&text), |count| *count > 0 || !was_accepted);
        } else {
            let kept = &sandbox.json(&["agent", "queue"])["prompts"][0];
            assert_eq!(kept["text"], text);
            sandbox.json(&["agent", "queue", "--drop", &kept["id"].to_string()]);
            sandbox.json(&["pane", "send", target, "--key", "C-u"]);
        }
        outcomes.push((text, was_accepted, entry["queued"] != 0));
    }
    let outcomes: Vec<_> = outcomes.iter().map(|(text, accepted, kept)| (received(text), accepted, kept)).collect();
    println!("(received, accepted, kept): {outcomes:?}");
    assert!(outcomes.iter().all(|(count, ..)| *count <= 1), "{outcomes:?}");
    assert!(outcomes.iter().filter(|(count, _, kept)| *count == 1 && !**kept).count() >= 10, "{outcomes:?}");
}

pub fn interrupt_a_turn(sandbox: &Sandbox, target: &str) {
    assert_eq!(code(sandbox, &["agent", "interrupt", target]), "not_working");
    assert_eq!(sandbox.json(&["agent", "prompt", target, "slow 300"])["state"], "working");
    sandbox.json(&["wait", "output", target, "--regex", r"Tick \d", "--timeout", "60"]);
    assert_eq!(sandbox.json(&["agent", "prompt", target, "queued", "--queue"])["queued"], 1);
    let stopped = sandbox.json(&["agent", "interrupt", target]);
    let screen = sandbox.json(&["pane", "read", target])["text"].as_str().unwrap().to_owned();
    assert!(stopped["turn"]["ended"].is_u64(), "{stopped}\n{screen}");
    assert_eq!(stopped["queue_paused"], "a turn was interrupted");
}

pub fn detach(sandbox: &Sandbox, client: &Client<'_>) {
    client.in_mode("C-o", "d");
    until("no client", || sandbox.json(&["sidecar", "status"]), |status| status["sessions"][0]["clients"] == 0);
}

/// Starts each with a prompt, in a session that no client is attached to.
pub fn expect_each_to_answer(mut sandbox: Sandbox, agents: &[&str]) {
    // Aider would ask whether to make one.
    assert!(sandbox.command("git").args(["init", "--quiet"]).status().unwrap().success());
    let Room { sandbox, client } = Room::open(&mut sandbox, 1);
    detach(sandbox, &client);
    for agent in agents {
        let prompt = format!("hello {agent}");
        let reply = Running::new(sandbox, &["agent", "start", agent, "--prompt", &prompt, "--wait"]).result();
        assert_eq!(reply["turn"]["outcome"], "done", "{agent}: {reply}");
        let target = reply["target"].as_str().unwrap();
        let screen = sandbox.json(&["pane", "read", target, "--scrollback"])["text"].to_string();
        assert!(screen.contains(&format!("Echo: {prompt}")) && !screen.contains("rgb:"), "{agent}: {screen}");
        // So that only one agent runs at a time.
        sandbox.zellij_action("zentry", &["close-pane", "--pane-id", &reply["pane"].to_string()]);
    }
}

/// The command runs one prompt and ends.
pub fn tells_its_model_of_the_skill(mut sandbox: Sandbox, command: &[&str]) {
    let mock = sandbox.real_agents();
    let is_told = |prompt: &str| {
        let output = sandbox.command(&mock[0]).args(&mock[1..]).args(command).arg(prompt).output().unwrap();
        let calls = calls(&sandbox, |call| call["prompt"].as_str().unwrap().contains(prompt));
        assert!(!calls.is_empty(), "the model was not called: {output:?}");
        calls.iter().any(|call| call["names_skill"] == true)
    };
    assert!(!is_told("before"));
    assert_eq!(sandbox.json(&["skill", "install", command[0]])["changed"], true);
    assert!(is_told("after"));
    assert_eq!(sandbox.json(&["skill", "install", command[0]])["changed"], false);
}
