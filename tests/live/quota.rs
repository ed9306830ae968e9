//! The real Codex on the mock's subscription.

use serde_json::Value;
use zentry_test_support::real::{calls, prompt, send, start_with};
use zentry_test_support::{Sandbox, sandbox, until};

fn is_wake(call: &Value) -> bool {
    call["prompt"].as_str().is_some_and(|prompt| prompt.contains("limit has reset"))
}

fn entry(sandbox: &Sandbox, tab: u32) -> Value {
    sandbox.json(&["status", &format!("work:{tab}")])["agents"][0].clone()
}

/// Codex offers a cheaper model once, when it first hears that its limit is near.
fn keep_model(sandbox: &Sandbox, tab: u32) {
    sandbox.expect(&format!("work:{tab}"), "state", "blocked");
    let refused = sandbox.json(&["agent", "prompt", &format!("work:{tab}"), "go on"]);
    assert_eq!(refused["error"]["code"], "agent_blocked");
    send(sandbox, tab, "\x1b");
    until("the offer gone", || entry(sandbox, tab), |entry| entry["state"] != "blocked");
}

#[test]
fn codex_shows_its_meter_and_limit_and_is_woken_once_at_the_reset() {
    let mut sandbox = sandbox!();
    sandbox.write(".config/zentry/config.toml", "[alerts]\non_attention = [\"sh\", \"-c\", \"cat >>~/alerts\"]\n");
    let (sandbox, client) = start_with(&mut sandbox, &["--signed-in"], &["codex"]);
    prompt(sandbox, 2, "window 91 3000");
    keep_model(sandbox, 2);
    println!("{}", client.expect_sidebar("91%/5h"));
    until("its tokens", || entry(sandbox, 2), |entry| entry["window_tokens"][0]["tokens"].as_u64() > Some(1000));

    prompt(sandbox, 2, "window 100 25");
    let limited = until("its limit", || entry(sandbox, 2), |it| it["state"] == "failed" && it["limit"].is_object());
    let quota = sandbox.json(&["quota"]);
    assert_eq!(quota["accounts"][0]["windows"][0]["resets_at"], limited["limit"]["resets_at"]);
    client.expect_sidebar("100%/5h");
    client.expect_sidebar("resets in ");
    client.click("⋮");
    println!("{}", client.expect_sidebar("Continue at the reset"));
    client.click("Continue at the reset");
    println!("{}", client.expect_sidebar("will continue"));

    sandbox.expect("work:2", "state", "done");
    println!("{}", client.expect_sidebar(" 1%/5h"));
    let all = calls(sandbox, |_| true);
    let [wake] = &calls(sandbox, is_wake)[..] else { panic!("{all:#?}") };
    assert!(wake["time"].as_f64().unwrap() * 1000.0 >= limited["limit"]["resets_at"].as_f64().unwrap());
    assert!(all.iter().all(|call| call["model"] == all[0]["model"]), "{all:#?}");
    let alerts = until("the last alert", || sandbox.read("alerts"), |alerts| alerts.matches("\"done\"").count() > 2);
    let count = |event: &str| alerts.matches(&format!("\"event\":\"{event}\"")).count();
    assert_eq!(["near_limit", "failed", "limit_reset"].map(count), [1, 1, 1], "{alerts}");
}

#[test]
#[ignore = "takes minutes; the sidecar's own tests run the same trial on the fake host"]
fn of_ten_limited_agents_three_are_chosen_and_three_prompts_reach_the_model() {
    let mut sandbox = sandbox!();
    sandbox.write(".config/zentry/config.toml", "[alerts]\non_attention = [\"sh\", \"-c\", \"cat >>~/alerts\"]\n");
    let (sandbox, client) = start_with(&mut sandbox, &["--signed-in"], &["codex --no-daemon"; 10]);
    for tab in 2..=11 {
        prompt(sandbox, tab, if tab == 2 { "window 100 90" } else { "hello" });
        keep_model(sandbox, tab);
        until("its limit", || entry(sandbox, tab), |entry| entry["limit"]["resets_at"].is_u64());
    }
    assert_eq!(sandbox.read("alerts").lines().count(), 1, "{}", sandbox.read("alerts"));
    let chosen = [3, 6, 10];
    for tab in chosen {
        assert_eq!(
            sandbox.json(&["agent", "continue", &format!("work:{tab}"), "--at-reset"])["continue_at_reset"],
            true
        );
    }
    sandbox.kill_sidecar_and_standby();
    println!("{}", client.expect_sidebar("will continue"));
    let reset = sandbox.json(&["quota"])["accounts"][0]["windows"][0]["resets_at"].as_u64().unwrap();
    let reset = std::time::UNIX_EPOCH + std::time::Duration::from_millis(reset);
    std::thread::sleep(reset.duration_since(std::time::SystemTime::now()).unwrap());
    chosen.iter().for_each(|tab| drop(sandbox.expect(&format!("work:{tab}"), "state", "done")));
    println!("{}", client.expect_sidebar(" 1%/5h"));
    let answered = calls(sandbox, |call| call["kind"] != "quota");
    println!("{:?}", answered.iter().map(|call| &call["time"]).collect::<Vec<_>>());
    assert!(answered.len() == 3 && answered.iter().all(is_wake), "{answered:#?}");
    assert_eq!(sandbox.agents().iter().filter(|agent| agent["limit"].is_object() && agent["queued"] == 0).count(), 7);
    assert_eq!(sandbox.read("alerts").matches("limit_reset").count(), 1);
}
