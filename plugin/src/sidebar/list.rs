//! The sidebar's list, one item for each line. Rows keep their places as states change, so that a click finds them.

use zentry_wire::plugin::{PluginEvent, Row};
use zentry_wire::time::age;
use zentry_wire::{State, UNKNOWN};

use super::{Target, WORDS_FROM, control, tasks};
use crate::app::Scene;
use crate::line::Line;
use crate::theme::Tone;
use crate::{gauge, look, menu, text};

pub const INDENT: usize = 3;
/// From this width a topic fits beside its agent.
const WIDE: usize = 44;
const DETAILS_FROM: usize = 16;

pub enum Item<'a> {
    Gap,
    /// Above this row and the others of its project.
    Heading(&'a Row),
    Row {
        row: &'a Row,
        with_topic: bool,
    },
    Note(&'a Row, &'a str, Tone),
    Usage(&'a Row),
    TasksHeading,
    Task(&'a Row),
    Choice(&'static str, PluginEvent),
    Parent(&'a Row, &'a str),
    /// A line of a section under the agents.
    Drawn(Line<Target>),
}

/// Spread out if that fits in `room` lines, else packed.
pub fn items<'a>(scene: &Scene<'a>, open_menu: Option<&str>, room: usize) -> Vec<Item<'a>> {
    let rows: Vec<&Row> = scene.board.rows().collect();
    let roomy = rows.len() <= room && lay_out(scene, &rows, None, true).len() <= room;
    lay_out(scene, &rows, open_menu, roomy)
}

fn lay_out<'a>(scene: &Scene<'a>, rows: &[&'a Row], open_menu: Option<&str>, roomy: bool) -> Vec<Item<'a>> {
    let Scene { board, columns, .. } = *scene;
    let mut items = Vec::new();
    let words = columns >= WORDS_FROM;
    for group in rows.chunk_by(|a, b| (&a.session, &a.group) == (&b.session, &b.group)) {
        items.extend(roomy.then_some(Item::Gap));
        items.extend(words.then_some(Item::Heading(group[0])));
        for row in group {
            let with_topic = !roomy || columns >= WIDE;
            items.push(Item::Row { row, with_topic });
            if !words {
                items.extend(tasks::of(board, Some(&row.id)));
                continue;
            }
            items.extend(row.topic.as_deref().filter(|_| !with_topic).map(|topic| Item::Note(row, topic, Tone::Faint)));
            items.extend(row.parent.as_deref().filter(|_| roomy).map(|parent| Item::Parent(row, parent)));
            let most = if roomy && matches!(row.state, Some(State::Blocked | State::Failed)) { 3 } else { 1 };
            let detail = text::wrap(row.detail.as_deref().unwrap_or_default(), columns - INDENT, most);
            items.extend(detail.into_iter().map(|words| Item::Note(row, words, look::detail_tone(row))));
            items.extend(control::items(scene, row, roomy));
            match &row.usage.note {
                Some(note) if roomy => items.extend(
                    text::wrap(note, columns - INDENT, 2).into_iter().map(|words| Item::Note(row, words, Tone::Faint)),
                ),
                _ if gauge::is_urgent(&row.usage) || roomy && gauge::is_known(&row.usage) => {
                    items.push(Item::Usage(row))
                }
                _ => {}
            }
            if open_menu == Some(&row.id) {
                items.extend(menu::items(row).into_iter().map(|(label, event)| Item::Choice(label, event)));
            }
            items.extend(tasks::of(board, Some(&row.id)));
        }
    }
    items.extend(tasks::section(board, columns, roomy));
    let with_controller = |item: Item<'a>| {
        let under = if let Item::Task(task) = &item
            && words
        {
            control::items(scene, task, roomy)
        } else {
            Vec::new()
        };
        [item].into_iter().chain(under)
    };
    items.into_iter().flat_map(with_controller).collect()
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
            Self::Parent(row, parent) => {
                start(scene, row).cell("", Tone::Plain, INDENT - 1).add("↳ from ", Tone::Faint).add(parent, Tone::Faint)
            }
            Self::TasksHeading => line.add(" TASKS", Tone::Strong),
            Self::Task(task) => tasks::draw(scene, task),
            Self::Heading(row) => {
                let session = if scene.board.is_elsewhere(row) { format!(" @{}", row.session) } else { String::new() };
                let project = if row.group.is_empty() { UNKNOWN } else { &row.group };
                let reserved = text::width(&session).min(scene.columns / 2);
                line.add(" ", Tone::Plain).add_leaving(project, Tone::Accent, reserved).add(&session, Tone::Faint)
            }
            Self::Row { row, with_topic } => draw_row(scene, row, *with_topic),
            Self::Note(row, words, tone) => start(scene, row).cell("", Tone::Plain, INDENT - 1).add(words, *tone),
            Self::Usage(row) => gauge::add(start(scene, row).cell("", Tone::Plain, INDENT - 1), &row.usage),
            Self::Choice(label, event) => line
                .selected(true)
                .leads_to(Target::Report(event.clone()))
                .cell("", Tone::Plain, INDENT)
                .add(label, Tone::Plain),
        }
    }
}

/// A bar marks the pane that this client is in.
pub fn start(scene: &Scene<'_>, row: &Row) -> Line<Target> {
    let line = Line::new(scene.columns).leads_to(Target::Report(PluginEvent::Jump(row.id.clone())));
    let mark = if scene.board.context.focused.as_ref() == Some(&row.id) { "▎" } else { " " };
    line.add(if scene.columns > 1 { mark } else { "" }, Tone::Accent)
}

fn draw_row(scene: &Scene<'_>, row: &Row, with_topic: bool) -> Line<Target> {
    let ((glyph, glyph_tone), (title, title_tone)) = (look::glyph(row, scene.now), look::title(row));
    let line = start(scene, row).add(glyph, glyph_tone).add(" ", Tone::Plain);
    if scene.columns < DETAILS_FROM {
        return if line.left() > 2 { line.add(title, title_tone) } else { line };
    }
    let (age, button) = (format!(" {}", age(row.since, scene.now)), " ⋮ ");
    let reserved = text::width(&age) + text::width(button);
    let line = line.add_leaving(title, title_tone, reserved);
    let aside = match &row.topic {
        Some(topic) if with_topic => format!(" {topic}"),
        _ => format!(" tab {}", row.tab),
    };
    let line = if line.left() >= reserved + 6 { line.add_leaving(&aside, Tone::Faint, reserved) } else { line };
    line.skip_leaving(reserved).add(&age, Tone::Faint).leads_to(Target::Menu(row.id.clone())).add(button, Tone::Faint)
}
