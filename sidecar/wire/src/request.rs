//! The sidecar's socket: one JSON value a line, starting with the sidecar's [`Greeting`].

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Error, Millis};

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

/// Lists the entries, and with `watch` answers again at each change.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Status {
    pub target: Option<String>,
    pub all: bool,
    pub watch: bool,
    pub origin: Origin,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Explain {
    pub target: String,
    #[serde(default)]
    pub origin: Origin,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadScreen {
    pub target: String,
    #[serde(default)]
    pub origin: Origin,
}

/// Jumps to an entry. With no target, that is the next in the inbox.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Focus {
    pub target: Option<String>,
    pub origin: Origin,
}

/// Returns to where a jump began. Each call undoes one more.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Back {
    pub origin: Origin,
}

/// Starts an ended task's command again, and answers with the new task.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rerun {
    pub target: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Act {
    pub target: String,
    pub action: Action,
    #[serde(default)]
    pub origin: Origin,
}

/// Opens a floating pane in a session, once a client is attached.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Open {
    pub surface: Surface,
    #[serde(default)]
    pub origin: Origin,
}

/// A program tells its own state.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Report {
    pub state: Reported,
    pub message: Option<String>,
    pub name: String,
    pub origin: Origin,
}

/// With no target, that is the caller's own pane.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PaneStatus {
    pub target: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckHealth {}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Stop {}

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
