//! The real Codex on the mock's subscription.

use zentry_test_support::real::{calls, entry, is_wake, keep_model, prompt, start_with};
use zentry_test_support::{sandbox, until};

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
