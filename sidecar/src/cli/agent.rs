//! `zentry agent`

use anyhow::Result;
use zentry_wire::{Action, Entry, Request};

use super::output::Output;
use crate::client::{self, Sidecar};

#[derive(Debug, clap::Subcommand)]
pub enum Verb {
    /// Give an agent a name, which also works as a target. With no NAME, remove it
    Name { target: String, name: Option<String> },
}

pub fn run(Verb::Name { target, name }: Verb, output: Output) -> Result<()> {
    let action = Action::Rename { name: name.unwrap_or_default() };
    let entry: Entry = Sidecar::connect()?.ask(&Request::Act { target, action, origin: client::origin() })?;
    output.print(&entry, || match &entry.name {
        Some(name) => format!("{} is named {name}", entry.target),
        None => format!("{} has no name", entry.target),
    })
}
