//! The sidebar's last lines: messages, agents that wait to be restored, warnings and keys.

use zentry_wire::plugin::{Intent, PluginEvent, UserAction};

use super::{Target, WORDS_FROM, quota};
use crate::app::Scene;
use crate::key_hints;
use crate::line::{Line, paragraph};
use crate::theme::Tone;

const HOW_TO_DOCK: &str = "To dock it here: Ctrl p, then e. In every tab of new sessions: zentry setup. Esc closes it.";

pub fn draw(&Scene { board, columns, rows, saying, now }: &Scene<'_>, floating: bool) -> Vec<Line<Target>> {
    let context = &board.context;
    if context.awaits_letter {
        return key_hints::letters(board, columns);
    }
    let help = Target::Report(PluginEvent::OpenSwitcher(Intent::Help));
    let button = |action: UserAction, words: &str| {
        Line::new(columns).leads_to(Target::Report(PluginEvent::Do(action))).add(words, Tone::Accent)
    };
    let mut lines = Vec::new();
    if columns < WORDS_FROM {
        lines.extend((context.returning > 0).then(|| button(UserAction::Restore { confirmed: false }, " ↺")));
        let warning = context.warnings.first().map(|_| Line::new(columns).leads_to(help).add(" ⚠", Tone::Blocked));
        lines.extend(warning);
        return lines;
    }
    lines.extend(paragraph(saying.unwrap_or_default(), Tone::Accent, columns, 1, 3));
    if context.returning > 0 {
        lines.push(button(UserAction::Restore { confirmed: false }, &format!(" ↺ {} to restore", context.returning)));
    }
    for (session, count) in &context.returning_elsewhere {
        let restore = UserAction::RestoreSession { session: session.clone(), confirmed: false };
        lines.push(button(restore, &format!(" ↺ {count} to restore")).add(&format!(" @{session}"), Tone::Faint));
    }
    if let Some(warning) = context.warnings.first() {
        let all = context.warnings.len();
        let count = if all > 1 { format!("(1 of {all}) ") } else { String::new() };
        let warning = paragraph(&format!("{count}{warning}"), Tone::Blocked, columns, 1, 6).into_iter();
        lines.extend(warning.map(|line| line.all_leads_to(help.clone())));
    }
    lines.extend(context.meters.iter().filter_map(|meter| quota::meter(meter, now, columns)));
    if floating {
        lines.extend(paragraph(HOW_TO_DOCK, Tone::Faint, columns, 1, 5));
    }
    let hints = key_hints::summary(board);
    if rows >= 12 && columns >= 24 && !hints.is_empty() {
        lines.push(Line::new(columns).leads_to(help).add(&format!(" {hints}"), Tone::Faint));
    }
    lines
}
