//! How soon, and how rightly, real agents in one folder are bound to their conversations, with no hooks.
//!
//! usage: scripts/bench binding [RUNS] [AGENT...]

use zentry_test_support::{binding_trial, results, sandbox};

fn main() {
    let args: Vec<String> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    let runs: usize = args.iter().find_map(|arg| arg.parse().ok()).unwrap_or(1);
    let named: Vec<&str> = args.iter().map(String::as_str).filter(|arg| arg.parse::<usize>().is_err()).collect();
    let agents = if named.is_empty() { vec!["claude", "codex"] } else { named };
    let starts_anew = |agent: &str| if ["opencode", "pi", "copilot"].contains(&agent) { "/new" } else { "/clear" };
    let panes: Vec<(&str, &str)> = agents.iter().flat_map(|agent| [(*agent, starts_anew(agent)); 2]).collect();
    println!("run  agent     round  bound after  wrong  how");
    let (mut times, mut trials, mut wrongs) = (Vec::new(), 0, 0);
    for run in 1..=runs {
        for outcome in binding_trial::run(&mut sandbox!(), &panes) {
            let after = outcome.bound_after.map_or("never".into(), |after| format!("{:.1} s", after.as_secs_f64()));
            times.extend(outcome.bound_after);
            (trials, wrongs) = (trials + 1, wrongs + usize::from(outcome.wrong));
            let binding_trial::TrialResult { agent, round, wrong, certainty, evidence, .. } = outcome;
            println!("{run:<4} {agent:9} {round:<6} {after:12} {wrong:<6} {certainty} {evidence}");
        }
    }
    let counts = format!("{} of {trials}, {wrongs} wrong", times.len());
    results::row("real agents bound with no hooks", "all, none wrong", &counts, times.len() == trials && wrongs == 0);
    if !times.is_empty() {
        results::times("a turn's end to its binding", 100, 15_000, &times);
    }
}
