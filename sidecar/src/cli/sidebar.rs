//! `zentry sidebar`

use anyhow::Result;
use zentry_wire::request::Origin;
use zentry_wire::sidebar::{ChangeSidebar, Sidebar, SidebarChange};

use super::output::Output;
use crate::client::{self, Sidecar};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The session [default: this one, or the only one]
    #[arg(long, value_name = "NAME")]
    session: Option<String>,
    #[command(subcommand)]
    verb: Verb,
}

#[derive(Debug, clap::Subcommand)]
enum Verb {
    /// Shrink the sidebar, or widen it again
    Toggle,
    /// Shrink it to a strip of glyphs
    Shrink,
    /// Give it its width back
    Widen,
    /// Fold the group with this heading, such as `shop`, `shop @other` or `TASKS`
    Fold { group: String },
    /// Unfold a group
    Unfold { group: String },
    /// List past conversations too
    All,
    /// List only what runs
    Active,
}

pub fn run(Args { session, verb }: Args, output: Output) -> Result<()> {
    let change = match verb {
        Verb::Toggle => SidebarChange::Toggle,
        Verb::Shrink => SidebarChange::Shrink,
        Verb::Widen => SidebarChange::Widen,
        Verb::Fold { group } => SidebarChange::Fold(group),
        Verb::Unfold { group } => SidebarChange::Unfold(group),
        Verb::All => SidebarChange::ShowAll(true),
        Verb::Active => SidebarChange::ShowAll(false),
    };
    let origin = if session.is_some() { Origin { session, ..Origin::default() } } else { client::origin() };
    let sidebar: Sidebar = Sidecar::connect()?.ask(&ChangeSidebar { change, origin })?;
    if output.json { output.print(&sidebar, || "") } else { Ok(()) }
}
