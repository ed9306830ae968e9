//! Opens an agent's pane, or leaves nothing behind.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, oneshot};
use zentry_engine::fact::PaneKey;
use zentry_platform::clock;
use zentry_wire::launch::Launched;
use zentry_wire::request::Origin;
use zentry_wire::status::Certainty;
use zentry_wire::{Action, Code, Error};

use super::{keeper, retype};
use crate::daemon::blocking;
use crate::daemon::core::{Core, Handle};
use crate::daemon::session::{Command, Link, Placement, Visit};
use crate::resume::capture;
use crate::resume::plan::Plan;
use crate::resume::roster::Record;
use crate::resume::worktree::Worktree;

/// Zellij may have to try several places, each after the last has failed.
const OPENING: Duration = Duration::from_secs(30);

/// Opens a pane for the plan. `record` has what the plan does not say, and takes the place of any with its key.
pub async fn start(
    handle: &Handle,
    server: u32,
    placement: Placement,
    plan: Plan,
    record: Record,
) -> Result<Launched, Error> {
    let plan = blocking(move || plan.check().map(|()| plan)).await?;
    let find = move |core: &mut Core| Ok::<_, Error>((core.link(Some(server))?, core.launches.queue_of(server)));
    let (link, queue) = handle.call(find).await?;
    let pane = open_shell(&link, &queue, placement, plan.recipe.cwd.clone()).await?;
    let key = PaneKey { server, pane };
    let launched = handle.call(move |core| enrol(core, key, plan, record)).await;
    let launched = launched.inspect_err(|_| link.tell(Command::Visit(Visit::Close { pane })))?;
    // First, so that a sidecar that takes over knows what this pane is for.
    keeper::save_now(handle).await;
    link.tell(Command::Launch { pane });
    tokio::spawn(retype::until_claimed(handle.clone(), link, key));
    Ok(launched)
}

/// Removes the worktree if the agent that it was made for has not been started.
pub async fn undo_if_failed<T>(worktree: Option<Worktree>, outcome: Result<T, Error>) -> Result<T, Error> {
    if let Some(worktree) = worktree.filter(|_| outcome.is_err()) {
        tokio::task::spawn_blocking(move || worktree.remove()).await.ok();
    }
    outcome
}

/// One at a time, so that the session has time for its other work, and a wait in line is not taken for a hang.
async fn open_shell(link: &Link, queue: &Mutex<()>, placement: Placement, cwd: String) -> Result<u32, Error> {
    let _turn = queue.lock().await;
    let (reply, opened) = oneshot::channel();
    link.tell(Command::OpenShell { placement, cwd, reply });
    let opened = tokio::time::timeout(OPENING, opened).await.ok().and_then(Result::ok);
    opened.ok_or_else(|| Error::new(Code::ZellijUnavailable, "that Zellij session is not answering; try again"))?
}

fn enrol(core: &mut Core, key: PaneKey, mut plan: Plan, mut record: Record) -> Result<Launched, Error> {
    let entry = core.engine.resolve(&zentry_wire::EntryId::from(key).to_string(), &Origin::default())?;
    let launch = core.engine.catalog().get(&plan.agent)?.launch.as_ref();
    let recipe = launch.map_or_else(|| plan.recipe.clone(), |launch| plan.recipe_to_store(launch));
    if let Some(name) = record.name.clone() {
        // A new agent's name is reserved. A restored one's may have gone to another while it waited.
        if record.is_returning && core.check_name(&name, None).is_err() {
            plan.recipe.notes.push(format!("it has lost its name: another agent is {name} now"));
            record.name = None;
        } else {
            core.engine.act(clock::now(), &entry.id, Action::Rename { name })?;
        }
    }
    let session = entry.location().cloned().unwrap_or_default().session;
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
    core.launches.roster.agents.retain(|old| old.key() != record.key());
    core.launches.roster.agents.push(Record {
        server: capture::identify(key.server).unwrap_or_default(),
        session,
        pane: key.pane,
        process: None,
        agent: plan.agent.clone(),
        conversation: plan.conversation.clone(),
        binding: plan.conversation.as_ref().map(|_| Certainty::Exact),
        recipe,
        ended: None,
        ..record
    });
    core.launches.plans.insert(key, plan);
    core.refresh();
    Ok(launched)
}

impl super::Launches {
    fn queue_of(&mut self, server: u32) -> Arc<Mutex<()>> {
        self.opening.retain(|_, queue| Arc::strong_count(queue) > 1);
        self.opening.entry(server).or_default().clone()
    }
}
