//! The `zentry` binary: the command line, and the sidecar that it starts.

mod cli;
mod client;
mod clock;
mod config;
mod daemon;
mod effects;
mod files;
mod install;
mod manifests;
mod os;
mod paths;
mod sources;
mod zellij;

fn main() -> std::process::ExitCode {
    cli::run()
}
