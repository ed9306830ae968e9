//! How an agent is started again: a manifest's `[launch]`, as `docs/resume.md` describes it.

mod flags;
mod recipe;
pub mod seat;
#[cfg(test)]
mod tests;

pub use recipe::{Recipe, shown};
use serde::Deserialize;

use crate::manifest::{Manifest, Pattern};
use crate::user_file::list;

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Launch {
    /// The program, when the original is not known.
    pub command: String,
    #[serde(deserialize_with = "list")]
    pub resume: Vec<String>,
    #[serde(default, deserialize_with = "list")]
    pub fork: Vec<String>,
    /// With this, `fork` only copies the conversation, and prints the copy's id to resume.
    pub fork_prints: Option<Pattern>,
    /// What a fork into another folder needs besides. Absent if the agent cannot do that.
    pub worktree: Option<Vec<String>>,
    #[serde(default)]
    pub erases_argv: bool,
    #[serde(default, deserialize_with = "list")]
    switches: Vec<String>,
    #[serde(default, deserialize_with = "list")]
    values: Vec<String>,
    #[serde(default, deserialize_with = "list")]
    lists: Vec<String>,
    /// Flags and subcommands that choose a conversation.
    #[serde(default, deserialize_with = "list")]
    selectors: Vec<String>,
    /// Other flags that hold only for the first launch.
    #[serde(default, deserialize_with = "list")]
    once: Vec<String>,
    #[serde(default, deserialize_with = "list")]
    bypass: Vec<String>,
    #[serde(default, deserialize_with = "list")]
    variables: Vec<String>,
    /// Variables that the agent sets for its children.
    #[serde(default, deserialize_with = "list")]
    pub markers: Vec<String>,
}

impl Launch {
    pub fn can_fork(&self) -> bool {
        !self.fork.is_empty()
    }

    /// Whether Zentry, and not the agent, chooses a fork's id.
    pub fn takes_new_id(&self) -> bool {
        self.fork.iter().any(|word| word.contains("{new}"))
    }
}

/// The variables that say where the agent's files are. No other is ever stored.
pub fn kept_variables(manifest: &Manifest) -> impl Iterator<Item = &String> {
    let home = manifest.home.iter().flat_map(|home| &home.env);
    let moved = manifest.store.iter().flat_map(|store| &store.moved).map(|moved| &moved.env);
    home.chain(moved).chain(manifest.launch.iter().flat_map(|launch| &launch.variables))
}

/// Puts each value in place of its `{name}`. A value is never searched for more names.
pub fn fill(template: &[String], values: &[(&str, &str)]) -> Vec<String> {
    let fill_word = |word: &String| {
        let filled = values.iter().find_map(|(name, value)| {
            let (before, after) = word.split_once(&format!("{{{name}}}"))?;
            Some(format!("{before}{value}{after}"))
        });
        filled.unwrap_or_else(|| word.clone())
    };
    template.iter().map(fill_word).collect()
}
