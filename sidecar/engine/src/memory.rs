//! What a sidecar hands to its successor, so that a restart loses nothing and announces nothing twice.

use serde::{Deserialize, Serialize};
use zentry_wire::{Millis, State};

use crate::binding::Claim;
use crate::fact::{PaneKey, ProcessId};
use crate::marks::Marks;
use crate::pane::Notice;

pub const FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Memory {
    pub format: u32,
    pub panes: Vec<PaneMemory>,
}

impl Default for Memory {
    fn default() -> Self {
        Self { format: FORMAT, panes: Vec::new() }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PaneMemory {
    pub pane: PaneKey,
    pub marks: Marks,
    pub notice: Option<Notice>,
    pub agent: Option<AgentMemory>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct AgentMemory {
    pub agent: String,
    pub process: ProcessId,
    pub state: Option<State>,
    pub since: Option<Millis>,
    pub detail: Option<String>,
    pub conversation: Option<Claim>,
}
