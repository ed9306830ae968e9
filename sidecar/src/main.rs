//! The `zentry` binary: the command line, and the sidecar that it starts.

mod callers;
mod cli;
mod client;
mod config;
mod daemon;
mod effects;
mod integration;
mod manifests;
mod project;
mod resume;
mod sources;

fn main() -> std::process::ExitCode {
    // This runs before anything that could print or fail, because an agent may act on a hook's output or status.
    cli::hook::run_if_asked().unwrap_or_else(cli::run)
}
