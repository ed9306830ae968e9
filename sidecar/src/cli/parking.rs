//! `zentry agent park` and `wake`

use anyhow::Result;
use zentry_wire::parking::{Park, ParkIdle, Wake};

use super::identity::Flags;
use super::output::Output;
use super::wait;

#[derive(Debug, clap::Args)]
pub struct ParkArgs {
    /// An agent, or with --all a remote
    #[arg(required_unless_present = "all")]
    target: Option<String>,
    /// Every idle agent that can be parked
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    caller: Flags,
}

#[derive(Debug, clap::Args)]
pub struct WakeArgs {
    target: String,
    /// Even if some of its flags could not be kept
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    caller: Flags,
}

pub fn park(ParkArgs { target, all, caller }: ParkArgs, output: Output) -> Result<()> {
    if !all {
        let entry = caller.ask(&Park { target: target.unwrap_or_default() })?;
        return output.print(&entry, || format!("Parked {}. Enter there, or a prompt, wakes it.", entry.target));
    }
    let idle = caller.ask(&ParkIdle { target: target.map(|host| format!("{}/", host.trim_end_matches('/'))) })?;
    output.print(&idle, || {
        let refusals = idle.refused.iter().map(|error| format!("\n{error}"));
        format!("Parked {}.{}", idle.parked.len(), refusals.collect::<String>())
    })
}

pub fn wake(WakeArgs { target, yes, caller }: WakeArgs, output: Output) -> Result<()> {
    let request = Wake { target, yes };
    let entry = caller.keep_asking(|| request.clone())?;
    output.print(&entry, || wait::summary(&entry))
}
