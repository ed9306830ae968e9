//! `zentry agent interrupt`, `close` and `reopen`

use anyhow::Result;
use zentry_engine::launch::shown;
use zentry_engine::text;
use zentry_wire::stop::{Close, Interrupt, Reopen};

use super::identity::Flags;
use super::output::Output;
use super::wait;

#[derive(Debug, clap::Args)]
pub struct InterruptArgs {
    target: String,
    #[command(flatten)]
    caller: Flags,
}

#[derive(Debug, clap::Args)]
pub struct CloseArgs {
    target: String,
    /// Even if it is at work, has a draft or queued prompts, or cannot be reopened
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    caller: Flags,
}

#[derive(Debug, clap::Args)]
pub struct ReopenArgs {
    /// The one that was closed last on this remote
    host: Option<String>,
    /// Even if some of its flags could not be kept
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    caller: Flags,
}

pub fn interrupt(InterruptArgs { target, caller }: InterruptArgs, output: Output) -> Result<()> {
    let entry = caller.ask(&Interrupt { target })?;
    output.print(&entry, || wait::summary(&entry))
}

pub fn close(CloseArgs { target, yes, caller }: CloseArgs, output: Output) -> Result<()> {
    let closed = caller.ask(&Close { target, yes })?;
    tell(&closed.notes, output);
    let undo = if closed.can_reopen { " `zentry agent reopen` brings it back." } else { "" };
    output.print(&closed, || format!("Closed {} in {}.{undo}", closed.agent, closed.target))
}

pub fn reopen(ReopenArgs { host, yes, caller }: ReopenArgs, output: Output) -> Result<()> {
    let target = host.map(|host| format!("{}/", host.trim_end_matches('/')));
    let launched = caller.ask(&Reopen { target, yes })?;
    tell(&launched.notes, output);
    output.print(&launched, || format!("{} runs {}", launched.target, shown(&launched.command)))
}

fn tell(notes: &[String], output: Output) {
    notes.iter().filter(|_| !output.json).for_each(|note| eprintln!("zentry: {}", text::path(note)));
}
