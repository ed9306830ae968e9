//! What is known about the watched panes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use crate::caller::Controller;
use crate::git::{GitStatus, Overlap};
use crate::quota::{Limit, WindowTokens};
use crate::{EntryId, LocalId, Millis};

/// In order of need.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum State {
    Blocked,
    Failed,
    Done,
    /// A plain command that has ended.
    Exited,
    Working,
    /// A plain command that is printing.
    Running,
    Idle,
}

impl State {
    /// Where something that needs attention stands in the inbox: blocked, failed, done, and then the rest.
    pub fn inbox_rank(state: Option<Self>, exit_code: Option<i32>) -> Self {
        match state {
            Some(Self::Exited) if exit_code.is_some_and(|code| code != 0) => Self::Failed,
            state => state.map_or(Self::Exited, |state| state.min(Self::Exited)),
        }
    }

    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// An agent, or a plain command when `agent` is `None`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Entry {
    /// Names this entry in requests, and survives the renaming of its session.
    #[schemars(extend("default" = ""))]
    pub id: EntryId,
    pub target: String,
    /// `None` for this machine.
    pub host: Option<String>,
    /// The link to its host is lost, so this is only what was last known.
    pub stale: bool,
    #[serde(flatten)]
    #[schemars(with = "FlatKind")]
    pub kind: Kind,
    pub agent: Option<String>,
    pub name: Option<String>,
    pub topic: Option<String>,
    /// What a plain pane runs.
    pub command: Option<String>,
    pub state: Option<State>,
    pub since: Option<Millis>,
    /// The question that blocks it, or why it needs attention.
    pub detail: Option<String>,
    /// While it is done: the start of the turn's final answer, on one line.
    pub answer_start: Option<String>,
    pub attention: bool,
    /// It needs attention and nobody has looked at it since.
    pub unseen: bool,
    pub snoozed_until: Option<Millis>,
    /// An attached client has it in focus.
    pub watched: bool,
    pub exit_code: Option<i32>,
    pub pid: Option<u32>,
    /// The agent's processes have been ended to free their memory. A prompt wakes it.
    pub parked: bool,
    /// The private memory of the agent's whole process tree. It is measured for `status`, `explain`, `park` and `wake`.
    pub memory_bytes: Option<u64>,
    pub cwd: Option<String>,
    /// The repository that `cwd` is in, or `cwd` itself.
    pub project: Option<String>,
    /// `None` for anything but an agent in a git checkout.
    pub git: Option<GitStatus>,
    pub overlaps: Vec<Overlap>,
    pub conversation: Option<String>,
    /// How sure `conversation` is.
    pub binding: Option<Certainty>,
    /// An event from its hooks has really arrived. False says nothing of whether they work.
    pub hooks_active: bool,
    /// The latest turn that was seen.
    pub turn: Option<Turn>,
    /// How many prompts wait for it.
    pub queued: u32,
    /// Why the next of them is not being sent.
    pub queue_paused: Option<String>,
    pub limit: Option<Limit>,
    /// It has been chosen to be prompted when its limit resets.
    pub continue_at_reset: bool,
    pub window_tokens: Vec<WindowTokens>,
    pub controller: Option<Controller>,
    #[serde(flatten)]
    pub usage: Usage,
    #[serde(flatten)]
    pub activity: Activity,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "FlatKind", into = "FlatKind")]
pub enum Kind {
    Pane {
        location: Location,
        pane: u32,
    },
    /// A bell that only its tab is known for.
    Tab {
        location: Location,
    },
    #[default]
    Task,
    /// An agent's background session. `attach` is the command that shows it in a terminal.
    Job {
        attach: Vec<String>,
    },
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Location {
    pub session: String,
    /// Counted from 1, as in targets.
    pub tab: u32,
    pub tab_name: String,
}

// A `Kind` in JSON, where the fields that it lacks are written empty.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct FlatKind {
    #[serde(flatten)]
    location: Location,
    /// `None` for a bell that only its tab is known for.
    pane: Option<u32>,
    /// Set for an agent's background session, which has no pane: the command that shows it in a terminal.
    #[serde(skip_serializing_if = "Option::is_none")]
    attach: Option<Vec<String>>,
}

impl From<Kind> for FlatKind {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Pane { location, pane } => Self { location, pane: Some(pane), attach: None },
            Kind::Tab { location } => Self { location, ..Self::default() },
            Kind::Task => Self::default(),
            Kind::Job { attach } => Self { attach: Some(attach), ..Self::default() },
        }
    }
}

impl From<FlatKind> for Kind {
    fn from(FlatKind { location, pane, attach }: FlatKind) -> Self {
        match (attach, pane) {
            (Some(attach), _) => Self::Job { attach },
            (None, Some(pane)) => Self::Pane { location, pane },
            (None, None) if location == Location::default() => Self::Task,
            (None, None) => Self::Tab { location },
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Certainty {
    /// Only one conversation fits the evidence, but nothing names the process.
    Inferred,
    /// The agent itself names the conversation and the process.
    Exact,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Turn {
    pub started: Millis,
    pub ended: Option<Millis>,
    pub outcome: Option<Outcome>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Done,
    Failed,
    Interrupted,
}

/// What the transcript tells besides usage.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Activity {
    pub tool: Option<String>,
    pub workflow: Option<String>,
    pub skill: Option<String>,
    pub background_shells: Option<u32>,
    /// In US dollars, where the agent recorded it.
    pub cost: Option<f64>,
    /// Why usage is missing, or may be short.
    pub usage_note: Option<String>,
}

impl Entry {
    pub fn location(&self) -> Option<&Location> {
        if let Kind::Pane { location, .. } | Kind::Tab { location } = &self.kind { Some(location) } else { None }
    }

    pub fn pane(&self) -> Option<u32> {
        if let Kind::Pane { pane, .. } = self.kind { Some(pane) } else { None }
    }

    pub fn attach(&self) -> Option<&[String]> {
        if let Kind::Job { attach } = &self.kind { Some(attach) } else { None }
    }

    /// True of another machine's task too.
    pub fn is_task(&self) -> bool {
        matches!(self.id.local, LocalId::Task(_))
    }

    /// It has no turn open.
    pub fn is_at_rest(&self) -> bool {
        matches!(self.state, Some(State::Idle | State::Done | State::Failed))
            && self.turn.is_none_or(|turn| turn.ended.is_some())
    }

    /// It is at rest, and a queued prompt is about to start its next turn.
    pub fn is_between_turns(&self) -> bool {
        self.queued > 0 && self.queue_paused.is_none() && self.is_at_rest()
    }

    /// How its last turn ended. Being looked at makes a state `idle`, and leaves this as it was.
    pub fn outcome(&self) -> Option<Outcome> {
        let of_state = match self.state {
            Some(State::Failed) => Some(Outcome::Failed),
            Some(State::Done) => Some(Outcome::Done),
            _ => None,
        };
        self.turn.and_then(|turn| turn.outcome).or(of_state).filter(|_| self.is_at_rest())
    }

    /// Whether it is shown without asking for all panes.
    pub fn is_listed(&self) -> bool {
        let is_held = self.controller.as_ref().is_some_and(|controller| controller.controlling);
        self.agent.is_some() || self.attention || self.snoozed_until.is_some() || is_held
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Usage {
    pub model: Option<String>,
    pub context_tokens: Option<u64>,
    pub context_percent: Option<f64>,
    pub tokens: Option<Tokens>,
    pub subagents: Option<Vec<Subagent>>,
}

/// Disjoint counts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Subagent {
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub description: Option<String>,
    pub done: bool,
    pub tokens: Option<Tokens>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Snapshot {
    pub agents: Vec<Entry>,
    pub tasks: Vec<Entry>,
    /// Faults in the user's files, and keys that could not be bound.
    pub warnings: Vec<String>,
}

/// The evidence behind an entry.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Explanation {
    #[serde(flatten)]
    pub entry: Entry,
    pub identity: String,
    /// The witness or rule that the state rests on.
    pub basis: Option<String>,
    /// The screen rule that wins, whether or not it decides.
    pub rule: Option<String>,
    /// The text of that rule's region.
    pub matched: Option<String>,
    pub title: String,
    pub witnesses: Vec<Witness>,
    /// Why the conversation is that one, or why there is none.
    pub binding_evidence: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Witness {
    pub source: String,
    pub says: String,
    pub since: Millis,
    /// The screen has since shown otherwise for long enough.
    pub outlived: bool,
}

/// A pane as Zellij shows it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Screen {
    pub title: String,
    pub text: String,
}
