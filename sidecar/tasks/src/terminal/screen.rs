//! The cursor and the modes, and what text and motions do under them.

use std::ops::Range;

use unicode_width::UnicodeWidthChar;

use super::Effects;
use super::grid::{Grid, Past, Place};
use super::row::Cell;
use super::style::Style;

const JOINER: char = '\u{200d}';
/// What `_` to `~` stand for in the line-drawing character set.
const LINE_DRAWING: [char; 32] = [
    ' ', '◆', '▒', '␉', '␌', '␍', '␊', '°', '±', '␤', '␋', '┘', '┐', '┌', '└', '┼', '⎺', '⎻', '─', '⎼', '⎽', '├', '┤',
    '┴', '┬', '│', '≤', '≥', 'π', '≠', '£', '·',
];

/// What is saved with the cursor.
#[derive(Debug, Clone, Copy, Default)]
pub struct Pen {
    pub style: Style,
    /// For each of the two character sets.
    pub draws_lines: [bool; 2],
    pub shifted: bool,
    /// Rows count from the top of the scrolling region.
    pub origin: bool,
}

/// The modes that a viewer's terminal must share.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Modes {
    pub application_cursor: bool,
    pub application_keypad: bool,
    pub bracketed_paste: bool,
    pub focus_reports: bool,
    pub cursor_hidden: bool,
    pub cursor_shape: u16,
    /// The numbers of the private modes that chose them.
    pub mouse: Option<u16>,
    pub mouse_encoding: Option<u16>,
}

#[derive(Debug, Default)]
pub struct Screen {
    pub grid: Grid,
    /// The main screen, while the alternate one shows.
    pub hidden: Option<Grid>,
    pub cursor: Place,
    pub pen: Pen,
    pub saved: (Place, Pen),
    saved_for_main: Option<(Place, Style)>,
    pub region: Range<usize>,
    pub tabs: Vec<bool>,
    pub inserts: bool,
    pub wraps: bool,
    pub modes: Modes,
    /// The character just written, which `ESC [ b` repeats.
    pub last: Option<char>,
    pub bells: u64,
    /// The parser has passed something on.
    pub heard: bool,
    pub effects: Effects,
}

fn usual_tabs(cols: usize) -> Vec<bool> {
    (0..cols).map(|column| column % 8 == 0).collect()
}

impl Screen {
    pub fn new(cols: usize, rows: usize) -> Self {
        let grid = Grid::new(cols, rows, Some(Past::default()));
        Self { grid, region: 0..rows, tabs: usual_tabs(cols), wraps: true, ..Self::default() }
    }

    pub fn height(&self) -> usize {
        self.grid.rows.len()
    }

    pub fn past(&mut self) -> Option<&mut Past> {
        self.hidden.as_mut().unwrap_or(&mut self.grid).past.as_mut()
    }

    pub fn resize(&mut self, cols: usize, rows: usize) {
        if cols != self.grid.cols {
            self.tabs = usual_tabs(cols);
        }
        if rows != self.height() {
            self.region = 0..rows;
        }
        self.cursor = self.grid.resize(cols, rows, self.cursor);
    }

    /// Leaves the text and the cursor's place.
    pub fn reset_modes(&mut self) {
        (self.pen, self.saved, self.region) = (Pen::default(), Default::default(), 0..self.height());
        (self.inserts, self.wraps) = (false, true);
        (self.modes.application_cursor, self.modes.application_keypad, self.modes.cursor_hidden) = Default::default();
    }

    pub fn reset(&mut self) {
        self.reset_modes();
        (self.modes, self.cursor, self.tabs) = (Modes::default(), Place::default(), usual_tabs(self.grid.cols));
        self.grid.clear_all(Style::default());
    }

    #[inline]
    pub fn write(&mut self, character: char) {
        let Place { x, y } = self.cursor;
        let is_plain = matches!(character, ' '..='~') && self.pen.draws_lines == [false; 2] && !self.inserts;
        if is_plain && x + 1 < self.grid.cols && self.grid.rows[y].append(x, Cell::new(character, self.pen.style)) {
            self.cursor.x += 1;
        } else {
            self.write_any(character);
        }
    }

    fn write_any(&mut self, character: char) {
        let character = match character {
            '_'..='~' if self.pen.draws_lines[usize::from(self.pen.shifted)] => {
                LINE_DRAWING[character as usize - '_' as usize]
            }
            _ => character,
        };
        let Some(width) = character.width().map(|width| width.min(2)) else { return };
        let (Place { x, y }, cols) = (self.cursor, self.grid.cols);
        let row = &mut self.grid.rows[y];
        let is_open = |cell: &Cell| cell.text().ends_with(JOINER.encode_utf8(&mut [0; 3]).as_bytes());
        // Only pictographs are joined into one; a script's letters keep their own cells.
        let joins = width == 0 || character > JOINER && row.before(x).is_some_and(is_open);
        if joins && row.join(x, character) || width == 0 {
            return;
        }
        if x + width > cols {
            if !self.wraps {
                return;
            }
            row.wrapped = true;
            self.line_feed(Style::default());
            self.cursor.x = 0;
        }
        let Place { x, y } = self.cursor;
        if self.inserts {
            self.grid.rows[y].insert(x..x + width, cols, Style::default());
        }
        self.grid.rows[y].put(x, Cell::new(character, self.pen.style), width);
        self.cursor.x = (x + width).min(cols - usize::from(!self.wraps));
    }

    pub fn line_feed(&mut self, fill: Style) {
        if self.cursor.y + 1 == self.region.end {
            self.grid.scroll(self.region.clone(), fill);
        } else if self.cursor.y + 1 < self.height() {
            self.cursor.y += 1;
        }
    }

    pub fn reverse_line_feed(&mut self) {
        match self.cursor.y == self.region.start {
            true => self.grid.insert(self.region.clone(), 1, self.pen.style.backdrop()),
            false => self.cursor.y = self.cursor.y.saturating_sub(1),
        }
    }

    pub fn backspace(&mut self) {
        match self.cursor {
            Place { x: 1.., .. } => self.cursor.x -= 1,
            Place { y: y @ 1.., .. } if self.grid.rows[y - 1].wrapped => self.go(usize::MAX, y - 1),
            _ => {}
        }
    }

    pub fn tab(&mut self) {
        let last = self.grid.cols - 1;
        if self.cursor.x < last {
            self.cursor.x = (self.cursor.x + 1..last).find(|column| self.tabs[*column]).unwrap_or(last);
        }
    }

    pub fn back_tab(&mut self) {
        self.cursor.x = self.tabs[..self.cursor.x.min(self.grid.cols - 1)].iter().rposition(|tab| *tab).unwrap_or(0);
    }

    pub fn set_tab(&mut self, set: bool) {
        if let Some(tab) = self.tabs.get_mut(self.cursor.x) {
            *tab = set;
        }
    }

    /// As near as the screen allows.
    pub fn go(&mut self, x: usize, y: usize) {
        self.cursor = Place { x: x.min(self.grid.cols - 1), y: y.min(self.height() - 1) };
    }

    /// The row that a program means by this number.
    pub fn addressed(&self, y: usize) -> usize {
        let rows = if self.pen.origin { self.region.clone() } else { 0..self.height() };
        (rows.start + y).min(rows.end - 1)
    }

    pub fn up(&mut self, x: usize, count: usize) {
        let top = if self.cursor.y < self.region.start { 0 } else { self.region.start };
        self.go(x, self.cursor.y.saturating_sub(count).max(top));
    }

    pub fn down(&mut self, x: usize, count: usize) {
        self.go(x, (self.cursor.y + count).min(self.floor() - 1));
    }

    /// The end of the region, or of the screen for a cursor below that.
    fn floor(&self) -> usize {
        if self.cursor.y < self.region.end { self.region.end } else { self.height() }
    }

    /// The rows that move when one is inserted or deleted at the cursor.
    pub fn rows_from_cursor(&self) -> Range<usize> {
        self.cursor.y..if self.region.contains(&self.cursor.y) { self.region.end } else { self.height() }
    }

    pub fn restore_cursor(&mut self) {
        self.pen = self.saved.1;
        self.go(self.saved.0.x, self.saved.0.y);
    }

    pub fn show_alternate(&mut self, save_cursor: bool) {
        if self.hidden.is_none() {
            if save_cursor {
                self.saved_for_main = Some((self.cursor, self.pen.style));
            }
            self.grid.start_line(0);
            let alternate = Grid::new(self.grid.cols, self.height(), None);
            self.hidden = Some(std::mem::replace(&mut self.grid, alternate));
        }
    }

    pub fn show_main(&mut self, restore_cursor: bool) {
        if let Some(saved) = self.saved_for_main.filter(|_| restore_cursor) {
            (self.cursor, self.pen.style) = saved;
        }
        if let Some(mut main) = self.hidden.take() {
            self.cursor = main.resize(self.grid.cols, self.height(), self.cursor);
            self.grid = main;
        }
        self.go(self.cursor.x, self.cursor.y);
    }
}
