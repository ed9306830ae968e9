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
mod toml_tables;

use std::path::PathBuf;

use format::{Format, Presence};
use receipt::Receipt;
use serde::Serialize;
use zentry_engine::hooks::Hooks;
use zentry_engine::manifest::{Catalog, Manifest};
use zentry_engine::user_file::Fault;
use zentry_platform::{files, paths};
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
    let target = Target::of(manifest)?;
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
    Ok(Status { agent: agent.into(), state, file: target.file, agent_found, message })
}

pub fn install(manifest: &Manifest, mode: Mode) -> Result<InstallResult, Error> {
    let target = Target::of(manifest)?;
    let settings = target.read().map_err(|fault| target.refuse(&fault))?;
    if settings.presence == Presence::Current {
        return Ok(target.outcome(false, "already installed in"));
    }
    let (body, receipt) = target.with_hooks(&settings).map_err(|fault| target.refuse(&fault))?;
    let after = format!("{}{body}", settings.byte_order_mark());
    let note = target.hooks.note.clone();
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

pub fn uninstall(manifest: &Manifest, mode: Mode) -> Result<InstallResult, Error> {
    let target = Target::of(manifest)?;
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
        let remedy = format!("The hooks to remove are those that run `zentry hook {}`", target.agent);
        Error::new(Code::SettingsNotWritable, format!("{error:#}. {remedy}"))
    })?;
    // A receipt that cannot be removed does no harm: the next install replaces it.
    let _ = Receipt::default().save(&target.file);
    Ok(target.outcome(true, "removed from"))
}

struct Target<'a> {
    agent: &'a str,
    hooks: &'a Hooks,
    file: PathBuf,
    format: Box<dyn Format + 'a>,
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
    fn of(manifest: &'a Manifest) -> Result<Self, Error> {
        let agent = manifest.agent.as_str();
        let none = |cause: &str| Error::new(Code::NoIntegration, format!("`{agent}` has no integration: {cause}"));
        let hooks = manifest.hooks.as_ref().ok_or_else(|| none("`zentry integration status` lists those that do"))?;
        if !command::can_name(agent) {
            return Err(none("its name is not one plain word; rename it in its manifest"));
        }
        let file = hook_file::agent_folder(hooks).join(&hooks.file);
        Ok(Self { agent, hooks, file, format: format::of(agent, hooks) })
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
        match self.format.presence(&body) {
            Ok(Presence::Current) => Ok((body, receipt)),
            _ => Err(Fault::new("the hooks would not read back; check the events in the agent's manifest")),
        }
    }

    fn refuse(&self, fault: &Fault) -> Error {
        Error::new(Code::BadSettings, format!("{}. The file is unchanged", fault.in_file(paths::short(&self.file))))
    }

    fn outcome(&self, changed: bool, what: &str) -> InstallResult {
        let message = format!("{what} {}", paths::short(&self.file));
        InstallResult { agent: self.agent.into(), file: self.file.clone(), changed, message, note: None, diff: None }
    }
}
