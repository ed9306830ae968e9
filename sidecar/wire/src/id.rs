//! The ids of entries: `@7.2` is a pane, `@7.t1` a tab, `task:abc234` a task, `job:5f3a` a background session, and
//! `box/@7.2` a pane of the machine `box`.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};

use crate::{Code, Error};

/// A terminal pane. Sessions get renamed, so a session is its server's pid.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PaneKey {
    pub server: u32,
    pub pane: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct EntryId {
    /// `None` for this machine.
    pub host: Option<String>,
    pub local: LocalId,
}

/// An id within one machine.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum LocalId {
    Pane(PaneKey),
    /// `tab` is the tab's id, not its position.
    Tab {
        server: u32,
        tab: u32,
    },
    Task(String),
    Job(String),
}

/// Each accessor gives `None` for another machine's id, so that it is never taken for one of this machine.
impl EntryId {
    fn here(&self) -> Option<&LocalId> {
        self.host.is_none().then_some(&self.local)
    }

    pub fn pane(&self) -> Option<PaneKey> {
        if let LocalId::Pane(key) = self.here()? { Some(*key) } else { None }
    }

    pub fn server(&self) -> Option<u32> {
        match self.here()? {
            LocalId::Pane(PaneKey { server, .. }) | LocalId::Tab { server, .. } => Some(*server),
            LocalId::Task(_) | LocalId::Job(_) => None,
        }
    }

    pub fn task(&self) -> Option<&str> {
        if let LocalId::Task(id) = self.here()? { Some(id) } else { None }
    }

    pub fn job(&self) -> Option<&str> {
        if let LocalId::Job(id) = self.here()? { Some(id) } else { None }
    }
}

/// An id that an agent chose is safe in a path and on a command line only in this form.
pub fn is_plain_id(id: &str) -> bool {
    let plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    id.starts_with(|c: char| c.is_ascii_alphanumeric()) && id.len() <= 200 && id.chars().all(plain)
}

impl LocalId {
    fn parse(text: &str) -> Option<Self> {
        if let Some(id) = text.strip_prefix("task:") {
            // A session may be called `task` too, and `task:2` is then its second tab.
            let is_id = id.len() == 6 && id.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
            return is_id.then(|| Self::Task(id.into()));
        }
        if let Some(id) = text.strip_prefix("job:") {
            return is_plain_id(id).then(|| Self::Job(id.into()));
        }
        let number = |digits: &str| digits.parse().ok().filter(|number: &u32| number.to_string() == digits);
        let (server, within) = text.strip_prefix('@')?.split_once('.')?;
        Some(match within.strip_prefix('t') {
            Some(tab) => Self::Tab { server: number(server)?, tab: number(tab)? },
            None => Self::Pane(PaneKey { server: number(server)?, pane: number(within)? }),
        })
    }
}

/// Only the canonical spelling parses, because another machine's id reaches a command line.
impl FromStr for EntryId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (host, local) = text.split_once('/').map_or((None, text), |(host, local)| (Some(host), local));
        let id = LocalId::parse(local).filter(|_| host != Some(""));
        id.map(|local| Self { host: host.map(Into::into), local }).ok_or_else(|| {
            Error::new(Code::TargetNotFound, format!("{text:?} is no id; `zentry status --all --json` lists the ids"))
        })
    }
}

impl fmt::Display for LocalId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pane(PaneKey { server, pane }) => write!(f, "@{server}.{pane}"),
            Self::Tab { server, tab } => write!(f, "@{server}.t{tab}"),
            Self::Task(id) => write!(f, "task:{id}"),
            Self::Job(id) => write!(f, "job:{id}"),
        }
    }
}

impl fmt::Display for EntryId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.host {
            Some(host) => write!(f, "{host}/{}", self.local),
            None => self.local.fmt(f),
        }
    }
}

/// A placeholder that names nothing and does not parse.
impl Default for EntryId {
    fn default() -> Self {
        LocalId::Job(String::new()).into()
    }
}

impl From<LocalId> for EntryId {
    fn from(local: LocalId) -> Self {
        Self { host: None, local }
    }
}

impl From<PaneKey> for EntryId {
    fn from(key: PaneKey) -> Self {
        LocalId::Pane(key).into()
    }
}

impl From<EntryId> for String {
    fn from(id: EntryId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for EntryId {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl JsonSchema for EntryId {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "EntryId".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::Entry;

    #[test]
    fn only_the_canonical_spelling_parses() {
        for text in ["@7.2", "@7.t0", "task:abc234", "job:5f-3a", "me@box/@7.2", "box/task:abc234"] {
            assert_eq!(text.parse::<EntryId>().unwrap().to_string(), text);
        }
        for text in ["", "@+7.2", "@07.2", "@7.2;id", "@7.t", "task:2", "task:-abcde", "job:", "/@7.2", "a/b/@7.2"] {
            assert!(text.parse::<EntryId>().is_err(), "{text}");
        }
    }

    #[test]
    fn another_machines_id_names_nothing_here() {
        let [pane, task] = ["box/@7.2", "box/task:abc234"].map(|text| text.parse::<EntryId>().unwrap());
        assert_eq!((pane.pane(), pane.server(), task.task()), (None, None, None));
    }

    #[test]
    fn every_kind_of_entry_keeps_its_flat_fields() {
        for flat in [
            json!({"id": "@7.2", "session": "work", "tab": 1, "tab_name": "api", "pane": 2}),
            json!({"id": "@7.t0", "session": "work", "tab": 1, "tab_name": "api", "pane": null}),
            json!({"id": "task:abc234", "session": "", "tab": 0, "tab_name": "", "pane": null}),
            json!({"id": "job:a", "session": "", "tab": 0, "tab_name": "", "pane": null, "attach": ["claude"]}),
        ] {
            let written = json!(serde_json::from_value::<Entry>(flat.clone()).unwrap());
            for key in ["id", "session", "tab", "tab_name", "pane", "attach"] {
                assert_eq!(written.get(key), flat.get(key), "{key} of {flat}");
            }
        }
    }
}
