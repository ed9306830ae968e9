//! Panes and agents come and go for a long time, and the sidecar's memory and descriptors must stay flat.
//!
//! usage: scripts/bench soak [MINUTES]

use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use zentry_test_support::{Client, Sandbox, results, sandbox, until, usage};

const ROSTER: &str = ".local/state/zentry/agents.json";
/// A visiting session comes and goes once in this many rounds.
const SESSION_EVERY: usize = 10;
/// So much may come from the allocator's own slack.
const FLAT_MIB: f64 = 0.5;

fn main() {
    let minutes: u64 = std::env::args().find_map(|arg| arg.parse().ok()).unwrap_or(30);
    let sandbox = sandbox!();
    sandbox.tabs(&["pane"]);
    let client = sandbox.attach("work");
    fill_roster(&sandbox, &client);
    let pid = sandbox.sidecar_pid().unwrap();
    let (start, mut samples) = (Instant::now(), Vec::new());
    while start.elapsed() < Duration::from_secs(minutes * 60) {
        round(&sandbox, &client, samples.len() + 1);
        sleep(Duration::from_secs(1));
        let sample = usage::own_mib(pid).zip(usage::descriptors(pid));
        samples.push(sample.expect("the sidecar has ended, or there is no /proc"));
    }
    // The first sixth warms it up.
    let sixth = samples.len().div_ceil(6);
    let [(early_mib, early_open), (late_mib, late_open)] =
        [&samples[sixth..sixth * 2], &samples[samples.len() - sixth..]].map(medians);
    let case = format!("{minutes} minutes, {} agents come and go", samples.len() * 2);
    let memory = format!("{early_mib:.2}, then {late_mib:.2} MiB");
    results::row(&format!("{case}: heap"), "flat within 0.5 MiB", &memory, late_mib <= early_mib + FLAT_MIB);
    let course: Vec<String> = samples.chunks(sixth).map(|part| format!("{:.2}", medians(part).0)).collect();
    results::row("  by sixths", "", &course.join(", "), None);
    let open = format!("{early_open}, then {late_open}");
    results::row(&format!("{case}: descriptors"), "flat", &open, late_open <= early_open);
}

/// The sidecar keeps how its last 500 conversations were launched. Starting with 500 copies of a real one tells a leak
/// from their growth.
fn fill_roster(sandbox: &Sandbox, client: &Client<'_>) {
    round(sandbox, client, 0);
    let read = || serde_json::from_str::<Value>(&sandbox.read(ROSTER)).unwrap_or_default();
    let mut roster =
        until("a past launch", read, |roster| roster["former"][0].is_object() && roster["agents"] == json!([]));
    let copy = |number: u32| {
        let mut launch = roster["former"][0].clone();
        launch["conversation"] = format!("{number:036}").into();
        launch
    };
    roster["former"] = (0..500).map(copy).collect();
    assert!(sandbox.zentry(&["sidecar", "stop"]).status.success());
    sandbox.write(ROSTER, roster.to_string());
    assert!(sandbox.zentry(&["sidecar", "start"]).status.success());
}

fn medians(samples: &[(f64, usize)]) -> (f64, usize) {
    let (mut memory, mut open): (Vec<f64>, Vec<usize>) = samples.iter().copied().unzip();
    memory.sort_by(f64::total_cmp);
    open.sort();
    (memory[samples.len() / 2], open[samples.len() / 2])
}

/// Two new panes, in each of which an agent takes a turn with a dialog, unwatched.
fn round(sandbox: &Sandbox, client: &Client<'_>, number: usize) {
    let panes = || sandbox.json(&["status", "--all"])["agents"].as_array().unwrap().len();
    let agents = [
        sandbox.stand_in(&format!("s{number}")).with_status_file(),
        sandbox.stand_in(&format!("h{number}")).with_hooks(),
    ];
    for agent in &agents {
        client.press(&["M-n"]);
        let prompts = |screen: &str| screen.lines().flat_map(|line| line.split('│')).filter(is_prompt).count();
        until("a new shell", || client.screen(), |screen| prompts(screen) == 2);
        client.type_text(&format!("{}; exit\r", agent.command()));
        agent.expect(sandbox, "idle");
    }
    if number.is_multiple_of(SESSION_EVERY) {
        let name = format!("visit{number}");
        let _visitor = sandbox.attach(&name);
        zentry_test_support::signal(sandbox.server_pid(&name), zentry_test_support::Signal::TERM);
    }
    for agent in &agents {
        agent.be(sandbox, "working");
        agent.be(sandbox, "blocked make");
        agent.be(sandbox, "working");
    }
    agents[0].finish_turn(sandbox);
    agents.iter().for_each(|agent| agent.tell("exit"));
    until("the panes close", panes, |count| *count == 1);
}

fn is_prompt(cell: &&str) -> bool {
    // A shell that was resized as it started has drawn its prompt twice.
    ["ready$", "ready$ ready$"].contains(&cell.trim())
}
