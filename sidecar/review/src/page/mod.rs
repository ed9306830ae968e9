//! The page's state. Input changes it and may ask for a [`Command`]; nothing here does I/O.

mod draw;
mod input;
mod overlays;
mod rows;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use ratatui::layout::Rect;
use tui_input::Input;

use self::rows::{Content, Row};
use crate::comments::Comment;
use crate::diff::Diff;
use crate::syntax::{LineAt, Spans};
use crate::{Changes, Since};

/// Rows that stay visible around the cursor. The top one may be covered by its file's name.
const MARGIN: usize = 2;
/// In the order of their keys, 1 to 4.
const BASELINES: [(Since, &str); 4] =
    [(Since::Review, "review"), (Since::Turn, "turn"), (Since::Start, "start"), (Since::Base, "base")];

#[derive(Debug, PartialEq)]
pub enum Command {
    Quit,
    Load(Since),
    MarkReviewed,
    Edit { path: String, line: u32 },
    Save(Comment),
    Delete(Comment),
    Send(Vec<Comment>),
}

#[derive(Debug, Default)]
enum Mode {
    #[default]
    Reading,
    /// `from` is the row that the search started at.
    Searching {
        input: Input,
        from: usize,
    },
    Commenting {
        comment: Comment,
        input: Input,
    },
    Files {
        from: usize,
    },
    Help {
        scroll: usize,
    },
    /// Shows the prompt before it is sent.
    Sending {
        scroll: usize,
    },
}

#[derive(Debug)]
pub enum Message {
    Info(String),
    Error(String),
}

/// What a click on some part of the screen does.
#[derive(Debug, Clone, Copy)]
enum Click {
    Key(ratatui::crossterm::event::KeyCode),
    File(usize),
    Row(usize),
}

#[derive(Default)]
pub struct Page {
    title: String,
    since: Since,
    diff: Arc<Diff>,
    notes: Vec<String>,
    comments: Vec<Comment>,
    deleted: Vec<Comment>,
    colours: HashMap<LineAt, Spans>,
    /// One for each line of the screen, laid out for the width of `body`.
    rows: Vec<Row>,
    body: Rect,
    cursor: usize,
    top: usize,
    /// The other end of the selection.
    selected_from: Option<usize>,
    query: String,
    mode: Mode,
    message: Option<Message>,
    clicks: Vec<(Rect, Click)>,
}

impl Page {
    pub fn new(title: &str) -> Self {
        Self { title: crate::text::shown(title), ..Self::default() }
    }

    pub fn since(&self) -> Since {
        self.since
    }

    pub fn say(&mut self, message: Message) {
        self.message = Some(message);
    }

    /// The cursor stays at its line, if that file is still there.
    pub fn show(&mut self, changes: &Changes) {
        let was_at = self.place().map(|(path, line)| (path.to_owned(), line));
        self.diff = Arc::new(Diff::parse(&changes.patch, &changes.files));
        (self.since, self.notes, self.message) = (changes.since, changes.notes.clone(), None);
        self.colours.clear();
        self.rows.clear();
        self.lay_out();
        let Some((path, line)) = was_at else { return };
        let distance = |at: &usize| self.place_of(*at).filter(|it| it.0 == path).map(|it| it.1.abs_diff(line));
        let nearest = (0..self.rows.len()).filter_map(|at| Some((distance(&at)?, at))).min();
        self.move_to(nearest.map_or(0, |(_, at)| at));
    }

    pub fn set_comments(&mut self, comments: Vec<Comment>) {
        self.comments = comments;
        self.lay_out();
    }

    /// Puts a comment that could not be saved back in the editor.
    pub fn edit_comment(&mut self, comment: Comment) {
        self.mode = Mode::Commenting { input: Input::new(comment.text.clone()), comment };
    }

    /// The lines on screen that have no syntax colours yet.
    pub fn uncoloured(&self) -> (Arc<Diff>, Vec<LineAt>) {
        let on_screen = self.rows.iter().skip(self.top).take(self.body.height.into());
        let mut lines: Vec<LineAt> =
            on_screen.filter_map(Row::line).filter(|at| !self.colours.contains_key(at)).collect();
        lines.dedup();
        (self.diff.clone(), lines)
    }

    pub fn set_colours(&mut self, diff: &Arc<Diff>, colours: Vec<(LineAt, Spans)>) {
        if Arc::ptr_eq(diff, &self.diff) {
            self.colours.extend(colours);
        }
    }

    fn lay_out(&mut self) {
        let anchor = self.rows.iter().take(self.cursor + 1).rev().find_map(Row::anchor);
        let on_screen = self.cursor.saturating_sub(self.top);
        self.rows = rows::lay_out(&self.diff, &self.notes, &mut self.comments, self.body.width.into());
        self.cursor = anchor.and_then(|it| self.rows.iter().position(|row| row.anchor() == Some(it))).unwrap_or(0);
        self.top = self.cursor.saturating_sub(on_screen);
        self.selected_from = None;
        self.move_to(self.cursor);
    }

    fn move_to(&mut self, row: usize) {
        let height = usize::from(self.body.height).max(1);
        let margin = MARGIN.min((height - 1) / 2);
        self.cursor = row.min(self.rows.len().saturating_sub(1));
        self.top = self.top.min(self.cursor.saturating_sub(margin));
        self.top = self.top.max((self.cursor + margin + 1).saturating_sub(height));
        self.top = self.top.min(self.rows.len().saturating_sub(height));
    }

    /// Puts a row near the top, so that what follows it can be read.
    fn jump_to(&mut self, row: usize) {
        self.top = row;
        self.move_to(row);
    }

    fn jump_to_file(&mut self, file: usize) {
        if let Some(row) = self.rows.iter().position(|row| row.file == Some(file) && row.content == Content::File) {
            self.jump_to(row);
        }
    }

    fn scroll(&mut self, rows: isize) {
        self.top = self.top.saturating_add_signed(rows);
        self.move_to(self.cursor.saturating_add_signed(rows));
    }

    fn current_file(&self) -> Option<usize> {
        self.rows.get(self.cursor)?.file
    }

    fn selection(&self) -> RangeInclusive<usize> {
        let from = self.selected_from.unwrap_or(self.cursor);
        from.min(self.cursor)..=from.max(self.cursor)
    }

    /// The path and the line that the cursor is at. A file's own row is its line 0.
    fn place(&self) -> Option<(&str, u32)> {
        self.place_of(self.cursor)
    }

    fn place_of(&self, row: usize) -> Option<(&str, u32)> {
        let row = self.rows.get(row)?;
        let file = &self.diff.files[row.file?];
        let line = match row.content {
            Content::Code { line, .. } => file.lines[line].new_number,
            Content::Comment { index, .. } => self.comments[index].first,
            _ => 0,
        };
        Some((&file.path, line))
    }
}
