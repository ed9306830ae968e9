//! What the sidebar and the switcher say of Zentry's keys.

use zentry_wire::plugin::{Binding, KeyAction};

use crate::board::Board;
use crate::line::Line;
use crate::theme::Tone;

fn label(action: KeyAction) -> &'static str {
    match action {
        KeyAction::Switcher => "inbox",
        other => other.name(),
    }
}

/// The two main keys, with the leader named once where both follow it.
pub fn summary(board: &Board) -> String {
    let is_main = |binding: &&Binding| [KeyAction::Switcher, KeyAction::Next].contains(&binding.action);
    let main: Vec<&Binding> = board.context.keys.iter().filter(is_main).collect();
    let hint = |(index, binding): (usize, &&Binding)| {
        let sequence = board.key(binding.action)?;
        let repeats_leader = index > 0 && main.iter().all(|binding| binding.follows_leader());
        Some(format!("{} {}", if repeats_leader { &binding.key } else { &sequence }, label(binding.action)))
    };
    main.iter().enumerate().filter_map(hint).collect::<Vec<_>>().join(" · ")
}

/// The letters that may follow the leader, as many to a line as fit.
pub fn letters<T>(board: &Board, columns: usize) -> Vec<Line<T>> {
    const WIDTH: usize = 13;
    let letters = board.context.keys.iter().filter(|binding| binding.follows_leader());
    let hints: Vec<(&str, &str)> =
        letters.map(|binding| (binding.key.as_str(), label(binding.action))).chain([("Esc", "cancel")]).collect();
    let add = |line: Line<T>, (key, label): &(&str, &str)| {
        let rest = WIDTH.saturating_sub(key.chars().count() + 1);
        line.add(&format!(" {key}"), Tone::Accent).cell(&format!(" {label}"), Tone::Plain, rest)
    };
    hints.chunks((columns / WIDTH).max(1)).map(|hints| hints.iter().fold(Line::new(columns), add)).collect()
}
