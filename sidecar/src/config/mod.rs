//! `config.toml`, as `docs/configuration.md` describes it.

mod callers;
mod edit;
mod keys;
mod presets;
mod values;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use callers::{Callers, Definition, Field, FieldKind};
pub use edit::{set, without_alert_command};
pub use keys::Keys;
use serde::{Deserialize, Serialize};
use zentry_engine::manifest::Catalog;
use zentry_engine::user_file::{self, Fault};
use zentry_platform::{files, paths};
use zentry_wire::plugin::Settings;
use zentry_wire::start::Preset;
use zentry_wire::{Code, Error};
pub use zentry_zellij::Key;
use zentry_zellij::layout::{Dock, Side};

const FORMAT: u32 = 1;

/// Every key that the structs below read. Any other key gets a warning.
const KNOWN: [&str; 26] = [
    "format",
    "sidebar.width",
    "sidebar.side",
    "keys.leader",
    "keys.switcher",
    "keys.next",
    "keys.fork",
    "keys.history",
    "keys.back",
    "keys.new",
    "keys.sidebar",
    "sound.done",
    "sound.blocked",
    "sound.volume",
    "sound.mute",
    "sound.command",
    "alerts.desktop",
    "alerts.on_attention",
    "git.watch",
    "git.gh",
    "parking.after",
    "callers.require_id",
    "callers.require_type",
    "callers.allow_answers",
    "callers.definitions",
    "presets",
];

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Config {
    format: Option<u32>,
    pub sidebar: Sidebar,
    pub keys: Keys,
    pub sound: Sound,
    pub alerts: Alerts,
    pub parking: Parking,
    pub git: Git,
    #[serde(rename = "callers")]
    written_callers: callers::Section,
    #[serde(skip)]
    pub callers: Callers,
    #[serde(rename = "presets", deserialize_with = "user_file::list")]
    written_presets: Vec<presets::Written>,
    #[serde(skip)]
    pub presets: Vec<Preset>,
    /// Keys that were not understood.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(default)]
pub struct Sidebar {
    #[serde(deserialize_with = "values::width")]
    pub width: u16,
    pub side: Side,
}

impl Sidebar {
    pub fn dock(self) -> Dock {
        Dock { width: self.width, side: self.side }
    }

    /// Rewrites the layout that `zentry setup` installed, if there is one. This blocks.
    pub fn refresh_layout(self) -> anyhow::Result<()> {
        zentry_zellij::setup::refresh(self.dock())
    }
}

impl Default for Sidebar {
    fn default() -> Self {
        Self { width: 28, side: Side::Left }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sound {
    pub done: bool,
    pub blocked: bool,
    #[serde(deserialize_with = "values::volume")]
    pub volume: f32,
    #[serde(deserialize_with = "user_file::list")]
    pub mute: Vec<String>,
    #[serde(deserialize_with = "values::command")]
    pub command: Vec<String>,
}

impl Default for Sound {
    fn default() -> Self {
        Self { done: false, blocked: false, volume: 0.5, mute: Vec::new(), command: Vec::new() }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Alerts {
    pub desktop: bool,
    #[serde(deserialize_with = "values::command")]
    pub on_attention: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Git {
    pub watch: bool,
    pub gh: bool,
}

impl Default for Git {
    fn default() -> Self {
        Self { watch: true, gh: false }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Parking {
    /// How long an agent is idle before it is parked unasked.
    #[serde(deserialize_with = "values::idle_time")]
    pub after: Option<Duration>,
}

impl Config {
    /// The files that decide the settings in force. Zellij's own can take a key away.
    pub fn files() -> [PathBuf; 2] {
        [paths::config_file(), zentry_zellij::config::file()]
    }

    /// The defaults, if there is no file.
    pub fn load() -> Result<Self, Error> {
        let path = paths::config_file();
        Self::parse(&read(&path)?.unwrap_or_default(), &path)
    }

    pub fn parse(bytes: &[u8], path: &Path) -> Result<Self, Error> {
        let parse = || {
            let source = user_file::decode(bytes)?;
            let table = user_file::parse(&source)?;
            let unknown = user_file::leaf_keys(table.get_ref()).into_iter().filter(|(key, _)| !is_known(key));
            let unknown = user_file::unknown_keys(&source, unknown.collect(), &KNOWN);
            let warnings = unknown.iter().map(|fault| fault.in_file(paths::short(path))).collect();
            let mut config: Self = user_file::deserialize(&source, table)?;
            config.callers = std::mem::take(&mut config.written_callers).spelled_as_in(&source);
            config.presets = presets::checked(&source, std::mem::take(&mut config.written_presets))?;
            Self { warnings, ..config }.checked()
        };
        parse().map_err(|fault: Fault| Error::new(Code::BadConfig, fault.in_file(paths::short(path))))
    }

    fn checked(mut self) -> Result<Self, Fault> {
        if let Some(format) = self.format.filter(|format| *format != FORMAT) {
            return Err(Fault::new(format!("format {format} is not known; this Zentry reads format {FORMAT}")));
        }
        self.warnings.extend(self.keys.give_up_default_leader());
        self.keys.add_free_letters();
        self.keys.check()?;
        Ok(self)
    }

    /// An agent's own name always means the plain agent, so that no script gains flags unawares.
    pub fn preset(&self, name: &str, catalog: &Catalog) -> Option<&Preset> {
        self.presets.iter().find(|preset| preset.is_named(name)).filter(|_| catalog.get(name).is_err())
    }

    /// Every setting as it is in force, by its key.
    pub fn effective(&self) -> serde_json::Value {
        let Self { sidebar, keys, sound, alerts, parking, git, callers, .. } = self;
        serde_json::json!({
            "sidebar": {"width": sidebar.width, "side": format!("{:?}", sidebar.side).to_lowercase()},
            "keys": keys,
            "sound": sound,
            "alerts": alerts,
            "parking": {"after": parking.after.map_or("off".into(), |after| humantime::format_duration(after).to_string())},
            "git": git,
            "callers": callers,
            "presets": self.presets,
        })
    }

    pub fn settings(&self) -> Settings {
        Settings {
            sound_done: self.sound.done,
            sound_blocked: self.sound.blocked,
            volume_percent: (self.sound.volume * 100.0).round() as u8,
            desktop_notices: self.alerts.desktop,
            require_id: self.callers.require_id,
            require_type: self.callers.require_type,
            allow_answers: self.callers.allow_answers,
            sidebar_width: self.sidebar.width,
            sidebar_on_right: self.sidebar.side == Side::Right,
            keys: self.keys.bindings().collect(),
            ..Settings::default()
        }
    }
}

fn read(path: &Path) -> Result<Option<Vec<u8>>, Error> {
    files::read_if_present(path).map_err(|error| Error::new(Code::BadConfig, format!("{error:#}")))
}

/// An empty table counts as its section. A definition refuses what it does not know by itself.
fn is_known(key: &str) -> bool {
    key.starts_with("callers.definitions.")
        || key.starts_with("presets.")
        || KNOWN
            .iter()
            .any(|known| known.strip_prefix(key).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')))
}
