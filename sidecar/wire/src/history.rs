//! The plugin's messages about past conversations, and about starting them.

use serde::{Deserialize, Serialize};

use crate::Millis;
use crate::worktree::Strategy;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Search {
    pub query: String,
    /// List the hidden conversations instead of the others.
    pub hidden: bool,
    /// Leave out those that a pane holds.
    pub closed: bool,
    pub skip: usize,
    pub count: usize,
}

/// A page of what a [`Search`] found.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct History {
    pub search: Search,
    pub rows: Vec<Past>,
    pub total: usize,
    pub warning: Option<String>,
    /// More may come: the prompts and answers are still being searched.
    pub searching: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Past {
    /// Names the agent and the conversation.
    pub key: String,
    pub agent: String,
    pub title: String,
    pub folder: String,
    pub updated: Option<Millis>,
    pub open: bool,
    /// In a search, the words that matched, or else the first prompt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snippet: Option<String>,
}

/// Something that a person has the sidecar do, which may lead to a [`Question`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum UserAction {
    /// `confirmed` is the conversation that the user was shown.
    Fork {
        id: String,
        confirmed: Option<String>,
    },
    Resume {
        key: String,
        confirmed: bool,
    },
    Restore {
        confirmed: bool,
    },
    /// Shows the agents that wait to be restored to another session.
    RestoreSession {
        session: String,
        confirmed: bool,
    },
    /// Gives up on the agents that wait to be restored.
    Forget,
    /// Shows who controls this row.
    Inform(String),
    FocusCaller(String),
    TakeBack(String),
    /// Opens the review page for this row.
    OpenReview(String),
    /// Closes this row's agent, and finishes or only removes its worktree.
    RemoveWorktree {
        id: String,
        finish: Option<Strategy>,
        consent: Consent,
    },
    /// `approve` is the command that the user was shown.
    SetUpWorktree {
        id: String,
        approve: Option<String>,
    },
    /// Any method, as a request. Only a refusal is shown.
    Call(serde_json::Value),
    Visit(String),
    /// Goes to the next row that waits, after the one that has the focus.
    Next {
        from: Option<String>,
    },
}

/// What the user has agreed to so far.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Consent {
    None,
    Removal,
    /// Also what closing the agent loses, such as a draft.
    Losses,
}

impl UserAction {
    pub fn call(params: impl crate::Method) -> Self {
        Self::Call(params.request())
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Question {
    pub text: String,
    /// Each a heading, and what there is to say under it.
    pub items: Vec<(String, Vec<String>)>,
    /// What Enter does.
    pub yes: UserAction,
    /// Further actions, each with a key of its own.
    #[serde(default)]
    pub others: Vec<UserAction>,
}
