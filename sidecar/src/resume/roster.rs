//! What runs where, kept on disk so that it outlasts Zellij, the sidecar and a reboot.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use zentry_engine::carryover::Carryover;
use zentry_engine::fact::ProcessId;
use zentry_engine::launch::Recipe;
use zentry_engine::launch::seat::Seat;
use zentry_engine::manifest::Catalog;
use zentry_engine::parking::LastSeen;
use zentry_platform::{machine, state_file};
use zentry_wire::status::Certainty;
use zentry_wire::{Millis, PaneKey};

use super::plan::Plan;

const FILE_STEM: &str = "agents";
const MOST_FORMER: usize = 500;
const MOST_CLOSED: usize = 20;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Roster {
    pub agents: Vec<Record>,
    /// The oldest first. They are shared, since each save copies the roster, and that would fragment the heap.
    pub former: Vec<Arc<PastLaunch>>,
    /// The time of the latest launch with flags that `former` had no room for.
    #[serde(default)]
    pub forgotten_until: Option<Millis>,
    /// The agents that were closed and can be reopened, the oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub closed: Vec<Record>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub server: ProcessId,
    pub session: String,
    pub pane: u32,
    pub seat: Seat,
    /// Its outermost process. `None` while its pane's shell starts.
    pub process: Option<ProcessId>,
    pub agent: String,
    pub name: Option<String>,
    pub topic: Option<String>,
    pub conversation: Option<String>,
    pub binding: Option<Certainty>,
    /// False only if it is known that nothing was said in it.
    pub prompted: bool,
    pub parent: Option<Parent>,
    pub recipe: Recipe,
    /// When its session was found to have ended. From then on it waits to be restored.
    pub ended: Option<Millis>,
    /// A UUID that names it from the end of its session through its restore, and is empty before. A fork that must be
    /// made again takes it for its conversation.
    #[serde(default)]
    pub id: String,
    /// A restore has opened its pane, and it has not started there yet.
    #[serde(default)]
    pub is_returning: bool,
    /// It runs under a program that outlives the session, such as tmux, so it is never restored.
    #[serde(default)]
    pub outlives_session: bool,
    #[serde(default)]
    pub carryover: Carryover,
    /// Zentry named its tab after it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub named_its_tab: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parked: Option<Parked>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Parked {
    pub phase: Phase,
    pub last_seen: LastSeen,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// These are about to be ended, and the record's process is the first of them.
    Stopping { processes: Vec<ProcessId> },
    /// The record's process is the one that waits in its pane, once that has started.
    Resting,
    /// That process may have become the agent.
    Waking,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Parent {
    pub conversation: String,
    pub label: String,
}

/// How a conversation that has left its pane was launched.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PastLaunch {
    pub agent: String,
    pub conversation: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub topic: Option<String>,
    pub at: Millis,
    pub recipe: Recipe,
}

/// A record's server, pane and process, which tell it from every other.
pub type RecordKey = (ProcessId, u32, Option<ProcessId>);

impl Record {
    pub fn key(&self) -> RecordKey {
        (self.server, self.pane, self.process)
    }

    pub fn pane_key(&self) -> PaneKey {
        PaneKey { server: self.server.pid, pane: self.pane }
    }

    /// Its pane is open, and its agent has not started there yet.
    pub fn is_starting_in(&self, pane: PaneKey) -> bool {
        self.ended.is_none() && self.process.is_none() && self.pane_key() == pane
    }

    pub fn is_parked_in(&self, pane: PaneKey) -> bool {
        self.ended.is_none() && self.parked.is_some() && self.pane_key() == pane
    }

    pub fn phase(&self) -> Option<&Phase> {
        self.parked.as_ref().map(|parked| &parked.phase)
    }

    pub fn is_stopping(&self) -> bool {
        matches!(self.phase(), Some(Phase::Stopping { .. }))
    }

    /// Does nothing unless it is parked.
    pub fn enter(&mut self, phase: Phase) {
        if let Some(parked) = &mut self.parked {
            parked.phase = phase;
        }
    }

    pub fn parked_plan(&self) -> Option<Plan> {
        self.parked.as_ref()?;
        Some(Plan::parked(&self.agent, self.recipe.clone(), self.conversation.as_ref()?))
    }

    /// Makes it wait to be restored.
    pub fn wait_again(&mut self, now: Millis) {
        self.carryover.note_end_of_session(*self.ended.get_or_insert(now));
        self.is_returning = false;
        self.enter(Phase::Resting);
    }
}

impl Roster {
    /// Reads the past launches of every machine that shares this home, as the agents' own files are shared too.
    pub fn read_former() -> Vec<PastLaunch> {
        Self::read_all().flat_map(|roster| roster.former).map(Arc::unwrap_or_clone).collect()
    }

    /// Reads the names that the user gave to conversations, by agent and conversation.
    pub fn read_names() -> HashMap<(String, String), String> {
        let names = |Self { agents, former, .. }| {
            let past = former.into_iter().map(Arc::unwrap_or_clone).map(|it| ((it.agent, it.conversation), it.name));
            past.chain(agents.into_iter().filter_map(|it| Some(((it.agent, it.conversation?), it.name))))
        };
        Self::read_all().flat_map(names).filter_map(|(key, name)| Some((key, name?))).collect()
    }

    fn read_all() -> impl Iterator<Item = Self> {
        machine::all_state_files(FILE_STEM).into_iter().filter_map(|name| state_file::read(&name))
    }

    /// For the sidecar, which alone writes it. Also returns a warning.
    pub fn take() -> Result<(Self, Option<String>)> {
        state_file::take(&machine::state_file(FILE_STEM))
    }

    pub fn write(&self) -> Result<()> {
        state_file::write(&machine::state_file(FILE_STEM), self)
    }

    pub fn is_unsaved() -> bool {
        state_file::is_unsaved(&machine::state_file(FILE_STEM))
    }

    /// An earlier release, or an earlier manifest, may have taken a secret or a prompt for a flag.
    pub fn remove_secrets(&mut self, catalog: &Catalog) {
        let running = self.agents.iter_mut().chain(&mut self.closed).map(|record| (&record.agent, &mut record.recipe));
        let past = self.former.iter_mut().map(Arc::make_mut).map(|former| (&former.agent, &mut former.recipe));
        for (agent, recipe) in running.chain(past) {
            if let Some(launch) = catalog.get(agent).ok().and_then(|manifest| manifest.launch.as_ref()) {
                *recipe = recipe.without_secrets(launch);
            }
        }
    }

    /// Keeps the record's launch for a later resume of its conversation.
    pub fn remember(&mut self, record: Record, at: Millis) {
        let Record { agent, conversation: Some(conversation), name, topic, recipe, prompted: true, .. } = record else {
            return;
        };
        // A conversation that was resumed with no name keeps the one that it had.
        let earlier = self.former.extract_if(.., |it| (&it.agent, &it.conversation) == (&agent, &conversation)).last();
        let name = name.or(earlier.and_then(|earlier| earlier.name.clone()));
        self.former.push(Arc::new(PastLaunch { agent, conversation, name, topic, at, recipe }));
        let oldest = self.former.drain(..self.former.len().saturating_sub(MOST_FORMER));
        let forgotten = oldest.filter(|former| !former.recipe.is_plain()).map(|former| former.at);
        self.forgotten_until = self.forgotten_until.max(forgotten.max());
    }

    pub fn retire(&mut self, at: Millis, mut is_over: impl FnMut(&Record) -> bool) {
        for record in self.agents.extract_if(.., |record| is_over(record)).collect::<Vec<_>>() {
            self.remember(record, at);
        }
    }

    /// Keeps it for reopening, and from being restored.
    pub fn close(&mut self, at: Millis, record: Record) {
        self.retire(at, |running| running.key() == record.key());
        self.closed.retain(|earlier| earlier.conversation.is_none() || earlier.conversation != record.conversation);
        self.closed.push(Record { parked: None, ..record });
        self.closed.drain(..self.closed.len().saturating_sub(MOST_CLOSED));
    }

    pub fn recipe_of(&self, agent: &str, id: &str) -> Option<&Recipe> {
        let is_it = |record: &&Record| record.agent == agent && record.conversation.as_deref() == Some(id);
        let former = self.former.iter().find(|former| former.agent == agent && former.conversation == id);
        self.agents.iter().rfind(is_it).map(|record| &record.recipe).or(former.map(|former| &former.recipe))
    }
}
