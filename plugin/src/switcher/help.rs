//! The help page, with any warnings in full.

use zentry_wire::plugin::KeyAction;

use super::Target;
use crate::app::Scene;
use crate::line::{Line, paragraph};
use crate::look;
use crate::theme::Tone;

const KEYS: [(&str, &str); 9] = [
    ("letters", "search by agent, name, project, topic or state"),
    ("↑ ↓", "select"),
    ("Enter", "go there"),
    ("Tab", "the row's menu; also ⋮ or a right click"),
    ("Ctrl a", "read a blocked agent's question, and answer it"),
    ("Ctrl e", "mark unread, or read"),
    ("Ctrl z", "snooze for 15 minutes, or wake"),
    ("Ctrl r", "rename"),
    ("Esc", "close"),
];

const GLYPHS: [(look::Glyph, &str); 9] = [
    (look::BLOCKED, "blocked: a dialog waits for you"),
    (look::FAILED, "failed: the turn or the command ended on an error"),
    (look::DONE, "done: the turn ended, and you have not looked"),
    (look::SUCCEEDED, "a command ended well"),
    (look::UNREAD, "a bell rang, or you marked it unread"),
    (look::WORKING, "working"),
    (look::IDLE, "idle"),
    (look::SNOOZED, "snoozed"),
    (look::NOT_KNOWN, "not known"),
];

pub fn draw(&Scene { board, columns, .. }: &Scene<'_>, room: usize, scroll: &mut usize) -> Vec<Line<Target>> {
    let entry = |term: &str, tone: Tone, meaning: &str| {
        Line::new(columns)
            .add("   ", Tone::Plain)
            .cell(term, tone, 12.max(term.chars().count() + 1))
            .add(meaning, Tone::Plain)
    };
    let global = [
        (KeyAction::Switcher, "open or close this switcher"),
        (KeyAction::Next, "go to whatever has waited longest"),
        (KeyAction::Fork, "fork the pane's conversation"),
        (KeyAction::History, "search past conversations"),
    ];
    let sections: [(&str, Vec<Line<Target>>); 4] = [
        (
            "Warnings",
            board
                .context
                .warnings
                .iter()
                .flat_map(|warning| paragraph(warning, Tone::Blocked, columns, 3, 20))
                .collect(),
        ),
        (
            "Anywhere",
            global
                .iter()
                .filter_map(|(action, meaning)| Some(entry(&board.key(*action)?, Tone::Strong, meaning)))
                .collect(),
        ),
        ("In the inbox", KEYS.iter().map(|(key, meaning)| entry(key, Tone::Strong, meaning)).collect()),
        ("States", GLYPHS.iter().map(|((glyph, tone), meaning)| entry(glyph, *tone, meaning)).collect()),
    ];
    let mut lines = Vec::new();
    for (heading, body) in sections.into_iter().filter(|(_, body)| !body.is_empty()) {
        lines.extend([Line::new(columns), Line::new(columns).add(&format!(" {heading}"), Tone::Accent)]);
        lines.extend(body);
    }
    *scroll = (*scroll).min(lines.len().saturating_sub(room));
    lines.split_off(*scroll)
}
