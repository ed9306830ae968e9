//! Opens an agent's pane, or leaves nothing behind.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use zentry_engine::checked_name;
use zentry_git::worktree::NewWorktree;
use zentry_host::Placement;
use zentry_platform::processes;
use zentry_wire::launch::{Claim, Launched};
use zentry_wire::request::{Focus, Origin};
use zentry_wire::worktree::{SetUpWorktree, WorktreeSetup};
use zentry_wire::{Code, EntryId, Error, PaneKey};

use super::{retype, roster_keeper};
use crate::resume::capture;
use crate::resume::plan::Plan;
use crate::resume::roster::Record;
use crate::runtime::{Call, Handle, Handler, blocking};
use crate::state::launches::LaunchEvent;

/// Keeps a name from others while its agent's pane is being opened.
pub struct Reservation {
    handle: Handle,
    pub name: Option<String>,
}

impl Reservation {
    pub fn new(handle: &Handle, name: Option<&str>) -> Result<Self, Error> {
        let name = name.map(checked_name).transpose()?.filter(|name| !name.is_empty());
        if let Some(name) = &name {
            handle.read(|state| state.check_name(name, None))?;
            handle.dispatch(LaunchEvent::NameReserved(name.clone()));
        }
        Ok(Self { handle: handle.clone(), name })
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.name.take().into_iter().for_each(|name| self.handle.dispatch(LaunchEvent::NameReleased(name)));
    }
}

/// Opens a pane for the plan. `record` has what the plan does not say.
pub async fn open(
    handle: &Handle,
    server: u32,
    placement: Placement,
    plan: Plan,
    record: Record,
) -> Result<Launched, Error> {
    let plan = blocking(move || plan.check().map(|()| plan)).await?;
    let host = handle.host(Some(server))?;
    let key = PaneKey { server, pane: host.open_shell(placement, plan.recipe.cwd.clone()).await? };
    let launched = add_to_roster(handle, key, plan, record).inspect_err(|_| host.close_pane(key.pane))?;
    // First, so that a sidecar that takes over knows what this pane is for.
    roster_keeper::save_now(handle).await;
    retype::type_launch_command(&*host, key.pane);
    handle.spawn(async move |handle| retype::until_claimed(handle, key, None).await);
    Ok(launched)
}

fn add_to_roster(handle: &Handle, key: PaneKey, mut plan: Plan, mut record: Record) -> Result<Launched, Error> {
    let entry = handle.read(|state| state.find(&EntryId::from(key).to_string(), &Origin::default()))?;
    // A new agent's name is reserved. A restored one's may have gone to another while it waited.
    let is_lost = |name: &mut String| record.is_returning && handle.read(|state| state.check_name(name, None).is_err());
    let lost = record.name.take_if(is_lost).map(|name| format!("it has lost its name: another agent is {name} now"));
    plan.recipe.notes.extend(lost);
    let launched = Launched {
        id: entry.id,
        target: entry.target,
        host: None,
        agent: plan.agent.clone(),
        conversation: plan.conversation.clone(),
        parent: record.parent.as_ref().map(|parent| parent.conversation.clone()),
        cwd: Some(plan.recipe.cwd.clone()),
        command: plan.command(),
        notes: plan.recipe.notes.clone(),
    };
    let server = capture::identify(key.server).unwrap_or_default();
    handle.try_dispatch(LaunchEvent::PaneOpened {
        server,
        pane: key.pane,
        plan: plan.into(),
        record: record.into(),
    })?;
    Ok(launched)
}

impl Handler for Claim {
    async fn handle(self, handle: &Handle, _: &Call) -> Result<Value, Error> {
        let process = capture::identify(self.pid);
        let waiting = handle.read(|state| {
            let pane = PaneKey { server: state.engine.caller_session(&self.origin)?, pane: self.origin.pane? };
            // An earlier sidecar may have had a parked agent's plan, or have ended before it answered.
            let is_unclaimed = |record: &&Record| record.process.is_none() || record.process == process;
            let of_parked = || state.launches.parked_in(pane).filter(is_unclaimed)?.parked_plan();
            Some((pane, state.launches.plans.get(&pane).cloned().or_else(of_parked)?))
        });
        let (pane, plan) = waiting.ok_or_else(|| {
            Error::new(Code::TargetNotFound, "no agent waits to start in this pane; see `zentry agent resume --help`")
        })?;
        let providers = providers(handle, &plan, self.pid).await?;
        handle.dispatch(LaunchEvent::PlanClaimed { pane, process, providers });
        if plan.is_parked {
            roster_keeper::save_now(handle).await;
        }
        Ok(json!(plan))
    }
}

/// Those that the agent will start with, which the shell of its pane may have set.
async fn providers(handle: &Handle, plan: &Plan, claimer: u32) -> Result<BTreeMap<String, String>, Error> {
    let manifest = handle.read(|state| state.engine.catalog().get(&plan.agent).cloned())?;
    let planned = plan.environment.clone();
    blocking(move || {
        let environment = planned.unwrap_or_else(|| processes::environment(claimer));
        Ok(capture::providers(&manifest, |name| environment.get(name).cloned()))
    })
    .await
}

/// Sets a new worktree up, or removes it if the agent that it was made for has not been started.
pub async fn settle_worktree(
    handle: &Handle,
    call: &Call,
    worktree: Option<NewWorktree>,
    outcome: Result<Launched, Error>,
) -> Result<Launched, Error> {
    let Some(worktree) = worktree else { return outcome };
    let Ok(mut launched) = outcome else {
        tokio::task::spawn_blocking(move || worktree.remove()).await.ok();
        return outcome;
    };
    let request = SetUpWorktree { target: worktree.root.display().to_string(), approve: None };
    let setup = match handle.call(call, request).await {
        Ok(WorktreeSetup { command: None, .. }) => None,
        Ok(WorktreeSetup { task: Some(task), .. }) => Some(format!("its set-up command runs as task {task}")),
        Ok(WorktreeSetup { path, .. }) => {
            Some(format!("its set-up command waits for the user's approval: `zentry worktree setup {path}`"))
        }
        Err(error) => Some(format!("its set-up command has not run: {error}")),
    };
    launched.notes.extend(worktree.notes.into_iter().chain(setup));
    Ok(launched)
}

/// With no client to move, the pane is there all the same.
pub async fn focus(handle: &Handle, call: &Call, launched: &Launched, origin: Origin) {
    handle.call(call, Focus { target: Some(launched.id.to_string()), origin }).await.ok();
}
