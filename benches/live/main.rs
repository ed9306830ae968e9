//! Speed and cost in real Zellij. Arguments choose cases; with none, all run.

mod cost;
mod dialog;
mod fleet;
mod git;
mod hooks;
mod parking;
mod review_page;
mod starts;
mod states;
mod switcher;
mod tap;
mod typing;

use std::process::ExitCode;

use zentry_test_support::results;

const CASES: [(&str, fn()); 15] = [
    ("states", states::run),
    ("switcher", switcher::run),
    ("hooks", hooks::run),
    ("idle-shells", cost::idle_shells),
    ("idle-agents", cost::idle_agents),
    ("busy", cost::busy),
    ("scale", cost::scale),
    ("dialog", dialog::run),
    ("git", git::run),
    ("review-page", review_page::run),
    ("typing", typing::run),
    ("park-claude", parking::claude),
    ("park-codex", parking::codex),
    ("killed", starts::killed),
    ("cold-starts", starts::cold),
];

fn main() -> ExitCode {
    // Cargo adds `--bench`.
    let chosen: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let names = CASES.map(|(name, _)| name);
    if let Some(unknown) = chosen.iter().find(|arg| !names.contains(&arg.as_str())) {
        eprintln!("there is no case `{unknown}`; use {}", names.join(", "));
        return ExitCode::from(2);
    }
    let mut status = ExitCode::SUCCESS;
    for (name, run) in CASES.into_iter().filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|arg| arg == name)) {
        if std::panic::catch_unwind(run).is_err() {
            results::row(name, "runs to its end", "it failed; see above", false);
            status = ExitCode::FAILURE;
        }
    }
    status
}
