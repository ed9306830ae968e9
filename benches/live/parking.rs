//! Ten real agents of each kind are parked and woken: the memory that this frees, and the time to wake.

use std::time::Instant;

use serde_json::Value;
use zentry_test_support::{Sandbox, real, results, sandbox, until};

const COUNT: usize = 10;

/// The resident megabytes of every process in the sandbox that runs this agent's program, or waits in a parked pane.
fn resident(sandbox: &Sandbox, agent: &str) -> f64 {
    let home = format!("HOME={}", sandbox.path("").to_string_lossy().trim_end_matches('/'));
    let of_process = |folder: std::path::PathBuf| {
        let read = |file| Some(String::from_utf8_lossy(&std::fs::read(folder.join(file)).ok()?).into_owned());
        let (command, variables) = (read("cmdline")?, read("environ")?);
        let is_agent = command.split('\0').take(2).any(|word| word.contains(agent));
        let is_counted = is_agent || command.contains("agent\0launch");
        let sizes = read("smaps_rollup").filter(|_| is_counted && variables.split('\0').any(|it| it == home))?;
        sizes.lines().find_map(|line| line.strip_prefix("Pss:")?.split_whitespace().next()?.parse::<f64>().ok())
    };
    let processes = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    processes.filter_map(|entry| of_process(entry.path())).sum::<f64>() * 1024.0 / 1e6
}

fn measure(case: &str, agent: &str, flags: &[&str], least_freed: Option<f64>) {
    let mut sandbox = sandbox!();
    let (sandbox, _client) = real::start(&mut sandbox, &[]);
    let names: Vec<String> = (0..COUNT).map(|number| format!("agent{number}")).collect();
    for name in &names {
        sandbox.json(&[&["agent", "start", agent, "--name", name, "--"], flags].concat());
        let answered = sandbox.json(&["agent", "prompt", name, &format!("words for {name}"), "--wait"]);
        assert!(answered["error"].is_null(), "{answered}");
        if agent == "codex" && flags.is_empty() {
            // Under its daemon, only a resumed conversation is known exactly.
            sandbox.expect(name, "binding", "inferred");
            sandbox.json(&["agent", "close", name, "--yes"]);
            sandbox.json(&["agent", "reopen"]);
        }
    }
    names.iter().for_each(|name| drop(sandbox.expect(name, "binding", "exact")));
    let before = resident(sandbox, agent);
    let is_parked = |all: &Value| all["refused"].as_array().is_some_and(Vec::is_empty);
    until("all parked", || sandbox.json(&["agent", "park", "--all"]), is_parked);
    let after = resident(sandbox, agent);
    let freed = 100.0 * (1.0 - after / before);
    let target = least_freed.map_or("none".into(), |least| format!("{least}% freed"));
    let result = format!("{before:.0} MB to {after:.0} MB: {freed:.1}% freed");
    results::row(&format!("{COUNT} of {case} parked"), &target, &result, least_freed.map(|least| freed >= least));

    let (mut times, mut recalled) = (Vec::new(), 0);
    for name in &names {
        let began = Instant::now();
        let woken = sandbox.json(&["agent", "wake", name]);
        times.push(began.elapsed());
        assert_eq!(woken["parked"], false, "{woken}");
        let answer = sandbox.json(&["agent", "prompt", name, "recall", "--wait"])["answer"].clone();
        recalled += usize::from(answer == format!("Earlier prompts: words for {name}"));
    }
    results::row(&format!("{case} recalls its prompts"), "all", &format!("{recalled} of {COUNT}"), recalled == COUNT);
    results::times(&format!("{case} wakes, until it takes a prompt"), 95, 10_000, &times);
}

pub fn claude() {
    measure("Claude Code", "claude", &[], Some(90.0));
}

pub fn codex() {
    measure("Codex with its daemon", "codex", &[], None);
    measure("Codex with no daemon", "codex", &["--no-daemon"], Some(90.0));
}
