//! A manifest's `[hooks]`, as `docs/integrations.md` describes it.

use serde::Deserialize;

use super::field::{Condition, Field};
use crate::manifest::{Home, Verdict};
use crate::user_file::list;

const PLUGINS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/plugins.rs"));

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hooks {
    pub installer: Installer,
    pub home: Home,
    /// The agent's own folder under `home`, if `home` is shared with other programs.
    pub folder: Option<String>,
    pub file: String,
    /// The agent runs hooks in the user's shell, which may not be a POSIX one.
    #[serde(default)]
    pub user_shell: bool,
    /// The key, in the same JSON file, of the command that draws the agent's status line.
    pub status_line: Option<String>,
    /// What the user must know or do after installing.
    pub note: Option<String>,
    #[serde(default)]
    pub(super) foreign: Foreign,
    pub(super) fields: Fields,
    #[serde(rename = "event")]
    pub(super) meanings: Vec<Meaning>,
}

impl Hooks {
    /// The events to subscribe to, each once.
    pub fn events(&self) -> Vec<&str> {
        let mut events = Vec::new();
        for name in self.meanings.iter().flat_map(|meaning| &meaning.name) {
            if !events.contains(&name.as_str()) {
                events.push(name.as_str());
            }
        }
        events
    }
}

/// A `timeout` is in whatever unit the agent reads.
#[derive(Debug, Clone, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Installer {
    /// Groups under `hooks.EVENT` in a JSON file that the user also edits.
    JsonGroups { timeout: u32, label: Option<String> },
    /// `[[hooks]]` in a TOML file that the user also edits.
    TomlTables { timeout: u32 },
    /// A JSON file that is Zentry's alone.
    JsonFile { timeout: u32 },
    /// A script that is Zentry's alone, and that the agent loads.
    Plugin { source: Plugin },
}

/// The text of a file in `manifests/plugins/`.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Plugin(pub String);

impl TryFrom<String> for Plugin {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        PLUGINS.iter().find(|(known, _)| *known == name).map(|(_, text)| Self((*text).into())).ok_or_else(|| {
            let known: Vec<&str> = PLUGINS.iter().map(|(known, _)| *known).collect();
            format!("there is no plugin `{name}`; use {}", known.join(", "))
        })
    }
}

/// Signs that another agent, which reads this one's settings, ran the hook.
#[serde_with::apply(Vec => #[serde(deserialize_with = "list")])]
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Foreign {
    pub variables: Vec<String>,
    pub fields: Vec<Field>,
}

/// Where each fact is in a payload. Of several places, the first that is filled counts.
#[serde_with::apply(Vec => #[serde(deserialize_with = "list")])]
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Fields {
    pub event: Vec<Field>,
    pub conversation: Vec<Field>,
    pub transcript: Vec<Field>,
    pub cwd: Vec<Field>,
    pub context_window: Vec<Field>,
    pub subagent: Vec<Field>,
}

#[serde_with::apply(Vec => #[serde(default, deserialize_with = "list")], bool => #[serde(default)])]
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Meaning {
    #[serde_with(skip_apply)]
    #[serde(deserialize_with = "list")]
    pub name: Vec<String>,
    pub when: Vec<Condition>,
    /// A list in the payload, one of whose items must meet all of `when`.
    pub among: Option<Field>,
    pub state: Option<Verdict>,
    pub detail: Vec<Field>,
    pub binds: bool,
    pub ends: bool,
    pub reminder: bool,
    pub continues: bool,
    pub ignore_transcript: bool,
}
