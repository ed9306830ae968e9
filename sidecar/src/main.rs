//! The `zentry` binary: the command line, and the sidecar that it starts.

mod api;
mod callers;
mod cli;
mod client;
mod config;
mod daemon;
mod details;
mod effects;
mod features;
mod integration;
mod manifests;
mod project;
mod resume;
mod runtime;
mod sources;
mod ssh;
mod state;

fn main() -> std::process::ExitCode {
    // This runs before anything that could print or fail, because an agent may act on a hook's output or status.
    cli::hook::run_if_asked().unwrap_or_else(|| cli::run(daemon::run))
}
