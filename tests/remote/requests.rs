use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;

use serde_json::{Value, json};
use zentry_test_support::revival::{Room, expect_recall, say};
use zentry_test_support::{Sandbox, is_running, sandbox, until};

use crate::add;
use crate::far::Sshd;

struct Caller(BufReader<UnixStream>);

impl Caller {
    fn of(sandbox: &Sandbox) -> Self {
        let mut caller = Self(BufReader::new(UnixStream::connect(sandbox.path("run/zentry/sidecar.sock")).unwrap()));
        caller.0.get_ref().set_read_timeout(Some(std::time::Duration::from_secs(60))).unwrap();
        caller.next().unwrap();
        caller
    }

    fn next(&mut self) -> Option<Value> {
        let mut line = String::new();
        (self.0.read_line(&mut line).unwrap() > 0).then(|| serde_json::from_str(&line).unwrap())
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        writeln!(self.0.get_ref(), "{}", json!({"method": method, "params": params})).unwrap();
        self.next().unwrap()
    }
}

#[test]
fn any_request_crosses_and_one_that_lasts_holds_up_no_other() {
    let (near, far) = (sandbox!(), sandbox!());
    let mut sshd = Sshd::start(&near, &far, "box");
    let (agent, local) = (far.stand_in("alpha"), near.stand_in("local"));
    far.tabs(&["pane".into(), agent.pane()]);
    near.tabs(&[local.pane()]);
    let _clients = (far.attach("work"), near.attach("home"));
    let id = format!("box/{}", agent.expect(&far, "idle")["id"].as_str().unwrap());
    local.expect(&near, "idle");
    add(&near, "box");

    // Only the far end can resolve a tab, so this is a stream through the link.
    let mut watcher = Caller::of(&near);
    assert_eq!(watcher.ask("status", json!({"target": "box/work:2", "watch": true}))["result"]["agents"][0]["id"], id);
    let named = near.json(&["agent", "name", "box/claude", "api/tests"]);
    assert_eq!((&named["id"], &named["host"]), (&json!(id), &json!("box")));
    assert_eq!(watcher.next().unwrap()["result"]["agents"][0]["name"], "api/tests");
    near.json(&["agent", "name", "claude", "api/tests"]);
    assert_eq!(near.json(&["explain", "box/api/tests"])["topic"], "alpha");
    assert_eq!(near.json(&["explain", "api/tests"])["topic"], "local");

    let mut caller = Caller::of(&near);
    let origin = json!({"session": "nowhere", "of this machine": true});
    let screen = caller.ask("screen", json!({"target": id, "origin": origin}));
    assert!(screen["result"]["text"].as_str().unwrap().contains("\n● inside alpha\n"), "{screen}");
    let unknown = caller.ask("of_a_later_release", json!({"target": id}));
    assert!(unknown["error"]["message"].as_str().unwrap().starts_with("box: "), "{unknown}");
    assert_eq!(caller.ask("explain", json!({"target": "box/%99"}))["error"]["code"], "target_not_found");
    assert_eq!(caller.ask("explain", json!({"target": "home:1"}))["result"]["host"], Value::Null);

    sshd.kill();
    while watcher.next().is_some() {}
}

#[test]
#[cfg(target_os = "linux")]
fn a_caller_that_leaves_closes_its_far_connection() {
    let (near, far) = (sandbox!(), sandbox!());
    let _sshd = Sshd::start(&near, &far, "box");
    let _desk = far.attach("work");
    add(&near, "box");
    let path = far.path("run/zentry/sidecar.sock");
    let connections = || std::fs::read_to_string("/proc/net/unix").unwrap().matches(path.to_str().unwrap()).count();
    let watch = |_| {
        let mut watcher = Caller::of(&near);
        assert!(watcher.ask("status", json!({"target": "box/work:1", "watch": true}))["result"].is_object());
        watcher
    };
    let watchers: Vec<Caller> = (0..20).map(watch).collect();
    // Besides these there are the listener and the feed.
    until("a connection for each", connections, |count| *count == 22);
    drop(watchers);
    until("them closed", connections, |count| *count == 2);
}

#[test]
fn two_machines_that_add_each_other_pass_nothing_on_and_both_come_to_rest() {
    let (one, two) = (sandbox!(), sandbox!());
    let _servers = (Sshd::start(&one, &two, "two"), Sshd::start(&two, &one, "one"));
    let agent = one.stand_in("alpha");
    one.tabs(&[agent.pane()]);
    let clients = (one.attach("first"), two.attach("second"));
    agent.expect(&one, "idle");
    add(&one, "two");
    add(&two, "one");
    assert_eq!(agent.be(&two, "working")["host"], "one");
    assert_eq!(one.json(&["remote", "ls"])["remotes"][0]["agents"], 0);
    assert_eq!((one.agents().len(), two.agents().len()), (1, 1));
    let around = one.json(&["explain", "two/one/claude"]);
    assert!(around["error"]["message"].as_str().unwrap().contains("not passed on"), "{around}");

    let sidecars = [&one, &two].map(|machine| machine.sidecar_pid().unwrap());
    clients.0.press(&["C-q"]);
    clients.1.press(&["C-q"]);
    until("both sidecars gone", || sidecars.map(is_running), |running| *running == [false; 2]);
}

#[test]
fn a_real_agent_is_prompted_waited_for_and_answered_through_the_link() {
    let (near, mut far) = (sandbox!(), sandbox!());
    let room = Room::open(&mut far, 2);
    let _sshd = Sshd::start(&near, room.sandbox, "box");
    room.run(2, "claude");
    let client = near.attach("home");
    add(&near, "box");
    let answered =
        near.json(&["agent", "prompt", "box/claude", "hello", "--wait", "--timeout", "60", "--agent-name", "Lead"]);
    assert_eq!(
        [&answered["answer"], &answered["host"], &answered["controller"]["label"]],
        ["Echo: hello", "box", "Lead"]
    );
    near.json(&["agent", "prompt", "box/claude", "shell rm -rf none"]);
    assert_eq!(
        near.json(&["wait", "agent-status", "box/claude", "--status", "blocked", "--timeout", "60"])["host"],
        "box"
    );
    let mut as_agent = near.command("zentry");
    let refusal = as_agent.env("CLAUDECODE", "1").args(["agent", "answer", "box/claude", "approve"]).output().unwrap();
    assert!(String::from_utf8_lossy(&refusal.stderr).contains("answers from agents are off"), "{refusal:?}");
    client.expect_sidebar("rm -rf none");
    client.click("⋮");
    client.click("Answer from here");
    client.click("Ctrl y approve once");
    near.json(&["wait", "agent-status", "box/claude", "--status", "done", "--timeout", "60"]);
    assert_eq!(near.json(&["agent", "result", "box/claude"])["answer"], "Shell call finished.");
    let search = ["history", "--text", "CALL FINISHED", "--remote", "box"];
    assert_eq!(near.json(&search)["conversations"][0]["match"], "Shell call finished.");
    assert_eq!(near.json(&search[..3])["conversations"], json!([]));
    let handover = near.json(&["agent", "handover", "box/claude", "--to", "codex", "--dry-run"]);
    assert!(handover["brief"].as_str().unwrap().contains("\n\n> hello\n\n> shell rm -rf none\n"), "{handover}");

    near.json(&["agent", "prompt", "box/claude", "ask Which colour?"]);
    client.expect("Ctrl a answer");
    client.press(&["C-a"]);
    client.click("2 Blue");
    near.json(&["wait", "agent-status", "box/claude", "--status", "done", "--timeout", "60"]);
    assert!(near.json(&["pane", "read", "box/claude"])["text"].as_str().unwrap().contains("→ Blue"));

    near.json(&["agent", "prompt", "box/claude", "slow 300"]);
    near.json(&["wait", "output", "box/claude", "--regex", r"Tick \d", "--timeout", "60"]);
    assert_eq!(near.json(&["agent", "interrupt", "box/claude"])["turn"]["outcome"], "interrupted");
    let handover = near.json(&["agent", "handover", "box/claude", "--to", "claude", "--brief", "go on", "--yes"]);
    assert_eq!(handover["started"]["host"], "box", "{handover}");
}

#[test]
fn a_real_agent_is_forked_through_the_link_by_a_command_and_from_the_menu() {
    let (near, mut far) = (sandbox!(), sandbox!());
    let room = Room::open(&mut far, 2);
    let _sshd = Sshd::start(&near, room.sandbox, "box");
    let original = say(room.sandbox, &room.run(2, "claude"), "think 1 over there");
    let client = near.attach("home");
    add(&near, "box");
    let forked = near.json(&["agent", "fork", "box/claude", "--no-focus", "--name", "twin"]);
    assert_eq!((&forked["parent"], &forked["host"]), (&original["conversation"], &"box".into()), "{forked}");
    expect_recall(room.sandbox, &room.ready("twin"), "think 1 over there");
    near.expect(forked["target"].as_str().unwrap(), "name", "twin");

    client.click("⋮");
    client.click("Fork to a new pane");
    client.expect("closes when you leave it");
    assert_eq!(near.expect_agents(3).iter().filter(|agent| agent["host"] == "box").count(), 3);
}

#[test]
fn a_far_agent_is_queued_for_closed_and_reopened() {
    let (near, far) = (sandbox!(), sandbox!());
    let _sshd = Sshd::start(&near, &far, "box");
    let (agent, local) = (far.stand_in("alpha").with_prompts(), near.stand_in("local"));
    far.tabs(&["pane".into(), agent.pane()]);
    near.tabs(&[local.pane()]);
    let _clients = (far.attach("work"), near.attach("home"));
    agent.expect(&far, "idle");
    add(&near, "box");
    assert_eq!(near.json(&["agent", "interrupt", "box/claude"])["error"]["code"], "not_working");

    agent.be(&far, "working");
    near.json(&["agent", "prompt", "box/claude", "old", "--queue"]);
    near.expect("box/claude", "queued", 1);
    let edited = &near.json(&["agent", "queue", "box/", "--edit", "1", "--text", "new"])["prompts"][0];
    assert_eq!([&edited["target"], &edited["text"]], ["box/work:%1", "new"]);
    agent.tell("idle");
    near.json(&["wait", "agent-status", "box/claude", "--status", "done"]);
    assert_eq!(far.read("alpha.prompts"), "new\n");

    let conversation = far.json(&["pane", "status", "claude"])["conversation"].clone();
    assert_eq!(near.json(&["agent", "close", "box/claude", "--yes"])["pane_closed"], true);
    let reopened = near.json(&["agent", "reopen", "--yes"]);
    assert_eq!([&reopened["host"], &reopened["conversation"]], [&json!("box"), &conversation], "{reopened}");
}
