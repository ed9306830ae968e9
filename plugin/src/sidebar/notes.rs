//! The lines under a row. A line is spent only on something that is known.

use std::borrow::Cow;

use zentry_wire::State;
use zentry_wire::plugin::{PluginEvent, Row, UserAction};
use zentry_wire::quota::WAITS_FOR_RESET;

use super::list::{self, INDENT, Item};
use super::{Target, git, quota, tasks};
use crate::app::Scene;
use crate::theme::Tone;
use crate::{gauge, look, text};

/// In the order in which they are drawn.
const KINDS: &[fn(&mut Notes<'_, '_>)] =
    &[parked, detail, quota::limit, answer, git::warnings, queue, parent, controller, git::changes, usage];

pub struct Notes<'a, 'b> {
    pub row: &'a Row,
    pub scene: &'b Scene<'a>,
    /// The whole list fits with every line.
    roomy: bool,
    items: &'b mut Vec<Item<'a>>,
}

pub fn add<'a>(items: &mut Vec<Item<'a>>, scene: &Scene<'a>, row: &'a Row, roomy: bool) {
    let mut notes = Notes { row, scene, roomy, items };
    KINDS.iter().for_each(|kind| kind(&mut notes));
}

impl<'a> Notes<'a, '_> {
    pub fn always(&mut self, words: impl Into<Cow<'a, str>>, tone: Tone) {
        self.items.push(Item::Note(self.row, words.into(), tone));
    }

    pub fn if_roomy(&mut self, words: impl Into<Cow<'a, str>>, tone: Tone) {
        if self.roomy {
            self.always(words, tone);
        }
    }

    /// Wrapped to `most` lines, or cut to one in a crowded list.
    fn wrapped(&mut self, words: &'a str, tone: Tone, most: usize) {
        for line in text::wrap(words, self.scene.columns - INDENT, if self.roomy { most } else { 1 }) {
            self.always(line, tone);
        }
    }
}

fn parked(notes: &mut Notes<'_, '_>) {
    // An idle row's glyph says so too.
    if notes.row.parked && (notes.roomy || notes.row.attention) {
        notes.always("parked", Tone::Faint);
    }
}

fn detail(notes: &mut Notes<'_, '_>) {
    let row = notes.row;
    let Some(detail) = row.detail.as_ref().filter(|_| !tasks::has_detail_beside(row)) else { return };
    let most = if matches!(row.state, Some(State::Blocked | State::Failed)) { 3 } else { 1 };
    notes.wrapped(detail, look::detail_tone(row), most);
}

fn answer(notes: &mut Notes<'_, '_>) {
    if let Some(answer) = &notes.row.answer {
        notes.wrapped(answer, Tone::Plain, 2);
    }
}

fn queue(notes: &mut Notes<'_, '_>) {
    // The prompt for a reset has a line of its own, unless something is in its way.
    let only_waits = notes.row.queue_paused.as_deref() == Some(WAITS_FOR_RESET);
    match (notes.row.queued.saturating_sub(only_waits.into()), notes.row.queue_paused.as_ref().filter(|_| !only_waits))
    {
        (0, _) => {}
        (count, None) => notes.always(format!("{count} queued"), Tone::Working),
        (count, Some(why)) => {
            notes.always(format!("{count} queued, paused"), Tone::Blocked);
            notes.if_roomy(why, Tone::Faint);
        }
    }
}

fn parent(notes: &mut Notes<'_, '_>) {
    if let Some(parent) = &notes.row.parent {
        notes.if_roomy(format!("↳ from {parent}"), Tone::Faint);
    }
}

/// A controller that has let go is named only where there is room.
fn controller(&mut Notes { row, scene, roomy, ref mut items }: &mut Notes<'_, '_>) {
    let Some(controller) = &row.controller else { return };
    let line = |words: &str, tone: Tone| {
        let inform = Target::Report(PluginEvent::Do(UserAction::Inform(row.id.clone())));
        Item::Drawn(list::indented(scene, row).add(words, tone).all_leads_to(inform))
    };
    match controller.banner() {
        Some(banner) => {
            let by = format!("by {}", controller.label);
            let lines = text::wrap(banner, scene.columns - INDENT, 3).into_iter().chain([by.as_str()]);
            items.extend(lines.map(|words| line(words, Tone::Accent)));
        }
        None => items.extend(roomy.then(|| line(&format!("driven by {}", controller.label), Tone::Faint))),
    }
}

fn usage(notes: &mut Notes<'_, '_>) {
    if gauge::is_urgent(&notes.row.usage) || notes.roomy && gauge::is_known(&notes.row.usage) {
        notes.items.push(Item::Usage(notes.row));
    }
}
