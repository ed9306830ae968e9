//! Who calls, and who controls a pane.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Millis;

/// What a caller says of itself. These fields may stand among the params of any request.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Identity {
    /// Stays the same from call to call.
    pub agent_id: Option<String>,
    /// Picks a definition in the configuration.
    pub agent_type: Option<String>,
    /// The values of that definition's fields.
    pub agent_data: Option<BTreeMap<String, String>>,
    pub agent_name: Option<String>,
    pub agent_purpose: Option<String>,
}

impl Identity {
    pub const FIELDS: [&str; 5] = ["agentId", "agentType", "agentData", "agentName", "agentPurpose"];
    /// The id under which the review page sends what a person wrote.
    pub const REVIEW_PAGE: &str = "zentry review page";
}

/// The terminal that a caller's process ancestry leads to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Terminal {
    Zellij { server_pid: u32, session_name: String, pane_id: u32 },
    Tmux(TmuxPane),
}

impl std::fmt::Display for Terminal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Zellij { session_name, pane_id, .. } => write!(f, "Zellij {session_name}:%{pane_id}"),
            Self::Tmux(pane) => write!(f, "tmux {}:{}", pane.session_name, pane.pane_id),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TmuxPane {
    pub socket: String,
    pub server_pid: u32,
    pub session_id: String,
    pub session_name: String,
    pub window_id: String,
    pub pane_id: String,
    pub pane_pid: u32,
}

/// A caller's accepted context.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Caller {
    #[serde(flatten)]
    pub identity: Identity,
    /// Found by the sidecar, never supplied.
    pub origin: Option<Terminal>,
    /// What it is shown as: its name, its id, or else what runs where it calls from.
    pub label: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Callers {
    pub callers: Vec<Caller>,
}

/// Lists the callers that are remembered by id.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListCallers {}

/// Goes to the caller with this id, or to the one that controls this pane.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FocusCaller {
    pub caller: String,
}

/// Ends the hold on an entry, so that a person can type there.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TakeBack {
    pub id: String,
}

/// The caller that last typed into a pane, or locked it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Controller {
    pub agent_id: Option<String>,
    pub label: String,
    /// It holds the pane at this moment.
    pub controlling: bool,
    /// Every attached person's typing is known to be held off.
    pub input_locked: bool,
    /// When its lease ends.
    pub until: Option<Millis>,
}

impl Controller {
    /// The banner says "input locked" only if typing is known to be held off.
    pub fn banner(&self) -> Option<&'static str> {
        let words = if self.input_locked { "Agent controlling · input locked" } else { "Agent controlling" };
        self.controlling.then_some(words)
    }
}
