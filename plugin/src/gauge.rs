//! A row's model, how full its context is, and what it has running in the background.

use zentry_wire::plugin::Gauge;

use crate::line::Line;
use crate::text;
use crate::theme::Tone;

const NEARLY_FULL: u8 = 75;
const FULL: u8 = 90;
const CELLS: usize = 4;

pub fn is_known(gauge: &Gauge) -> bool {
    gauge.model.is_some() || gauge.percent.is_some() || gauge.tokens.is_some()
}

/// Worth a line even in a crowded list.
pub fn is_urgent(gauge: &Gauge) -> bool {
    gauge.subagents + gauge.shells > 0 || gauge.percent.is_some_and(|percent| percent >= NEARLY_FULL)
}

/// With a space before it.
pub fn bar(percent: u8) -> String {
    let filled = (usize::from(percent.min(100)) * CELLS + 50) / 100;
    format!(" {}{}", "▰".repeat(filled), "▱".repeat(CELLS - filled))
}

/// The model gives way when the rest needs its room.
pub fn add<T>(line: Line<T>, gauge: &Gauge) -> Line<T> {
    let counts = [(gauge.subagents, "sub"), (gauge.shells, "bg")].into_iter().filter(|(count, _)| *count > 0);
    let badges: String = counts.map(|(count, what)| format!(" {count} {what}")).collect();
    let (context, tone) = match (gauge.percent, gauge.tokens) {
        (Some(percent), _) => {
            let bar = if badges.is_empty() { bar(percent) } else { String::new() };
            let (mark, tone) = match percent {
                FULL.. => ("!", Tone::Failed),
                NEARLY_FULL.. => ("!", Tone::Blocked),
                _ => ("", Tone::Faint),
            };
            (format!("{bar} {percent}%{mark}"), tone)
        }
        (None, Some(tokens @ 1000..)) => (format!(" {}k", (tokens + 500) / 1000), Tone::Faint),
        (None, Some(tokens)) => (format!(" {tokens}"), Tone::Faint),
        (None, None) => (String::new(), Tone::Faint),
    };
    let (model, context, badges) = match &gauge.model {
        Some(model) => (&**model, &*context, &*badges),
        None if context.is_empty() => ("", "", badges.trim_start()),
        None => ("", context.trim_start(), &*badges),
    };
    line.add_leaving(model, Tone::Faint, text::width(context) + text::width(badges))
        .add(context, tone)
        .add(badges, Tone::Working)
}
