//! Finding agents wherever they are, and the commands that report on them.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::Value;
use zentry_test_support::{Signal, sandbox, signal, until};

#[test]
fn stacked_floating_and_detached_agents_are_all_seen() {
    let sandbox = sandbox!();
    let agents = ["folded", "open", "floating"].map(|topic| sandbox.stand_in(topic));
    let stack = format!("pane stacked=true {{\n{}\n{}\n}}", agents[0].pane(), agents[1].pane());
    sandbox.tabs(&["pane".into(), stack, format!("pane\nfloating_panes {{\n{}\n}}", agents[2].pane())]);
    let client = sandbox.attach("work");
    for agent in &agents {
        agent.expect(&sandbox, "idle");
        assert_eq!(agent.be(&sandbox, "blocked make all")["detail"], "make all");
    }
    client.click("claude folded");
    client.expect("inside folded");

    client.in_mode("C-o", "d");
    until("the client detach", || client.is_open(), |open| !open);
    until("nobody watching", || sandbox.agents(), |agents| agents.iter().all(|agent| agent["watched"] == false));
    for agent in &agents {
        agent.finish_turn(&sandbox);
    }
    assert_eq!(sandbox.json(&["focus", "--next"])["error"]["code"], "no_client");
}

#[test]
fn an_agent_is_followed_through_a_wrapper_a_suspension_and_its_death() {
    let sandbox = sandbox!();
    let agent = sandbox.stand_in("alpha");
    sandbox.tabs(&["pane", "pane"]);
    let client = sandbox.attach("work");
    client.expect("ready$");
    client.enter("script -qc 'claude alpha' /dev/null");
    agent.be(&sandbox, "working");
    agent.be(&sandbox, "idle");
    agent.tell("exit");
    sandbox.expect_agents(0);
    client.expect_sidebar("No agents yet");

    client.enter("claude alpha");
    let pid = agent.be(&sandbox, "working")["pid"].as_u64().unwrap();
    client.press(&["C-z"]);
    assert_eq!(sandbox.expect("claude", "detail", "suspended")["state"], "idle");
    client.type_text("fg\r");
    assert_eq!(agent.expect(&sandbox, "working")["pid"], pid);

    client.go_to_tab(2);
    sandbox.expect("claude", "watched", false);
    signal(pid, Signal::KILL);
    assert_eq!(sandbox.expect("claude", "state", "failed")["detail"], "exited in the middle of a turn");
    client.click("✗ claude");
    sandbox.expect_agents(0);
}

#[test]
fn an_agent_behind_tmux_is_known_by_its_screen_until_it_leaves() {
    let sandbox = sandbox!();
    let agent = sandbox.stand_in("alpha");
    sandbox.write("tmux.conf", "set -g status off\nset -g destroy-unattached on\nset -g default-command bash\n");
    let client = sandbox.attach("work");
    client.expect("ready$");
    client.enter("tmux -u -f ~/tmux.conf -S ~/inner.sock");
    until(
        "the gateway",
        || sandbox.json(&["explain", "work:1"]),
        |seen| seen["identity"].to_string().contains("out of sight"),
    );
    // With its socket the sidecar could ask tmux what runs there.
    until("tmux's socket", || std::fs::remove_file(sandbox.path("inner.sock")), Result::is_ok).unwrap();
    client.enter("echo claude; claude alpha");
    assert_eq!(sandbox.expect("claude", "state", "idle")["pid"], Value::Null);
    agent.tell("blocked make");
    client.expect_sidebar("◆ claude");
    agent.tell("exit");
    sandbox.expect_agents(0);
}

#[test]
fn a_recording_of_a_live_pane_replays_to_the_same_states() {
    let sandbox = sandbox!();
    let agent = sandbox.stand_in("模块");
    sandbox.tabs(&["pane".into(), agent.pane()]);
    let _client = sandbox.attach("work");
    agent.expect(&sandbox, "idle");
    let mut watch = sandbox
        .command("zentry")
        .args(["status", "claude", "--watch", "--json"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(watch.stdout.take().unwrap())
        .lines()
        .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let mut record = sandbox.command("zentry").args(["rules", "record", "claude", "pane.cast"]).spawn().unwrap();

    let steps = [
        ("idle", "Worked for", "idle"),
        ("working", "Working…", "working"),
        ("blocked rm 日本", "rm 日本", "blocked"),
        ("working", "Working… (", "working"),
    ];
    for (order, on_screen, state) in steps {
        agent.tell(order);
        lines.find(|status| status["agents"][0]["state"] == state).unwrap();
        until(
            "the frame",
            || sandbox.read("shop/pane.cast"),
            |cast| cast.lines().last().is_some_and(|frame| frame.contains(on_screen)),
        );
        until("the state replay", || replayed(&sandbox), |states| states.last().is_some_and(|last| last == state));
    }
    signal(record.id().into(), Signal::INT);
    assert!(record.wait().unwrap().success());
    assert_eq!(replayed(&sandbox), ["idle", "working", "blocked", "working"]);
    watch.kill().and_then(|()| watch.wait()).unwrap();
}

fn replayed(sandbox: &zentry_test_support::Sandbox) -> Vec<String> {
    let output = sandbox.zentry(&["rules", "replay", "pane.cast", "--agent", "claude", "--json"]).stdout;
    let lines = serde_json::Deserializer::from_slice(&output).into_iter::<Value>();
    lines.filter_map(|line| Some(line.unwrap()["state"].as_str()?.to_owned())).collect()
}

#[test]
fn focus_takes_targets_and_follows_a_renamed_session() {
    let sandbox = sandbox!();
    let (alpha, beta) = (sandbox.stand_in("alpha"), sandbox.stand_in("beta"));
    sandbox.tabs(&["pane".into(), alpha.pane(), beta.pane()]);
    let client = sandbox.attach("work");
    sandbox.expect_agents(2);
    let ambiguous = sandbox.json(&["focus", "claude"]);
    assert_eq!(ambiguous["error"]["code"], "target_ambiguous");
    assert_eq!(sandbox.json(&["focus", "--next"])["error"]["code"], "nothing_waiting");

    client.enter("zellij action rename-session renamed");
    sandbox.expect("renamed:3", "topic", "beta");
    client.enter(&format!("zentry focus {}", alpha.expect(&sandbox, "idle")["pane"]));
    client.expect("inside alpha");
    beta.be(&sandbox, "blocked make");
    assert_eq!(sandbox.json(&["focus", "--next"])["topic"], "beta");
    client.expect("inside beta");
}
