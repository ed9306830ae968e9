//! The `zentry` binary: the command line, and the sidecar that it starts.

mod background;
mod callers;
mod cli;
mod client;
mod clock;
mod config;
mod daemon;
mod effects;
mod files;
mod install;
mod integration;
mod machine;
mod manifests;
mod os;
mod paths;
mod project;
mod resume;
mod sources;
mod state_file;
mod stores;
mod zellij;

fn main() -> std::process::ExitCode {
    // Before anything that could print or fail: an agent may read either as an order.
    if cli::hook::run_if_asked() {
        return std::process::ExitCode::SUCCESS;
    }
    cli::run()
}
