//! The rows of one screen, and those that have just scrolled off it.

use std::collections::VecDeque;
use std::ops::Range;

use super::row::Row;
use super::style::Style;

/// Rows that stay in memory after scrolling off, so that a screen that grows can show them again.
const RECENT_ROWS: usize = 64;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Place {
    /// One past the last column, after a character was written there.
    pub x: usize,
    pub y: usize,
}

#[derive(Debug, Default)]
pub struct Grid {
    pub cols: usize,
    pub rows: VecDeque<Row>,
    /// None on the alternate screen.
    pub past: Option<Past>,
}

#[derive(Debug, Default)]
pub struct Past {
    pub recent: VecDeque<Row>,
    /// How many of those a taller screen takes back. Rows that were cleared away stay away.
    pub returnable: usize,
    /// The text of older rows, until it is taken.
    pub text: Vec<u8>,
}

impl Past {
    /// Returns a row that is no longer needed.
    pub fn keep(&mut self, row: Row) -> Option<Row> {
        self.recent.push_back(row);
        self.returnable = RECENT_ROWS.min(self.returnable + 1);
        let oldest = (self.recent.len() > RECENT_ROWS).then(|| self.recent.pop_front())??;
        write_line(&oldest, &mut self.text);
        Some(oldest)
    }
}

fn write_line(row: &Row, text: &mut Vec<u8>) {
    row.write_text(text);
    if !row.wrapped {
        text.push(b'\n');
    }
}

impl Grid {
    pub fn new(cols: usize, rows: usize, past: Option<Past>) -> Self {
        Self { cols, rows: vec![Row::default(); rows].into(), past }
    }

    /// All that is still in memory, with wrapped rows joined.
    pub fn lines(&self) -> Vec<u8> {
        let mut text = Vec::new();
        self.past.iter().flat_map(|past| &past.recent).chain(&self.rows).for_each(|row| write_line(row, &mut text));
        text
    }

    /// What is in this row no longer continues the one above.
    pub fn start_line(&mut self, y: usize) {
        let above = match y.checked_sub(1) {
            Some(y) => self.rows.get_mut(y),
            None => self.past.as_mut().and_then(|past| past.recent.back_mut()),
        };
        if let Some(row) = above {
            row.wrapped = false;
        }
    }

    pub fn clear(&mut self, rows: Range<usize>, style: Style) {
        if !rows.is_empty() {
            self.start_line(rows.start);
            self.rows.range_mut(rows).for_each(|row| row.clear(self.cols, style));
        }
    }

    pub fn erase(&mut self, y: usize, columns: Range<usize>, style: Style) {
        match columns.len() == self.cols {
            true => self.clear(y..y + 1, style),
            false => self.rows[y].erase(columns, style),
        }
    }

    /// Clears the screen by scrolling what it shows into the history.
    pub fn clear_all(&mut self, style: Style) {
        let height = self.rows.len();
        let shown = self.rows.iter().rposition(|row| !row.written().is_empty()).map_or(0, |last| last + 1);
        (0..shown).for_each(|_| self.scroll(0..height, style));
        if let Some(past) = self.past.as_mut().filter(|_| shown > 0) {
            past.returnable = 0;
        }
        self.clear(0..height - shown, style);
    }

    /// Moves these rows up by one, the first into the history.
    pub fn scroll(&mut self, rows: Range<usize>, style: Style) {
        let Some(past) = &mut self.past else {
            self.start_line(rows.start);
            return self.recycle(rows.start, rows.end - 1, style);
        };
        let mut fresh = self.rows.remove(rows.start).and_then(|row| past.keep(row)).unwrap_or_default();
        fresh.clear(self.cols, style);
        self.rows.insert(rows.end - 1, fresh);
    }

    /// Drops the first of these rows, and adds blank ones after the last.
    pub fn delete(&mut self, rows: Range<usize>, count: usize, style: Style) {
        let count = count.min(rows.len());
        self.start_line(rows.start);
        (0..count).for_each(|_| self.recycle(rows.start, rows.end - 1, style));
        self.start_line(rows.end - count);
    }

    /// Drops the last of these rows, and adds blank ones before the first.
    pub fn insert(&mut self, rows: Range<usize>, count: usize, style: Style) {
        let count = count.min(rows.len());
        self.start_line(rows.start);
        self.start_line(rows.start + count);
        (0..count).for_each(|_| self.recycle(rows.end - 1, rows.start, style));
    }

    fn recycle(&mut self, from: usize, to: usize, style: Style) {
        let mut row = self.rows.remove(from).unwrap_or_default();
        row.clear(self.cols, style);
        self.rows.insert(to, row);
    }
}
