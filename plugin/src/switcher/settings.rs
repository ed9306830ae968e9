//! The settings page. The sidecar saves each change to `config.toml`.

use zentry_wire::plugin::{Binding, KeyAction, PluginEvent, SIDEBAR_WIDTHS, Setting, Settings};

use super::{Asking, Target, help, moved, subpage};
use crate::app::Scene;
use crate::host::Key;
use crate::line::{Line, paragraph};
use crate::text;
use crate::theme::Tone;

const VOLUME_STEP: i8 = 10;
const WIDTH_STEP: i16 = 2;
const LABEL: usize = 22;
/// Lines for this many columns of a description are always kept free, so that the list does not move.
const DESCRIPTION_COLUMNS: usize = 130;
const NO_NOTIFIER: &str = "No notice can be shown: neither notify-send nor osascript is installed.";

#[derive(Debug, Clone, Copy, PartialEq)]
enum Item {
    Done,
    Blocked,
    Volume,
    Test,
    Notices,
    Width,
    Side,
    RequireId,
    RequireType,
    AllowAnswers,
    Key(KeyAction),
    /// Its place among the integrations.
    Hooks(usize),
}

impl Item {
    fn section(self) -> &'static str {
        match self {
            Self::Done | Self::Blocked | Self::Volume | Self::Test | Self::Notices => "Alerts",
            Self::Width | Self::Side => "Sidebar",
            Self::Key(_) => "Keys",
            Self::RequireId | Self::RequireType | Self::AllowAnswers => "Programs that drive agents",
            Self::Hooks(_) => "Hooks",
        }
    }
}

#[derive(Debug, Default)]
pub struct SettingsPage {
    pub values: Settings,
    at: usize,
    scroll: usize,
    /// The agent whose settings file is to be edited, once the user agrees.
    asking: Option<String>,
}

impl SettingsPage {
    fn items(&self) -> Vec<Item> {
        use Item::*;
        let first = [Done, Blocked, Volume, Test, Notices, Width, Side].into_iter().chain(KeyAction::ALL.map(Key));
        first
            .chain([RequireId, RequireType, AllowAnswers])
            .chain((0..self.values.integrations.len()).map(Hooks))
            .collect()
    }

    /// Its label, and what it does.
    fn describe(&self, item: Item) -> (String, String) {
        let (label, description) = match item {
            Item::Done => (
                "Chime when done",
                "A chime when a turn ends or fails, or a command exits, in a pane that you are not in.",
            ),
            Item::Blocked => {
                ("Chime when blocked", "A chime when an agent asks something, in a pane that you are not in.")
            }
            Item::Volume => ("Volume", "How loud the chimes are."),
            Item::Test => ("Test sound", "Plays a chime, and tells what played it."),
            Item::Notices => ("Desktop notices", "A notice on the desktop when something needs you."),
            Item::Width => ("Width", "The sidebar's columns in new sessions. Under 10 it shows glyphs only."),
            Item::Side => ("Side", "The side that the sidebar is on in new sessions."),
            Item::RequireId => {
                ("Callers need an id", "Refuses a program that drives agents without giving an id of its own.")
            }
            Item::RequireType => {
                ("Callers need a type", "Refuses a program that drives agents without saying what kind it is.")
            }
            Item::AllowAnswers => {
                ("Agents may answer", "Lets one agent answer another's dialogs, permissions included. Never its own.")
            }
            Item::Key(action) => {
                let (name, meaning) = help::describe(action);
                return (format!("Key: {name}"), format!("{}{}.", meaning[..1].to_uppercase(), &meaning[1..]));
            }
            Item::Hooks(index) => {
                let (agent, file) = (&self.values.integrations[index].agent, &self.values.integrations[index].file);
                return (
                    format!("Hooks: {agent}"),
                    format!("Has {agent} tell its states itself, which is quicker and surer. They go in {file}."),
                );
            }
        };
        (label.into(), description.into())
    }

    pub fn is_asking(&self) -> bool {
        self.asking.is_some()
    }

    pub(super) fn press(&mut self, key: &Key, prompt: &mut Option<(Asking, String)>) -> Option<PluginEvent> {
        if let Some(agent) = self.asking.take() {
            // Not Enter, which may be pressed twice by mistake.
            let hooks = self.values.integrations.iter_mut().find(|it| it.agent == agent && *key == Key::Char('y'))?;
            hooks.installed = !hooks.installed;
            return Some(PluginEvent::Set(Setting::Integration { agent, on: hooks.installed }));
        }
        match key {
            Key::Enter | Key::Char(' ') => return self.choose(self.at, prompt),
            Key::Char('+' | '=') => return self.adjust(self.at, 1),
            Key::Char('-') => return self.adjust(self.at, -1),
            key => self.at = moved(self.at, key, self.items().len()),
        }
        None
    }

    /// The value changes here at once, so that a quick second press builds on it.
    pub(super) fn choose(&mut self, index: usize, prompt: &mut Option<(Asking, String)>) -> Option<PluginEvent> {
        (self.at, self.asking) = (index, None);
        let flip = |value: &mut bool| {
            *value = !*value;
            *value
        };
        let (item, values) = (*self.items().get(index)?, &mut self.values);
        Some(PluginEvent::Set(match item {
            Item::Done => Setting::SoundDone(flip(&mut values.sound_done)),
            Item::Blocked => Setting::SoundBlocked(flip(&mut values.sound_blocked)),
            Item::Notices => Setting::DesktopNotices(flip(&mut values.desktop_notices)),
            Item::Side => Setting::SidebarOnRight(flip(&mut values.sidebar_on_right)),
            Item::RequireId => Setting::RequireId(flip(&mut values.require_id)),
            Item::RequireType => Setting::RequireType(flip(&mut values.require_type)),
            Item::AllowAnswers => Setting::AllowAnswers(flip(&mut values.allow_answers)),
            Item::Volume => {
                values.volume_percent %= 100;
                return self.adjust(index, 1);
            }
            Item::Width => return None,
            Item::Test => return Some(PluginEvent::TestSound),
            Item::Hooks(index) => {
                self.asking = Some(values.integrations[index].agent.clone());
                return None;
            }
            Item::Key(action) => {
                *prompt = Some((Asking::Key(action), String::new()));
                return None;
            }
        }))
    }

    /// Changes the width on its own row, and the volume on any other.
    pub fn adjust(&mut self, index: usize, steps: i8) -> Option<PluginEvent> {
        (self.at, self.asking) = (index, None);
        let (item, values) = (*self.items().get(index)?, &mut self.values);
        Some(PluginEvent::Set(if item == Item::Width {
            let width = values.sidebar_width.saturating_add_signed(i16::from(steps) * WIDTH_STEP);
            values.sidebar_width = width.clamp(*SIDEBAR_WIDTHS.start(), *SIDEBAR_WIDTHS.end());
            Setting::SidebarWidth(values.sidebar_width)
        } else {
            values.volume_percent = values.volume_percent.saturating_add_signed(steps * VOLUME_STEP).min(100);
            Setting::VolumePercent(values.volume_percent)
        }))
    }

    pub fn hints(&self) -> &'static str {
        match self.items().get(self.at) {
            _ if self.is_asking() => "y edit the file · Esc leave it",
            Some(Item::Volume | Item::Width) => "+ more · - less · ← → pages · Esc back",
            _ => "Enter change · ← → pages · Esc back",
        }
    }

    pub fn draw(&mut self, scene: &Scene<'_>, room: usize) -> Vec<Line<Target>> {
        let (items, columns) = (self.items(), scene.columns);
        self.at = self.at.min(items.len() - 1);
        let (mut lines, mut selected_line) = (Vec::new(), 0);
        for (index, item) in items.iter().copied().enumerate() {
            if index == 0 || items[index - 1].section() != item.section() {
                lines.push(Line::new(columns).add(" ", Tone::Plain).add(item.section(), Tone::Accent));
            }
            selected_line = if index == self.at { lines.len() } else { selected_line };
            let (value, tone) = self.value(item, scene);
            let line =
                subpage::item(columns, index, index == self.at).add(if columns > 40 { "  " } else { "" }, Tone::Plain);
            let line = line
                .cell(&self.describe(item).0, Tone::Plain, (LABEL - 1).min(columns.saturating_sub(11)))
                .add(" ", Tone::Plain);
            lines.push(if matches!(item, Item::Volume | Item::Width) {
                let line = line.leads_to(Target::Adjust(index, -1)).add("− ", Tone::Accent).cell(&value, tone, 4);
                line.leads_to(Target::Adjust(index, 1)).add(" + ", Tone::Accent).leads_to(Target::Item(index))
            } else if matches!(item, Item::Key(_)) && tone == Tone::Plain {
                // The letter at its end is what tells one key from another.
                let value = text::tail(&value, line.left());
                line.add(&value, tone)
            } else {
                line.add(&value, tone)
            });
        }
        let description_lines = DESCRIPTION_COLUMNS.div_ceil(columns.max(1)).clamp(3, 6);
        let list_room = room.saturating_sub(1 + description_lines).max(room.min(2));
        let lowest = (selected_line + 1).saturating_sub(list_room);
        self.scroll =
            self.scroll.min(selected_line.saturating_sub(1)).min(lines.len().saturating_sub(list_room)).max(lowest);
        let below = lines.len().saturating_sub(self.scroll + list_room);
        let mut lines = lines.split_off(self.scroll);
        lines.resize_with(list_room, || Line::new(columns));
        let more = if below > 0 { format!(" ↓ {below} more ") } else { String::new() };
        let rule = subpage::rule(Line::new(columns), more.chars().count() + 1).leads_to(Target::Key(Key::PageDown));
        lines.push(subpage::rule(rule.add(&more, Tone::Faint), 0));
        let (words, tone) = self.note(items[self.at]);
        lines.extend(paragraph(&words, tone, columns, 1, description_lines));
        lines
    }

    fn note(&self, item: Item) -> (String, Tone) {
        match self.values.integrations.iter().find(|it| Some(&it.agent) == self.asking.as_ref()) {
            Some(it) if it.installed => (format!("Take Zentry's hooks out of {}?", it.file), Tone::Blocked),
            Some(it) => {
                (format!("Add Zentry's hooks to {}? Turning them off takes them out again.", it.file), Tone::Blocked)
            }
            None if item == Item::Notices && !self.values.has_notifier => (NO_NOTIFIER.into(), Tone::Blocked),
            None => (self.describe(item).1, Tone::Plain),
        }
    }

    fn value(&self, item: Item, scene: &Scene<'_>) -> (String, Tone) {
        let switch = |on: bool| if on { ("● on".into(), Tone::Done) } else { ("○ off".into(), Tone::Faint) };
        match item {
            Item::Done => switch(self.values.sound_done),
            Item::Blocked => switch(self.values.sound_blocked),
            Item::Notices if self.values.desktop_notices && !self.values.has_notifier => {
                ("● on, but no notifier".into(), Tone::Blocked)
            }
            Item::Notices => switch(self.values.desktop_notices),
            Item::RequireId => switch(self.values.require_id),
            Item::RequireType => switch(self.values.require_type),
            Item::AllowAnswers => switch(self.values.allow_answers),
            Item::Volume => (format!("{:>3}%", self.values.volume_percent), Tone::Plain),
            Item::Width => (format!("{:>3}", self.values.sidebar_width), Tone::Plain),
            Item::Side => (if self.values.sidebar_on_right { "right" } else { "left" }.into(), Tone::Plain),
            Item::Hooks(index) => switch(self.values.integrations[index].installed),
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
