//! Tasks in the sidebar.

use zentry_test_support::real::{approve, prompt, start};
use zentry_test_support::{sandbox, until};

#[test]
fn a_task_shows_under_the_agent_that_started_it_and_a_click_attaches() {
    let mut sandbox = sandbox!();
    sandbox.script("job", r#"echo "marker=[$CLAUDE_CODE_CHILD_SESSION]"; read code; exit "$code""#);
    let (sandbox, client) = start(&mut sandbox, &["claude"]);
    prompt(sandbox, 2, "shell zentry task start -- job");
    approve(sandbox, &client, 2);
    assert!(!client.expect_sidebar("   ◐ job").contains("TASKS"));
    client.click(" job  ");
    println!("{}", client.expect("marker=[]"));
    client.press(&["3", "Enter"]);
    client.expect("exit_code=3");
    client.expect("closes this pane");
    client.press(&["Enter"]);
    client.expect_gone("exit_code=3");
}

#[test]
fn a_task_with_no_agent_needs_attention_until_it_is_consumed() {
    let sandbox = sandbox!();
    let client = sandbox.attach("work");
    sandbox.script("job", r"printf '\a'; read code; exit $code");
    let report = sandbox.json(&["task", "start", "job"]);
    let id = report["id"].as_str().unwrap();
    assert!(client.expect_sidebar("! job").contains("TASKS"));
    sandbox.zentry(&["task", "send", id, "2\r"]);
    assert!(client.expect_sidebar("✗ job").contains("exit 2"));
    sandbox.zentry(&["task", "resume", id]);
    client.expect_gone("TASKS");
}

#[test]
fn a_task_that_asks_is_in_the_inbox_has_one_pane_and_can_be_named_and_run_again() {
    let sandbox = sandbox!();
    let client = sandbox.attach("work");
    sandbox.script("job", "echo began; printf 'Continue? [y/N] '; read a; read b; exit 4");
    let id = sandbox.json(&["task", "start", "--name", "ship", "job"])["id"].as_str().unwrap().to_owned();
    assert_eq!(sandbox.json(&["task", "start", "--name", "Ship", "job"])["error"]["code"], "name_taken");
    assert!(client.expect_sidebar("◆ ship").contains("Continue? [y/N]"));
    let explained = sandbox.json(&["explain", &format!("task:{id}")]);
    assert_eq!((&explained["state"], &explained["matched"]), (&"blocked".into(), &"Continue? [y/N]".into()));

    let count_panes = || sandbox.json(&["status", "--all"])["agents"].as_array().unwrap().len();
    client.press_after_leader("w");
    client.expect("began");
    client.press_after_leader("b");
    client.expect_gone("began");
    sandbox.json(&["focus", "ship"]);
    client.expect("began");
    assert_eq!(count_panes(), 2);
    client.press(&["Enter", "C-]"]);
    until("its pane closed", count_panes, |count| *count == 1);
    client.expect_sidebar("◐ ship");

    sandbox.json(&["agent", "name", "ship", "deploy"]);
    assert_eq!(sandbox.json(&["task", "rerun", "deploy"])["error"]["code"], "task_not_started");
    sandbox.json(&["task", "send", "deploy", "\r"]);
    client.expect_sidebar("✗ deploy");
    let again = sandbox.json(&["rpc", "rerun", r#"{"target": "deploy"}"#]);
    assert!(again["name"] == "deploy" && again["id"] != format!("task:{id}"), "{again}");
    assert!(!client.expect_sidebar("◆ deploy").contains("exit 4"));
    // A task would outlast the test.
    sandbox.json(&["task", "send", "deploy", "\r\r"]);
    client.expect_gone("◆ deploy");
}
