//! Forking, resuming and restoring conversations.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use crate::EntryId;
use crate::request::Origin;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Fork {
    pub target: String,
    pub name: Option<String>,
    pub no_focus: bool,
    /// A branch for a new git worktree. An empty one becomes `fork-N`.
    pub worktree: Option<String>,
    /// Accept a conversation that is only inferred.
    pub yes: bool,
    /// Accept an inferred conversation only if it is this one.
    pub confirmed: Option<String>,
    pub origin: Origin,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Resume {
    pub id: String,
    pub agent: Option<String>,
    pub no_focus: bool,
    /// Accept flags that bypass permissions.
    pub yes: bool,
    /// The caller's values of the variables that move agents' stores.
    pub variables: Option<BTreeMap<String, String>>,
    pub origin: Origin,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Restore {
    /// With none, every session.
    pub session: Option<String>,
    pub mode: RestoreMode,
    /// Only these agents, as an earlier answer named them. Each is told of even if it runs already.
    pub ids: Option<Vec<String>>,
    /// Bring them back parked, where they have a conversation to resume.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub parked: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RestoreMode {
    #[default]
    DryRun,
    /// Only the agents that need no confirmation.
    Certain,
    All,
    Forget,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Restored {
    pub agents: Vec<Returning>,
}

/// From a pane that was opened for an agent. It is answered, once, with what this process is to become.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Claim {
    pub pid: u32,
    pub origin: Origin,
}

/// Opens the pane that `start` asks for, and does not wait for its agent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LaunchFresh(pub crate::script::Start);

/// The pane of a fork or a resumed conversation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Launched {
    /// The entry's id.
    pub id: EntryId,
    pub target: String,
    /// `None` for this machine.
    pub host: Option<String>,
    pub agent: String,
    /// `None` until an agent that chooses its fork's id has done so.
    pub conversation: Option<String>,
    pub parent: Option<String>,
    pub cwd: Option<String>,
    /// Empty when the conversation was open already.
    pub command: Vec<String>,
    /// What could not be kept from the original launch.
    pub notes: Vec<String>,
}

/// An agent whose session ended under it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Returning {
    /// Names it until its session next ends.
    pub id: String,
    pub session: String,
    pub tab_name: String,
    pub agent: String,
    pub name: Option<String>,
    pub topic: Option<String>,
    pub conversation: Option<String>,
    pub cwd: String,
    pub way: LaunchMode,
    pub command: Vec<String>,
    /// Why it needs confirming.
    pub doubts: Vec<String>,
    pub notes: Vec<String>,
    /// Why it cannot return.
    pub error: Option<String>,
    /// It runs again.
    pub started: bool,
    /// It comes back parked.
    #[serde(default)]
    pub parked: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum LaunchMode {
    Resume,
    /// A fork in which nothing was said is made again.
    Fork,
    Fresh,
    /// Its pane asks which of the folder's conversations it held.
    Pick,
}

impl LaunchMode {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// A pane has been given another name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Renamed {
    pub id: EntryId,
    pub before: Option<String>,
}
