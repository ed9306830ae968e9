//! How soon after the mock model ends a turn the sidecar has that turn's usage, for the real Claude Code and Codex.

use std::time::{Duration, Instant};

use serde_json::Value;
use zentry_test_support::real::{calls, prompt, start};
use zentry_test_support::{results, sandbox, until};

const TURNS: usize = 10;

fn main() {
    let mut sandbox = sandbox!();
    let (sandbox, _client) = start(&mut sandbox, &["claude", "codex"]);
    for (tab, agent) in [(2, "claude"), (3, "codex")] {
        let mut lags: Vec<Duration> = Vec::new();
        for turn in 0..=TURNS {
            let words = format!("think 1 turn {turn} of {agent}");
            prompt(sandbox, tab, &words);
            let ended = until("the call", || calls(sandbox, |call| call["prompt"] == words), |calls| !calls.is_empty());
            let start = Instant::now();
            let served = calls(sandbox, |call| call["session"] == ended[0]["session"]);
            let output: u64 = served.iter().filter_map(|call| call["usage"]["output_tokens"].as_u64()).sum();
            let look = || sandbox.json(&["status", agent])["agents"][0].take();
            until("the totals", look, |entry: &Value| entry["tokens"]["output"] == output);
            // The first turn is the one that binds it.
            lags.extend((turn > 0).then(|| start.elapsed()));
            sandbox.expect(agent, "state", "done");
        }
        results::times(&format!("a turn's end to its usage, {agent}"), 100, 1000, &lags);
    }
}
