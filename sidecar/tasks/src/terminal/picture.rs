//! The screen as one viewer sees it, and the sequences that draw it there.

use std::fmt::Write;

use unicode_width::UnicodeWidthChar;

use super::grid::Place;
use super::row::{Cell, Row};
use super::screen::{Modes, Screen};
use super::style::Style;
use crate::Size;

#[derive(Debug, PartialEq)]
pub struct Picture {
    /// Each draws a row from its first column.
    rows: Vec<String>,
    cursor: Place,
    modes: Modes,
    bells: u64,
}

impl Picture {
    /// A notice takes the last row. What does not fit is cut so that the cursor's row shows.
    pub(super) fn of(screen: &Screen, size: Size, notice: Option<&str>) -> Self {
        let (cols, height) = (usize::from(size.cols), usize::from(size.rows) - usize::from(notice.is_some()));
        let top = (screen.cursor.y + 1).saturating_sub(height);
        let blank = Row::default();
        let rows = (top..top + height).map(|y| draw_row(screen.grid.rows.get(y).unwrap_or(&blank), cols));
        Self {
            rows: rows.chain(notice.map(|notice| draw_notice(notice, cols))).collect(),
            cursor: Place { x: screen.cursor.x.min(screen.grid.cols - 1), y: screen.cursor.y - top },
            modes: screen.modes,
            bells: screen.bells,
        }
    }

    /// What turns a terminal that shows `shown`, or anything at all, into this.
    pub fn drawing(&self, shown: Option<&Self>) -> String {
        // With wrapping off, a character that the viewer takes for wider cannot scroll its screen.
        let mut drawing = String::from("\x1b[?25l\x1b[?7l");
        for (y, row) in self.rows.iter().enumerate() {
            if shown.and_then(|shown| shown.rows.get(y)) != Some(row) {
                _ = write!(drawing, "\x1b[{}H{row}", y + 1);
            }
        }
        if shown.is_none_or(|shown| shown.modes != self.modes) {
            drawing += &draw_modes(self.modes);
        }
        if shown.is_some_and(|shown| shown.bells < self.bells) {
            drawing.push('\x07');
        }
        let show_cursor = if self.modes.cursor_hidden { "" } else { "\x1b[?25h" };
        drawing + &format!("\x1b[?7h\x1b[{};{}H{show_cursor}", self.cursor.y + 1, self.cursor.x + 1)
    }
}

fn draw_row(row: &Row, cols: usize) -> String {
    let fitting = &row.cells()[..row.cells().len().min(cols - usize::from(row.is_right_half(cols)))];
    let end = fitting.iter().rposition(|cell| *cell != Cell::blank(Style::default())).map_or(0, |last| last + 1);
    let (mut drawing, mut style, mut unsure) = (String::new(), Style::default(), false);
    for (x, cell) in fitting[..end].iter().enumerate().filter(|(_, cell)| !cell.is_right_half()) {
        if unsure {
            _ = write!(drawing, "\x1b[{}G", x + 1);
        }
        if cell.style != style {
            style = cell.style;
            _ = write!(drawing, "{style}");
        }
        let text = String::from_utf8_lossy(cell.text());
        match text.char_indices().nth(1).filter(|_| x + 1 == cols) {
            None => drawing += &text,
            // These could widen it past the edge.
            Some((marks, _)) if text.contains(['\u{200d}', '\u{fe0f}']) => drawing += &text[..marks],
            // With wrapping off, the last column's marks would go to the one before.
            Some(_) => _ = write!(drawing, "\x1b[?7h{text}\x1b[?7l"),
        }
        // Terminals differ on the width of emoji and of joined characters.
        unsure = cell.text().len() > 3;
    }
    drawing + if end < cols { "\x1b[m\x1b[K" } else { "\x1b[m" }
}

fn draw_notice(notice: &str, cols: usize) -> String {
    let (mut drawing, mut room) = (String::from("\x1b[7m"), cols);
    // Control characters have no width, and so are left out.
    for (character, width) in notice.chars().filter_map(|character| Some((character, character.width()?))) {
        let Some(left) = room.checked_sub(width) else { break };
        drawing.push(character);
        room = left;
    }
    drawing + &" ".repeat(room) + "\x1b[m"
}

fn draw_modes(modes: Modes) -> String {
    let keypad = if modes.application_keypad { '=' } else { '>' };
    let mut drawing = format!("\x1b{keypad}\x1b[{} q\x1b[?9;1000;1002;1003;1005;1006l", modes.cursor_shape);
    let switches = [(1, modes.application_cursor), (1004, modes.focus_reports), (2004, modes.bracketed_paste)];
    let mouse = modes.mouse.into_iter().chain(modes.mouse_encoding).map(|mode| (mode, true));
    for (mode, on) in switches.into_iter().chain(mouse) {
        _ = write!(drawing, "\x1b[?{mode}{}", if on { 'h' } else { 'l' });
    }
    drawing
}
