//! Real agents find the skill where `zentry skill install` puts it.

use zentry_test_support::real::calls;
use zentry_test_support::sandbox;

/// The command runs one prompt and ends.
fn tells_its_model_of_the_skill(command: &[&str]) {
    let mut sandbox = sandbox!();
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

#[test]
fn claude() {
    tells_its_model_of_the_skill(&["claude", "-p"]);
}

#[test]
fn codex() {
    tells_its_model_of_the_skill(&["codex", "exec", "--skip-git-repo-check"]);
}

#[test]
#[ignore = "needs `scripts/setup/agents copilot`"]
fn copilot() {
    tells_its_model_of_the_skill(&["copilot", "-p"]);
}

#[test]
#[ignore = "needs `scripts/setup/agents gemini`"]
fn gemini() {
    tells_its_model_of_the_skill(&["gemini", "-p"]);
}

#[test]
#[ignore = "needs `scripts/setup/agents grok`"]
fn grok() {
    tells_its_model_of_the_skill(&["grok", "-p"]);
}

#[test]
#[ignore = "needs `scripts/setup/agents kimi`"]
fn kimi() {
    tells_its_model_of_the_skill(&["kimi", "-p"]);
}

#[test]
#[ignore = "needs `scripts/setup/agents opencode`"]
fn opencode() {
    tells_its_model_of_the_skill(&["opencode", "run"]);
}

#[test]
#[ignore = "needs `scripts/setup/agents pi`"]
fn pi() {
    tells_its_model_of_the_skill(&["pi", "-p"]);
}

#[test]
fn an_agent_with_no_skills_gets_a_remedy() {
    let error = &sandbox!().json(&["skill", "install", "aider"])["error"];
    assert!(error["code"] == "no_integration" && error["message"].to_string().contains("`zentry skill`"), "{error}");
}
