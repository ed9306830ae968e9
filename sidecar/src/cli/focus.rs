//! `zentry focus`

use anyhow::Result;
use zentry_wire::Entry;
use zentry_wire::request::{Back, Focus};

use super::output::Output;
use crate::client::{self, Sidecar};

#[derive(Debug, clap::Args)]
#[group(required = true, multiple = false)]
pub struct Args {
    target: Option<String>,
    /// Go to the next in the inbox
    #[arg(long)]
    next: bool,
    /// Return to where the last jump began
    #[arg(long)]
    back: bool,
}

pub fn run(args: Args, output: Output) -> Result<()> {
    let (mut sidecar, origin) = (Sidecar::connect()?, client::origin());
    let entry: Entry = match args.back {
        true => sidecar.ask(&Back { origin })?,
        false => sidecar.without_timeout().ask(&Focus { target: args.target, origin })?,
    };
    output.print(&entry, || &entry.target)
}
