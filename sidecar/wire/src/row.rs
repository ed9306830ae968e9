//! A row as the plugin gets it. Zellij charges for every byte, so what has its default value is left out.

use serde::{Deserialize, Serialize};

use crate::caller::Controller;
use crate::plugin::{RowGit, is_default};
use crate::quota::Limit;
use crate::{Millis, State};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Row {
    pub id: String,
    /// The project's label.
    pub group: String,
    pub session: String,
    pub tab: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub pane: Option<u32>,
    /// The agent, or the plain command.
    pub label: String,
    /// It is an agent in a pane, which can be prompted.
    #[serde(skip_serializing_if = "is_default")]
    pub agent: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub topic: Option<String>,
    pub state: Option<State>,
    pub since: Option<Millis>,
    #[serde(skip_serializing_if = "is_default")]
    pub detail: Option<String>,
    /// The start of a finished turn's answer.
    #[serde(skip_serializing_if = "is_default")]
    pub answer: Option<String>,
    /// How many prompts wait to be sent.
    #[serde(skip_serializing_if = "is_default")]
    pub queued: u32,
    /// Why they are not being sent.
    #[serde(skip_serializing_if = "is_default")]
    pub queue_paused: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub limit: Option<Limit>,
    /// One of the queued prompts is the one for that.
    #[serde(skip_serializing_if = "is_default")]
    pub continue_at_reset: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub attention: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub unseen: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub snoozed: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub parked: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub exit_code: Option<i32>,
    #[serde(skip_serializing_if = "is_default")]
    pub usage: Gauge,
    #[serde(skip_serializing_if = "is_default")]
    pub forkable: bool,
    /// What it was forked from.
    #[serde(skip_serializing_if = "is_default")]
    pub parent: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub controller: Option<Controller>,
    /// Set for an agent in a git checkout.
    #[serde(skip_serializing_if = "is_default")]
    pub git: Option<RowGit>,
    /// Set for a task, which has no pane.
    #[serde(skip_serializing_if = "is_default")]
    pub task: Option<TaskOf>,
}

/// The group of the tasks that no listed agent started.
pub const TASKS_GROUP: &str = "TASKS";

impl Row {
    /// The name by which the row's group is folded, in a sidebar of the session `here`.
    pub fn group_name(&self, here: &str) -> String {
        let branch = self.worktree().map(|branch| format!(" · {branch}")).unwrap_or_default();
        format!("{}{branch}{}", self.project_label(), self.session_label(here))
    }

    pub fn project_label(&self) -> &str {
        match &self.task {
            Some(TaskOf { owner: None, .. }) => TASKS_GROUP,
            _ if self.group.is_empty() => "other",
            _ => &self.group,
        }
    }

    /// Empty in the row's own session, and for a task of no agent.
    pub fn session_label(&self, here: &str) -> String {
        let is_nobodys = self.task.as_ref().is_some_and(|task| task.owner.is_none());
        if is_nobodys || self.session.is_empty() || self.session == here {
            String::new()
        } else {
            format!(" @{}", self.session)
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TaskOf {
    /// The row of the agent that started it.
    pub owner: Option<String>,
    pub started: Option<Millis>,
}

/// A row's usage, as far as a sidebar has room for it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Gauge {
    pub model: Option<String>,
    pub percent: Option<u8>,
    /// The context, where its window is not known.
    #[serde(skip_serializing_if = "is_default")]
    pub tokens: Option<u64>,
    /// Those still running.
    #[serde(skip_serializing_if = "is_default")]
    pub subagents: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub shells: u32,
}
