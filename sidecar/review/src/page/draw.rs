//! Draws the header, the file list and the diff, in the terminal's own sixteen colours.

use std::ops::Range;

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::crossterm::event::KeyCode;
use ratatui::layout::Rect;
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Widget};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::rows::{self, Content};
use super::{BASELINES, Click, Mode, Page};
use crate::diff::{File, Kind};
use crate::syntax::LineAt;
use crate::{text, words};

/// From this width on, the files are listed beside the diff.
const WIDE: u16 = 100;
const LIST_WIDTH: u16 = 30;

pub(super) fn row_of(area: Rect, index: usize) -> Rect {
    Rect { y: area.y.saturating_add(index as u16), height: 1, ..area }.intersection(area)
}

impl Page {
    pub fn draw(&mut self, frame: &mut Frame<'_>) {
        let screen = frame.area();
        let footer = self.footer(screen);
        let middle = Rect { y: 1, height: screen.height.saturating_sub(1 + footer.lines.len() as u16), ..screen };
        let list_width = if screen.width >= WIDE && !self.diff.files.is_empty() { LIST_WIDTH } else { 0 };
        let body = Rect { x: list_width, width: screen.width - list_width, ..middle };
        let old = std::mem::replace(&mut self.body, body);
        if old.width != body.width {
            self.lay_out();
        } else if old.height != body.height {
            self.move_to(self.cursor);
        }
        self.clicks.clear();
        let buffer = frame.buffer_mut();
        self.draw_header(row_of(screen, 0), buffer);
        self.draw_body(buffer);
        if list_width > 0 {
            self.draw_files(Rect { width: list_width - 1, ..middle }, buffer);
            for index in 0..middle.height.into() {
                "│".dim().render(Rect { x: list_width - 1, width: 1, ..row_of(middle, index) }, buffer);
            }
        } else if matches!(self.mode, Mode::Files { .. }) {
            Clear.render(middle, buffer);
            self.draw_files(middle, buffer);
        }
        self.draw_overlay(middle, buffer);
        self.draw_footer(footer, frame);
    }

    fn draw_header(&mut self, area: Rect, buffer: &mut Buffer) {
        let files = &self.diff.files;
        let totals = counts(files.iter().map(|it| it.added).sum(), files.iter().map(|it| it.removed).sum());
        let mut right = Line::from(format!(" {}", text::count(files.len(), "file")));
        right.extend(totals);
        let mut tabs = Vec::new();
        for (digit, (since, name)) in ('1'..).zip(BASELINES) {
            let tab = match (since == self.since, area.width >= 76) {
                (true, true) => format!(" {digit} since {name} ").reversed(),
                (true, false) => format!(" since {name} ").reversed(),
                (false, true) => format!(" {digit} {name} ").dim(),
                (false, false) => continue,
            };
            tabs.push((digit, tab));
        }
        let tabs_width = tabs.iter().map(|(_, tab)| tab.width()).sum::<usize>() as u16;
        let room = usize::from(area.width.saturating_sub(tabs_width)).saturating_sub(right.width() + 2);
        let title = text::wrap(&self.title, room, text::Break::Anywhere).swap_remove(0);
        let end = if title.end < self.title.len() { '…' } else { ' ' };
        let mut left = Line::from(format!(" {}{end}", &self.title[title]).bold());
        left.extend(right);
        left.render(area, buffer);
        let mut x = area.width.saturating_sub(tabs_width);
        for (digit, tab) in tabs {
            let place = Rect { x, width: tab.width() as u16, ..area }.intersection(area);
            if matches!(self.mode, Mode::Reading) {
                self.clicks.push((place, Click::Key(KeyCode::Char(digit))));
            }
            x += place.width;
            tab.render(place, buffer);
        }
    }

    fn draw_files(&mut self, area: Rect, buffer: &mut Buffer) {
        let (current, height) = (self.current_file(), usize::from(area.height));
        let first = current.unwrap_or(0).saturating_sub(height / 2).min(self.diff.files.len().saturating_sub(height));
        self.clicks.retain(|(place, _)| !place.intersects(area));
        for (index, file) in self.diff.files.iter().enumerate().skip(first).take(height) {
            let place = row_of(area, index - first);
            let counts = Line::from_iter(counts(file.added, file.removed));
            let has_comments = self.comments.iter().any(|comment| comment.path == file.path);
            let path = text::tail(&text::shown(&file.path), usize::from(area.width).saturating_sub(counts.width() + 1));
            let style = match (current == Some(index), &self.mode) {
                (true, Mode::Files { .. }) => Style::new().reversed(),
                (true, _) => Style::new().bold(),
                (false, _) => Style::new(),
            };
            Line::from_iter([if has_comments { "•" } else { " " }.yellow(), Span::styled(path, style)])
                .render(place, buffer);
            counts.right_aligned().render(place, buffer);
            self.clicks.push((place, Click::File(index)));
        }
    }

    fn draw_body(&mut self, buffer: &mut Buffer) {
        let width = usize::from(self.body.width).saturating_sub(1);
        for (index, row) in self.rows.iter().enumerate().skip(self.top).take(self.body.height.into()) {
            let place = row_of(self.body, index - self.top);
            let file = row.file.map(|file| &self.diff.files[file]);
            // The top row names the file that has scrolled past it.
            let is_covered = index == self.top && !self.selection().contains(&index);
            let line = match (&row.content, file, row.line()) {
                (content, Some(file), _) if is_covered || *content == Content::File => file_line(file, width),
                (Content::Code { part, .. }, _, Some(at)) => self.code_line(at, part.clone()),
                (Content::Comment { text, .. }, ..) => Line::from_iter(["  ┃ ".yellow(), text.as_str().bold()]),
                (Content::Note(note), ..) => Line::from(note.as_str().italic()),
                _ => Line::default(),
            };
            line.render(Rect { x: place.x + 1, width: width as u16, ..place }, buffer);
            if self.selection().contains(&index) {
                if index == self.cursor { "▶" } else { "┃" }.cyan().render(place, buffer);
                let numbers = file.filter(|_| row.line().is_some()).map_or(0, rows::gutter).saturating_sub(4);
                let numbers = Rect { x: place.x + 1, width: numbers as u16, ..place }.intersection(place);
                buffer.set_style(numbers, Style::new().reversed());
            }
            self.clicks.push((place, Click::Row(index)));
        }
    }

    fn code_line(&self, at: LineAt, part: Range<usize>) -> Line<'_> {
        let file = &self.diff.files[at.file];
        let (line, digits) = (&file.lines[at.line], rows::gutter(file) - 4);
        let base = match line.kind {
            Kind::Hunk => return Line::from(line.shown.as_str().cyan().dim()),
            Kind::Remark => return Line::from(line.shown.as_str().dim().italic()),
            Kind::Added => Style::new().green(),
            Kind::Removed => Style::new().red(),
            Kind::Context => Style::new(),
        };
        let number = if part.start == 0 { line.number.to_string() } else { "↪".into() };
        let (number_style, sign) = match line.kind {
            Kind::Context => (base.dim(), Span::raw(" ")),
            _ => (base, Span::styled(line.sign().to_string(), base.reversed())),
        };
        let mut drawn = Line::from_iter([Span::styled(format!("{number:>digits$} "), number_style), sign, " ".into()]);
        let (changed, found) = (words::changed(&file.lines, at.line), text::find(&line.shown, &self.query));
        let syntax = self.colours.get(&at).map_or(&[][..], Vec::as_slice);
        drawn.extend(line.shown[part.clone()].grapheme_indices(true).map(|(offset, grapheme)| {
            let covers = |range: &Range<usize>| range.contains(&(part.start + offset));
            let style = if found.iter().any(covers) {
                Style::new().fg(Color::Yellow).reversed()
            } else if changed.iter().any(covers) {
                base.reversed()
            } else {
                let style = syntax.iter().find(|(range, _)| covers(range)).map_or(base, |(_, it)| base.patch(*it));
                // A new comment must be read like any new line.
                if line.kind == Kind::Added { style.not_dim() } else { style }
            };
            Span::styled(grapheme, style)
        }));
        drawn
    }
}

fn counts(added: usize, removed: usize) -> Vec<Span<'static>> {
    let added = (added > 0).then(|| format!(" +{added}").green());
    added.into_iter().chain((removed > 0).then(|| format!(" −{removed}").red())).collect()
}

fn file_line(file: &File, width: usize) -> Line<'static> {
    let counts = counts(file.added, file.removed);
    let room = width.saturating_sub(counts.iter().map(Span::width).sum());
    let mut line = Line::from(text::tail(&text::shown(&file.path), room).bold());
    line.extend(counts);
    let status = if file.status.is_empty() { String::new() } else { format!(" {}", text::shown(&file.status)) };
    let rule = "─".repeat(width.saturating_sub(line.width() + status.width() + 1));
    line.extend([status.yellow(), format!(" {rule}").dim()]);
    line
}
