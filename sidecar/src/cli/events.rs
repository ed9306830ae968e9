//! `zentry events`

use anyhow::Result;
use zentry_wire::Method;
use zentry_wire::script::Subscription;

use super::identity::Flags;
use super::rpc;
use crate::client;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Only this pane
    target: Option<String>,
    /// Every pane, not only agents and what needs attention
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    caller: Flags,
}

/// After a restart of the sidecar, the stream starts again with the current entries.
pub fn run(Args { target, all, caller }: Args) -> Result<()> {
    let request = caller.signed(Subscription { target, all }.request())?;
    loop {
        rpc::print_replies(&request, true)?;
        anyhow::ensure!(!client::stopped_marker().exists(), "the sidecar was stopped; run this again to start it");
    }
}
