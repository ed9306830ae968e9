//! Draws the footer, with its keys or the text being typed, and what covers the diff: help and the prompt.

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::crossterm::event::KeyCode::{self, Char, Enter, Esc};
use ratatui::layout::{Position, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Widget};
use tui_input::Input;
use unicode_width::UnicodeWidthStr;

use super::draw::row_of;
use super::rows::Content;
use super::{Click, Message, Mode, Page};
use crate::{comments, text};

const HELP: &str = "\
j k ↓ ↑    a line down, up
Space b    a page down, up
g G        the start, the end
] [        the next hunk, the previous
Tab J K    the next file, the previous
f          choose a file
/ n N      search; the next, the previous
v          select lines, or drag over them
c Enter    comment, or edit a comment
x u        delete a comment; bring it back
S          send all comments to the agent
e          open in $EDITOR at this line
1 2 3 4    since review, turn, start, base
r          load the changes again
m          mark what is shown as reviewed
q          close; unsent comments are kept";

pub(super) struct Footer {
    pub lines: Vec<Line<'static>>,
    /// Counted from the footer's own corner.
    cursor: Option<Position>,
    /// The columns of each key in the last line.
    keys: Vec<(u16, u16, KeyCode)>,
}

impl Page {
    pub(super) fn footer(&self, screen: Rect) -> Footer {
        let (width, room) = (usize::from(screen.width).saturating_sub(2), usize::from(screen.height / 3).max(1));
        let mut footer = Footer { lines: Vec::new(), cursor: None, keys: Vec::new() };
        if let Some(message) = &self.message {
            let (text, style) = match message {
                Message::Info(text) => (text, Style::new().cyan()),
                Message::Error(text) => (text, Style::new().red().bold()),
            };
            let lines = text::paragraph(text, width).into_iter().take(room);
            footer.lines.extend(lines.map(|line| Line::styled(format!(" {line}"), style)));
        }
        match &self.mode {
            Mode::Searching { input, .. } => footer.add_input("/", input, width, 1),
            Mode::Commenting { comment, input } => {
                let heading = text::tail(&comment.place(), width.saturating_sub(11));
                footer.lines.push(Line::from(format!(" Comment on {heading}").yellow()));
                footer.add_input(" ", input, width, room);
            }
            _ => {}
        }
        footer.add_keys(self.keys(), screen.width.into());
        footer
    }

    /// The most useful first, since a narrow screen drops the last.
    fn keys(&self) -> Vec<(KeyCode, String)> {
        let send = format!("send {}", self.comments.len());
        let is_on_comment =
            self.rows.get(self.cursor).is_some_and(|row| matches!(row.content, Content::Comment { .. }));
        let keys = match self.mode {
            Mode::Searching { .. } => vec![(Enter, "stay here"), (Esc, "go back")],
            Mode::Commenting { .. } => vec![(Enter, "save"), (Esc, "cancel"), (KeyCode::Null, "Ctrl j new line")],
            Mode::Files { .. } => vec![(Enter, "read this file"), (Esc, "go back")],
            Mode::Help { .. } => vec![(Esc, "go back")],
            Mode::Sending { .. } => vec![(Enter, "send this to the agent"), (Esc, "not yet")],
            Mode::Reading if self.selected_from.is_some() => {
                vec![(Char('c'), "comment on these lines"), (Esc, "cancel")]
            }
            Mode::Reading => {
                let mut keys = vec![(Char('?'), "keys"), (Char('q'), "close")];
                keys.extend(
                    is_on_comment.then_some([(Char('c'), "edit"), (Char('x'), "delete")]).into_iter().flatten(),
                );
                keys.extend((!is_on_comment).then_some((Char('c'), "comment")));
                keys.extend((!self.comments.is_empty()).then_some((Char('S'), &*send)));
                keys.extend([
                    (Char('m'), "reviewed"),
                    (Char('f'), "files"),
                    (Char('e'), "editor"),
                    (Char('/'), "search"),
                ]);
                keys
            }
        };
        keys.into_iter().map(|(key, label)| (key, label.into())).collect()
    }

    pub(super) fn draw_footer(&mut self, footer: Footer, frame: &mut Frame<'_>) {
        let screen = frame.area();
        let height = screen.height.min(footer.lines.len() as u16);
        let area = Rect { y: screen.height - height, height, ..screen };
        for (index, line) in footer.lines.into_iter().enumerate() {
            frame.render_widget(line, row_of(area, index));
        }
        let last = row_of(area, usize::from(height).saturating_sub(1));
        self.clicks.extend(footer.keys.into_iter().map(|(x, width, key)| (Rect { x, width, ..last }, Click::Key(key))));
        if let Some(cursor) = footer.cursor {
            frame.set_cursor_position((cursor.x, area.y + cursor.y));
        }
    }

    pub(super) fn draw_overlay(&mut self, area: Rect, buffer: &mut Buffer) {
        let text = match self.mode {
            Mode::Help { .. } => HELP.into(),
            Mode::Sending { .. } => comments::prompt(&self.ordered_comments()),
            _ => return,
        };
        let (Mode::Help { scroll } | Mode::Sending { scroll }) = &mut self.mode else { return };
        let (lines, height) = (text::paragraph(&text, usize::from(area.width).saturating_sub(2)), area.height.into());
        *scroll = lines.len().saturating_sub(height).min(*scroll);
        Clear.render(area, buffer);
        for (index, line) in lines.iter().skip(*scroll).take(height).enumerate() {
            Line::from(format!(" {line}")).render(row_of(area, index), buffer);
        }
        if lines.len() > *scroll + height {
            Line::from(" ↓ more ".reversed()).right_aligned().render(row_of(area, height.saturating_sub(1)), buffer);
        }
    }
}

impl Footer {
    /// Shows at most `room` lines of the text, the cursor's among them.
    fn add_input(&mut self, prefix: &str, input: &Input, width: usize, room: usize) {
        let wrapped = |text: &str| -> Vec<String> {
            let parts = |line: String| {
                text::wrap(&line, width, text::Break::Anywhere).into_iter().map(move |part| line[part].to_owned())
            };
            text.split('\n').map(text::shown).flat_map(parts).collect()
        };
        let before = wrapped(&input.value().chars().take(input.cursor()).collect::<String>());
        let first = before.len().saturating_sub(room);
        let x = 1 + before.last().map_or(0, |line| line.width());
        self.cursor = Some(Position::new(x as u16, (self.lines.len() + before.len() - 1 - first) as u16));
        let lines = wrapped(input.value()).into_iter().skip(first).take(room);
        self.lines.extend(lines.map(|line| Line::from(format!("{prefix}{line}"))));
    }

    fn add_keys(&mut self, keys: Vec<(KeyCode, String)>, width: usize) {
        let mut line = Line::default();
        for (key, label) in keys {
            let name = match key {
                Char(letter) => format!(" {letter}"),
                Enter => " Enter".into(),
                Esc => " Esc".into(),
                _ => String::new(),
            };
            let spans = [name.bold(), Span::raw(format!(" {label} ")).dim()];
            let needed = spans.iter().map(Span::width).sum::<usize>();
            if line.width() + needed <= width + 1 {
                self.keys.push((line.width() as u16, needed as u16, key));
                line.extend(spans);
            }
        }
        self.lines.push(line);
    }
}
