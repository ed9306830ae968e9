//! How a session's sidebars look.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::request::Origin;

/// A sidebar with fewer columns than this shows only glyphs.
pub const WORDS_FROM: usize = 10;

/// Changes the sidebars of the caller's session, or of the only one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ChangeSidebar {
    pub change: SidebarChange,
    #[serde(default)]
    pub origin: Origin,
}

impl From<SidebarChange> for ChangeSidebar {
    fn from(change: SidebarChange) -> Self {
        Self { change, origin: Origin::default() }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SidebarChange {
    /// Shrinks a wide sidebar, and widens a shrunken one.
    Toggle,
    /// Shrinks it to a strip of glyphs.
    Shrink,
    Widen,
    /// Folds the group with this heading.
    Fold(String),
    Unfold(String),
    /// Whether past conversations are listed too.
    ShowAll(bool),
}

/// A session's sidebars, after a change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Sidebar {
    /// It shows only glyphs.
    pub shrunk: bool,
    /// The headings of the groups that are folded.
    pub folded: Vec<String>,
    /// Past conversations are listed too.
    pub all: bool,
}
