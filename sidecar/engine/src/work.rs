//! Where an agent works and what it has done there, for whoever follows its files.

use std::sync::Arc;

use zentry_wire::status::Turn;
use zentry_wire::{Entry, EntryId, Millis, State};

use crate::agent::{Agent, Presence};
use crate::fact::ProcessId;
use crate::transcript::Observation;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct AgentWork {
    pub id: EntryId,
    pub process: ProcessId,
    /// When its process started, which may be a second early.
    pub started: Option<Millis>,
    pub has_exited: bool,
    /// Its process's folder.
    pub cwd: String,
    pub named_folder: Option<String>,
    pub conversation: Option<String>,
    pub state: Option<State>,
    pub watched: bool,
    pub turn: Option<Turn>,
    pub transcript: Option<Arc<Observation>>,
}

impl AgentWork {
    /// `agent` is `None` for a background session. The result is `None` for an agent whose folder is not known, as
    /// behind ssh.
    pub(crate) fn of(entry: &Entry, agent: Option<&Agent>) -> Option<Self> {
        // A parked agent has no process, so its pane stands for one.
        let parked = entry.id.pane().filter(|_| agent.is_some_and(|agent| agent.presence == Presence::Parked));
        let start = parked.map_or(0, |key| u64::from(key.server) << 32 | u64::from(key.pane));
        let stand_in = ProcessId { pid: entry.pid.unwrap_or_default(), start };
        let with_process = agent.filter(|_| parked.is_none());
        Some(Self {
            id: entry.id.clone(),
            process: with_process.map_or(stand_in, |agent| agent.process),
            started: with_process.map(|agent| agent.started),
            has_exited: agent.is_some_and(|agent| agent.presence == Presence::Dead),
            // An entry's folder has lost its control characters.
            cwd: agent.map_or(&entry.cwd, |agent| &agent.cwd).clone()?,
            named_folder: agent.and_then(|agent| agent.named_folder.clone()),
            conversation: entry.conversation.clone(),
            state: entry.state,
            watched: entry.watched,
            turn: entry.turn,
            transcript: agent.and_then(|agent| agent.conversation.bound_transcript().or(agent.kept_transcript.clone())),
        })
    }

    /// Where its transcript or else its flags say that it works, which its process need not have moved to.
    pub fn folder(&self) -> Option<&str> {
        self.transcript.as_ref().and_then(|transcript| transcript.folder.as_deref()).or(self.named_folder.as_deref())
    }
}
