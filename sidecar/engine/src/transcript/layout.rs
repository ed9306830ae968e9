//! A manifest's `[store]`, as `docs/history.md` describes it.

use serde::{Deserialize, Deserializer, de};

use super::windows::Window;
use super::{Format, WindowFile};
use crate::user_file::list;

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoreLayout {
    #[serde(deserialize_with = "format")]
    pub format: &'static Format,
    /// Where the transcripts are in the agent's home, with `*`, `{id}` and `{short_id}`.
    #[serde(deserialize_with = "list")]
    pub path: Vec<String>,
    /// Transcripts that the agent will not resume. Only their tokens count.
    #[serde(default, deserialize_with = "list")]
    pub archive: Vec<String>,
    /// Where other versions of the agent kept conversations, in a form that cannot be read.
    #[serde(default, deserialize_with = "list")]
    pub unreadable: Vec<String>,
    /// A log in the agent's home that holds the titles.
    pub titles: Option<String>,
    pub moved: Option<Moved>,
    /// How its transcripts begin. It tells them from another agent's, where both keep theirs in one folder.
    pub starts_with: Option<String>,
    #[serde(default, deserialize_with = "list")]
    pub(super) windows: Vec<Window>,
    /// The first that knows the model wins, also over `windows`.
    #[serde(default, deserialize_with = "list")]
    pub window_files: Vec<WindowFile>,
}

/// A variable that takes the store out of the agent's home.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Moved {
    pub env: String,
    #[serde(default)]
    pub path: String,
}

impl StoreLayout {
    /// For a transcript that belongs to no store.
    pub fn bare(format: &'static Format) -> Self {
        Self {
            format,
            path: Vec::new(),
            archive: Vec::new(),
            unreadable: Vec::new(),
            titles: None,
            moved: None,
            starts_with: None,
            windows: Vec::new(),
            window_files: Vec::new(),
        }
    }

    pub fn lists_windows(&self) -> bool {
        !self.windows.is_empty()
    }
}

fn format<'de, D: Deserializer<'de>>(deserializer: D) -> Result<&'static Format, D::Error> {
    let name = String::deserialize(deserializer)?;
    Format::ALL.into_iter().find(|format| format.name.eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
        let known = Format::ALL.map(|format| format.name).join(", ");
        de::Error::custom(format!("`{name}` is not a store format; use {known}"))
    })
}
