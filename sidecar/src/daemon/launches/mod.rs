//! Starts agents in new panes: forks, resumed conversations and restored sessions.
//!
//! Each pane is a plain shell, into which `zentry agent launch` is typed. That command claims the pane's [`Plan`] and
//! becomes the agent, which so has the shell's environment and job control, and leaves the user at its prompt.

mod deeds;
mod fork;
mod fresh;
mod history;
mod keeper;
mod restore;
mod resume;
mod returning;
mod watch;

use std::collections::{HashMap, HashSet};
use std::time::Instant;

pub use deeds::{Outcome, perform};
pub use fork::fork;
pub use fresh::fresh;
pub use history::page;
pub use keeper::run;
pub use restore::restore;
pub use resume::resume;
use zentry_engine::fact::{PaneKey, ProcessId};
use zentry_engine::launch::Recipe;
use zentry_engine::target::Place;
use zentry_wire::launch::Launched;
use zentry_wire::plugin::Row;
use zentry_wire::request::Origin;
use zentry_wire::status::Certainty;
use zentry_wire::{Action, Code, Entry, Error};

use super::core::{Core, Handle};
use super::session::{Command, Placement};
use super::{blocking, requests};
use crate::resume::capture;
use crate::resume::plan::Plan;
use crate::resume::roster::{Record, Roster};

type RecordKey = (ProcessId, u32, Option<ProcessId>);

#[derive(Default)]
pub struct Launches {
    roster: Roster,
    /// For the panes whose shells are starting.
    plans: HashMap<PaneKey, Plan>,
    /// The records that a restore has queued.
    restoring: HashSet<RecordKey>,
    /// Since when a record has had no process, or no conversation.
    gone: HashMap<RecordKey, Instant>,
    unbound: HashMap<RecordKey, Instant>,
    listing: Option<history::Cached>,
    pub warning: Option<String>,
}

impl Launches {
    fn record_of(&self, entry: &Entry) -> Option<&Record> {
        let is_there = |record: &&Record| key_of(entry) == Some(pane_of(record));
        self.running().filter(is_there).filter(|record| entry.agent.as_ref() == Some(&record.agent)).last()
    }

    fn running(&self) -> impl Iterator<Item = &Record> {
        self.roster.agents.iter().filter(|record| record.ended.is_none())
    }

    fn waiting(&self) -> impl Iterator<Item = &Record> {
        self.roster.agents.iter().filter(|record| record.ended.is_some() && !self.restoring.contains(&record.key()))
    }

    /// The session of each agent that waits to be restored.
    pub fn returning(&self) -> Vec<String> {
        self.waiting().map(|record| record.session.clone()).collect()
    }

    /// Whether the agent that was launched in this pane has ended.
    pub fn has_exited(&self, entry: &Entry) -> bool {
        let mut there = self.running().filter(|record| key_of(entry) == Some(pane_of(record)));
        there.all(|record| record.process.is_some_and(|process| !crate::sources::processes::is_alive(process)))
    }

    /// The pane that holds this conversation, or is about to.
    fn holder(&self, agent: &str, id: &str) -> Option<PaneKey> {
        let holds = |record: &&Record| record.agent == agent && record.conversation.as_deref() == Some(id);
        let lives = |record: &&Record| record.process.is_none_or(crate::sources::processes::is_alive);
        self.running().filter(holds).find(lives).map(pane_of)
    }
}

fn key_of(entry: &Entry) -> Option<PaneKey> {
    Place::parse(&entry.id)?.pane()
}

fn pane_of(record: &Record) -> PaneKey {
    PaneKey { server: record.server.pid, pane: record.pane }
}

impl Core {
    pub fn with_lineage(&self, entry: &Entry, row: Row) -> Row {
        let Some(record) = self.launches.record_of(entry) else { return row };
        let launch = self.engine.catalog().get(&record.agent).ok().and_then(|manifest| manifest.launch.as_ref());
        let can_fork = launch.is_some_and(|launch| launch.can_fork());
        let parent = record.parent.as_ref().map(|parent| parent.label.clone());
        Row { forkable: can_fork && entry.conversation.is_some() && record.prompted, parent, ..row }
    }

    pub fn claim(&mut self, pid: u32, origin: &Origin) -> Result<Plan, Error> {
        let key = self.engine.caller_session(origin).zip(origin.pane).map(|(server, pane)| PaneKey { server, pane });
        let plan = key.and_then(|key| self.launches.plans.remove(&key)).ok_or_else(|| {
            Error::new(Code::TargetNotFound, "no agent waits to start in this pane; see `zentry agent resume --help`")
        })?;
        let is_starting =
            |record: &&mut Record| record.ended.is_none() && record.process.is_none() && Some(pane_of(record)) == key;
        if let Some(record) = self.launches.roster.agents.iter_mut().find(is_starting) {
            record.process = capture::identify(pid);
        }
        Ok(plan)
    }
}

/// Opens a pane for the plan. `record` has what the plan does not say, and takes the place of any with its key.
async fn start(
    handle: &Handle,
    server: u32,
    placement: Placement,
    plan: Plan,
    record: Record,
) -> Result<Launched, Error> {
    plan.check()?;
    let (link, cwd) = (handle.call(move |core| core.link(Some(server))).await?, plan.recipe.cwd.clone());
    let pane = link.ask(|reply| Command::OpenShell { placement, cwd, reply }).await??;
    let enrol = move |core: &mut Core| {
        let key = PaneKey { server, pane };
        let entry = core.engine.resolve(&Place::from(key).to_string(), &Origin::default())?;
        let launch = core.engine.catalog().get(&plan.agent)?.launch.as_ref();
        let recipe = launch.map_or_else(|| plan.recipe.clone(), |launch| plan.recipe.without_secrets(launch));
        let Recipe { cwd, notes, .. } = plan.recipe.clone();
        let launched = Launched {
            id: entry.id.clone(),
            target: entry.target,
            host: None,
            agent: plan.agent.clone(),
            conversation: plan.conversation.clone(),
            parent: record.parent.as_ref().map(|parent| parent.conversation.clone()),
            cwd: Some(cwd),
            command: plan.command(),
            notes,
        };
        let name = record.name.clone();
        core.launches.roster.agents.retain(|old| old.key() != record.key());
        core.launches.roster.agents.push(Record {
            server: capture::identify(server).unwrap_or_default(),
            session: entry.session,
            pane,
            process: None,
            agent: plan.agent.clone(),
            conversation: plan.conversation.clone(),
            binding: plan.conversation.as_ref().map(|_| Certainty::Exact),
            recipe,
            ended: None,
            ..record
        });
        core.launches.plans.insert(key, plan);
        if let Some(name) = name {
            core.act(&entry.id, &Origin::default(), Action::Rename { name })?;
        }
        Ok::<_, Error>(launched)
    };
    let launched = handle.call(enrol).await?;
    link.tell(Command::Launch { pane });
    Ok(launched)
}

/// With no client to move, the pane is there all the same.
async fn visit(handle: &Handle, launched: &Launched, origin: Origin) {
    requests::focus(handle, Some(launched.id.clone()), origin).await.ok();
}
