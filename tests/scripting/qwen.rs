use zentry_test_support::{real, sandbox, until};

#[test]
fn the_real_qwen_has_answers_usage_history_and_a_fork() {
    let mut sandbox = sandbox!();
    let (sandbox, client) = real::start(&mut sandbox, &["qwen"]);
    let answer = |target, text| sandbox.json(&["agent", "prompt", target, text, "--wait"])["answer"].clone();
    assert_eq!(answer("work:2", "pecan"), "Echo: pecan");

    let served = &real::calls(sandbox, |call| call["prompt"] == "pecan")[0]["usage"];
    let status = || sandbox.json(&["pane", "status", "work:2"]);
    let entry = until("its usage", status, |entry| entry["context_percent"].is_number());
    assert_eq!(entry["context_tokens"], served["input_tokens"]);
    client.expect_sidebar("mock-1");

    sandbox.json(&["agent", "fork", "work:2", "--name", "twin", "--no-focus"]);
    until("the fork", || sandbox.json(&["explain", "twin"]), |seen| seen["rule"] == "input-box");
    assert_eq!(answer("twin", "recall"), "Earlier prompts: pecan");
    let listed = &sandbox.json(&["history"])["conversations"];
    assert_eq!([&listed[0]["parent"], &listed[1]["id"]], [&entry["conversation"]; 2], "{listed}");
    assert_eq!(listed[1]["first_prompt"], "pecan");
}
