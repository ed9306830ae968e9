//! Starts agents in new panes: forks, resumed conversations and restored sessions.
//!
//! Each pane is a plain shell, into which `zentry agent launch` is typed. That command claims the pane's [`Plan`] and
//! becomes the agent, which so has the shell's environment and job control, and leaves the user at its prompt.

mod comeback;
mod deeds;
mod fork;
mod fresh;
mod history;
mod keeper;
mod layouts;
mod names;
mod newcomers;
mod open;
mod restore;
mod resume;
mod returning;
mod retype;
mod watch;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Weak};
use std::time::Instant;

pub use deeds::{Outcome, launch_question, perform};
pub use fork::fork;
pub use fresh::fresh;
pub use history::page;
pub use keeper::run;
use open::start;
pub use restore::restore;
pub use resume::resume;
use tokio::sync::Mutex;
use zentry_engine::fact::{PaneKey, ProcessId};
use zentry_wire::launch::{Launched, Returning};
use zentry_wire::plugin::Row;
use zentry_wire::request::Origin;
use zentry_wire::{Code, Entry, Error};

use super::core::{Core, Handle};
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
    file: Arc<Mutex<keeper::RosterFile>>,
    /// For each session, the line of those who want a pane opened.
    opening: HashMap<u32, Arc<Mutex<()>>>,
    reserved_names: Vec<Weak<str>>,
    /// The ids of the records that a restore has queued or is starting.
    restoring: HashSet<String>,
    /// How the latest restore of each record went, by its id.
    restored: HashMap<String, Returning>,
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
        self.roster.agents.iter().filter(|record| record.ended.is_some() && !self.restoring.contains(&record.id))
    }

    /// The session of each agent that waits to be restored.
    pub fn returning(&self) -> Vec<String> {
        self.waiting().map(|record| record.session.clone()).collect()
    }

    /// Whether the agent that was launched in this pane has ended.
    pub fn has_exited(&self, entry: &Entry) -> bool {
        let mut there = self.running().filter(|record| key_of(entry) == Some(pane_of(record)));
        there.all(|record| record.process.is_some_and(|process| !zentry_platform::processes::is_alive(process)))
    }

    /// The pane that holds this conversation, or is about to.
    fn holder(&self, agent: &str, id: &str) -> Option<PaneKey> {
        let holds = |record: &&Record| record.agent == agent && record.conversation.as_deref() == Some(id);
        let lives = |record: &&Record| record.process.is_none_or(zentry_platform::processes::is_alive);
        self.running().filter(holds).find(lives).map(pane_of)
    }
}

fn key_of(entry: &Entry) -> Option<PaneKey> {
    entry.id.pane()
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
            self.engine.carry_over(pane_of(record), record.carryover.clone());
        }
        Ok(plan)
    }
}

/// With no client to move, the pane is there all the same.
async fn visit(handle: &Handle, launched: &Launched, origin: Origin) {
    requests::focus(handle, Some(launched.id.to_string()), origin).await.ok();
}
