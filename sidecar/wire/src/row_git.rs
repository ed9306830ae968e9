//! A row's git facts, as far as a sidebar has room for them.

use serde::{Deserialize, Serialize};

use crate::plugin::{Row, is_default};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RowGit {
    /// Where HEAD is detached, a linked worktree's folder, and else empty.
    pub branch: String,
    #[serde(skip_serializing_if = "is_default")]
    pub worktree: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub ahead: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub behind: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub files: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub added: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub removed: u32,
    /// The base, if merging into it would conflict.
    #[serde(skip_serializing_if = "is_default")]
    pub conflicts_with: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub pr: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub overlap: Option<RowOverlap>,
}

impl Row {
    /// Tells the rows of a linked worktree from the others of their repository.
    pub fn worktree(&self) -> Option<&str> {
        self.git.as_ref().filter(|git| git.worktree).map(|git| git.branch.as_str())
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RowOverlap {
    /// The first file's name, without its folders.
    pub file: String,
    /// How many more files there are.
    pub more: usize,
    /// The other agent's row.
    pub with: String,
}
