//! Prompts that wait for their agent. A `target` of just `HOST/` means all of that machine.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// With no target, it lists every prompt, including those whose agents have gone.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ListQueue {
    pub target: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EditQueued {
    pub target: Option<String>,
    pub id: u64,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DropQueued {
    pub target: Option<String>,
    pub id: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ResumeQueue {
    pub target: String,
    /// Give the agent's present conversation the prompts that were queued for an earlier one.
    #[serde(default)]
    pub yes: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Queued {
    /// The oldest first.
    pub prompts: Vec<QueuedPrompt>,
    /// Why the target's next prompt is not being sent.
    pub paused: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct QueuedPrompt {
    /// Never used again on its machine.
    pub id: u64,
    pub text: String,
    /// `None` once its agent has gone.
    pub target: Option<String>,
    pub agent: String,
    /// The one that it was queued for.
    pub conversation: Option<String>,
    /// The label of the caller that queued it. `None` for a person at the switcher.
    pub caller: Option<String>,
    pub paused: Option<String>,
}
