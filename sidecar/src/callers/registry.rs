//! What is remembered of callers across restarts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use zentry_platform::{machine, state_file};
use zentry_wire::EntryId;
use zentry_wire::caller::Caller;

const FILE_STEM: &str = "callers";
const MOST_CALLERS: usize = 500;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Registry {
    /// The callers that gave an id, with the most recent last.
    pub callers: Vec<Caller>,
    pub panes: BTreeMap<EntryId, LastController>,
}

/// A pane's latest controller.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LastController {
    pub caller: Caller,
    /// The pid of the agent that was controlled. The record does not apply to the pane's next agent.
    pub process: Option<u32>,
}

impl Registry {
    pub fn load() -> Self {
        let (registry, warning) = state_file::take(&machine::state_file(FILE_STEM))
            .unwrap_or_else(|error| (Self::default(), Some(format!("{error:#}"))));
        warning.inspect(|warning| log::warn!("{warning}"));
        registry
    }

    /// Returns a channel whose latest value is saved to disk.
    pub fn saver() -> watch::Sender<Self> {
        state_file::saver(machine::state_file(FILE_STEM))
    }

    pub fn get(&self, id: &str) -> Option<&Caller> {
        self.callers.iter().find(|caller| caller.identity.agent_id.as_deref() == Some(id))
    }

    pub fn remember(&mut self, caller: &Caller) {
        let Some(id) = &caller.identity.agent_id else { return };
        self.callers.retain(|known| known.identity.agent_id.as_ref() != Some(id));
        self.callers.push(caller.clone());
        self.callers.drain(..self.callers.len().saturating_sub(MOST_CALLERS));
        let its_panes = self.panes.values_mut().filter(|driven| driven.caller.identity.agent_id.as_ref() == Some(id));
        its_panes.for_each(|driven| driven.caller.clone_from(caller));
    }
}
