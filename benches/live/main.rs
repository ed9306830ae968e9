//! Speed and cost in real Zellij. Arguments choose cases; with none, all run.

mod hooks;
mod states;
mod switcher;
mod table;
mod tap;
mod usage;

use std::process::ExitCode;

const CASES: [(&str, fn()); 3] = [("states", states::run), ("switcher", switcher::run), ("hooks", hooks::run)];

fn main() -> ExitCode {
    // Cargo adds `--bench`.
    let chosen: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let names = CASES.map(|(name, _)| name);
    if let Some(unknown) = chosen.iter().find(|arg| !names.contains(&arg.as_str())) {
        eprintln!("there is no case `{unknown}`; use {}", names.join(", "));
        return ExitCode::from(2);
    }
    table::row("MEASURE", "RESULT", "TARGET");
    for (_, run) in CASES.into_iter().filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|arg| arg == name)) {
        run();
    }
    ExitCode::SUCCESS
}
