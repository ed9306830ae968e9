//! The review page: an agent's changes in a terminal, with comments that go back to the agent.
//!
//! `page` is the state and its drawing, with no I/O. `terminal` runs it against an [`Agent`].

mod comments;
mod diff;
mod drafts;
mod editor;
mod page;
mod syntax;
mod terminal;
mod text;
mod words;

use std::path::PathBuf;

use anyhow::Result;
pub use drafts::Drafts;
pub use terminal::run;
use zentry_wire::git::Since;

/// Where the changes come from, and where the comments go.
pub trait Agent {
    fn changes(&mut self, since: Since) -> Result<Changes>;
    /// Marks the changes that were last returned, and no later ones.
    fn mark_reviewed(&mut self) -> Result<()>;
    fn prompt(&mut self, text: &str) -> Result<Delivery>;
}

#[derive(Debug, Clone, Default)]
pub struct Changes {
    pub since: Since,
    /// The checkout, if it is on this machine.
    pub root: Option<PathBuf>,
    pub files: Vec<ChangedFile>,
    /// As `git diff` prints it.
    pub patch: String,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Default)]
pub struct ChangedFile {
    pub path: String,
    /// What to say beside the path, such as `added` or `renamed from old.rs`.
    pub status: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Delivery {
    Sent,
    Queued,
}
