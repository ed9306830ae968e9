//! Tasks in the sidebar.

use zentry_test_support::real::{approve, prompt, start};
use zentry_test_support::sandbox;

#[test]
fn a_task_shows_under_the_agent_that_started_it_and_a_click_attaches() {
    let mut sandbox = sandbox!();
    sandbox.script("job", r#"echo "marker=[$CLAUDE_CODE_CHILD_SESSION]"; read code; exit "$code""#);
    let (sandbox, client) = start(&mut sandbox, &["claude"]);
    prompt(sandbox, 2, "shell zentry task start -- job");
    approve(sandbox, &client, 2);
    assert!(!client.expect_sidebar("   ○ job").contains("TASKS"));
    client.click("○ job");
    println!("{}", client.expect("marker=[]"));
    client.press(&["3", "Enter"]);
    client.expect("exit_code=3");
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
