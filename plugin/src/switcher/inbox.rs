//! The switcher's list, with a panel about the selected row under it.

use zentry_wire::plugin::{PluginEvent, Row};
use zentry_wire::time::age;
use zentry_wire::{State, UNKNOWN};

use super::drafts::Drafts;
use super::panel::Panel;
use super::subpage::Shared;
use super::{Target, hints, list, moved, query_line, search};
use crate::app::Scene;
use crate::board::Board;
use crate::host::Key;
use crate::line::{Line, paragraph};
use crate::menu::{self, RowAction};
use crate::theme::Tone;
use crate::{look, text};

/// With fewer lines than this, the list has them all.
const PANEL_FROM: usize = 10;

#[derive(Debug, Default)]
pub struct Inbox {
    pub query: String,
    /// `None` stands for the first row. It is an id, so that it stays with its row as the order changes.
    pub selected: Option<String>,
    /// Listed until the query changes, even if it does not match: it has just been renamed or started.
    kept: Option<String>,
    /// The rows that one prompt is to go to.
    pub marked: Vec<String>,
    /// The chosen item, while the selected row's menu is open.
    pub menu: Option<usize>,
    pub panel: Panel,
    /// The panel was clicked, so the wheel scrolls it and not the list.
    pub is_reading: bool,
    scroll: usize,
    /// Lines and columns.
    pub preview_size: (usize, usize),
}

impl Inbox {
    fn rows<'a>(&self, board: &'a Board) -> Vec<&'a Row> {
        search::ranked(board, &self.query, self.kept.as_deref())
    }

    fn position(&self, rows: &[&Row]) -> Option<usize> {
        rows.iter().position(|row| Some(&row.id) == self.selected.as_ref())
    }

    pub fn select(&mut self, id: String) {
        (self.selected, self.is_reading) = (Some(id), false);
    }

    /// Selects a row, whatever the query.
    pub fn keep(&mut self, id: String) {
        self.kept = Some(id.clone());
        self.select(id);
    }

    /// The query has changed.
    pub fn rewind(&mut self) {
        (self.selected, self.kept) = (None, None);
    }

    pub fn toggle_mark(&mut self, id: String) {
        match self.marked.iter().position(|marked| *marked == id) {
            Some(at) => drop(self.marked.remove(at)),
            None => self.marked.push(id),
        }
    }

    /// The rows after the selected one, and then those before it.
    fn others<'a>(&self, board: &'a Board) -> Vec<&'a Row> {
        let mut rows = self.rows(board);
        if let Some(at) = self.position(&rows) {
            rows.rotate_left(at);
            rows.remove(0);
        }
        rows
    }

    pub fn select_next_waiting(&mut self, board: &Board, except: &[&str]) {
        if let Some(row) = self.others(board).iter().find(|row| row.attention && !except.contains(&row.id.as_str())) {
            self.select(row.id.clone());
        }
    }

    pub fn neighbouring_agent(&self, board: &Board, forwards: bool) -> Option<String> {
        let mut agents = self.others(board).into_iter().filter(|row| row.agent);
        if forwards { agents.next() } else { agents.next_back() }.map(|row| row.id.clone())
    }

    pub fn press(&mut self, key: &Key, board: &Board) -> Option<PluginEvent> {
        let rows = self.rows(board);
        let at = self.position(&rows).unwrap_or(0);
        let row = *rows.get(at)?;
        let is_pressed = |action: &&RowAction| action.key.and_then(hints::key).is_some_and(|(its, _)| its == *key);
        if let Some(action) = menu::actions(row).find(is_pressed) {
            return Some((action.event)(row));
        }
        match key {
            Key::Tab => self.menu = Some(0),
            Key::Ctrl('f') => self.panel.next_view(),
            key if let Some(lines) = self.panel.scrolled_by(key) => self.panel.scroll_by(lines),
            key => self.select(rows[moved(at, key, rows.len())].id.clone()),
        }
        None
    }

    pub fn press_in_menu(&mut self, key: &Key, board: &Board) -> Option<PluginEvent> {
        let (chosen, row) = (self.menu.take()?, self.selected_row(board)?);
        let mut actions = menu::actions(row);
        let action = match key {
            Key::Tab | Key::Esc => return None,
            Key::Enter => actions.nth(chosen),
            Key::Char(letter) => actions.find(|action| action.letter == *letter),
            key => actions.find(|action| action.key.and_then(hints::key).is_some_and(|(its, _)| its == *key)),
        };
        self.menu = action.is_none().then(|| moved(chosen, key, menu::actions(row).count()));
        action.map(|action| (action.event)(row))
    }

    fn selected_row<'a>(&self, board: &'a Board) -> Option<&'a Row> {
        board.all().find(|row| Some(&row.id) == self.selected.as_ref())
    }

    pub fn hints(&self, board: &Board) -> String {
        if self.menu.is_some() {
            return "Enter choose · Esc back".into();
        }
        if !self.marked.is_empty() {
            return format!("Ctrl a prompt {} marked · Ctrl v mark · Esc unmark", self.marked.len());
        }
        let first = || self.rows(board).first().copied();
        let Some(row) = self.selected_row(board).or_else(first) else {
            let first = if self.query.is_empty() { "Ctrl l new agent · ? help" } else { "Ctrl u clear the search" };
            return format!("{first} · Esc close");
        };
        let of_row = menu::actions(row).filter_map(|it| Some(format!("{} {} · ", menu::key(it, row)?, it.hint?)));
        format!("Enter go · Tab actions · {}Ctrl f view · ? help · Esc close", of_row.collect::<String>())
    }

    /// `taken` lines that are usually the inbox's are not in `room`. They are taken from the panel, so the list stays put.
    pub fn draw(
        &mut self,
        scene: &Scene<'_>,
        room: usize,
        taken: usize,
        today: &str,
        shared: &mut Shared,
    ) -> Vec<Line<Target>> {
        self.marked.retain(|id| scene.board.rows().any(|row| row.id == *id));
        let (rows, total) = (self.rows(scene.board), scene.board.all().count());
        let at = self.position(&rows).unwrap_or(0);
        let count = if self.query.is_empty() { String::new() } else { format!("{} of {total} ", rows.len()) };
        let Some(selected) = rows.get(at) else {
            self.menu = None;
            return [vec![query_line(scene.columns, &self.query, &count)], draw_empty(scene.columns, total)].concat();
        };
        // The menu was another row's.
        if self.selected.replace(selected.id.clone()).is_some_and(|was| was != selected.id) {
            self.menu = None;
        }
        let (room, usual) = (room.saturating_sub(1), (room + taken).saturating_sub(1));
        let usual_list = if usual < PANEL_FROM { usual } else { total.clamp(3, usual * 2 / 5) };
        let choices = self.draw_menu(selected, scene.columns, room.saturating_sub(1));
        let list_room = if usual < PANEL_FROM || taken == 0 { usual_list } else { usual_list.min(room / 3) };
        let height = (list_room + choices.len()).min(room);
        let visible = height.saturating_sub(choices.len()).max(1);
        self.scroll = self.scroll.min(rows.len().saturating_sub(visible)).clamp((at + 1).saturating_sub(visible), at);
        let shown = &rows[self.scroll..rows.len().min(self.scroll + visible)];
        let mut aside = count + &list::out_of_view(self.scroll, rows.len() - self.scroll - shown.len());
        if !today.is_empty() && self.query.is_empty() && text::width(today) + text::width(&aside) + 22 < scene.columns {
            aside = format!("{today} {}{aside}", if aside.is_empty() { "" } else { "· " });
        }
        let (mut lines, widths) = (vec![query_line(scene.columns, &self.query, &aside)], Widths::of(shown, scene));
        for row in shown {
            let is_selected = row.id == selected.id;
            let line = self.draw_row(scene, row, &widths, &shared.drafts);
            lines.push(line.selected(is_selected && self.menu.is_none()));
            lines.extend(choices.iter().filter(|_| is_selected).cloned());
        }
        lines.resize_with(1 + height, || Line::new(scene.columns));
        self.preview_size = ((usual - usual_list).saturating_sub(1), scene.columns.saturating_sub(1));
        if room > height + 1 {
            self.panel.follow(selected, &mut shared.calls);
            lines.extend(self.panel.draw(selected, scene.columns, room - height));
        } else {
            self.panel.hide();
        }
        lines
    }

    fn draw_menu(&self, row: &Row, columns: usize, room: usize) -> Vec<Line<Target>> {
        let Some(chosen) = self.menu else { return Vec::new() };
        let draw_item = |(index, action): (usize, &RowAction)| {
            let line = Line::new(columns).selected(index == chosen).leads_to(Target::Report((action.event)(row)));
            let line =
                line.add(&format!("   {} {} ", if index == chosen { '›' } else { ' ' }, action.letter), Tone::Accent);
            let line = line.cell(action.label, Tone::Plain, 21);
            let key = menu::key(action, row).filter(|key| key.len() <= line.left());
            line.add(key.unwrap_or_default(), Tone::Faint)
        };
        let count = menu::actions(row).count();
        let fitting = if count > room && room > 1 { room - 1 } else { room };
        let first = (chosen + 1).saturating_sub(fitting);
        let mut lines: Vec<_> = menu::actions(row).enumerate().skip(first).take(fitting).map(draw_item).collect();
        if fitting < room {
            let below = count.saturating_sub(first + fitting);
            let line = Line::new(columns).leads_to(Target::Key(if below > 0 { Key::End } else { Key::Home }));
            lines.push(line.add(&format!("     {}", list::out_of_view(first, below)), Tone::Faint));
        }
        lines
    }

    fn draw_row(&self, scene: &Scene<'_>, row: &Row, widths: &Widths, drafts: &Drafts) -> Line<Target> {
        let ((glyph, glyph_tone), (title, title_tone)) = (look::glyph(row, scene.now), look::title(row));
        let state = match row {
            Row { snoozed: true, .. } => "snoozed",
            Row { parked: true, attention: false, .. } => "parked",
            _ => row.state.map_or(UNKNOWN, State::name),
        };
        let (age, button) = (format!(" {:>3}", age(row.since, scene.now)), " ⋮ ");
        let reserved = widths.state + text::width(&age) + text::width(button);
        let bar = if self.selected.as_ref() == Some(&row.id) { "▎" } else { " " };
        let mut line = Line::new(scene.columns).leads_to(Target::Select(row.id.clone())).add(bar, Tone::Accent);
        if !self.marked.is_empty() {
            line = line.add(if self.marked.contains(&row.id) { "■ " } else { "  " }, Tone::Accent);
        }
        line = line.add(glyph, glyph_tone).add(" ", Tone::Plain).leads_to(Target::Row(row.id.clone()));
        line = line.cell(title, title_tone, widths.title).add("  ", Tone::Plain);
        if widths.place > 0 {
            line = line.cell(&place(scene.board, row), Tone::Faint, widths.place).add("  ", Tone::Plain);
        }
        let draft = drafts.get(&row.id).filter(|editor| !editor.is_blank());
        let draft = draft
            .map(|it| if it.message.is_some() { ("✎ not sent", Tone::Blocked) } else { ("✎ draft", Tone::Accent) });
        let banner = row.controller.as_ref().and_then(|it| Some(format!("{} by {}", it.banner()?, it.label)));
        let paused = if row.queue_paused.is_some() { (", paused", Tone::Blocked) } else { ("", Tone::Working) };
        let queued = (row.queued > 0).then(|| format!("{} queued{}", row.queued, paused.0));
        let notes = [
            draft,
            banner.as_deref().map(|banner| (banner, Tone::Accent)),
            queued.as_deref().map(|queued| (queued, paused.1)),
            row.detail.as_deref().map(|detail| (detail, look::detail_tone(row))),
            row.topic.as_deref().map(|topic| (topic, Tone::Plain)),
            row.answer.as_deref().map(|answer| (answer, Tone::Faint)),
        ];
        for (index, (words, tone)) in notes.into_iter().flatten().enumerate() {
            if index == 0 || line.left() > reserved + 6 {
                line = line.add(if index == 0 { "" } else { " · " }, Tone::Faint).add_leaving(words, tone, reserved);
            }
        }
        line = line.skip_leaving(reserved).cell(&format!("  {state}"), glyph_tone, widths.state).add(&age, Tone::Faint);
        line.leads_to(Target::Menu(row.id.clone())).add(button, Tone::Faint)
    }
}

fn draw_empty(columns: usize, total: usize) -> Vec<Line<Target>> {
    if total > 0 {
        return paragraph("Nothing matches.", Tone::Faint, columns, 3, 1);
    }
    let mut lines = paragraph("No agents yet. Start one in any pane, and it appears here.", Tone::Faint, columns, 3, 3);
    let offer = Line::new(columns).leads_to(Target::Key(Key::Ctrl('l'))).add("   + Start an agent", Tone::Accent);
    lines.extend([Line::new(columns), offer]);
    lines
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
