//! Trials with real agents that take too long for the tests. Arguments choose cases; with none, all run.

mod limits;

use std::process::ExitCode;

use zentry_test_support::trials::{
    expect_each_to_answer, interrupt_a_turn, kill_around_prompts, tells_its_model_of_the_skill,
};
use zentry_test_support::{real, results, sandbox};

fn main() -> ExitCode {
    results::run_cases(&[
        ("skill", skill),
        ("detached", detached),
        ("interrupts", interrupts),
        ("queue", queue),
        ("limits", limits::run),
    ])
}

/// A trial that fails has panicked before this.
fn passed(case: &str) {
    results::row(case, "runs to its end", "it did", true);
}

/// Grok's package has an unverified publisher, so it is tried only where it has been installed.
fn skill() {
    let has_grok =
        std::env::var_os("ZENTRY_TEST_AGENTS").is_some_and(|bin| std::path::Path::new(&bin).join("grok").exists());
    let commands = [["copilot", "-p"], ["gemini", "-p"], ["kimi", "-p"], ["opencode", "run"], ["pi", "-p"]];
    for command in commands.into_iter().chain(has_grok.then_some(["grok", "-p"])) {
        tells_its_model_of_the_skill(sandbox!(), &command);
        passed(&format!("{} names the skill to its model", command[0]));
    }
}

fn detached() {
    expect_each_to_answer(sandbox!(), &["claude", "codex", "copilot", "opencode", "kimi", "qwen", "aider"]);
    passed("seven agents start and answer with no client");
}

fn interrupts() {
    let all =
        ["claude", "codex", "gemini -m gemini-2.5-pro", "qwen", "kimi", "pi", "copilot", "opencode", "aider --no-git"];
    for command in all {
        let mut sandbox = sandbox!();
        let (sandbox, _client) = real::start(&mut sandbox, &[]);
        let words: Vec<&str> = command.split(' ').collect();
        let (agent, flags) = (words[0], &words[1..]);
        let start = ["agent", "start", agent, "--prompt", "hello", "--wait", "--timeout", "60", "--"];
        let started = sandbox.json(&[&start[..], flags].concat());
        assert_eq!(started["turn"]["outcome"], "done", "{started} {}", sandbox.json(&["pane", "read", agent]));
        // These two ask nothing within a turn.
        if !["pi", "aider"].contains(&agent) {
            sandbox.json(&["agent", "prompt", agent, "shell rm -rf none; touch ran"]);
            sandbox.expect(agent, "state", "blocked");
            let stopped = sandbox.json(&["agent", "interrupt", agent]);
            assert!(stopped["turn"]["ended"].is_u64() && !sandbox.path("shop/ran").exists(), "{stopped}");
        }
        interrupt_a_turn(sandbox, agent);
        assert_eq!(sandbox.json(&["pane", "status", agent])["turn"]["outcome"], "interrupted", "{command}");
        assert_eq!(sandbox.json(&["agent", "close", agent, "--yes"])["pane_closed"], true);
        passed(&format!("{agent} stops on its key"));
    }
}

fn queue() {
    let mut sandbox = sandbox!();
    let (sandbox, _client) = real::start(&mut sandbox, &["claude"]);
    sandbox.json(&["agent", "prompt", "work:2", "first", "--wait"]);
    kill_around_prompts(sandbox, "work:2", |text| real::calls(sandbox, |call| call["prompt"] == text).len());
    passed("20 kills around a queued prompt to Claude Code");
}
