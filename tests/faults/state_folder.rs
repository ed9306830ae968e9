//! The state folder is deleted under the sidecar.

use std::fs;

use serde_json::json;
use zentry_test_support::{sandbox, until};

#[test]
fn a_queued_prompt_and_a_parked_agent_outlast_a_deleted_state_folder_and_then_zellij() {
    let sandbox = sandbox!();
    sandbox.init_repository();
    let [resting, taker] = ["resting", "taker"].map(|topic| sandbox.stand_in(topic).with_prompts());
    sandbox.tabs(&["pane".into(), resting.pane(), taker.pane()]);
    let _client = sandbox.attach("work");
    for (agent, target) in [(&resting, "work:2"), (&taker, "work:3")] {
        agent.expect(&sandbox, "idle");
        sandbox.json(&["agent", "name", target, agent.topic()]);
        sandbox.expect(target, "binding", "exact");
    }
    let parked = sandbox.json(&["agent", "park", "resting"]);
    assert_eq!(parked["parked"], true, "{parked}");
    taker.be(&sandbox, "working");
    sandbox.json(&["agent", "prompt", "taker", "kept", "--queue"]);
    sandbox.expect_roster(&sandbox.agents());

    let pid = sandbox.sidecar_pid();
    fs::rename(sandbox.path(".local/state/zentry"), sandbox.path("deleted")).unwrap();
    until("the queue saved again", || sandbox.read(".local/state/zentry/queue.json"), |it| it.contains("kept"));
    sandbox.expect_roster(&sandbox.agents());
    assert_eq!(sandbox.reviewed_files(&["taker"]), [""; 0]);
    sandbox.sh("echo more >> cart.rs");
    taker.be(&sandbox, "blocked make all");
    sandbox.expect_git("taker", json!({"files": 1}));
    assert_eq!(sandbox.reviewed_files(&["taker"]), ["modified cart.rs +1 -0"]);
    until("the log go on", || sandbox.log(), |log| log.contains("needs attention"));
    assert_eq!(sandbox.sidecar_pid(), pid);

    sandbox.kill_session();
    sandbox.json(&["agent", "restore"]);
    assert_eq!(sandbox.expect("resting", "parked", true)["conversation"], parked["conversation"]);
    sandbox.expect("taker", "queue_paused", "the agent was restarted");
    sandbox.json(&["agent", "queue", "taker", "--resume"]);
    sandbox.expect("taker", "queued", 0);
    assert_eq!(sandbox.read("taker.prompts"), "kept\n");
}
