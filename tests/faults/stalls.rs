//! One thing that is stuck holds up nothing else.

use std::fs;

use serde_json::json;
use zentry_test_support::{Sandbox, checkout, sandbox, until};

use crate::scene::Scene;

pub fn faulty_sandbox() -> Sandbox {
    let mut sandbox = sandbox!();
    let (library, mut cc) = (sandbox.path("stall.so"), sandbox.command("cc"));
    cc.args(["-shared", "-fPIC", "-O0", "-o"]).arg(&library).arg(checkout().join("tests/faults/stall.c"));
    assert!(cc.status().unwrap().success());
    sandbox.set_variable("LD_PRELOAD", library);
    sandbox
}

/// One of those in `stall.c`. It lasts until it is dropped.
pub struct Fault<'a>(&'a Sandbox, String);

impl<'a> Fault<'a> {
    pub fn begin(sandbox: &'a Sandbox, name: &str) -> Self {
        let fault = Self(sandbox, format!("faults/{name}"));
        sandbox.write(&fault.1, "");
        fault
    }

    #[track_caller]
    pub fn expect_struck(&self) {
        until("the fault strike", || self.0.read(&self.1), |strikes| !strikes.is_empty());
    }
}

impl Drop for Fault<'_> {
    fn drop(&mut self) {
        fs::remove_file(self.0.path(&self.1)).unwrap();
    }
}

#[test]
fn a_pane_in_a_hung_folder_holds_up_no_other_and_still_has_its_state() {
    let sandbox = faulty_sandbox();
    sandbox.write("hung/project/.git/HEAD", "");
    sandbox.write("hung/project/src/main.rs", "");
    let scene = Scene::new(&sandbox);
    let (fault, stuck) = (Fault::begin(&sandbox, "mount"), sandbox.stand_in("stuck"));
    scene.client.enter(&format!("cd ~/hung/project/src; {}", stuck.command()));
    fault.expect_struck();
    scene.expect_live();
    stuck.be(&sandbox, "blocked ls");
    drop(fault);
    sandbox.expect("work:1", "project", sandbox.path("hung/project").to_str().unwrap());
}

#[test]
fn an_agent_whose_own_files_are_hung_holds_up_no_other_agents_conversation_or_quota() {
    let sandbox = faulty_sandbox();
    let [stuck, sound] = ["stuck", "sound"].map(|topic| sandbox.stand_in(topic).with_status_file());
    sandbox.write("hung/sessions/none", "");
    sandbox.tabs(&["pane", "pane"]);
    let (client, fault) = (sandbox.attach("work"), Fault::begin(&sandbox, "mount"));
    client.enter(&format!("CLAUDE_CONFIG_DIR=~/hung {}", stuck.command()));
    fault.expect_struck();
    client.go_to_tab(2);
    client.expect("ready$");
    client.enter(&sound.command());
    until("its usage", || sandbox.json(&["status", "work:2"]), |status| status["agents"][0]["model"].is_string());
    let reset = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() + 3600;
    let told = json!({"rate_limits": {"five_hour": {"used_percentage": 62, "resets_at": reset}}});
    stuck.be(&sandbox, "blocked ls");
    // A status line gives up on a slow disk, and Claude Code runs it again.
    let tell = || (sandbox.sh(&format!("echo '{told}' | zentry status-line claude")), client.sidebar()).1;
    until("its quota", tell, |sidebar| sidebar.contains("62%/5h"));
}

#[test]
fn a_hung_checkout_holds_up_no_other_and_its_turn_can_be_reviewed_afterwards() {
    let sandbox = faulty_sandbox();
    sandbox.init_repository();
    sandbox.sh("git clone -q . ~/hung/project");
    let [stuck, sound] = ["stuck", "sound"].map(|topic| sandbox.stand_in(topic));
    sandbox.tabs(&["pane".into(), stuck.pane_in(&sandbox, "hung/project"), sound.pane()]);
    let client = sandbox.attach("work");
    for target in ["work:2", "work:3"] {
        sandbox.expect_git(target, json!({"files": 0}));
    }
    let fault = Fault::begin(&sandbox, "mount");
    for (agent, folder) in [(&stuck, "hung/project"), (&sound, "shop")] {
        agent.be(&sandbox, "working");
        fault.expect_struck();
        sandbox.sh(&format!("echo {} >> ~/{folder}/cart.rs", agent.topic()));
        agent.tell("idle");
        agent.expect(&sandbox, "done");
    }
    client.expect_sidebar("+1 −0");
    assert_eq!(sandbox.reviewed_files(&["work:3"]), ["modified cart.rs +1 -0"]);
    drop(fault);
    sandbox.expect_git("work:2", json!({"files": 1}));
    assert_eq!(sandbox.reviewed_files(&["work:2"]), ["modified cart.rs +1 -0"]);
}

#[test]
fn a_disk_that_does_not_sync_holds_up_nothing_and_gets_everything_later() {
    let sandbox = faulty_sandbox();
    let scene = Scene::new(&sandbox);
    let fault = Fault::begin(&sandbox, "disk");
    assert!(sandbox.json(&["pane", "read", "work:1", "--agent-id", "lead"])["text"].is_string());
    assert_eq!(sandbox.json(&["agent", "name", "work:3.0", "tester"])["name"], "tester");
    fault.expect_struck();
    scene.expect_live();
    drop(fault);
    for (file, word) in [("callers", "lead"), ("agents", "tester")] {
        until(file, || sandbox.read(&format!(".local/state/zentry/{file}.json")), |saved| saved.contains(word));
    }
}

#[test]
fn a_client_that_is_slow_to_attach_from_another_machine_holds_up_nothing() {
    let sandbox = sandbox!();
    let [asking, wanted] = ["asking", "wanted"].map(|topic| sandbox.stand_in(topic));
    sandbox.tabs(&["pane".into(), asking.pane(), wanted.pane()]);
    let client = sandbox.attach("work");
    let id = wanted.expect(&sandbox, "idle")["id"].clone();
    assert_eq!(sandbox.json(&["rpc", "remote", &json!({"query": "usher", "id": id}).to_string()])["id"], id);
    asking.tell("blocked make all");
    client.expect_sidebar("make all");
    // It is still expected, so the dialog came through in the meantime.
    sandbox.attach_by(&["zellij", "attach", "work"], "inside wanted");
}
