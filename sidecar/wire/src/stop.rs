//! Interrupting, closing and reopening agents.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Stops an agent's turn. It is answered once the agent is at rest.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Interrupt {
    pub target: String,
}

/// Ends an agent and closes its pane. It is answered once they have gone.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Close {
    pub target: String,
    /// Close it even if it is at work, has a draft or queued prompts, or cannot be reopened.
    #[serde(default)]
    pub yes: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Closed {
    pub target: String,
    pub agent: String,
    pub pane_closed: bool,
    pub can_reopen: bool,
    /// Why its pane stays, or why it cannot be reopened.
    pub notes: Vec<String>,
}

/// Brings back the agent that was closed last. Nobody's focus moves.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Reopen {
    /// `HOST/` for the one that was closed last on that machine.
    pub target: Option<String>,
    /// Accept that some of its flags could not be kept.
    pub yes: bool,
}
