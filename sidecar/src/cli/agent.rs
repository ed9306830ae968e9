//! `zentry agent`

use std::env;

use anyhow::Result;
use zentry_engine::launch::shown;
use zentry_engine::text;
use zentry_wire::launch::{Fork, Launched, Resume};
use zentry_wire::request::Act;
use zentry_wire::{Action, Entry, Method};

use super::output::Output;
use super::{answer, delegate, handover, history, launch, parking, queue, quota, restore, stop};
use crate::client::{self, Sidecar};
use crate::resume::capture;

#[derive(Debug, clap::Subcommand)]
pub enum Verb {
    /// Start an agent in a tab of its own, and wait until it is ready
    Start(delegate::StartArgs),
    /// Give an agent a prompt. It succeeds once the turn has started
    Prompt(delegate::PromptArgs),
    /// List, edit, drop or resume the prompts that `prompt --queue` has queued
    Queue(queue::QueueArgs),
    /// Have an agent that has hit its limit go on at the reset
    Continue(quota::ContinueArgs),
    /// Stop an agent's turn
    Interrupt(stop::InterruptArgs),
    /// End an agent, and close its pane
    Close(stop::CloseArgs),
    /// Bring back the agent that was closed last
    Reopen(stop::ReopenArgs),
    /// End an idle agent's processes to free their memory. Its row, name, pane and last screen stay
    Park(parking::ParkArgs),
    /// Bring a parked agent back to its conversation
    Wake(parking::WakeArgs),
    /// Print the final answer of an agent's latest turn
    Result(delegate::ResultArgs),
    /// Show an agent's dialog, or answer it
    Answer(answer::Args),
    /// Start another agent in the same folder, with a brief made from this one's transcript
    Handover(handover::Args),
    /// Give an agent a name, which also works as a target. With no NAME, remove it
    Name { target: String, name: Option<String> },
    /// Branch an agent's conversation into a new pane beside it
    Fork(ForkArgs),
    /// Open a past conversation in a new pane, or go to the pane that holds it
    Resume(ResumeArgs),
    /// Bring back the agents of sessions that have ended
    Restore(restore::Args),
    /// What the sidecar types into the panes that it opens
    #[command(hide = true)]
    Launch,
}

#[derive(Debug, clap::Args)]
pub struct ForkArgs {
    target: String,
    /// A name for the fork
    #[arg(long, value_name = "ALIAS")]
    name: Option<String>,
    /// Leave the focus where it is
    #[arg(long)]
    no_focus: bool,
    /// Fork into a new git worktree, on this branch or a new one
    #[arg(long, value_name = "BRANCH", num_args = 0..=1, default_missing_value = "")]
    worktree: Option<String>,
    /// Accept a conversation that is only inferred, a bypass of permissions, or a flag that is left out
    #[arg(long, short)]
    yes: bool,
}

#[derive(Debug, clap::Args)]
pub struct ResumeArgs {
    /// As `zentry history` lists it
    id: String,
    /// Whose it is, for an agent whose store cannot be read
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Leave the focus where it is
    #[arg(long)]
    no_focus: bool,
    /// Accept flags of its last launch that bypass permissions, or are left out
    #[arg(long, short)]
    yes: bool,
}

pub fn run(verb: Verb, output: Output) -> Result<()> {
    let origin = client::origin();
    match verb {
        Verb::Start(args) => delegate::start(args, output),
        Verb::Prompt(args) => delegate::prompt(args, output),
        Verb::Queue(args) => queue::run(args, output),
        Verb::Continue(args) => quota::continue_at_reset(args, output),
        Verb::Interrupt(args) => stop::interrupt(args, output),
        Verb::Close(args) => stop::close(args, output),
        Verb::Reopen(args) => stop::reopen(args, output),
        Verb::Park(args) => parking::park(args, output),
        Verb::Wake(args) => parking::wake(args, output),
        Verb::Result(args) => delegate::result(args, output),
        Verb::Answer(args) => answer::run(args, output),
        Verb::Handover(args) => handover::run(args, output),
        Verb::Name { target, name } => rename(target, name, output),
        Verb::Fork(ForkArgs { target, name, no_focus, worktree, yes }) => {
            open(&Fork { target, name, no_focus, worktree, yes, confirmed: None, origin }, output)
        }
        Verb::Resume(ResumeArgs { id, agent, no_focus, yes }) => {
            let catalog = history::catalog();
            let variables = catalog.manifests().flat_map(|it| capture::variables(it, |name| env::var(name).ok()));
            let cwd = env::current_dir().ok().map(|cwd| ("PWD".into(), cwd.to_string_lossy().into_owned()));
            let variables = Some(variables.chain(cwd).collect());
            open(&Resume { id, agent, no_focus, yes, variables, origin }, output)
        }
        Verb::Restore(args) => restore::run(args, output),
        Verb::Launch => launch::run(),
    }
}

fn rename(target: String, name: Option<String>, output: Output) -> Result<()> {
    let action = Action::Rename { name: name.unwrap_or_default() };
    let entry: Entry = Sidecar::connect()?.ask(&Act { target, action, origin: client::origin() })?;
    output.print(&entry, || match &entry.name {
        Some(name) => format!("{} is named {name}", entry.target),
        None => format!("{} has no name", entry.target),
    })
}

fn open(request: &impl Method<Result = Launched>, output: Output) -> Result<()> {
    let launched: Launched = Sidecar::connect()?.without_timeout().ask(request)?;
    launched.notes.iter().for_each(|note| eprintln!("zentry: {}", text::path(note)));
    output.print(&launched, || match &launched.command[..] {
        [] => format!("{} holds it already", launched.target),
        command => format!("{} runs {}", launched.target, shown(command)),
    })
}
