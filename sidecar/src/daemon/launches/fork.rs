//! Branches a pane's conversation into a new pane beside it.

use std::sync::Arc;

use zentry_engine::launch::{ObservedLaunch, Recipe, fill};
use zentry_engine::manifest::{Catalog, Manifest};
use zentry_wire::launch::{Fork, Launched};
use zentry_wire::status::Certainty;
use zentry_wire::{Code, Entry, Error};

use super::names::{self, Reservation};
use super::open::undo_if_failed;
use super::{blocking, key_of, start, visit};
use crate::daemon::core::{Core, Handle};
use crate::daemon::session::Placement;
use crate::resume::plan::{self, Plan};
use crate::resume::roster::{Parent, Record};
use crate::resume::worktree::Worktree;
use crate::resume::{capture, process};

struct Original {
    entry: Entry,
    manifest: Arc<Manifest>,
    conversation: String,
    recorded: Option<Recipe>,
    seen: ObservedLaunch,
    is_confirmed: bool,
}

pub async fn fork(handle: &Handle, request: Fork) -> Result<Launched, Error> {
    let reserved = names::reserve(handle, request.name.as_deref()).await?;
    let asked = request.clone();
    let (original, catalog) = handle.call(move |core| (original(core, &asked), core.engine.catalog().clone())).await;
    let original = original?;
    let Entry { name: alias, topic, target, .. } = original.entry.clone();
    let parent = Parent { conversation: original.conversation.clone(), label: alias.or(topic).unwrap_or(target) };
    let key = key_of(&original.entry).ok_or_else(|| Error::new(Code::TargetNotFound, "that pane has closed"))?;
    let (plan, worktree) = blocking(move || plan(&catalog, original, request.worktree.as_deref())).await?;
    let record = Record { name: reserved.as_ref().map(Reservation::name), parent: Some(parent), ..Record::default() };
    let started = async { start(handle, key.server, Placement::Beside(key.pane), plan?, record).await }.await;
    let launched = undo_if_failed(worktree, started).await?;
    if !request.no_focus {
        visit(handle, &launched, request.origin).await;
    }
    Ok(launched)
}

fn original(core: &Core, request: &Fork) -> Result<Original, Error> {
    let entry = core.engine.resolve(&request.target, &request.origin)?;
    let target = &entry.target;
    let unsupported = |message: String| Error::new(Code::ForkUnsupported, message);
    let agent =
        entry.agent.as_ref().ok_or_else(|| unsupported(format!("{target} runs no agent; choose a pane that does")))?;
    let manifest = core.engine.catalog().get(agent).ok();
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
    let recorded = core.launches.record_of(&entry).map(|record| record.recipe.clone());
    let seen = key_of(&entry).and_then(|key| core.engine.observed_launch(key)).cloned().unwrap_or_default();
    Ok(Original { manifest: manifest.clone(), conversation, recorded, seen, is_confirmed, entry })
}

/// The inner error comes after the worktree has been made.
fn plan(
    catalog: &Catalog,
    original: Original,
    branch: Option<&str>,
) -> Result<(Result<Plan, Error>, Option<Worktree>), Error> {
    let Original { entry, manifest, conversation, recorded, seen, is_confirmed } = original;
    let launch = plan::launch_of(&manifest)?;
    let captured = entry.pid.and_then(|pid| capture::capture(&manifest, pid, &seen)).ok_or_else(|| {
        let message =
            format!("the process of {} is out of sight; use `zentry agent resume` where it runs", entry.target);
        Error::new(Code::ForkUnsupported, message)
    })?;
    let mut recipe = captured.recipe;
    if let Some(mut recorded) = recorded {
        recorded.modes.update(&seen.modes);
        // The roster may know a command line that was erased before this sidecar started.
        let is_erased = launch.erases_argv && seen.argv.is_none();
        recipe = if is_erased { recorded } else { Recipe { modes: recorded.modes, ..recipe } };
    }
    let mut plan = Plan::fork(&manifest, recipe, &conversation, &plan::new_id())?;
    plan.environment = entry.pid.map(|pid| capture::environment(pid, captured.process)).filter(|it| !it.is_empty());
    plan.check()?;
    if !is_confirmed {
        plan.refuse_for(&plan.recipe.notes)?;
    }
    let worktree = branch.map(|branch| Worktree::add(&plan.recipe.cwd, branch)).transpose()?;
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
