//! Under the inbox's list: the selected row's final answer or question, its live screen, and its details.

use std::ops::Range;

use zentry_wire::plugin::{Preview, Row};
use zentry_wire::{Millis, State};

use super::calls::{self, Calls, Response, Ticket};
use super::subpage::rule;
use super::{Target, methods};
use crate::host::Key;
use crate::line::Line;
use crate::text;
use crate::theme::Tone;

/// From this width the text and the screen stand side by side.
const BESIDE_FROM: usize = 90;
/// Holding an arrow key down must not start a read of every transcript.
const MOST_READS: usize = 3;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum View {
    /// The answer or the question, or with neither the screen.
    #[default]
    Text,
    Screen,
    Details,
}

/// A row's text is read again when any of this changes.
#[derive(Debug, Clone, PartialEq)]
struct Subject {
    id: String,
    blocked: bool,
    since: Option<Millis>,
    summary: Option<String>,
}

impl Subject {
    fn of(row: &Row) -> Option<Self> {
        let blocked = row.state == Some(State::Blocked);
        let summary = if blocked { &row.detail } else { &row.answer };
        (row.agent && (blocked || matches!(row.state, Some(State::Done | State::Idle)))).then(|| Self {
            id: row.id.clone(),
            blocked,
            since: row.since,
            summary: summary.clone(),
        })
    }
}

#[derive(Debug, Default)]
pub struct Panel {
    pub view: View,
    pub preview: Preview,
    subject: Option<Subject>,
    /// The subject's text has been asked for.
    asked: bool,
    reads: Vec<(Ticket, Subject)>,
    text: String,
    /// Why there is no answer.
    note: Option<String>,
    /// The text's lines at some width, since a long answer takes the interpreter long to wrap.
    wrapped: Option<(usize, Vec<String>)>,
    scroll: usize,
    /// How many lines were in view, and how many there are.
    extent: (usize, usize),
}

/// Keeps each line's indent, so that code and lists stay readable.
pub fn wrap(prose: &str, room: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for line in prose.replace('\t', "    ").lines() {
        let indent = " ".repeat((line.len() - line.trim_start_matches(' ').len()).min(room / 2));
        let pieces = text::wrap(line, room - indent.len(), usize::MAX);
        lines.extend(pieces.is_empty().then(String::new));
        lines.extend(pieces.into_iter().map(|piece| format!("{indent}{piece}")));
    }
    lines
}

impl Panel {
    /// Asks for the row's text, unless it has been.
    pub fn follow(&mut self, row: &Row, calls: &mut Calls) {
        let subject = Subject::of(row);
        if subject != self.subject {
            self.set_text(subject.as_ref().and_then(|subject| subject.summary.clone()).unwrap_or_default());
            (self.subject, self.asked, self.note, self.scroll) = (subject, false, None, 0);
        }
        if let Some(subject) = self.subject.as_ref().filter(|_| !self.asked && self.reads.len() < MOST_READS) {
            let call = if subject.blocked { methods::question(&row.id) } else { methods::last_answer(&row.id) };
            self.reads.push((calls.query(call), subject.clone()));
            self.asked = true;
        }
    }

    fn set_text(&mut self, text: String) {
        (self.text, self.wrapped) = (text, None);
    }

    pub fn respond(&mut self, ticket: Ticket, response: &Response) {
        let Some(at) = self.reads.iter().position(|(read, _)| *read == ticket) else { return };
        if Some(self.reads.remove(at).1) != self.subject {
            return;
        }
        match calls::parse::<methods::RowText>(response) {
            Ok(methods::RowText { answer: Some(text), .. } | methods::RowText { question: Some(text), .. }) => {
                self.set_text(text)
            }
            Ok(read) => self.note = read.answer_note,
            Err(error) => self.note = Some(error.message),
        }
    }

    pub fn next_view(&mut self) {
        self.show(match self.view {
            View::Text if !self.text.is_empty() => View::Screen,
            View::Text | View::Screen => View::Details,
            View::Details => View::Text,
        });
    }

    pub fn show(&mut self, view: View) {
        (self.view, self.scroll) = (view, 0);
    }

    pub fn overflows(&self) -> bool {
        self.extent.1 > self.extent.0
    }

    pub fn scroll_by(&mut self, lines: isize) {
        self.scroll = self.scroll.saturating_add_signed(lines).min(self.extent.1);
    }

    /// The lines that a key scrolls by, if it is one that does. With nothing to scroll, the page keys are the list's.
    pub fn scrolled_by(&self, key: &Key) -> Option<isize> {
        let page = self.extent.0.saturating_sub(1).max(1) as isize;
        match key {
            Key::PageUp if self.overflows() => Some(-page),
            Key::PageDown if self.overflows() => Some(page),
            Key::Chord(spelled) if spelled == "Shift Up" => Some(-1),
            Key::Chord(spelled) if spelled == "Shift Down" => Some(1),
            _ => None,
        }
    }

    pub fn hide(&mut self) {
        self.extent = (0, 0);
    }

    fn window(&mut self, count: usize, room: usize) -> Range<usize> {
        (self.extent, self.scroll) = ((room, count), self.scroll.min(count.saturating_sub(room)));
        self.scroll..count.min(self.scroll + room)
    }

    /// `room` counts the line of tabs too.
    pub fn draw(&mut self, row: &Row, columns: usize, room: usize) -> Vec<Line<Target>> {
        let room = room.saturating_sub(1);
        let view = if self.view == View::Text && self.text.is_empty() { View::Screen } else { self.view };
        let is_beside = view == View::Text && columns >= BESIDE_FROM;
        let start = || Line::new(columns).leads_to(Target::Panel);
        let mut body: Vec<Line<Target>> = match view {
            View::Text => {
                let width = if is_beside { columns / 2 } else { columns };
                let room_for_text = width.saturating_sub(2);
                let wrapped = self.wrapped.take().filter(|(at, _)| *at == width);
                let (_, lines) = wrapped.unwrap_or_else(|| (width, self.lines(room_for_text)));
                let shown = &lines[self.window(lines.len(), room)];
                let body = (0..room).map(|at| shown.get(at).map_or("", String::as_str));
                let body = body
                    .map(|words| start().add(" ", Tone::Plain).cell(words, Tone::Plain, room_for_text + 1))
                    .collect();
                self.wrapped = Some((width, lines));
                body
            }
            View::Screen => {
                self.hide();
                (0..room).map(|_| start()).collect()
            }
            View::Details => {
                let mut lines = self.details(row, columns);
                lines.drain(self.window(lines.len(), room)).collect()
            }
        };
        if (is_beside || view == View::Screen) && self.preview.id == row.id {
            let mut screen = self.preview.lines[self.preview.lines.len().saturating_sub(room)..].iter();
            let add = |line: Line<Target>| match screen.next() {
                Some(words) => line.add("▏", Tone::Faint).add(words, Tone::Plain),
                None => line.add(if is_beside { "▏" } else { "" }, Tone::Faint),
            };
            body = body.into_iter().map(add).collect();
        }
        body.insert(0, self.tabs(view, is_beside, columns));
        body
    }

    fn is_question(&self) -> bool {
        self.subject.as_ref().is_some_and(|subject| subject.blocked)
    }

    fn lines(&self, room: usize) -> Vec<String> {
        if !self.is_question() {
            return wrap(&self.text, room);
        }
        // Only blank lines and rules go: a line of punctuation may be part of a command.
        let has_words = |line: &&str| line.contains(|c: char| !c.is_whitespace() && !('─'..='╿').contains(&c));
        self.text.lines().filter(has_words).flat_map(|line| text::fold(line, room)).collect()
    }

    fn details(&self, row: &Row, columns: usize) -> Vec<Line<Target>> {
        const LABEL: usize = 14;
        let known = self.preview.details.iter().filter(|_| self.preview.id == row.id);
        let note = self.note.as_deref().map(|note| (if self.is_question() { "question" } else { "answer" }, note));
        let mut lines = Vec::new();
        for (label, value) in known.map(|(label, value)| (label.as_str(), value.as_str())).chain(note) {
            for (index, words) in text::wrap(value, columns.saturating_sub(LABEL), 6).into_iter().enumerate() {
                let line = Line::new(columns).leads_to(Target::Panel).add(" ", Tone::Plain);
                lines.push(
                    line.cell(if index == 0 { label } else { "" }, Tone::Faint, LABEL - 1).add(words, Tone::Plain),
                );
            }
        }
        lines
    }

    fn tabs(&self, view: View, is_beside: bool, columns: usize) -> Line<Target> {
        let tab = |line: Line<Target>, tab: View, name: &str| {
            let tone = if tab == view { Tone::Accent } else { Tone::Faint };
            line.add("─", Tone::Faint).leads_to(Target::View(tab)).add(&format!(" {name} "), tone).leads_to(None)
        };
        let below = self.extent.1.saturating_sub(self.scroll + self.extent.0);
        let arrows = |line: Line<Target>, reserved: usize| {
            let arrows = [("↑", self.scroll, Key::PageUp), ("↓", below, Key::PageDown)].into_iter();
            let arrows = arrows.filter(|(_, count, _)| *count > 0 && self.overflows());
            let arrows: Vec<_> = arrows.map(|(arrow, count, key)| (format!(" {arrow} {count} "), key)).collect();
            let line = rule(line, reserved + 1 + arrows.iter().map(|(words, _)| text::width(words)).sum::<usize>());
            let add = |line: Line<Target>, (words, key): (String, Key)| {
                line.leads_to(Target::Key(key)).add(&words, Tone::Accent)
            };
            rule(arrows.into_iter().fold(line, add).leads_to(None), reserved)
        };
        let mut line = Line::new(columns);
        if !self.text.is_empty() {
            line = tab(line, View::Text, if self.is_question() { "Question" } else { "Answer" });
        }
        if is_beside {
            line = arrows(line, columns - columns / 2);
        }
        line = tab(tab(line, View::Screen, "Screen"), View::Details, "Details");
        if is_beside { rule(line, 0) } else { arrows(line, 0) }
    }
}
