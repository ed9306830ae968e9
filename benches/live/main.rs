//! Speed and cost in real Zellij. Arguments choose cases; with none, all run.

mod cost;
mod dialog;
mod fleet;
mod git;
mod hooks;
mod opening;
mod parking;
mod review_page;
mod sizeless;
mod starts;
mod states;
mod switcher;
mod tap;
mod tenfold;
mod typing;

use std::process::ExitCode;

use zentry_test_support::results;

const CASES: [(&str, fn()); 18] = [
    ("states", states::run),
    ("switcher", switcher::run),
    ("hooks", hooks::run),
    ("idle-shells", cost::idle_shells),
    ("idle-agents", cost::idle_agents),
    ("busy", cost::busy),
    ("scale", cost::scale),
    ("tenfold", tenfold::run),
    ("dialog", dialog::run),
    ("git", git::run),
    ("review-page", review_page::run),
    ("typing", typing::run),
    ("opening", opening::run),
    ("park-claude", parking::claude),
    ("park-codex", parking::codex),
    ("killed", starts::killed),
    ("cold-starts", starts::cold),
    ("sizeless", sizeless::run),
];

fn main() -> ExitCode {
    results::run_cases(&CASES)
}
