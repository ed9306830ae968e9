//! Runs real agents side by side in one folder, and checks each pane's conversation against the prompt that it was given.

use std::time::{Duration, Instant};

use serde_json::Value;

use crate::real::{send, start};
use crate::{Sandbox, until};

#[derive(Debug)]
pub struct TrialResult {
    pub agent: String,
    /// 0 for the first conversation, and 1 for the one after starting anew.
    pub round: usize,
    /// From the end of its turn. `None` if it stayed unbound.
    pub bound_after: Option<Duration>,
    pub certainty: String,
    pub evidence: String,
    /// It showed another pane's conversation, or its old one after a turn in the new.
    pub wrong: bool,
}

/// Each pane is a command, and what starts a new conversation in it. All are prompted at the same moment.
pub fn run(sandbox: &mut Sandbox, panes: &[(&str, &str)]) -> Vec<TrialResult> {
    let (sandbox, _client) = start(sandbox, &panes.iter().map(|(command, _)| *command).collect::<Vec<_>>());
    let tabs = || (2..).take(panes.len());
    let mut outcomes = Vec::new();
    for round in 0..2 {
        let words = |tab: u32| format!("think 1 this is pane {tab} in round {round}");
        tabs().for_each(|tab| draft(sandbox, tab, &words(tab)));
        let start = Instant::now();
        tabs().for_each(|tab| send(sandbox, tab, "\r"));
        outcomes.extend(follow(sandbox, round, start, &tabs().map(words).collect::<Vec<_>>()));
        for (tab, (_, command)) in tabs().zip(panes).filter(|_| round == 0) {
            draft(sandbox, tab, command);
            send(sandbox, tab, "\r");
            // Some agents keep the old turn on screen, so its conversation may go instead.
            let look = || {
                (
                    screen(sandbox, tab),
                    sandbox.json(&["status", &format!("work:{tab}")])["agents"][0]["conversation"].is_null(),
                )
            };
            let was_bound =
                outcomes[tab as usize - 2..].first().is_some_and(|outcome: &TrialResult| outcome.bound_after.is_some());
            until("a new conversation", look, |(screen, unbound)| {
                !screen.contains("Echo: this is") || was_bound && *unbound
            });
            until(
                "its input box",
                || sandbox.json(&["explain", &format!("work:{tab}")]),
                |seen| seen["witnesses"].as_array().unwrap().iter().all(|witness| witness["says"] == "idle"),
            );
        }
    }
    outcomes
}

/// Some agents take an Enter that comes with a paste for part of it.
fn draft(sandbox: &Sandbox, tab: u32, text: &str) {
    let before = screen(sandbox, tab).matches(text).count();
    send(sandbox, tab, &format!("\x1b[200~{text}\x1b[201~"));
    until("the draft", || screen(sandbox, tab), |screen| screen.matches(text).count() > before);
}

fn screen(sandbox: &Sandbox, tab: u32) -> String {
    sandbox.json(&["pane", "read", &format!("work:{tab}")])["text"].as_str().unwrap_or_default().to_owned()
}

fn follow(sandbox: &Sandbox, round: usize, start: Instant, prompts: &[String]) -> Vec<TrialResult> {
    let blank = |entry: &Value| TrialResult {
        agent: entry["agent"].as_str().unwrap().into(),
        round,
        bound_after: None,
        certainty: String::new(),
        evidence: String::new(),
        wrong: false,
    };
    let mut outcomes: Vec<TrialResult> = sandbox.agents().iter().map(blank).collect();
    let mut ended: Vec<Option<Instant>> = vec![None; prompts.len()];
    while outcomes.iter().any(|outcome| outcome.bound_after.is_none()) && start.elapsed() < crate::deadline() {
        let (entries, history) = (sandbox.agents(), sandbox.json(&["history"]));
        for (index, (entry, outcome)) in entries.iter().zip(&mut outcomes).enumerate() {
            let is_done =
                entry["state"] == "done" && entry["since"].as_u64().is_some_and(|since| age(since) < start.elapsed());
            ended[index] = ended[index].or(is_done.then(Instant::now));
            let listed = history["conversations"]
                .as_array()
                .unwrap()
                .iter()
                .find(|listed| listed["id"] == entry["conversation"]);
            match listed.and_then(|listed| listed["first_prompt"].as_str()) {
                Some(first) if first == prompts[index] => {
                    if let Some(ended) = ended[index].filter(|_| outcome.bound_after.is_none()) {
                        outcome.bound_after = Some(ended.elapsed());
                        outcome.certainty = entry["binding"].as_str().unwrap().into();
                        outcome.evidence =
                            sandbox.json(&["explain", entry["target"].as_str().unwrap()])["binding_evidence"]
                                .to_string();
                    }
                }
                Some(first) => {
                    outcome.wrong |= ended[index].is_some() || !first.contains(&format!("pane {} ", index + 2))
                }
                None => {}
            }
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    outcomes
}

fn age(since: u64) -> Duration {
    std::time::UNIX_EPOCH.elapsed().unwrap().saturating_sub(Duration::from_millis(since))
}
