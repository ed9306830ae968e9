//! `zentry focus`

use anyhow::Result;
use zentry_wire::Entry;
use zentry_wire::request::Focus;

use super::output::Output;
use crate::client::{self, Sidecar};

#[derive(Debug, clap::Args)]
#[group(required = true, multiple = false)]
pub struct Args {
    target: Option<String>,
    /// Go to whatever has waited longest
    #[arg(long)]
    next: bool,
}

pub fn run(args: Args, output: Output) -> Result<()> {
    let entry: Entry =
        Sidecar::connect()?.without_timeout().ask(&Focus { target: args.target, origin: client::origin() })?;
    output.print(&entry, || &entry.target)
}
