//! The state that a sidecar saves for the next one, so that a restart loses nothing and announces nothing twice.

use serde::{Deserialize, Serialize};
use zentry_wire::status::Turn;
use zentry_wire::{Millis, State};

use crate::binding::Claim;
use crate::carryover::Ending;
use crate::fact::{PaneKey, ProcessId};
use crate::marks::Marks;
use crate::pane::Notice;

pub const FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Memory {
    pub format: u32,
    pub panes: Vec<PaneMemory>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bells: Vec<BellMemory>,
}

impl Default for Memory {
    fn default() -> Self {
        Self { format: FORMAT, panes: Vec::new(), bells: Vec::new() }
    }
}

impl Memory {
    /// Moves the times that now lie in the future along with the clock.
    pub fn set_back(mut self, by: Millis, now: Millis) -> Self {
        for PaneMemory { marks, notice, agent, .. } in &mut self.panes {
            let noticed = notice.as_mut().and_then(|(Notice::Bell(at) | Notice::Exit(at))| at.as_mut());
            let of_agent = agent.iter_mut().flat_map(|agent| {
                let (started, ended) = agent.turn.as_mut().map(|turn| (&mut turn.started, turn.ended.as_mut())).unzip();
                [agent.since.as_mut(), agent.conversation.as_mut().map(|claim| &mut claim.at), started, ended.flatten()]
            });
            let times = of_agent.chain([noticed, marks.unread.as_mut(), marks.snoozed_until.as_mut()]).flatten();
            times.filter(|time| **time > now).for_each(|time| *time = time.saturating_sub(by));
        }
        let rung = self.bells.iter_mut().filter_map(|bell| bell.since.as_mut());
        rung.filter(|time| **time > now).for_each(|time| *time = time.saturating_sub(by));
        self
    }
}

/// A tab's bell that could not be attributed to one pane.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct BellMemory {
    pub server: u32,
    pub tab: u32,
    pub since: Option<Millis>,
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
    pub turn: Option<Turn>,
    pub restored: Option<Ending>,
    /// For one that is known only by its reports, the pid of the job that they came from.
    pub reporter: Option<u32>,
    /// The agent has exited in a state that nobody has seen.
    pub is_dead: bool,
}
