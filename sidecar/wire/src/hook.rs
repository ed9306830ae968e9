//! What `zentry hook` tells the sidecar.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Millis;
use crate::request::Origin;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Hook {
    /// The agent whose settings hold the hook. Another agent may be the one that ran it.
    pub agent: String,
    /// When the hook started, which orders events that arrive out of turn.
    pub at: Millis,
    /// Ancestors come nearest first. The pane may be another's: daemons and nested agents inherit its variable.
    pub origin: Origin,
    /// The nearest ancestor that is not a shell.
    pub runner: Option<u32>,
    /// The names in the hook's environment, without their values. They tell which agent ran it.
    pub variables: Vec<String>,
    /// What the agent sent, with long texts and lists cut short. Null if it was dropped.
    pub payload: Value,
    /// Why there is no payload.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dropped: Option<String>,
}
