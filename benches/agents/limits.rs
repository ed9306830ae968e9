//! Ten of the real Codex at one limit, of which three are chosen to go on.

use zentry_test_support::real::{calls, entry, is_wake, keep_model, prompt, start_with};
use zentry_test_support::{results, sandbox, until};

pub fn run() {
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
    results::row("ten limited agents, three chosen", "3 prompts", &format!("{} prompts", answered.len()), true);
}
