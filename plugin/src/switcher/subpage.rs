//! A page that takes the inbox's place until it is done: a question, a queue, a form.

use std::fmt;

use zentry_wire::Error;
use zentry_wire::plugin::{Draft, Intent};

use super::Target;
use super::calls::{Calls, Response, Ticket};
use super::drafts::Drafts;
use crate::app::Scene;
use crate::board::Board;
use crate::host::Key;
use crate::line::{Line, paragraph};
use crate::look;
use crate::methods::Call;
use crate::theme::Tone;

/// What outlives a page.
#[derive(Debug, Default)]
pub struct Shared {
    pub calls: Calls,
    pub drafts: Drafts,
}

#[derive(Debug)]
pub enum Flow {
    /// The page has no use for it. A key then goes to the page's text box.
    Ignored,
    Stay,
    Back,
    /// Back, with this to say, and on to the next row that waits.
    Next(String),
    Open(Intent),
    /// Back at once, while the call runs. If it fails, the page returns with its text.
    Submit(Submission),
}

#[derive(Debug)]
pub struct Submission {
    pub call: Call,
    pub draft: Draft,
    /// What is being started.
    pub what: String,
}

/// As a supertrait it would keep the formatting of every page and its data in the binary.
impl fmt::Debug for dyn Subpage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Subpage")
    }
}

pub trait Subpage {
    fn press(&mut self, key: &Key, shared: &mut Shared) -> Flow;

    /// A click on a [`Target::Item`].
    fn choose(&mut self, _item: usize, _shared: &mut Shared) -> Flow {
        Flow::Stay
    }

    fn respond(&mut self, ticket: Ticket, response: &Response, shared: &mut Shared) -> Flow;

    /// The key of the draft that has the keyboard.
    fn focused_draft(&self) -> Option<String> {
        None
    }

    fn edited(&mut self, _shared: &mut Shared) {}

    /// Its submission failed.
    fn refused(&mut self, _error: &Error, _shared: &mut Shared) {}

    fn hints(&self) -> String;

    fn draw(&mut self, scene: &Scene<'_>, room: usize, shared: &mut Shared) -> Vec<Line<Target>>;
}

/// How the user knows a row: `NAME in PROJECT`.
pub fn name_of(board: &Board, id: &str) -> String {
    match board.all().find(|row| row.id == id) {
        Some(row) if row.name.is_some() || row.group.is_empty() => look::title(row).0.into(),
        Some(row) => format!("{} in {}", row.label, row.group),
        None => "the agent".into(),
    }
}

/// A rule across the page with a heading in it.
pub fn heading(words: &str, columns: usize) -> Line<Target> {
    rule(Line::new(columns).add("─ ", Tone::Faint).add(words, Tone::Accent).add(" ", Tone::Plain), 0)
}

/// Fills a line with a rule, until `reserved` columns are left.
pub fn rule(line: Line<Target>, reserved: usize) -> Line<Target> {
    let length = line.left().saturating_sub(reserved);
    line.add(&"─".repeat(length), Tone::Faint)
}

pub fn complaint(message: Option<&str>, columns: usize) -> Vec<Line<Target>> {
    paragraph(message.unwrap_or_default(), Tone::Blocked, columns, 1, 4)
}

/// The start of a list's line, with a bar if it is the selected one.
pub fn item(columns: usize, index: usize, selected: bool) -> Line<Target> {
    let line = Line::new(columns).selected(selected).leads_to(Target::Item(index));
    line.add(if selected { "▎" } else { " " }, Tone::Accent)
}

/// A text box in at most `room` lines, with its message under it.
pub fn text_box(shared: &mut Shared, key: &str, placeholder: &str, columns: usize, room: usize) -> Vec<Line<Target>> {
    let editor = shared.drafts.editor(key);
    let mut message = complaint(editor.message.as_deref(), columns);
    message.truncate(room.saturating_sub(1));
    let start = Line::new(columns).add(" › ", Tone::Accent);
    let mut lines = editor.draw(start, room - message.len(), placeholder, true);
    lines.extend(message);
    lines
}
