//! The settings page. The sidecar saves each change to `config.toml`.

use zentry_wire::plugin::{Binding, KeyAction, PluginEvent, Setting, Settings};

use super::{Asking, Target, moved};
use crate::app::Scene;
use crate::host::Key;
use crate::line::Line;
use crate::theme::Tone;

const VOLUME_STEP: u8 = 10;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Item {
    Done,
    Blocked,
    Volume,
    Test,
    Notices,
    RequireId,
    RequireType,
    AllowAnswers,
    Key(KeyAction),
    /// Its place among the integrations.
    Hooks(usize),
}

const ITEMS: [(Item, &str); 13] = [
    (Item::Done, "Chime when done"),
    (Item::Blocked, "Chime when blocked"),
    (Item::Volume, "Volume"),
    (Item::Test, "Test sound"),
    (Item::Notices, "Desktop notices"),
    (Item::Key(KeyAction::Leader), "Key: leader"),
    (Item::Key(KeyAction::Switcher), "Key: switcher"),
    (Item::Key(KeyAction::Next), "Key: next waiting"),
    (Item::Key(KeyAction::Fork), "Key: fork"),
    (Item::Key(KeyAction::History), "Key: history"),
    (Item::RequireId, "Callers need an id"),
    (Item::RequireType, "Callers need a type"),
    (Item::AllowAnswers, "Agents may answer"),
];

#[derive(Debug, Default)]
pub struct SettingsPage {
    pub values: Settings,
    at: usize,
}

impl SettingsPage {
    fn items(&self) -> Vec<(Item, String)> {
        let hooks = self
            .values
            .integrations
            .iter()
            .enumerate()
            .map(|(index, (agent, _))| (Item::Hooks(index), format!("Hooks: {agent}")));
        ITEMS.iter().map(|(item, label)| (*item, (*label).to_owned())).chain(hooks).collect()
    }

    pub(super) fn press(&mut self, key: &Key, prompt: &mut Option<(Asking, String)>) -> Option<PluginEvent> {
        match key {
            Key::Enter | Key::Char(' ') => return self.choose(self.at, prompt),
            Key::Char('+' | '=') => {
                return Some(self.set_volume(self.values.volume_percent.saturating_add(VOLUME_STEP)));
            }
            Key::Char('-') => return Some(self.set_volume(self.values.volume_percent.saturating_sub(VOLUME_STEP))),
            key => self.at = moved(self.at, key, self.items().len()),
        }
        None
    }

    /// The value changes here at once, so that a quick second press builds on it.
    pub(super) fn choose(&mut self, index: usize, prompt: &mut Option<(Asking, String)>) -> Option<PluginEvent> {
        self.at = index;
        let flip = |value: &mut bool| {
            *value = !*value;
            *value
        };
        let (item, values) = (self.items().get(index)?.0, &mut self.values);
        Some(match item {
            Item::Hooks(index) => {
                let (agent, on) = &mut values.integrations[index];
                PluginEvent::Set(Setting::Integration { agent: agent.clone(), on: flip(on) })
            }
            Item::Done => PluginEvent::Set(Setting::SoundDone(flip(&mut values.sound_done))),
            Item::Blocked => PluginEvent::Set(Setting::SoundBlocked(flip(&mut values.sound_blocked))),
            Item::Notices => PluginEvent::Set(Setting::DesktopNotices(flip(&mut values.desktop_notices))),
            Item::RequireId => PluginEvent::Set(Setting::RequireId(flip(&mut values.require_id))),
            Item::RequireType => PluginEvent::Set(Setting::RequireType(flip(&mut values.require_type))),
            Item::AllowAnswers => PluginEvent::Set(Setting::AllowAnswers(flip(&mut values.allow_answers))),
            Item::Volume => self.set_volume(self.values.volume_percent % 100 + VOLUME_STEP),
            Item::Test => PluginEvent::TestSound,
            Item::Key(action) => {
                *prompt = Some((Asking::Key(action), String::new()));
                return None;
            }
        })
    }

    fn set_volume(&mut self, percent: u8) -> PluginEvent {
        self.values.volume_percent = percent.min(100);
        PluginEvent::Set(Setting::VolumePercent(self.values.volume_percent))
    }

    pub fn draw(&self, scene: &Scene<'_>, room: usize) -> Vec<Line<Target>> {
        let item = |(index, (item, label)): (usize, (Item, String))| {
            let (value, tone) = self.value(item, scene);
            let line = Line::new(scene.columns).selected(index == self.at).leads_to(Target::Setting(index));
            line.add(if index == self.at { "▎" } else { " " }, Tone::Accent)
                .cell(&label, Tone::Plain, 22)
                .add(&value, tone)
        };
        let lines = [Line::new(scene.columns)].into_iter().chain(self.items().into_iter().enumerate().map(item));
        lines.skip((self.at + 2).saturating_sub(room)).collect()
    }

    fn value(&self, item: Item, scene: &Scene<'_>) -> (String, Tone) {
        let switch = |on: bool| if on { ("● on".into(), Tone::Done) } else { ("○ off".into(), Tone::Faint) };
        match item {
            Item::Done => switch(self.values.sound_done),
            Item::Blocked => switch(self.values.sound_blocked),
            Item::Notices => switch(self.values.desktop_notices),
            Item::RequireId => switch(self.values.require_id),
            Item::RequireType => switch(self.values.require_type),
            Item::AllowAnswers => switch(self.values.allow_answers),
            Item::Volume => (format!("{}%", self.values.volume_percent), Tone::Plain),
            Item::Hooks(index) => switch(self.values.integrations[index].1),
            Item::Test => (String::new(), Tone::Plain),
            Item::Key(action) => match self.values.keys.iter().find(|binding| binding.action == action) {
                Some(_) if let Some(sequence) = scene.board.key(action) => (sequence, Tone::Plain),
                Some(binding) if binding.follows_leader() => {
                    (format!("{} (needs a leader)", binding.key), Tone::Blocked)
                }
                Some(binding)
                    if action == KeyAction::Leader && !self.values.keys.iter().any(Binding::follows_leader) =>
                {
                    (format!("{} (not bound: no letter follows it)", binding.key), Tone::Faint)
                }
                Some(binding) => (format!("{} (not bound: Zellij uses it)", binding.key), Tone::Blocked),
                None => ("none".into(), Tone::Faint),
            },
        }
    }
}
