//! What git says of an agent's checkout, and reviews of what has changed there.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::EntryId;
use crate::request::Origin;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct GitStatus {
    /// The top folder of the checkout that the agent works in.
    pub root: String,
    /// The same for every worktree of one repository: its main checkout, if it has one.
    pub repository: String,
    /// `None` when HEAD is detached.
    pub branch: Option<String>,
    /// `root`, if that is a linked worktree.
    pub worktree: Option<String>,
    /// The branch that it was made from, or else its upstream.
    pub base: Option<String>,
    /// Commits that the base lacks.
    pub ahead: Option<u32>,
    pub behind: Option<u32>,
    /// Files changed since it left its base, committed or not. With no base, those that are uncommitted.
    pub files: Option<u32>,
    /// Lines in those files.
    pub added: Option<u32>,
    pub removed: Option<u32>,
    /// Merging its commits into the base would conflict.
    pub conflicts: Option<bool>,
    pub pr: Option<PullRequest>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PullRequest {
    pub number: u64,
    pub url: Option<String>,
}

/// A file that another live agent has changed too.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Overlap {
    /// From the checkout's top folder.
    pub path: String,
    /// The other agent's entry.
    pub with: EntryId,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Since {
    /// What was last marked as reviewed, or else the agent's start.
    #[default]
    Review,
    /// The start of its latest turn, up to that turn's end.
    Turn,
    /// The agent's start.
    Start,
    /// Where its branch left the base. With no base, the latest commit.
    Base,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Review {
    pub files: Vec<ChangedFile>,
    /// In git's unified format. It holds the files' own text, control characters included.
    pub patch: String,
    /// What the patch leaves out, and what in it may not be the agent's.
    pub notes: Vec<String>,
    /// The checkout's top folder, on the agent's machine.
    pub root: String,
    /// Where the patch really starts, which may not be what was asked for.
    pub since: Since,
    /// Names the state that the patch ends at, for `review_mark`.
    pub snapshot: String,
    /// Another agent has worked in this checkout meanwhile.
    pub shared: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ChangedFile {
    pub path: String,
    pub status: FileStatus,
    /// Lines. `None` for a binary file, or one that was not compared.
    pub added: Option<u32>,
    pub removed: Option<u32>,
    /// The path before a rename.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// Where the checkout is shared: whether this agent's transcript records an edit of the file. No transcript
    /// records what a shell command wrote.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub in_transcript: Option<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FileStatus {
    Added,
    Modified,
    Deleted,
    Renamed,
}

/// Shows what has changed in an agent's checkout.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadReview {
    pub target: String,
    #[serde(default)]
    pub since: Since,
    /// Cuts the patch to this many bytes, with a note.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_patch: Option<usize>,
    #[serde(default)]
    pub origin: Origin,
}

/// Makes the next review start where an earlier one ended.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MarkReview {
    pub target: String,
    /// From that review.
    pub snapshot: String,
    #[serde(default)]
    pub origin: Origin,
}
