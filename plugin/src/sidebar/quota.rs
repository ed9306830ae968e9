//! A meter for each account, and the countdown of an agent that has hit its limit.

use zentry_wire::plugin::Row;
use zentry_wire::quota::{Meter, NEARLY_SPENT, window_name};
use zentry_wire::time::{age, countdown};
use zentry_wire::{Millis, UNKNOWN};

use super::notes::Notes;
use crate::line::Line;
use crate::theme::Tone;
use crate::{gauge, text};

/// Of its windows, the one that is most used. The bar gives way in a narrow sidebar, and then the label.
pub fn meter<T>(meter: &Meter, now: Millis, columns: usize) -> Option<Line<T>> {
    let percent = |window: &zentry_wire::quota::Window| window.percent_at(now).map(|percent| percent as u8);
    let window = meter.windows.iter().max_by_key(|window| percent(window))?;
    let tone = match percent(window) {
        Some(100..) => Tone::Failed,
        Some(NEARLY_SPENT..) => Tone::Blocked,
        _ => Tone::Plain,
    };
    let used = percent(window).map_or(UNKNOWN.into(), |percent| format!("{percent}%"));
    let (figure, age) =
        (format!(" {used}/{}", window_name(window.minutes)), format!(" {} ago", age(Some(window.as_of), now)));
    let needed = text::width(&figure) + age.len();
    let line = Line::new(columns).add(" ", Tone::Plain).add_leaving(&meter.label, Tone::Faint, needed);
    let bar = percent(window).map(gauge::bar).filter(|bar| line.left() >= needed + text::width(bar));
    Some(line.add(&bar.unwrap_or_default(), tone).add(&figure, tone).add(&age, Tone::Faint))
}

pub fn limit(notes: &mut Notes<'_, '_>) {
    let (Row { limit: Some(limit), continue_at_reset, .. }, now) = (notes.row, notes.scene.now) else { return };
    let when = match limit.resets_at {
        Some(reset) if now < reset => format!("resets in {}", countdown(reset, now)),
        Some(_) => "limit has reset".into(),
        None => format!("resets {UNKNOWN}"),
    };
    notes.always(when, Tone::Blocked);
    if limit.continues_itself {
        notes.always("↻ goes on by itself", Tone::Working);
    } else if *continue_at_reset {
        notes.always("↻ will continue", Tone::Working);
    }
}
