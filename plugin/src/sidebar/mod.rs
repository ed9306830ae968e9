//! The sidebar: every agent, grouped by project. It never has the keyboard unless it floats.

mod footer;
mod git;
mod groups;
mod header;
mod list;
mod notes;
mod past;
mod quota;
mod tasks;

use zentry_wire::plugin::{Intent, KeyAction, PluginEvent};
use zentry_wire::sidebar::WORDS_FROM;

use crate::app::Scene;
use crate::host::{Command, Input, Key};
use crate::line::{Line, paragraph};
use crate::look;
use crate::theme::Tone;
use list::Item;
pub use past::search;

const EMPTY: &str = "No agents yet. Start one in any pane, or from here.";

#[derive(Debug, Clone, PartialEq)]
pub enum Target {
    Report(PluginEvent),
    Menu(String),
    Scroll(isize),
}

#[derive(Debug)]
pub struct Sidebar {
    floating: bool,
    scroll: usize,
    /// The row whose menu is open.
    menu: Option<String>,
    /// The menu has just opened, and should be scrolled into view.
    reveal: bool,
    /// The conversation that was hidden last, until the next click.
    hidden: Option<String>,
    drawn: Vec<Line<Target>>,
}

impl Sidebar {
    pub fn new(floating: bool) -> Self {
        Self { floating, scroll: 0, menu: None, reveal: false, hidden: None, drawn: Vec::new() }
    }

    pub fn handle(&mut self, input: Input) -> Option<Command> {
        let target = match input {
            Input::Click { line, column, .. } => self.drawn.get(line).and_then(|line| line.target(column)).cloned(),
            Input::Wheel(lines) => Some(Target::Scroll(lines)),
            Input::Key(Key::Up) => Some(Target::Scroll(-1)),
            Input::Key(Key::Down) => Some(Target::Scroll(1)),
            Input::Key(Key::Char('n')) => Some(launch()),
            Input::Key(Key::Esc | Key::Char('q')) if self.floating => return Some(Command::Close),
            _ => return None,
        };
        let was_open = self.menu.take();
        match target? {
            Target::Report(event) => {
                self.hidden =
                    if let PluginEvent::Hide { key, hidden: true } = &event { Some(key.clone()) } else { None };
                return Some(Command::Report(event));
            }
            Target::Menu(id) => (self.menu, self.reveal) = (Some(id).filter(|id| Some(id) != was_open.as_ref()), true),
            Target::Scroll(lines) => (self.scroll, self.menu) = (self.scroll.saturating_add_signed(lines), was_open),
        }
        None
    }

    pub fn draw(&mut self, scene: &Scene<'_>) -> &[Line<Target>] {
        let Scene { rows, columns, .. } = *scene;
        let mut lines = header::draw(scene, self.floating);
        let mut footer = footer::draw(scene, self.floating);
        footer.truncate(rows / 2);
        let room = rows.saturating_sub(lines.len() + footer.len());
        let mut items = list::items(scene, self.menu.as_deref(), self.scroll, room);
        items.extend(past::items(scene, self.hidden.as_deref()));
        if items.is_empty() && columns >= WORDS_FROM {
            lines.extend(empty(scene).into_iter().take(room));
        } else if items.len() <= room || room < 3 {
            self.scroll = self.scroll.min(items.len().saturating_sub(room));
            lines.extend(items.iter().skip(self.scroll).take(room).map(|item| item.draw(scene)));
        } else {
            lines.extend(self.window(scene, &items, room - 2));
        }
        lines.resize_with(rows - footer.len(), || Line::new(columns));
        lines.extend(footer);
        self.drawn = lines;
        &self.drawn
    }

    /// Part of the list, between two lines that count what is out of view.
    fn window(&mut self, scene: &Scene<'_>, items: &[Item<'_>], room: usize) -> Vec<Line<Target>> {
        let menu_end = items.iter().rposition(|item| matches!(item, Item::Choice(..)));
        if let Some(end) = menu_end.filter(|_| std::mem::take(&mut self.reveal)) {
            // A menu that is longer than the room starts under its row.
            let row = items[..end].iter().rposition(|item| item.row().is_some()).unwrap_or(0);
            self.scroll = self.scroll.max((end + 1).saturating_sub(room)).min(row);
        }
        self.scroll = self.scroll.min(items.len() - room);
        let (above, rest) = items.split_at(self.scroll);
        let (shown, below) = rest.split_at(room);
        let more = |arrow: &str, hidden: &[Item<'_>], lines: isize| match hidden.iter().filter_map(Item::row).count() {
            0 if hidden.iter().any(|item| matches!(item, Item::Drawn(_) | Item::Choice(..))) => {
                Line::new(scene.columns).leads_to(Target::Scroll(lines)).add(&format!(" {arrow} more"), Tone::Faint)
            }
            0 => Line::new(scene.columns),
            count => {
                let words = if scene.columns >= WORDS_FROM + 4 {
                    format!(" {arrow} {count} more ")
                } else {
                    format!(" {arrow}")
                };
                let line = Line::new(scene.columns).leads_to(Target::Scroll(lines)).add(&words, Tone::Faint);
                look::with_counts(line, hidden.iter().filter_map(Item::row).filter(|row| row.attention))
            }
        };
        let (first, last) = (more("↑", above, -(room as isize)), more("↓", below, room as isize));
        [first].into_iter().chain(shown.iter().map(|item| item.draw(scene))).chain([last]).collect()
    }
}

fn launch() -> Target {
    Target::Report(PluginEvent::OpenSwitcher(Intent::Launch))
}

fn empty(&Scene { board, columns, .. }: &Scene<'_>) -> Vec<Line<Target>> {
    let mut lines = vec![Line::new(columns)];
    lines.extend(paragraph(EMPTY, Tone::Faint, columns, 1, 8));
    let button = || Line::new(columns).leads_to(launch());
    lines.extend([Line::new(columns), button().add(" + Start an agent", Tone::Accent)]);
    lines.extend(board.key(KeyAction::New).map(|key| button().add(&format!("   {key}"), Tone::Faint)));
    lines
}
