//! What the switcher's lists share.

use super::Target;
use crate::host::Key;
use crate::line::Line;
use crate::text;
use crate::theme::Tone;

const INVITATION: &str = "type to search";

/// Where a movement key leads in a list of `count` things.
pub fn moved(at: usize, key: &Key, count: usize) -> usize {
    const PAGE: usize = 10;
    let to = match key {
        Key::Up | Key::Ctrl('k') => at.saturating_sub(1),
        Key::Down | Key::Ctrl('j') => at.saturating_add(1),
        Key::PageUp => at.saturating_sub(PAGE),
        Key::PageDown => at.saturating_add(PAGE),
        Key::Home => 0,
        Key::End => count,
        _ => at,
    };
    to.min(count.saturating_sub(1))
}

pub fn query_line(columns: usize, query: &str, count: &str) -> Line<Target> {
    let reserved = text::width(count);
    let line = Line::new(columns).add(" › ", Tone::Accent).add_leaving(query, Tone::Plain, reserved + 1);
    let invitation = if query.is_empty() && line.left() > reserved + INVITATION.len() + 1 { INVITATION } else { "" };
    line.add("▏", Tone::Accent).add(invitation, Tone::Faint).skip_leaving(reserved).add(count, Tone::Faint)
}

/// Says how many rows are out of view, or nothing if none is.
pub fn out_of_view(above: usize, below: usize) -> String {
    let counts = [("↑", above), ("↓", below)].into_iter().filter(|(_, count)| *count > 0);
    let counts: String = counts.map(|(arrow, count)| format!("{arrow} {count} ")).collect();
    if counts.is_empty() { counts } else { counts + "more " }
}
