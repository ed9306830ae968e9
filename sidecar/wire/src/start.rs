//! What there is to choose from when starting an agent.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An agent with its flags, under a name of the user's.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Preset {
    pub name: String,
    pub agent: String,
    pub flags: Vec<String>,
}

impl Preset {
    pub fn is_named(&self, name: &str) -> bool {
        self.name.to_lowercase() == name.to_lowercase()
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListLaunchOptions {
    /// `HOST/` for that machine.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LaunchOptions {
    /// Those that are installed, the most recently used first.
    pub agents: Vec<String>,
    pub presets: Vec<Preset>,
    /// The caller's folder, and then recent projects. `~` stands for `home`.
    pub folders: Vec<String>,
    pub home: String,
    /// The caller's, or else the one whose agents were active last.
    #[serde(default)]
    pub session: Option<String>,
    /// The other machines that an agent can be started on.
    #[serde(default)]
    pub remotes: Vec<String>,
}

impl LaunchOptions {
    /// A relative path starts from the first of `folders`.
    pub fn absolute(&self, path: &str) -> String {
        let expanded = |path: &str| match path.strip_prefix('~') {
            Some(rest) if rest.is_empty() || rest.starts_with('/') => format!("{}{rest}", self.home),
            _ => path.to_owned(),
        };
        match expanded(path) {
            path if path.starts_with('/') => path,
            path => format!("{}/{path}", expanded(self.folders.first().map_or("~", String::as_str))),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FolderQuery {
    /// The start of a path, which may begin with `~`.
    pub start: String,
    /// What a relative path starts from; by default the home folder.
    pub cwd: Option<String>,
    /// `HOST/` for that machine.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Folders {
    /// In order, spelled as `start` is. Hidden ones only if it asks for them.
    pub folders: Vec<String>,
}
