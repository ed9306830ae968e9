//! The switcher's list, with the selected pane's screen and details under it.

use zentry_wire::plugin::{Intent, PluginEvent, Preview, Row};
use zentry_wire::time::age;
use zentry_wire::{State, UNKNOWN};

use super::{Target, moved, query_line, search};
use crate::app::Scene;
use crate::board::Board;
use crate::host::Key;
use crate::line::{Line, paragraph};
use crate::theme::Tone;
use crate::{look, menu, text};

/// With fewer lines than this, the list has them all.
const PREVIEW_FROM: usize = 10;
const DETAIL_LINES: usize = 2;

#[derive(Debug, Default)]
pub struct Inbox {
    pub query: String,
    /// `None` stands for the first row. It is an id, so that it stays with its row as the order changes.
    pub selected: Option<String>,
    /// The chosen item, while the selected row's menu is open.
    pub menu: Option<usize>,
    scroll: usize,
    /// Lines and columns.
    pub preview_size: (usize, usize),
}

impl Inbox {
    fn position(&self, rows: &[&Row]) -> usize {
        rows.iter().position(|row| Some(&row.id) == self.selected.as_ref()).unwrap_or(0)
    }

    pub fn press(&mut self, key: &Key, board: &Board) -> Option<PluginEvent> {
        let rows = search::ranked(board, &self.query);
        let at = self.position(&rows);
        let row = *rows.get(at)?;
        if let Some(chosen) = self.menu.take() {
            let items = menu::items(row);
            match key {
                Key::Enter => return items.into_iter().nth(chosen).map(|(_, event)| event),
                Key::Tab => {}
                key => self.menu = Some(moved(chosen, key, items.len())),
            }
            return None;
        }
        match key {
            Key::Enter => return Some(PluginEvent::Jump(row.id.clone())),
            Key::Ctrl('a') => return menu::review(row),
            Key::Ctrl('e') => return Some(PluginEvent::Act(row.id.clone(), menu::toggle_read(row))),
            Key::Ctrl('z') => return Some(PluginEvent::Act(row.id.clone(), menu::toggle_snooze(row))),
            Key::Ctrl('r') => return Some(PluginEvent::OpenSwitcher(Intent::Rename(row.id.clone()))),
            Key::Tab => self.menu = Some(0),
            key => self.selected = Some(rows[moved(at, key, rows.len())].id.clone()),
        }
        None
    }

    pub fn draw(&mut self, scene: &Scene<'_>, room: usize, preview: &Preview) -> Vec<Line<Target>> {
        let rows = search::ranked(scene.board, &self.query);
        let (at, total) = (self.position(&rows), scene.board.all().count());
        let count = if self.query.is_empty() { String::new() } else { format!("{} of {total} ", rows.len()) };
        let mut lines = vec![query_line(scene.columns, &self.query, &count)];
        let Some(selected) = rows.get(at) else {
            self.menu = None;
            let why = if total == 0 {
                "No agents yet. Start one in any pane, and it appears here."
            } else {
                "Nothing matches."
            };
            lines.extend(paragraph(why, Tone::Faint, scene.columns, 3, 3));
            return lines;
        };
        // The menu was another row's.
        if self.selected.replace(selected.id.clone()).is_some_and(|was| was != selected.id) {
            self.menu = None;
        }
        let choices = self.menu.map(|_| menu::items(selected)).unwrap_or_default();
        let room = room.saturating_sub(1);
        let list_room = if room < PREVIEW_FROM { room } else { total.clamp(3, room * 2 / 5) };
        let height = (list_room + choices.len()).min(room);
        let visible = height.saturating_sub(choices.len()).max(1);
        self.scroll = self.scroll.min(rows.len().saturating_sub(visible)).clamp((at + 1).saturating_sub(visible), at);
        let shown = &rows[self.scroll..rows.len().min(self.scroll + visible)];
        let more = super::list::out_of_view(self.scroll, rows.len() - self.scroll - shown.len());
        lines[0] = query_line(scene.columns, &self.query, &format!("{count}{more}"));
        let widths = Widths::of(shown, scene);
        for row in shown {
            let is_selected = row.id == selected.id;
            lines.push(draw_row(scene, row, &widths, is_selected).selected(is_selected && self.menu.is_none()));
            for (index, (label, event)) in choices.iter().enumerate().filter(|_| is_selected) {
                let line =
                    Line::new(scene.columns).selected(Some(index) == self.menu).leads_to(Target::Report(event.clone()));
                lines.push(
                    line.add(if Some(index) == self.menu { "   › " } else { "     " }, Tone::Accent)
                        .add(label, Tone::Plain),
                );
            }
        }
        lines.resize_with(1 + height, || Line::new(scene.columns));
        self.preview_size = ((room - list_room).saturating_sub(1 + DETAIL_LINES), scene.columns.saturating_sub(1));
        if self.preview_size.0 > 0 && preview.id == selected.id {
            lines.extend(draw_preview(preview, scene.columns, room - height));
        }
        lines
    }
}

struct Widths {
    title: usize,
    place: usize,
    state: usize,
}

impl Widths {
    fn of(rows: &[&Row], scene: &Scene<'_>) -> Self {
        let widest =
            |width: &dyn Fn(&Row) -> usize| rows.iter().map(|row| width(row)).max().unwrap_or(0).min(scene.columns / 4);
        Self {
            title: widest(&|row| text::width(look::title(row).0)),
            place: if scene.columns >= 40 { widest(&|row| text::width(&place(scene.board, row))) } else { 0 },
            state: if scene.columns >= 70 { 9 } else { 0 },
        }
    }
}

fn place(board: &Board, row: &Row) -> String {
    let project = if row.group.is_empty() { UNKNOWN } else { &row.group };
    if board.is_elsewhere(row) { format!("{project} @{}", row.session) } else { project.into() }
}

fn draw_row(scene: &Scene<'_>, row: &Row, widths: &Widths, is_selected: bool) -> Line<Target> {
    let ((glyph, glyph_tone), (title, title_tone)) = (look::glyph(row, scene.now), look::title(row));
    let state = if row.snoozed { "snoozed" } else { row.state.map_or(UNKNOWN, State::name) };
    let (age, button) = (format!(" {:>3}", age(row.since, scene.now)), " ⋮ ");
    let reserved = widths.state + text::width(&age) + text::width(button);
    let mut line = Line::new(scene.columns)
        .leads_to(Target::Row(row.id.clone()))
        .add(if is_selected { "▎" } else { " " }, Tone::Accent);
    line =
        line.add(glyph, glyph_tone).add(" ", Tone::Plain).cell(title, title_tone, widths.title).add("  ", Tone::Plain);
    if widths.place > 0 {
        line = line.cell(&place(scene.board, row), Tone::Faint, widths.place).add("  ", Tone::Plain);
    }
    if let Some((banner, by)) = row.controller.as_ref().and_then(|it| Some((it.banner()?, &it.label))) {
        line = line.add_leaving(&format!("{banner} by {by}  "), Tone::Accent, reserved);
    }
    if let Some(detail) = &row.detail {
        line = line.add_leaving(detail, look::detail_tone(row), reserved);
    }
    if let Some(topic) = row.topic.as_ref().filter(|_| line.left() > reserved + 6) {
        line = line.add(if row.detail.is_some() { " · " } else { "" }, Tone::Faint).add_leaving(
            topic,
            Tone::Plain,
            reserved,
        );
    }
    line = line.skip_leaving(reserved).cell(&format!("  {state}"), glyph_tone, widths.state).add(&age, Tone::Faint);
    line.leads_to(Target::Menu(row.id.clone())).add(button, Tone::Faint)
}

fn draw_preview(preview: &Preview, columns: usize, room: usize) -> Vec<Line<Target>> {
    let (mut lines, mut line) = (Vec::new(), Line::new(columns));
    for (label, value) in &preview.details {
        if line.left() < columns && line.left() < text::width(label) + text::width(value) + 3 {
            lines.push(std::mem::replace(&mut line, Line::new(columns)));
        }
        line = line.add(&format!(" {label} "), Tone::Faint).add(value, Tone::Plain).add(" ", Tone::Plain);
    }
    lines.push(line);
    lines.truncate((room / 2).max(DETAIL_LINES));
    lines.insert(0, Line::new(columns).add(&"─".repeat(columns), Tone::Faint));
    let screen = &preview.lines[preview.lines.len().saturating_sub(room.saturating_sub(lines.len()))..];
    lines.extend(screen.iter().map(|words| Line::new(columns).add("▏", Tone::Faint).add(words, Tone::Plain)));
    lines
}
