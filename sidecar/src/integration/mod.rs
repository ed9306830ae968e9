//! Puts Zentry's hook into an agent's settings, and takes it out again.

mod command;
pub mod diff;
mod format;
mod hook_file;
mod json_groups;
mod jsonc;
mod own_file;
pub mod payload;
mod receipt;
#[cfg(test)]
mod round_trip;
mod status_line;
mod toml_tables;

use std::path::PathBuf;

use format::{Format, Presence};
use receipt::Receipt;
use serde::Serialize;
use status_line::StatusLine;
use zentry_engine::hooks::Hooks;
use zentry_engine::manifest::{Catalog, Manifest};
use zentry_engine::user_file::Fault;
use zentry_platform::{files, paths};
use zentry_stores::quota::Account;
use zentry_wire::{Code, Error};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Installed,
    /// The hooks differ from this release's. Installing again updates them.
    Outdated,
    NotInstalled,
    Unreadable,
}

#[derive(Debug, Clone, Serialize)]
pub struct Status {
    pub agent: String,
    pub state: State,
    pub file: PathBuf,
    /// Whether the agent has a folder on this machine.
    pub agent_found: bool,
    pub message: String,
    /// Whether Zentry reads its status line. `None` for an agent that has none to read.
    pub status_line: Option<bool>,
}

/// Each is installed by itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Hooks,
    StatusLine,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Apply,
    DryRun,
}

#[derive(Debug, Clone, Serialize)]
pub struct InstallResult {
    pub agent: String,
    pub file: PathBuf,
    /// In a dry run, whether the file would change.
    pub changed: bool,
    pub message: String,
    /// What the user must know or do next.
    pub note: Option<String>,
    /// Set only in a dry run, because it quotes the user's settings.
    pub diff: Option<String>,
}

/// One for each agent that has an integration.
pub fn statuses(catalog: &Catalog) -> Vec<Status> {
    catalog.manifests().filter_map(|manifest| status(manifest).ok()).collect()
}

/// Fails only if the agent has no integration.
pub fn status(manifest: &Manifest) -> Result<Status, Error> {
    let target = Target::of(manifest, Part::Hooks)?;
    let (agent, file) = (target.agent, paths::short(&target.file));
    let (state, message) = match target.read().map(|settings| settings.presence) {
        Ok(Presence::Current) => (State::Installed, format!("installed in {file}")),
        Ok(Presence::Outdated) => {
            (State::Outdated, format!("outdated in {file}; run `zentry integration install {agent}`"))
        }
        Ok(Presence::Absent) => (State::NotInstalled, "not installed".into()),
        Err(fault) => (State::Unreadable, fault.in_file(file)),
    };
    let agent_found = hook_file::agent_folder(target.hooks).is_dir();
    let is_installed = |target: Target<'_>| target.read().is_ok_and(|settings| settings.presence != Presence::Absent);
    let status_line = Target::of(manifest, Part::StatusLine).ok().map(is_installed);
    Ok(Status { agent: agent.into(), state, file: target.file, agent_found, message, status_line })
}

pub fn install(manifest: &Manifest, part: Part, mode: Mode) -> Result<InstallResult, Error> {
    let target = Target::of(manifest, part)?;
    let settings = target.read().map_err(|fault| target.refuse(&fault))?;
    if settings.presence == Presence::Current {
        return Ok(target.outcome(false, "already installed in"));
    }
    let (body, receipt) = target.with_hooks(&settings).map_err(|fault| target.refuse(&fault))?;
    let after = format!("{}{body}", settings.byte_order_mark());
    let note = target.hooks.note.clone().filter(|_| part == Part::Hooks);
    if mode == Mode::DryRun {
        let diff = Some(diff::unified(&target.file, settings.text.as_deref(), Some(&after)));
        return Ok(InstallResult { note, diff, ..target.outcome(true, "would be installed in") });
    }
    files::write(&target.file, after.as_bytes()).map_err(|error| {
        let snippet = target.format.add("", &mut Receipt::default()).unwrap_or_default();
        Error::new(Code::SettingsNotWritable, format!("{error:#}. This is what to add:\n\n{}", snippet.trim_end()))
    })?;
    if let Err(error) = receipt.save(&target.file) {
        log::warn!("an uninstall may leave an empty part of {} changed: {error:#}", target.file.display());
    }
    Ok(InstallResult { note, ..target.outcome(true, "installed in") })
}

pub fn uninstall(manifest: &Manifest, part: Part, mode: Mode) -> Result<InstallResult, Error> {
    let target = Target::of(manifest, part)?;
    let settings = target.read().map_err(|fault| target.refuse(&fault))?;
    if settings.presence == Presence::Absent {
        return Ok(target.outcome(false, "not installed in"));
    }
    let receipt = Receipt::load(&target.file);
    let body = target.format.remove(settings.body(), &receipt).map_err(|fault| target.refuse(&fault))?;
    let goes = body.is_empty() && (receipt.created > 0 || target.format.owns_file() && receipt.blank.is_none());
    let after = (!goes).then(|| format!("{}{body}", settings.byte_order_mark()));
    if mode == Mode::DryRun {
        let diff = Some(diff::unified(&target.file, settings.text.as_deref(), after.as_deref()));
        return Ok(InstallResult { diff, ..target.outcome(true, "would be removed from") });
    }
    let written = match after {
        Some(after) => files::write(&target.file, after.as_bytes()),
        None => hook_file::delete(&target.file, receipt.created),
    };
    written.map_err(|error| {
        let remedy = match part {
            Part::Hooks => format!("The hooks to remove are those that run `zentry hook {}`", target.agent),
            Part::StatusLine => "Of the status line's command, keep only what is between `( :` and the last `)`".into(),
        };
        Error::new(Code::SettingsNotWritable, format!("{error:#}. {remedy}"))
    })?;
    // A receipt that cannot be removed does no harm: the next install replaces it.
    let _ = target.of_other_part(&settings, receipt).save(&target.file);
    if let Some(account) = Account::here(manifest).filter(|_| part == Part::StatusLine) {
        account.forget_contexts().unwrap_or_else(|error| log::warn!("{error:#}"));
    }
    Ok(target.outcome(true, "removed from"))
}

struct Target<'a> {
    agent: &'a str,
    hooks: &'a Hooks,
    file: PathBuf,
    part: Part,
    format: Box<dyn Format + 'a>,
    /// The part that may share the file, and so the receipt.
    other: Option<Box<dyn Format + 'a>>,
}

struct Settings {
    text: Option<String>,
    presence: Presence,
}

impl Settings {
    fn body(&self) -> &str {
        self.text.as_deref().unwrap_or_default().trim_start_matches('\u{feff}')
    }

    fn byte_order_mark(&self) -> &str {
        self.text.as_deref().and_then(|text| text.strip_suffix(self.body())).unwrap_or_default()
    }
}

impl<'a> Target<'a> {
    fn of(manifest: &'a Manifest, part: Part) -> Result<Self, Error> {
        let agent = manifest.agent.as_str();
        let none = |cause: &str| Error::new(Code::NoIntegration, format!("`{agent}` has no integration: {cause}"));
        let hooks = manifest.hooks.as_ref().ok_or_else(|| none("`zentry integration status` lists those that do"))?;
        if !command::can_name(agent) {
            return Err(none("its name is not one plain word; rename it in its manifest"));
        }
        let file = hook_file::agent_folder(hooks).join(&hooks.file);
        let status_line =
            hooks.status_line.as_deref().map(|key| Box::new(StatusLine { agent, key }) as Box<dyn Format>);
        let (format, other) = match (part, status_line) {
            (Part::Hooks, status_line) => (format::of(agent, hooks), status_line),
            (Part::StatusLine, Some(status_line)) => (status_line, Some(format::of(agent, hooks))),
            (Part::StatusLine, None) => {
                let cause = format!("`{agent}` has no status line that Zentry reads; leave out --status-line");
                return Err(Error::new(Code::NoIntegration, cause));
            }
        };
        Ok(Self { agent, hooks, file, part, format, other })
    }

    /// What the other part's uninstall needs of a receipt. Nothing, if that part is not installed.
    fn of_other_part(&self, settings: &Settings, mut receipt: Receipt) -> Receipt {
        let presence = self.other.as_ref().and_then(|other| other.presence(settings.body()).ok());
        receipt.empty.retain(|name, _| name == json_groups::ROOT || self.part == Part::StatusLine);
        if presence.is_some_and(|presence| presence != Presence::Absent) { receipt } else { Receipt::default() }
    }

    fn read(&self) -> Result<Settings, Fault> {
        let settings = Settings { text: hook_file::read(&self.file)?, presence: Presence::Absent };
        Ok(Settings { presence: self.format.presence(settings.body())?, ..settings })
    }

    fn with_hooks(&self, settings: &Settings) -> Result<(String, Receipt), Fault> {
        let old = match settings.presence {
            Presence::Absent => Receipt { created: hook_file::missing_parts(&self.file), ..Receipt::default() },
            _ => Receipt::load(&self.file),
        };
        let mut receipt = Receipt { created: old.created, ..Receipt::default() };
        let body = self.format.add(&self.format.remove(settings.body(), &old)?, &mut receipt)?;
        let shared = self.of_other_part(settings, Receipt::load(&self.file));
        (receipt.created, receipt.blank) = (receipt.created.max(shared.created), receipt.blank.or(shared.blank));
        receipt.empty.extend(shared.empty);
        match self.format.presence(&body) {
            Ok(Presence::Current) => Ok((body, receipt)),
            _ => Err(Fault::new("the hooks would not read back; check the events in the agent's manifest")),
        }
    }

    fn refuse(&self, fault: &Fault) -> Error {
        Error::new(Code::BadSettings, format!("{}. The file is unchanged", fault.in_file(paths::short(&self.file))))
    }

    fn outcome(&self, changed: bool, what: &str) -> InstallResult {
        let part = if self.part == Part::StatusLine { "status line " } else { "" };
        let message = format!("{part}{what} {}", paths::short(&self.file));
        InstallResult { agent: self.agent.into(), file: self.file.clone(), changed, message, note: None, diff: None }
    }
}
