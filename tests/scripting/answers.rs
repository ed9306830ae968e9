use zentry_test_support::{sandbox, until};

use crate::puppet::{AGENT, Puppet, Running, SHELL, code};

#[test]
fn an_answer_to_a_dialog_that_has_changed_is_refused() {
    let sandbox = sandbox!();
    let puppet = Puppet::start(&sandbox);
    assert_eq!(code(&sandbox, &["agent", "answer", AGENT, "approve"]), "no_dialog");
    puppet.ask("ls build");
    let shown = sandbox.json(&["agent", "answer", AGENT]);
    assert!(shown["question"].as_str().unwrap().contains("ls build\n╌╌╌╌\n Do you want to proceed?"), "{shown}");
    let approve = ["agent", "answer", AGENT, "approve", "--dialog", shown["dialog"].as_str().unwrap()];
    puppet.ask("rm -rf build");
    assert_eq!(code(&sandbox, &approve), "dialog_changed");
    puppet.rest("");
    assert_eq!(code(&sandbox, &approve), "dialog_changed");
    puppet.expect_nothing_typed();
}

#[test]
fn the_switcher_shows_the_question_and_answers_only_that_one() {
    let sandbox = sandbox!();
    let puppet = Puppet::start(&sandbox);
    let client = &puppet.client;
    puppet.ask("ls build");
    client.press_after_leader("a");
    client.expect("Ctrl a answer");
    client.press(&["C-a"]);
    client.expect("Ctrl y approve once");
    puppet.ask("rm -rf build");
    client.press(&["C-y"]);
    client.expect("no longer shows that dialog");
    client.press(&["Escape"]);
    client.expect_gone("approve once");
    client.click("⋮");
    client.click("Answer from here");
    assert!(client.expect("Ctrl y approve once").contains("▏ rm -rf build"));
    client.press(&["C-y"]);
    puppet.expect_typed("1");
    puppet.work();
    client.expect("Enter go · Tab");
    puppet.ask("make");
    until("a second alert", || sandbox.log().matches("needs attention: Blocked").count(), |count| *count == 2);
    assert_eq!(sandbox.json(&["pane", "status", AGENT])["watched"], false);
}

#[test]
fn an_agent_never_answers_its_own_dialog_and_anothers_only_if_the_user_lets_it() {
    let sandbox = sandbox!();
    let puppet = Puppet::start(&sandbox);
    puppet.ask("rm -rf build");
    let as_another = || {
        sandbox
            .command("zentry")
            .env("CLAUDECODE", "1")
            .args(["--json", "agent", "answer", AGENT, "deny"])
            .output()
            .unwrap()
    };
    assert!(String::from_utf8_lossy(&as_another().stdout).contains("answers_off"));
    sandbox.write(".config/zentry/config.toml", "[callers]\nallow_answers = true\nreloaded = true\n");
    until(
        "the new settings",
        || sandbox.json(&["status"])["warnings"].to_string(),
        |warnings| warnings.contains("reloaded"),
    );
    for way in
        ["agent answer work:2 approve", "pane send work:2 1 --force", "task run -- zentry agent answer work:2 approve"]
    {
        let refusal = puppet.calls(way).to_string();
        assert!(refusal.contains("never answer its own"), "{way}: {refusal}");
    }
    std::thread::scope(|scope| {
        let denial = scope.spawn(as_another);
        puppet.expect_typed("\x1b");
        puppet.rest("");
        assert!(denial.join().unwrap().status.success());
    });
    puppet.ask("ls");
    let by_script = Running::new(&sandbox, &["agent", "answer", AGENT, "approve"]);
    puppet.expect_typed("\x1b1");
    puppet.work();
    assert!(by_script.result()["question"].is_string());
    sandbox.expect(SHELL, "watched", true);
}
