//! How a row looks, in the sidebar and the switcher alike. Its state reads from the glyph alone.

use zentry_wire::plugin::Row;
use zentry_wire::{Millis, State, UNKNOWN};

use crate::line::Line;
use crate::text;
use crate::theme::Tone;

pub const SPINNER_STEP: Millis = 250;
const SPINNER: [&str; 4] = ["◐", "◓", "◑", "◒"];

pub type Glyph = (&'static str, Tone);

pub const BLOCKED: Glyph = ("◆", Tone::Blocked);
pub const FAILED: Glyph = ("✗", Tone::Failed);
pub const DONE: Glyph = ("●", Tone::Done);
pub const SUCCEEDED: Glyph = ("✓", Tone::Done);
pub const UNREAD: Glyph = ("!", Tone::Accent);
pub const WORKING: Glyph = (SPINNER[0], Tone::Working);
pub const IDLE: Glyph = ("○", Tone::Faint);
pub const PARKED: Glyph = ("p", Tone::Faint);
pub const SNOOZED: Glyph = ("z", Tone::Faint);
pub const NOT_KNOWN: Glyph = (UNKNOWN, Tone::Faint);

fn still_glyph(row: &Row) -> Glyph {
    match row.state {
        _ if row.snoozed => SNOOZED,
        Some(State::Blocked) => BLOCKED,
        Some(State::Failed) => FAILED,
        Some(State::Done) => DONE,
        Some(State::Exited) if row.exit_code == Some(0) => SUCCEEDED,
        Some(State::Exited) if row.exit_code.is_some() => FAILED,
        _ if row.attention => UNREAD,
        Some(State::Working | State::Running) => WORKING,
        Some(State::Idle) if row.parked => PARKED,
        Some(State::Idle) => IDLE,
        Some(State::Exited) | None => NOT_KNOWN,
    }
}

pub fn spins(row: &Row) -> bool {
    still_glyph(row).1 == WORKING.1
}

pub fn spinner(now: Millis) -> &'static str {
    SPINNER[(now / SPINNER_STEP % 4) as usize]
}

pub fn glyph(row: &Row, now: Millis) -> Glyph {
    if spins(row) { (spinner(now), Tone::Working) } else { still_glyph(row) }
}

pub fn title(row: &Row) -> (&str, Tone) {
    (row.name.as_ref().unwrap_or(&row.label), if row.unseen { Tone::Strong } else { Tone::Plain })
}

pub fn detail_tone(row: &Row) -> Tone {
    match still_glyph(row) {
        (_, tone @ (Tone::Blocked | Tone::Failed)) => tone,
        _ => Tone::Faint,
    }
}

/// A count for each state, the most urgent first.
fn counts<'a>(rows: impl Iterator<Item = &'a Row>) -> Vec<(String, Tone)> {
    let mut counted = [BLOCKED, FAILED, DONE, UNREAD, WORKING].map(|glyph| (glyph, 0));
    for row in rows {
        // Each has a tone of its own, which is quicker to compare than its text.
        let (_, tone) = still_glyph(row);
        if let Some((_, count)) = counted.iter_mut().find(|(glyph, _)| glyph.1 == tone) {
            *count += 1;
        }
    }
    let present = counted.into_iter().filter(|(_, count)| *count > 0);
    present.map(|((mark, tone), count)| (format!("{mark}{count} "), tone)).collect()
}

fn width(counts: &[(String, Tone)]) -> usize {
    counts.iter().map(|(count, _)| text::width(count)).sum()
}

pub fn counts_width<'a>(rows: impl Iterator<Item = &'a Row>) -> usize {
    width(&counts(rows))
}

/// Ends the line with as many of the counts as fit.
pub fn with_counts<'a, T>(line: Line<T>, rows: impl Iterator<Item = &'a Row>) -> Line<T> {
    let mut counts = counts(rows);
    while width(&counts) > line.left() {
        counts.pop();
    }
    counts.iter().fold(line.skip_leaving(width(&counts)), |line, (count, tone)| line.add(count, *tone))
}

/// Goes on with as many of the counts as leave `reserved` columns free.
pub fn add_counts<'a, T>(line: Line<T>, rows: impl Iterator<Item = &'a Row>, reserved: usize) -> Line<T> {
    let mut counts = counts(rows);
    while width(&counts) > line.left().saturating_sub(reserved) {
        counts.pop();
    }
    counts.iter().fold(line, |line, (count, tone)| line.add(" ", Tone::Plain).add(count.trim_end(), *tone))
}
