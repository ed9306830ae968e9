use zentry_test_support::sandbox;

use crate::add;
use crate::far::Sshd;

#[test]
fn an_agent_on_another_machine_is_parked_and_woken_by_a_prompt() {
    let (near, far) = (sandbox!(), sandbox!());
    let _sshd = Sshd::start(&near, &far, "box");
    let agent = far.stand_in("alpha").with_prompts();
    far.tabs(&["pane".into(), agent.pane()]);
    let _client = far.attach("work");
    agent.expect(&far, "idle");
    far.expect("work:2", "binding", "exact");
    add(&near, "box");

    let parked = near.json(&["agent", "park", "--all", "box"])["parked"][0].clone();
    assert_eq!(parked["host"], "box", "{parked}");
    let id = parked["id"].as_str().unwrap();
    near.expect(id, "parked", true);
    assert_eq!(near.json(&["agent", "prompt", id, "hello"])["conversation"], parked["conversation"]);
    assert!(near.expect(id, "parked", false)["memory_bytes"].is_u64());
    assert_eq!(far.read("alpha.prompts"), "hello\n");
}
