//! Parking idle agents to free their memory, and waking them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Entry, Error};

/// Ends an idle agent's processes, and keeps its row, name, pane and last screen.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Park {
    pub target: String,
}

/// Parks every agent of one machine that can be parked.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ParkIdle {
    /// `HOST/` for those of that machine.
    pub target: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ParkedIdle {
    pub parked: Vec<Entry>,
    /// For each agent at rest that was not parked, why not.
    pub refused: Vec<Error>,
}

/// Brings a parked agent back to its conversation. It is answered once the agent can take a prompt.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Wake {
    pub target: String,
    /// Accept that some of its flags could not be kept.
    #[serde(default)]
    pub yes: bool,
}

/// From the process that waits in a parked pane. Once it is answered, that process may become the agent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Unpark {
    pub pid: u32,
    /// What it has found that stands in the way.
    pub obstacle: Option<Error>,
}
