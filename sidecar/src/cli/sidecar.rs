//! `zentry sidecar`

use anyhow::{Result, bail};
use serde_json::json;
use zentry_platform::{files, paths};
use zentry_wire::plugin::STOPPED_ON_PURPOSE;
use zentry_wire::request::{CheckHealth, Health};

use super::output::Output;
use crate::client::{self, Sidecar};

#[derive(Debug, clap::Subcommand)]
pub enum Verb {
    /// Start it, or replace an older one. Every command that needs it does this too
    Start {
        /// As a sidebar does: not if it was stopped on purpose
        #[arg(long, hide = true)]
        unless_stopped: bool,
    },
    /// Stop it until the next command that needs it, or a click on a sidebar
    Stop,
    /// Say whether it runs, and which sessions it watches
    Status,
    /// Be the sidecar
    #[command(hide = true)]
    Run {
        #[arg(long)]
        detach: bool,
    },
}

pub fn run(verb: Verb, output: Output, be_sidecar: fn() -> Result<()>) -> Result<()> {
    match verb {
        Verb::Start { unless_stopped: true } if client::stopped_marker().exists() => bail!(STOPPED_ON_PURPOSE),
        Verb::Start { .. } => report(Some(Sidecar::connect()?), output),
        Verb::Status => report(Sidecar::running()?, output),
        Verb::Stop => {
            if let Some(sidecar) = Sidecar::running()? {
                files::write_volatile(&client::stopped_marker(), b"")?;
                sidecar.stop()?;
            }
            report(None, output)
        }
        // This process ends at once, so the sidecar is nobody's child.
        Verb::Run { detach: true } => {
            // In the sidecar, the plugin's bytes would stay in memory. `zentry` and `doctor` tell of a failure.
            zentry_zellij::assets::install().ok();
            Ok(client::sidecar_command(&["run"])?.spawn().map(drop)?)
        }
        Verb::Run { detach: false } => be_sidecar(),
    }
}

fn report(sidecar: Option<Sidecar>, output: Output) -> Result<()> {
    let Some(mut sidecar) = sidecar else {
        return output.print(&json!({"running": false}), || "The sidecar is not running.");
    };
    let Health { sessions } = sidecar.ask(&CheckHealth {})?;
    let (pid, version, log) = (sidecar.greeting.pid, &sidecar.greeting.version, paths::log_file());
    let value = json!({
        "running": true, "pid": pid, "version": version, "sessions": sessions,
        "socket": paths::socket().to_string_lossy(), "log": log.to_string_lossy(),
    });
    output.print(&value, || {
        let names: Vec<&str> = sessions.iter().map(|session| session.name.as_str()).collect();
        let watched = if names.is_empty() { "no session".into() } else { names.join(", ") };
        format!("The sidecar {version} runs as process {pid} and watches {watched}. Its log is {}.", paths::short(&log))
    })
}
