//! What the switcher's lists share.

use super::Target;
use crate::host::Key;
use crate::line::Line;
use crate::theme::Tone;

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
    let line = Line::new(columns).add(" › ", Tone::Accent).add_leaving(query, Tone::Plain, count.len() + 1);
    let line = line.add("▏", Tone::Accent).add(if query.is_empty() { "type to search" } else { "" }, Tone::Faint);
    line.skip_leaving(count.len()).add(count, Tone::Faint)
}
