//! A manifest's `[store]`, as `docs/history.md` describes it.

use serde::{Deserialize, Deserializer, de};

use super::Format;
use crate::user_file::list;

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoreLayout {
    #[serde(deserialize_with = "format")]
    pub format: &'static Format,
    /// Where the transcripts are in the agent's home, with `*`, `{id}` and `{short_id}`.
    pub path: String,
    /// A log in the agent's home that holds the titles.
    pub titles: Option<String>,
    pub moved: Option<Moved>,
    #[serde(default, deserialize_with = "list")]
    windows: Vec<Window>,
}

/// A variable that takes the store out of the agent's home.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Moved {
    pub env: String,
    #[serde(default)]
    pub path: String,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Window {
    tokens: u64,
    #[serde(deserialize_with = "list")]
    models: Vec<String>,
}

impl StoreLayout {
    /// For a transcript that belongs to no store.
    pub fn bare(format: &'static Format) -> Self {
        Self { format, path: String::new(), titles: None, moved: None, windows: Vec::new() }
    }

    /// A model that comes in several sizes, as `m` and `m[1m]`, has a window only if the choice is known.
    pub(super) fn window(&self, model: &str, chosen: Option<&str>) -> Option<u64> {
        let is_variant = |id: &str| id.strip_prefix(model).is_some_and(|suffix| suffix.starts_with('['));
        let sizes = || self.windows.iter().flat_map(|window| window.models.iter().map(|id| (id, window.tokens)));
        let id = match chosen.filter(|chosen| *chosen == model || is_variant(chosen)) {
            Some(chosen) => chosen,
            None if sizes().any(|(id, _)| is_variant(id)) => return None,
            None => model,
        };
        sizes().find(|(listed, _)| *listed == id).map(|(_, tokens)| tokens)
    }
}

fn format<'de, D: Deserializer<'de>>(deserializer: D) -> Result<&'static Format, D::Error> {
    let name = String::deserialize(deserializer)?;
    Format::ALL.into_iter().find(|format| format.name.eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
        let known = Format::ALL.map(|format| format.name).join(", ");
        de::Error::custom(format!("`{name}` is not a store format; use {known}"))
    })
}
