//! `zentry agent launch`: in a pane that the sidecar has opened, becomes the agent that it is for.

use std::io;
use std::os::unix::process::CommandExt;

use anyhow::{Context, Result, ensure};
use rustix::termios::{QueueSelector, tcflush};
use zentry_engine::launch::shown;
use zentry_engine::manifest::Manifest;
use zentry_engine::text;
use zentry_platform::clock;
use zentry_stores::{Cache, Conversation};
use zentry_wire::launch::{Claim, LaunchMode};
use zentry_wire::request::Status;
use zentry_wire::time::age;
use zentry_wire::{Method, UNKNOWN};

use super::{argument, parked};
use crate::client::{self, Sidecar};
use crate::resume::plan::{self, Plan};
use crate::resume::process;

const MOST_CHOICES: usize = 15;

pub fn run() -> Result<()> {
    let claim = Claim { pid: std::process::id(), origin: client::origin() };
    let signals = parked::Signals::catch()?;
    let mut plan: Plan = Sidecar::keep_trying(|sidecar| sidecar.ask_json(&claim.request()))?;
    if plan.is_parked {
        return parked::run(&plan, signals);
    }
    let catalog = super::history::catalog();
    // The command may have been typed twice, and the agent would take the second for a prompt.
    tcflush(io::stdin(), QueueSelector::IFlush).ok();
    let manifest = catalog.get(&plan.agent)?;
    plan.check()?;
    if plan.way == LaunchMode::Pick
        && let Some(id) = pick(manifest, &plan)?
    {
        // The chosen conversation may have been in a wider mode than the pane's agent was.
        let accepted = plan.doubts(manifest);
        plan = Plan::resume(manifest, plan.recipe, &id)?;
        confirm(&plan, plan.doubts(manifest).iter().filter(|doubt| !accepted.contains(doubt)).collect())?;
    }
    // Only this pane knows what the user's shell sets.
    confirm(&plan, process::provider_doubts(manifest, &plan).iter().collect())?;
    let argv = plan.command();
    println!("{}", shown(&argv));
    plan.recipe.notes.iter().for_each(|note| println!("zentry: {}", text::path(note)));
    Err(process::cannot_run(&plan, &process::command(&catalog, &plan, &argv)?.exec()).into())
}

fn confirm(plan: &Plan, doubts: Vec<&String>) -> Result<()> {
    if doubts.is_empty() {
        return Ok(());
    }
    doubts.iter().for_each(|doubt| println!("{}", text::path(doubt)));
    ensure!(
        argument::confirm(&format!("Run {}?", shown(&plan.command())))?,
        "nothing was started; see `zentry history`"
    );
    Ok(())
}

/// `None` for a new conversation.
fn pick(manifest: &Manifest, plan: &Plan) -> Result<Option<String>> {
    let status = Status { target: None, all: false, watch: false, origin: client::origin() };
    let agents = Sidecar::connect()?.ask(&status)?.agents;
    let listing = plan::store_of(manifest, &plan.recipe).map(|store| store.list(0, &mut Cache::from_disk()));
    let mut choices = listing.unwrap_or_default().conversations;
    let is_open = |found: &Conversation| agents.iter().any(|entry| entry.conversation.as_ref() == Some(&found.id));
    choices.retain(|found| found.is_resumable() && found.cwd.as_ref() == Some(&plan.recipe.cwd) && !is_open(found));
    choices.truncate(MOST_CHOICES);
    if choices.is_empty() {
        return Ok(None);
    }
    println!("Which {} conversation was in this pane?", manifest.agent);
    for (number, found) in (1..).zip(&choices) {
        let title = text::one_line(found.label().unwrap_or(UNKNOWN), 60);
        println!("{number:>3}  {:>3}  {title}", age(found.updated, clock::now()));
    }
    loop {
        let answer = argument::ask("Its number, or Enter for a new one: ")?;
        let answer = answer.context("no conversation was chosen; `zentry history` lists them")?;
        match answer.parse::<usize>().ok().and_then(|number| choices.get(number.checked_sub(1)?)) {
            Some(chosen) => return Ok(Some(chosen.id.clone())),
            None if answer.is_empty() => return Ok(None),
            None => {}
        }
    }
}
