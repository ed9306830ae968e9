//! The help page, with any warnings in full.

use zentry_wire::plugin::KeyAction;

use super::Target;
use crate::app::Scene;
use crate::line::{Line, paragraph};
use crate::theme::Tone;
use crate::{look, menu, text};

/// With less room beside a key, its meaning goes under it.
const LEAST_MEANING: usize = 22;

const INBOX_KEYS: [(&str, &str); 9] = [
    ("letters", "search by agent, name, project, topic or state"),
    ("↑ ↓", "select; so does a click on a row's glyph"),
    ("Tab", "the row's menu; also ⋮ or a right click"),
    ("Ctrl f", "show the answer, the screen or the details"),
    ("PgUp PgDn", "scroll the answer; also Shift ↑ ↓"),
    ("Ctrl l", "start a new agent"),
    ("Ctrl y", "reopen the agent that was closed last"),
    ("← →", "the other pages"),
    ("Esc", "close"),
];

const BOX_KEYS: [(&str, &str); 6] = [
    ("Enter", "send, or queue for a busy agent"),
    ("Ctrl j", "a new line; also Shift Enter or Alt Enter"),
    ("Ctrl w u k", "cut a word, to the line's start, or to its end"),
    ("Ctrl y", "put back what was cut"),
    ("↑", "in an empty box, the text that you left last"),
    ("Esc", "leave the box, and keep its text"),
];

const GLYPHS: [(look::Glyph, &str); 10] = [
    (look::BLOCKED, "blocked: a dialog waits for you"),
    (look::FAILED, "failed: the turn or the command ended on an error"),
    (look::DONE, "done: the turn ended, and you have not looked"),
    (look::SUCCEEDED, "a command ended well"),
    (look::UNREAD, "a bell rang, or you marked it unread"),
    (look::WORKING, "working"),
    (look::IDLE, "idle"),
    (look::PARKED, "parked: Enter in its pane, or a prompt, wakes it"),
    (look::SNOOZED, "snoozed"),
    (look::NOT_KNOWN, "not known"),
];

/// A short name for one of Zentry's own keys, and what it does.
pub fn describe(action: KeyAction) -> (&'static str, &'static str) {
    match action {
        KeyAction::Leader => ("leader", "comes before the letter of any other key"),
        KeyAction::Switcher => ("switcher", "open or close this switcher"),
        KeyAction::Next => ("next waiting", "go to the first in the inbox that waits"),
        KeyAction::Fork => ("fork", "fork the pane's conversation"),
        KeyAction::History => ("history", "search past conversations"),
        KeyAction::Back => ("back", "return to where you were before the last jump"),
        KeyAction::New => ("new agent", "start an agent"),
        KeyAction::Sidebar => ("sidebar", "shrink the sidebar to glyphs, or widen it again"),
    }
}

/// Actions that share their keys share a line.
fn row_keys() -> Vec<(String, String)> {
    let mut keys: Vec<(String, String)> = Vec::new();
    for action in menu::ACTIONS {
        let key = action.key.map_or_else(|| format!("Tab {}", action.letter), String::from);
        match keys.iter_mut().find(|(listed, _)| *listed == key) {
            Some((_, labels)) => *labels += &format!(", or {}", action.label.to_lowercase()),
            None => keys.push((key, action.label.to_lowercase())),
        }
    }
    keys
}

pub fn draw(&Scene { board, columns, .. }: &Scene<'_>, room: usize, scroll: &mut usize) -> Vec<Line<Target>> {
    let entry = |term: &str, tone: Tone, meaning: &str| -> Vec<Line<Target>> {
        let width = 12.max(term.chars().count() + 1);
        if columns < 3 + width + LEAST_MEANING {
            return [paragraph(term, tone, columns, 1, 1), paragraph(meaning, Tone::Plain, columns, 3, 6)].concat();
        }
        let line = |(index, words): (usize, &str)| {
            let line = Line::new(columns).add("   ", Tone::Plain);
            line.cell(if index == 0 { term } else { "" }, tone, width).add(words, Tone::Plain)
        };
        text::wrap(meaning, columns.saturating_sub(3 + width), 6).into_iter().enumerate().map(line).collect()
    };
    let keys =
        |keys: &[(&str, &str)]| keys.iter().flat_map(|(key, meaning)| entry(key, Tone::Strong, meaning)).collect();
    let global = KeyAction::ALL.into_iter().filter(|action| *action != KeyAction::Leader);
    let global = global.filter_map(|action| Some(entry(&board.key(action)?, Tone::Strong, describe(action).1)));
    let warnings = board.context.warnings.iter().flat_map(|warning| paragraph(warning, Tone::Blocked, columns, 3, 20));
    let sections: [(&str, Vec<Line<Target>>); 6] = [
        ("Warnings", warnings.collect()),
        ("Anywhere", global.flatten().collect()),
        ("In the inbox", keys(&INBOX_KEYS)),
        ("On a row", row_keys().iter().flat_map(|(key, labels)| entry(key, Tone::Strong, labels)).collect()),
        ("In the prompt box", keys(&BOX_KEYS)),
        ("States", GLYPHS.iter().flat_map(|((glyph, tone), meaning)| entry(glyph, *tone, meaning)).collect()),
    ];
    let mut lines = Vec::new();
    for (heading, body) in sections.into_iter().filter(|(_, body)| !body.is_empty()) {
        lines.extend([Line::new(columns), Line::new(columns).add(&format!(" {heading}"), Tone::Accent)]);
        lines.extend(body);
    }
    *scroll = (*scroll).min(lines.len().saturating_sub(room));
    lines.split_off(*scroll)
}
