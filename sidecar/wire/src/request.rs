//! The sidecar's socket: one JSON value a line, starting with the sidecar's [`Greeting`].

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Error, Millis, script};

/// The longest request line, in bytes.
pub const MAX_REQUEST: usize = 1 << 20;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Greeting {
    pub protocol: u32,
    pub version: String,
    /// When the binary was built or installed, which orders builds of one version.
    pub built: Millis,
    pub pid: u32,
}

/// The pane that a request comes from, as its environment and ancestry tell.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Origin {
    /// The caller's ancestors; one of them is its Zellij server.
    pub ancestors: Vec<u32>,
    pub session: Option<String>,
    pub pane: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "method", content = "params", rename_all = "snake_case", deny_unknown_fields)]
pub enum Request {
    /// Answers with a `Snapshot`, and with `watch` again at each change.
    Status {
        #[serde(default)]
        target: Option<String>,
        #[serde(default)]
        all: bool,
        #[serde(default)]
        watch: bool,
        #[serde(default)]
        origin: Origin,
    },
    /// Answers with an `Explanation`.
    Explain {
        target: String,
        #[serde(default)]
        origin: Origin,
    },
    /// Answers with a `Screen`.
    Screen {
        target: String,
        #[serde(default)]
        origin: Origin,
    },
    /// Answers with the `Entry` jumped to. With no target, that is whatever has waited longest.
    Focus {
        #[serde(default)]
        target: Option<String>,
        #[serde(default)]
        origin: Origin,
    },
    /// Answers with the changed `Entry`.
    Act {
        target: String,
        action: Action,
        #[serde(default)]
        origin: Origin,
    },
    /// Opens a floating pane in a session, once a client is attached. Answers with an [`Opened`].
    Open {
        surface: Surface,
        #[serde(default)]
        origin: Origin,
    },
    /// A program tells its own state. Answers with its pane's `Entry`.
    Report {
        state: Reported,
        #[serde(default)]
        message: Option<String>,
        name: String,
        origin: Origin,
    },
    /// Answers with a `Launched`.
    Fork(crate::launch::Fork),
    /// Answers with a `Launched`.
    Resume(crate::launch::Resume),
    /// Answers with `{"agents":[…]}`, each a `Returning`.
    Restore(crate::launch::Restore),
    /// From a pane that was opened for an agent: answers, once, with what this process is to become.
    Claim {
        pid: u32,
        origin: Origin,
    },
    /// Answers with an `Entry`: with no target, that of the caller's own pane.
    PaneStatus {
        #[serde(default)]
        target: Option<String>,
    },
    /// Reads a pane or a task.
    Read(script::Read),
    /// Types into a pane or a task.
    Send(script::Typing),
    /// Takes or renews a lease, during which a person's typing is held off.
    Lock(script::Lock),
    Unlock(script::TargetParams),
    WaitOutput(script::WaitOutput),
    WaitStatus(script::WaitStatus),
    /// Answers again at each change, until the caller leaves.
    Events(script::Subscription),
    /// Starts an agent in a new pane, and answers once it is ready or asks something.
    Start(script::Start),
    /// Answers once the turn has started.
    Prompt(script::Prompt),
    /// The final answer of an agent's latest turn.
    LastAnswer(script::TargetParams),
    /// The dialog that an agent shows.
    Question(script::TargetParams),
    Answer(script::Answer),
    /// The callers that are remembered by id.
    Callers,
    /// Goes to the caller with this id, or to the one that controls this pane.
    FocusCaller {
        caller: String,
    },
    Remote(crate::remote::Query),
    /// Answers with a [`Health`].
    Health,
    /// Has no answer: the sender has already gone.
    Hook(crate::hook::Hook),
    Stop,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Surface {
    Sidebar,
    Switcher,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Opened {
    Floating,
    AlreadyDocked,
    NoClient,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reported {
    Working,
    Blocked,
    Done,
    Failed,
    Idle,
    /// Takes the report back.
    Clear,
}

/// What a person can do to an entry, other than go there.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    MarkUnread,
    MarkRead,
    Snooze {
        minutes: u32,
    },
    Wake,
    /// An empty name removes it.
    Rename {
        name: String,
    },
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Health {
    pub sessions: Vec<SessionHealth>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SessionHealth {
    pub name: String,
    pub pid: u32,
    pub clients: usize,
    /// Zentry's keys that are bound there.
    pub keys: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reply<T> {
    Result(T),
    Error(Error),
}
