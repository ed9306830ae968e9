//! How an agent is started again: a manifest's `[launch]`, as `docs/resume.md` describes it.

mod flags;
mod mode;
mod recipe;
pub mod seat;
mod secrets;
mod seen;
#[cfg(test)]
mod tests;
mod wrapper;

use std::collections::BTreeMap;
use std::path::Path;

pub use flags::{Syntax, Takes};
pub use mode::{LoggedModes, ShownModes};
pub use recipe::{MAY_HOLD_SECRET, Recipe, shown};
pub use seen::ObservedLaunch;
use serde::Deserialize;

use crate::manifest::{Manifest, Pattern};
use crate::user_file::list;

#[serde_with::apply(Vec => #[serde(default, deserialize_with = "list")])]
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Launch {
    /// The program, when the original is not known.
    pub command: String,
    #[serde_with(skip_apply)]
    #[serde(deserialize_with = "list")]
    pub resume: Vec<String>,
    pub fork: Vec<String>,
    /// With this, `fork` only copies the conversation, and prints the copy's id to resume.
    pub fork_prints: Option<Pattern>,
    /// What a fork into another folder needs besides. Absent if the agent cannot do that.
    pub worktree: Option<Vec<String>>,
    #[serde(default)]
    pub erases_argv: bool,
    #[serde(default)]
    pub syntax: Syntax,
    pub switches: Vec<String>,
    pub optional: Vec<String>,
    pub values: Vec<String>,
    pub lists: Vec<String>,
    /// Flags and subcommands that choose a conversation.
    pub selectors: Vec<String>,
    /// Flags that give the first prompt, or whose effect lasts without them.
    pub once: Vec<String>,
    /// Other flags and subcommands that cannot be given twice. Leaving one out is asked about.
    pub unrepeatable: Vec<String>,
    /// Flags that a conversation remembers, and that are refused with a selector.
    pub new_only: Vec<String>,
    /// Flags that name the working folder.
    pub folder: Vec<String>,
    /// Flags whose value is a secret, though their name does not say so.
    pub secrets: Vec<String>,
    pub bypass: Vec<String>,
    #[serde(default)]
    pub mode: BTreeMap<String, mode::Mode>,
    pub variables: Vec<String>,
    /// Variables that restrict the agent. One that was not set is left as the new shell has it.
    pub restrictions: Vec<String>,
    /// Variables that choose who is sent the conversation. Their keys are not kept, so neither are they.
    pub providers: Vec<String>,
    /// Variables that the agent sets for its children.
    pub markers: Vec<String>,
}

impl Launch {
    /// The working folder that a flag among these arguments names. The process itself need not go there.
    pub fn named_folder(&self, arguments: &[String], cwd: &str) -> Option<String> {
        let flags = arguments.iter().enumerate().take_while(|(_, word)| *word != "--");
        let named = flags.filter_map(|(at, word)| {
            let (flag, joined) =
                word.split_once('=').map_or((word.as_str(), None), |(flag, value)| (flag, Some(value)));
            joined.or(arguments.get(at + 1).map(String::as_str)).filter(|_| self.folder.iter().any(|it| it == flag))
        });
        Some(Path::new(cwd).join(named.last()?).to_string_lossy().into_owned())
    }

    pub fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        self.mode.values().flat_map(|mode| &mode.choices).flat_map(|choice| &choice.shown).chain(&self.fork_prints)
    }

    pub fn can_fork(&self) -> bool {
        !self.fork.is_empty()
    }

    /// Whether Zentry, and not the agent, chooses a fork's id.
    pub fn takes_new_id(&self) -> bool {
        self.fork.iter().any(|word| word.contains("{new}"))
    }
}

/// No other variable is ever stored.
pub fn kept_variables(manifest: &Manifest) -> impl Iterator<Item = &String> {
    file_variables(manifest).chain(manifest.launch.iter().flat_map(|launch| &launch.restrictions))
}

/// The variables that say where the agent's files are.
pub fn file_variables(manifest: &Manifest) -> impl Iterator<Item = &String> {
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
