//! What every kind of hook file can do, as text in and text out.

use zentry_engine::hooks::{Hooks, Installer};
use zentry_engine::user_file::Fault;

use super::command;
use super::json_groups::JsonGroups;
use super::own_file::OwnFile;
use super::receipt::Receipt;
use super::toml_tables::TomlTables;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Absent,
    /// Some hooks are missing, or are not those of this release.
    Outdated,
    Current,
}

pub trait Format {
    fn presence(&self, text: &str) -> Result<Presence, Fault>;
    /// Adds the hooks to a text that has none of Zentry's.
    fn add(&self, text: &str, receipt: &mut Receipt) -> Result<String, Fault>;
    fn remove(&self, text: &str, receipt: &Receipt) -> Result<String, Fault>;
    /// Whether the file holds nothing but the hooks.
    fn owns_file(&self) -> bool {
        false
    }
}

/// The hooks that an agent should have.
pub struct Wanted<'a> {
    pub events: Vec<&'a str>,
    pub command: String,
    pub mark: String,
}

impl Wanted<'_> {
    pub fn is_ours(&self, command: &str) -> bool {
        command::has_mark(command, &self.mark)
    }

    /// Judges the event and command of each of Zentry's hooks in a file. The user may change the rest.
    pub fn presence(&self, found: &[(&str, &str)]) -> Presence {
        let complete = self.events.iter().all(|event| found.contains(&(event, &self.command)));
        match found.len() {
            0 => Presence::Absent,
            count if complete && count == self.events.len() => Presence::Current,
            _ => Presence::Outdated,
        }
    }
}

pub fn of<'a>(agent: &str, hooks: &'a Hooks) -> Box<dyn Format + 'a> {
    let wanted = Wanted {
        events: hooks.events(),
        command: command::for_agent(agent, hooks.user_shell),
        mark: command::mark(agent),
    };
    match &hooks.installer {
        Installer::JsonGroups { timeout, label } => {
            Box::new(JsonGroups { wanted, timeout: *timeout, label: label.as_deref() })
        }
        Installer::TomlTables { timeout } => Box::new(TomlTables { wanted, timeout: *timeout }),
        Installer::JsonFile { timeout } => Box::new(OwnFile::json(wanted, *timeout)),
        Installer::Plugin { source } => Box::new(OwnFile::plugin(wanted, source)),
    }
}

/// The line end that the text already uses.
pub fn line_end(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

pub fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |end| end + 1)
}
