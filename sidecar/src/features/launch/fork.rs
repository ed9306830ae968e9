//! Branches a pane's conversation into a new pane beside it.

use std::sync::Arc;

use zentry_engine::launch::{ObservedLaunch, Recipe, fill};
use zentry_engine::manifest::{Catalog, Manifest};
use zentry_git::worktree::{NewWorktree, Uncommitted};
use zentry_host::Placement;
use zentry_wire::launch::{Fork, Launched};
use zentry_wire::status::Certainty;
use zentry_wire::{Code, Entry, Error};

use super::open::{Reservation, focus, open, settle_worktree};
use crate::resume::plan::{self, Plan};
use crate::resume::roster::{Parent, Record};
use crate::resume::{capture, process};
use crate::runtime::{Call, Handle, Handler, blocking};
use crate::state::State;

struct Original {
    entry: Entry,
    manifest: Arc<Manifest>,
    conversation: String,
    recorded: Option<Recipe>,
    seen: ObservedLaunch,
    is_confirmed: bool,
}

impl Handler for Fork {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Launched, Error> {
        let reserved = Reservation::new(handle, self.name.as_deref())?;
        let (original, catalog) = (handle.read(|state| original(state, &self))?, handle.catalog());
        let Entry { id, name, topic, agent, .. } = original.entry.clone();
        // Not its target, which a restore changes.
        let label = name.or(topic).or(agent).unwrap_or_default();
        let parent = Parent { conversation: original.conversation.clone(), label };
        let key = id.pane().ok_or_else(|| Error::new(Code::TargetNotFound, "that pane has closed"))?;
        let (plan, worktree) = blocking(move || plan(&catalog, original, self.worktree.as_deref())).await?;
        let record = Record { name: reserved.name.clone(), parent: Some(parent), ..Record::default() };
        let opened = async { open(handle, key.server, Placement::Beside(key.pane), plan?, record).await }.await;
        let launched = settle_worktree(handle, call, worktree, opened).await?;
        if !self.no_focus {
            focus(handle, call, &launched, self.origin).await;
        }
        Ok(launched)
    }
}

fn original(state: &State, request: &Fork) -> Result<Original, Error> {
    let entry = state.engine.resolve(&request.target, &request.origin)?;
    let target = &entry.target;
    let unsupported = |message: String| Error::new(Code::ForkUnsupported, message);
    let agent =
        entry.agent.as_ref().ok_or_else(|| unsupported(format!("{target} runs no agent; choose a pane that does")))?;
    if entry.parked {
        return Err(unsupported(format!("{target} is parked; run `zentry agent wake {target}` first")));
    }
    let manifest = state.engine.catalog().get(agent).ok();
    let (manifest, launch) = (manifest.and_then(|manifest| Some((manifest, manifest.launch.as_ref()?))))
        .filter(|(_, launch)| launch.can_fork())
        .ok_or_else(|| unsupported(format!("{agent} has no way to fork; start a new conversation instead")))?;
    if request.worktree.is_some() && launch.worktree.is_none() {
        return Err(unsupported(format!("{agent} cannot fork into another folder; leave out --worktree")));
    }
    let conversation = entry.conversation.clone().ok_or_else(|| {
        let remedy = format!("send it a prompt, or run `zentry integration install {agent}`");
        Error::new(Code::ConversationUnknown, format!("the conversation in {target} is not known; {remedy}"))
    })?;
    let is_confirmed = request.yes || request.confirmed.as_ref() == Some(&conversation);
    if entry.binding != Some(Certainty::Exact) && !is_confirmed {
        let topic = entry.topic.as_ref().map(|topic| format!(" ({topic})")).unwrap_or_default();
        let message = format!("{target} is only inferred to hold {conversation}{topic}; pass --yes to fork that");
        return Err(Error::new(Code::ConversationUnconfirmed, message));
    }
    let recorded = state.launches.record_of(&entry).map(|record| record.recipe.clone());
    let seen = entry.id.pane().and_then(|key| state.engine.observed_launch(key)).cloned().unwrap_or_default();
    Ok(Original { manifest: manifest.clone(), conversation, recorded, seen, is_confirmed, entry })
}

/// The inner error comes after the worktree has been made.
fn plan(
    catalog: &Catalog,
    original: Original,
    branch: Option<&str>,
) -> Result<(Result<Plan, Error>, Option<NewWorktree>), Error> {
    let Original { entry, manifest, conversation, recorded, seen, is_confirmed } = original;
    let launch = plan::launch_of(&manifest)?;
    let running = entry.pid.and_then(|pid| capture::running(&manifest, pid, &seen, recorded));
    let (recipe, environment) = running.ok_or_else(|| {
        let message =
            format!("the process of {} is out of sight; use `zentry agent resume` where it runs", entry.target);
        Error::new(Code::ForkUnsupported, message)
    })?;
    let mut plan = Plan::fork(&manifest, recipe, &conversation, &plan::new_id())?;
    plan.environment = environment;
    plan.check()?;
    if !is_confirmed {
        plan.refuse_for(&plan.recipe.notes)?;
    }
    let worktree = branch.map(|branch| NewWorktree::add(&plan.recipe.cwd, branch, Uncommitted::Copy)).transpose()?;
    if let Some((worktree, extra)) = worktree.as_ref().zip(launch.worktree.as_ref()) {
        plan.move_to(launch, &worktree.cwd, extra);
        plan.selector.extend(fill(extra, &[("folder", &plan.recipe.cwd)]));
    }
    let plan = match &launch.fork_prints {
        Some(prints) => process::copy(catalog, plan, prints),
        None => Ok(plan),
    };
    Ok((plan, worktree))
}
