//! The sidebar's list, one item for each line. Rows keep their places as states change, so that a click finds them.

use std::borrow::Cow;

use zentry_wire::Millis;
use zentry_wire::plugin::{PluginEvent, Row};
use zentry_wire::time::age;

use super::groups::{self, Group};
use super::{Target, WORDS_FROM, notes, tasks};
use crate::app::Scene;
use crate::line::Line;
use crate::theme::Tone;
use crate::{gauge, look, menu, text};

pub const INDENT: usize = 3;
pub const MENU_BUTTON: &str = " ⋮ ";
pub const DETAILS_FROM: usize = 16;

pub enum Item<'a> {
    Gap,
    Heading(Group<'a>),
    Row { row: &'a Row, with_topic: bool },
    Note(&'a Row, Cow<'a, str>, Tone),
    Usage(&'a Row),
    Task(&'a Row),
    Choice(&'static str, PluginEvent),
    Drawn(Line<Target>),
}

/// Spread out if that fits in `room` lines, else packed. Rows below the view get one item each, only to be counted.
pub fn items<'a>(scene: &Scene<'a>, open_menu: Option<&str>, scroll: usize, room: usize) -> Vec<Item<'a>> {
    let rows: Vec<&Row> = scene.board.rows().collect();
    let could_fit = rows.len() <= room || !scene.board.context.folded.is_empty();
    let roomy = could_fit && lay_out(scene, &rows, None, true, room).len() <= room;
    // A menu that opens scrolls the view.
    let view_end = if open_menu.is_some() { usize::MAX } else { scroll.saturating_add(room) };
    lay_out(scene, &rows, open_menu, roomy, view_end)
}

fn lay_out<'a>(
    scene: &Scene<'a>,
    rows: &[&'a Row],
    open_menu: Option<&str>,
    roomy: bool,
    view_end: usize,
) -> Vec<Item<'a>> {
    let mut list = List { scene, open_menu, roomy, view_end, items: Vec::with_capacity(2 * rows.len()) };
    let has_tasks = scene.board.tasks().next().is_some();
    for group in rows.chunk_by(|a, b| (&a.session, &a.group, a.worktree()) == (&b.session, &b.group, b.worktree())) {
        let with_tasks = |row: &&'a Row| [*row].into_iter().chain(tasks::of(scene.board, Some(&row.id)));
        list.add_group(if has_tasks { group.iter().flat_map(with_tasks).collect() } else { group.to_vec() });
    }
    list.add_group(tasks::of(scene.board, None));
    list.items
}

struct List<'a, 'b> {
    scene: &'b Scene<'a>,
    open_menu: Option<&'b str>,
    roomy: bool,
    view_end: usize,
    items: Vec<Item<'a>>,
}

impl<'a> List<'a, '_> {
    /// A folded group keeps one line for each row that waits.
    fn add_group(&mut self, rows: Vec<&'a Row>) {
        let Some(group) = Group::of(self.scene.board, rows) else { return };
        let (is_folded, shown) = (group.is_folded, group.shown());
        self.items.extend(self.roomy.then_some(Item::Gap));
        self.items.extend((self.scene.columns >= WORDS_FROM).then_some(Item::Heading(group)));
        for row in shown {
            self.add_row(row, is_folded);
        }
    }

    fn add_row(&mut self, row: &'a Row, is_folded: bool) {
        if self.items.len() > self.view_end {
            return self.items.push(Item::Row { row, with_topic: true });
        }
        let columns = self.scene.columns;
        let has_notes = columns >= WORDS_FROM && !is_folded;
        // An answer takes the second line.
        let has_line_free = has_notes && self.roomy && row.answer.is_none();
        let topic_below = row.topic.as_deref().filter(|topic| has_line_free && !fits_beside(row, topic, columns));
        self.items.push(match row.task {
            Some(_) => Item::Task(row),
            None => Item::Row { row, with_topic: topic_below.is_none() },
        });
        self.items.extend(topic_below.map(|topic| Item::Note(row, topic.into(), Tone::Faint)));
        if has_notes {
            notes::add(&mut self.items, self.scene, row, self.roomy);
        }
        if columns >= WORDS_FROM && self.open_menu == Some(&row.id) {
            self.items.extend(menu::items(row).into_iter().map(|(label, event)| Item::Choice(label, event)));
        }
    }
}

fn fits_beside(row: &Row, topic: &str, columns: usize) -> bool {
    const AGE: usize = " 59m".len();
    INDENT + text::width(look::title(row).0) + 1 + text::width(topic) + AGE + text::width(MENU_BUTTON) <= columns
}

impl<'a> Item<'a> {
    pub fn row(&self) -> Option<&'a Row> {
        if let Self::Row { row, .. } | Self::Task(row) = self { Some(row) } else { None }
    }

    pub fn draw(&self, scene: &Scene<'_>) -> Line<Target> {
        let line = Line::new(scene.columns);
        match self {
            Self::Gap => line,
            Self::Drawn(line) => line.clone(),
            Self::Task(task) => tasks::draw(scene, task),
            Self::Heading(group) => groups::heading(scene, group),
            Self::Row { row, with_topic } => draw_row(scene, row, *with_topic),
            Self::Note(row, words, tone) => indented(scene, row).add(words, *tone),
            Self::Usage(row) => gauge::add(indented(scene, row), &row.usage),
            Self::Choice(label, event) => line
                .selected(true)
                .leads_to(Target::Report(event.clone()))
                .cell("", Tone::Plain, INDENT)
                .add(label, Tone::Plain),
        }
    }
}

/// A bar marks the pane that this client is in.
fn start(scene: &Scene<'_>, row: &Row) -> Line<Target> {
    let line = Line::new(scene.columns).leads_to(Target::Report(PluginEvent::Jump(row.id.clone())));
    let mark = if scene.board.context.focused.as_ref() == Some(&row.id) { "▎" } else { " " };
    line.add(if scene.columns > 1 { mark } else { "" }, Tone::Accent)
}

/// The start of a line under a row.
pub fn indented(scene: &Scene<'_>, row: &Row) -> Line<Target> {
    start(scene, row).cell("", Tone::Plain, INDENT - 1)
}

/// Empty where it is not known.
pub fn age_of(row: &Row, now: Millis) -> String {
    row.since.map(|_| format!(" {}", age(row.since, now))).unwrap_or_default()
}

fn draw_row(scene: &Scene<'_>, row: &Row, with_topic: bool) -> Line<Target> {
    let ((glyph, glyph_tone), (title, title_tone)) = (look::glyph(row, scene.now), look::title(row));
    let line = start(scene, row).add(glyph, glyph_tone).add(" ", Tone::Plain);
    if scene.columns < DETAILS_FROM {
        return if line.left() > 2 { line.add(title, title_tone) } else { line };
    }
    let (age, button) = (age_of(row, scene.now), MENU_BUTTON);
    let reserved = text::width(&age) + text::width(button);
    let line = line.add_leaving(title, title_tone, reserved);
    let aside = match &row.topic {
        Some(topic) if with_topic => format!(" {topic}"),
        _ => format!(" tab {}", row.tab),
    };
    let line = if line.left() >= reserved + 6 { line.add_leaving(&aside, Tone::Faint, reserved) } else { line };
    line.skip_leaving(reserved).add(&age, Tone::Faint).leads_to(Target::Menu(row.id.clone())).add(button, Tone::Faint)
}
