//! Real agents find the skill where `zentry skill install` puts it.

use zentry_test_support::sandbox;
use zentry_test_support::trials::tells_its_model_of_the_skill;

#[test]
fn claude() {
    tells_its_model_of_the_skill(sandbox!(), &["claude", "-p"]);
}

#[test]
fn codex() {
    tells_its_model_of_the_skill(sandbox!(), &["codex", "exec", "--skip-git-repo-check"]);
}

#[test]
fn an_agent_with_no_skills_gets_a_remedy() {
    let error = &sandbox!().json(&["skill", "install", "aider"])["error"];
    assert!(error["code"] == "no_integration" && error["message"].to_string().contains("`zentry skill`"), "{error}");
}
