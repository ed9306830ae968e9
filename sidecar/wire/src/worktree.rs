//! Listing, finishing, removing and bringing back git worktrees.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Millis;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Strategy {
    /// A fast-forward if that is possible, and otherwise a merge commit.
    #[default]
    Merge,
    Squash,
    Rebase,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListWorktrees {
    /// An agent or pane in the repository, or an absolute path in it.
    pub target: String,
}

/// Brings back the last worktree that was removed from a path.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UndoWorktree {
    /// That absolute path.
    pub target: String,
}

/// Runs the set-up command of `.zentry.toml` in a worktree, if the user has approved it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetUpWorktree {
    /// An agent or pane in the worktree, or an absolute path in it.
    pub target: String,
    /// Approves the command, if it is still exactly this. An agent may not.
    pub approve: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WorktreeSetup {
    pub path: String,
    /// `None` if the repository has none.
    pub command: Option<String>,
    /// The id of the task that runs it. `None` until it is approved.
    pub task: Option<String>,
}

/// Moves a worktree to the trash, and with `finish` first brings its commits into its base.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RemoveWorktree {
    /// An agent or pane in the worktree, or the worktree's absolute path.
    pub target: String,
    /// Integrate its commits first, in this way.
    pub finish: Option<Strategy>,
    /// The branch to integrate into, or to compare with, in place of the one it was made from.
    pub base: Option<String>,
    /// For a merge commit or a squashed one.
    pub message: Option<String>,
    /// Remove it in spite of uncommitted or unintegrated work. Its branch then stays.
    pub force: bool,
    /// First close the target's agent, which must be idle.
    pub close: bool,
    /// Close it even if that loses something, such as a draft.
    pub yes: bool,
    /// Only say what would happen, or why not.
    pub dry_run: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Worktrees {
    pub worktrees: Vec<Worktree>,
    /// The newest first.
    pub trash: Vec<Trashed>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Worktree {
    pub path: String,
    /// It is the repository's own checkout.
    pub main: bool,
    pub branch: Option<String>,
    pub base: Option<String>,
    pub ahead: Option<u32>,
    pub behind: Option<u32>,
    /// How many files have uncommitted changes, or are untracked.
    pub uncommitted: Option<usize>,
    /// Its base has all that its commits changed: by a merge, a squash or a rebase.
    pub integrated: Option<bool>,
    pub conflicts: Option<bool>,
    /// The reason given to `git worktree lock`, which may be empty.
    pub locked: Option<String>,
    /// Git lists it, but it is not at its path.
    pub missing: bool,
    /// The targets of the agents in it.
    pub agents: Vec<String>,
    /// Why it could not be read.
    pub error: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Trashed {
    /// Where the worktree was.
    pub path: String,
    pub branch: Option<String>,
    pub removed_at: Millis,
    pub state: TrashState,
    /// Where its files are now.
    pub files: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TrashState {
    /// Its removal or its return was cut short. Undo puts it right, and it never expires.
    Interrupted,
    Removed,
    /// It has expired, but some of its files could not be deleted.
    Remains,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RemovedWorktree {
    pub path: String,
    pub branch: Option<String>,
    pub branch_deleted: bool,
    pub base: Option<String>,
    /// No checkout was at its path, so only git's record of it goes.
    pub missing: bool,
    /// Set if the base was moved.
    pub integration: Option<Integration>,
    /// Ignored files and folders, which are in the trash with the rest.
    pub ignored: Vec<String>,
    /// Where its files are now. It is `null` after a dry run.
    pub trash: Option<String>,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Integration {
    pub strategy: Strategy,
    /// How many commits the worktree had that its base lacked.
    pub commits: u32,
    /// The base's commit, before and after.
    pub from: String,
    pub to: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RestoredWorktree {
    pub path: String,
    pub branch: Option<String>,
    pub notes: Vec<String>,
}
