//! What each key and click does.

use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use ratatui::crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;
use tui_input::backend::crossterm::EventHandler;
use tui_input::{Input, InputRequest};

use super::rows::{Content, Row};
use super::{BASELINES, Click, Command, MARGIN, Message, Mode, Page};
use crate::comments::Comment;
use crate::diff::Kind;
use crate::text;

const WHEEL_ROWS: isize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Forward,
    Backward,
}

impl Page {
    pub fn handle(&mut self, event: &Event) -> Option<Command> {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.press(*key),
            Event::Mouse(mouse) => self.point(*mouse),
            Event::Paste(pasted) => {
                self.paste(pasted);
                None
            }
            _ => None,
        }
    }

    fn press(&mut self, mut key: KeyEvent) -> Option<Command> {
        self.message = None;
        if key == KeyEvent::new(KeyCode::Char('c'), KeyModifiers::CONTROL) {
            key = KeyCode::Esc.into();
        }
        let step = self.step_of(key);
        match std::mem::take(&mut self.mode) {
            Mode::Reading => return self.read(key),
            Mode::Searching { input, from } => self.search(key, input, from),
            Mode::Commenting { comment, input } => return self.write(key, comment, input),
            Mode::Files { from } => match (key.code, step) {
                (KeyCode::Esc, _) => self.move_to(from),
                (KeyCode::Enter | KeyCode::Char('f' | 'q'), _) => {}
                (_, step) => {
                    let file = self.current_file().unwrap_or(0).saturating_add_signed(step.unwrap_or(0));
                    self.jump_to_file(file.min(self.diff.files.len().saturating_sub(1)));
                    self.mode = Mode::Files { from };
                }
            },
            Mode::Sending { .. } if key.code == KeyCode::Enter => return Some(Command::Send(self.ordered_comments())),
            Mode::Sending { scroll } if key.code != KeyCode::Esc => {
                self.mode = Mode::Sending { scroll: scroll.saturating_add_signed(step.unwrap_or(0)) };
            }
            Mode::Sending { .. } => {}
            Mode::Help { scroll } => {
                self.mode =
                    step.map_or(Mode::Reading, |step| Mode::Help { scroll: scroll.saturating_add_signed(step) });
            }
        }
        None
    }

    /// How many rows a key moves by, if it is one that moves.
    fn step_of(&self, key: KeyEvent) -> Option<isize> {
        let page = usize::from(self.body.height).saturating_sub(MARGIN).max(2) as isize;
        Some(match (key.code, key.modifiers.contains(KeyModifiers::CONTROL)) {
            (KeyCode::Down | KeyCode::Char('j'), false) => 1,
            (KeyCode::Up | KeyCode::Char('k'), false) => -1,
            (KeyCode::PageDown | KeyCode::Char(' '), false) => page,
            (KeyCode::PageUp | KeyCode::Char('b'), false) => -page,
            (KeyCode::Char('d'), true) => page / 2,
            (KeyCode::Char('u'), true) => -page / 2,
            (KeyCode::End | KeyCode::Char('G'), false) => isize::MAX / 2,
            (KeyCode::Home | KeyCode::Char('g'), false) => isize::MIN / 2,
            _ => return None,
        })
    }

    fn read(&mut self, key: KeyEvent) -> Option<Command> {
        match self.step_of(key) {
            Some(step @ (1 | -1)) => self.move_to(self.cursor.saturating_add_signed(step)),
            Some(step) => self.scroll(step),
            None if key.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT) => {}
            None => return self.act(key.code),
        }
        None
    }

    fn act(&mut self, key: KeyCode) -> Option<Command> {
        let is_heading = |_: &Self, row: &Row| row.content == Content::File;
        let is_hunk = |page: &Self, row: &Row| {
            row.line().is_some_and(|at| page.diff.files[at.file].lines[at.line].kind == Kind::Hunk)
        };
        match key {
            KeyCode::Esc if self.selected_from.is_some() => self.selected_from = None,
            KeyCode::Esc if !self.query.is_empty() => self.query.clear(),
            KeyCode::Esc | KeyCode::Char('q') => return Some(Command::Quit),
            KeyCode::Tab | KeyCode::Char('J') => self.jump_to_next(Direction::Forward, is_heading),
            KeyCode::BackTab | KeyCode::Char('K') => self.jump_to_next(Direction::Backward, is_heading),
            KeyCode::Char(']') => self.jump_to_next(Direction::Forward, is_hunk),
            KeyCode::Char('[') => self.jump_to_next(Direction::Backward, is_hunk),
            KeyCode::Char('f') if !self.diff.files.is_empty() => {
                self.mode = Mode::Files { from: self.cursor };
                self.jump_to_file(self.current_file().unwrap_or(0));
            }
            KeyCode::Char('/') => self.mode = Mode::Searching { input: Input::default(), from: self.cursor },
            KeyCode::Char('n') => self.find(self.cursor + 1, Direction::Forward),
            KeyCode::Char('N') => self.find(self.cursor, Direction::Backward),
            KeyCode::Char('v') => self.selected_from = self.selected_from.xor(Some(self.cursor)),
            KeyCode::Char('c') | KeyCode::Enter => self.start_comment(),
            KeyCode::Char('x') | KeyCode::Delete => return self.delete_comment(),
            KeyCode::Char('u') => return self.deleted.pop().map(Command::Save),
            KeyCode::Char('S') if self.comments.is_empty() => self.inform("There are no comments; c writes one."),
            KeyCode::Char('S') => self.mode = Mode::Sending { scroll: 0 },
            KeyCode::Char('e') => {
                return self.place().map(|(path, line)| Command::Edit { path: path.into(), line: line.max(1) });
            }
            KeyCode::Char('m') => return Some(Command::MarkReviewed),
            KeyCode::Char('r') => return Some(Command::Load(self.since)),
            KeyCode::Char(digit @ '1'..='4') => return Some(Command::Load(BASELINES[digit as usize - '1' as usize].0)),
            KeyCode::Char('?') => self.mode = Mode::Help { scroll: 0 },
            _ => {}
        }
        None
    }

    fn inform(&mut self, text: impl Into<String>) {
        self.say(Message::Info(text.into()));
    }

    fn jump_to_next(&mut self, direction: Direction, is_wanted: impl Fn(&Self, &Row) -> bool) {
        let is_wanted = |at: &usize| is_wanted(self, &self.rows[*at]);
        let found = match direction {
            Direction::Forward => (self.cursor + 1..self.rows.len()).find(is_wanted),
            Direction::Backward => (0..self.cursor).rfind(is_wanted),
        };
        if let Some(row) = found {
            self.jump_to(row);
        }
    }

    fn search(&mut self, key: KeyEvent, mut input: Input, from: usize) {
        match key.code {
            KeyCode::Enter => return,
            KeyCode::Esc => input.reset(),
            _ => _ = input.handle_event(&Event::Key(key)),
        }
        self.query = text::shown(input.value());
        self.move_to(from);
        self.find(from, Direction::Forward);
        if key.code != KeyCode::Esc {
            self.mode = Mode::Searching { input, from };
        }
    }

    /// Goes round the end, as a pager does.
    fn find(&mut self, from: usize, direction: Direction) {
        if self.query.is_empty() {
            return;
        }
        // A line that wraps is searched once, and found in the row where a match starts.
        let mut searched = (None, Vec::new());
        let mut is_match = |at: &usize| {
            let row = &self.rows[*at];
            let file = row.file.map(|file| &self.diff.files[file]);
            match (&row.content, file) {
                (Content::Code { line, part }, Some(file)) => {
                    if searched.0 != row.line() {
                        searched = (row.line(), text::find(&file.lines[*line].shown, &self.query));
                    }
                    searched.1.iter().any(|found| part.contains(&found.start))
                }
                (Content::File, Some(file)) => !text::find(&file.path, &self.query).is_empty(),
                (Content::Comment { text, .. }, _) => !text::find(text, &self.query).is_empty(),
                _ => false,
            }
        };
        let from = from.min(self.rows.len());
        let mut order = (from..self.rows.len()).chain(0..from);
        let found =
            if direction == Direction::Forward { order.find(&mut is_match) } else { order.rfind(&mut is_match) };
        match found {
            Some(row) => self.move_to(row),
            None => self.inform(format!("Not found: {}", self.query)),
        }
    }

    fn comment_at_cursor(&self) -> Option<Comment> {
        match self.rows.get(self.cursor)?.content {
            Content::Comment { index, .. } => Some(self.comments[index].clone()),
            _ => None,
        }
    }

    fn start_comment(&mut self) {
        if let Some(comment) = self.comment_at_cursor().filter(|_| self.selected_from.is_none()) {
            return self.edit_comment(comment);
        }
        let rows = self.rows.get(self.selection()).unwrap_or_default();
        let mut files = rows.iter().filter_map(|row| row.file);
        let Some(file) = files.next() else { return self.inform("Move to a line to comment on it.") };
        if files.any(|other| other != file) {
            return self.inform("A comment is on one file; select fewer lines.");
        }
        let lines = || rows.iter().filter_map(Row::line).map(|at| at.line);
        let lines = lines().min().zip(lines().max()).map(|(first, last)| first..=last);
        self.edit_comment(Comment::on(&self.diff.files[file], lines));
    }

    fn write(&mut self, key: KeyEvent, comment: Comment, mut input: Input) -> Option<Command> {
        match (key.code, key.modifiers) {
            (KeyCode::Esc, _) => {
                // Kept, so that a slip of the finger loses no words.
                if input.value() != comment.text && !input.value().trim().is_empty() {
                    self.deleted.push(Comment { text: input.value().into(), ..comment });
                    self.inform("Not saved; u saves it after all.");
                }
                return None;
            }
            (KeyCode::Enter, KeyModifiers::NONE) => {
                self.selected_from = None;
                return match input.value().trim() {
                    "" if comment.id.is_empty() => None,
                    "" => self.delete(comment),
                    text => Some(Command::Save(Comment { text: text.into(), ..comment })),
                };
            }
            (KeyCode::Enter, _) | (KeyCode::Char('j'), KeyModifiers::CONTROL) => {
                input.handle(InputRequest::InsertChar('\n'));
            }
            _ => _ = input.handle_event(&Event::Key(key)),
        }
        self.mode = Mode::Commenting { comment, input };
        None
    }

    fn delete_comment(&mut self) -> Option<Command> {
        let comment = self.comment_at_cursor();
        if comment.is_none() {
            self.inform("Move to a comment to delete it.");
        }
        self.delete(comment?)
    }

    fn delete(&mut self, comment: Comment) -> Option<Command> {
        self.deleted.push(comment.clone());
        self.inform("Deleted; u brings it back.");
        Some(Command::Delete(comment))
    }

    pub(super) fn ordered_comments(&self) -> Vec<Comment> {
        let mut comments = self.comments.clone();
        comments.sort_by(|a, b| (&a.path, a.first).cmp(&(&b.path, b.first)));
        comments
    }

    /// Pasted text is never taken for keys.
    fn paste(&mut self, pasted: &str) {
        let (Mode::Searching { input, .. } | Mode::Commenting { input, .. }) = &mut self.mode else { return };
        let pasted = zentry_engine::text::prose(&pasted.replace("\r\n", "\n").replace('\r', "\n"));
        let chars = || input.value().chars();
        let value = chars().take(input.cursor()).chain(pasted.chars()).chain(chars().skip(input.cursor())).collect();
        *input = Input::new(value).with_cursor(input.cursor() + pasted.chars().count());
        if matches!(self.mode, Mode::Searching { .. }) {
            self.press(KeyCode::Null.into());
        }
    }

    fn point(&mut self, mouse: MouseEvent) -> Option<Command> {
        let position = Position::new(mouse.column, mouse.row);
        let click = self.clicks.iter().rev().find(|(area, _)| area.contains(position)).map(|(_, click)| *click);
        let is_reading = matches!(self.mode, Mode::Reading);
        let scrolls_body = is_reading || matches!(self.mode, Mode::Commenting { .. });
        match (mouse.kind, click) {
            (MouseEventKind::ScrollDown, _) if scrolls_body => self.scroll(WHEEL_ROWS),
            (MouseEventKind::ScrollUp, _) if scrolls_body => self.scroll(-WHEEL_ROWS),
            (MouseEventKind::ScrollDown, _) => return self.press(KeyCode::Down.into()),
            (MouseEventKind::ScrollUp, _) => return self.press(KeyCode::Up.into()),
            (MouseEventKind::Down(MouseButton::Left), Some(Click::Key(key))) => return self.press(key.into()),
            (MouseEventKind::Down(MouseButton::Left), Some(Click::File(file)))
                if is_reading || matches!(self.mode, Mode::Files { .. }) =>
            {
                self.mode = Mode::Reading;
                self.jump_to_file(file);
            }
            // The rows must not scroll away under the pointer.
            (MouseEventKind::Down(MouseButton::Left), Some(Click::Row(row))) if is_reading => {
                (self.cursor, self.selected_from) = (row.min(self.rows.len().saturating_sub(1)), None);
            }
            (MouseEventKind::Drag(MouseButton::Left), Some(Click::Row(row))) if is_reading && row != self.cursor => {
                self.selected_from.get_or_insert(self.cursor);
                self.move_to(row);
            }
            _ => {}
        }
        None
    }
}
