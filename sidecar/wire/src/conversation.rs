//! The params and results of the methods that read conversations: search, hand-over and the day's usage.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::status::Certainty;
use crate::{Entry, Millis};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SearchText {
    /// Words that must all be in a conversation's prompts and answers.
    pub text: String,
    /// Words that must all be in its title, first prompt, folder, agent or id.
    #[serde(default)]
    pub query: String,
    pub agent: Option<String>,
    /// The hidden conversations in place of the others.
    #[serde(default)]
    pub hidden: bool,
    /// By default 200.
    pub limit: Option<usize>,
    /// `HOST/` for a remote's stores.
    pub target: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SearchResult {
    /// The latest first.
    pub conversations: Vec<FoundConversation>,
    pub warnings: Vec<String>,
}

/// As `zentry history` lists it, with `match`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FoundConversation {
    pub id: String,
    pub agent: String,
    pub title: Option<String>,
    pub first_prompt: Option<String>,
    pub cwd: Option<String>,
    pub created: Option<Millis>,
    pub updated: Option<Millis>,
    pub parent: Option<String>,
    pub path: String,
    /// One line of the prompt or answer that matched.
    #[serde(rename = "match")]
    pub snippet: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HandOver {
    pub target: String,
    /// The agent that takes over.
    pub to: String,
    /// A name for it.
    pub name: Option<String>,
    /// In place of the one that is made from the transcript.
    pub brief: Option<String>,
    /// Start the agent and send the brief. Without this, the brief is only returned.
    #[serde(default)]
    pub yes: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Handover {
    pub target: String,
    pub to: String,
    pub cwd: String,
    /// How sure it is that the brief is of that pane's conversation.
    pub binding: Option<Certainty>,
    pub brief: String,
    /// The new agent, once it has been started.
    pub started: Option<Entry>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UsageToday {}

/// Of every agent's calls since the local midnight.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DayTotal {
    pub total_tokens: u64,
    /// US dollars, only where agents recorded them.
    pub cost: Option<f64>,
    pub cost_is_partial: bool,
}
