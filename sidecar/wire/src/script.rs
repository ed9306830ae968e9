//! The params and results of the methods by which a program drives panes and agents.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use crate::dialog::{Answer, Choice, Dialog, DialogOption};
use crate::{Entry, Millis, State};

/// The longest text that is typed into a pane, in bytes.
pub const MAX_TYPED: usize = 100_000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Unlock {
    pub target: String,
}

/// Asks for the final answer of an agent's latest turn.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LastAnswer {
    pub target: String,
}

/// Asks for the dialog that an agent shows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadDialog {
    pub target: String,
    /// Move its cursor once around the options, to list those that are out of view too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub all_options: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Read {
    pub target: String,
    /// Also what has scrolled off the screen.
    #[serde(default)]
    pub scrollback: bool,
    /// Only the last so many lines.
    pub lines: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Text {
    pub target: String,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Typing {
    pub target: String,
    /// Typed as it is, with no Enter.
    #[serde(default)]
    pub text: String,
    /// Names of keys, pressed after the text.
    #[serde(default)]
    pub keys: Vec<String>,
    /// Type even into a dialog, which counts as answering it.
    #[serde(default)]
    pub force: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Sent {
    pub target: String,
    pub bytes: usize,
}

/// Takes or renews a lease, during which a person's typing is held off.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Lock {
    pub target: String,
    /// The length of the lease: 60 by default, and at most 3600.
    pub seconds: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Lease {
    pub target: String,
    /// `null` once it has ended.
    pub until: Option<Millis>,
    pub input_locked: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WaitOutput {
    pub target: String,
    /// Give this or `regex`.
    #[serde(rename = "match")]
    pub text: Option<String>,
    pub regex: Option<String>,
    /// In seconds; with none, for ever.
    pub timeout: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Found {
    pub target: String,
    pub matched: String,
    /// The whole lines that it is in.
    pub line: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WaitStatus {
    pub target: String,
    /// Any of these.
    pub status: Vec<State>,
    pub timeout: Option<f64>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Subscription {
    pub target: Option<String>,
    /// Every pane, not only agents and what needs attention.
    pub all: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// It was there when the subscription began.
    Present,
    /// All that were there have been told. This alone has no entry.
    Ready,
    Appeared,
    State,
    TurnEnded,
    Attention,
    Control,
    Gone,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Event {
    pub event: Change,
    pub time: Millis,
    /// The state before.
    pub previous: Option<State>,
    #[serde(flatten)]
    pub entry: Option<Entry>,
}

/// Starts an agent in a new pane, and answers once it is ready or asks something.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Start {
    pub agent: String,
    pub name: Option<String>,
    /// `HOST/` for that machine.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// An absolute path. On a remote it may also start from the home folder there.
    pub cwd: String,
    /// A branch for a new git worktree of `cwd`. An empty one is given a free name.
    pub worktree: Option<String>,
    /// By default the caller's, or the only one.
    pub session: Option<String>,
    /// The name of its tab, which is made if it is not there. By default the agent's name.
    pub tab: Option<String>,
    #[serde(default)]
    pub args: Vec<String>,
    /// The caller's values of the variables that move the agent's store.
    #[serde(default)]
    pub variables: BTreeMap<String, String>,
    pub prompt: Option<String>,
    #[serde(default)]
    pub wait: bool,
    pub timeout: Option<f64>,
}

/// Answered once the turn has started.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Prompt {
    pub target: String,
    pub text: String,
    /// Until the turn ends, for its answer.
    #[serde(default)]
    pub wait: bool,
    /// Answer as soon as it is saved. It is sent when the turns before it have ended well.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub queue: bool,
    pub timeout: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Prompted {
    #[serde(flatten)]
    pub entry: Entry,
    /// The turn's final answer, from the transcript.
    pub answer: Option<String>,
    /// Why an answer that was asked for is not known.
    pub answer_note: Option<String>,
    /// After a start: what its new worktree lacks, or waits for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}
