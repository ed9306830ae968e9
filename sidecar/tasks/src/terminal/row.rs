//! One row of cells. A wide character is never left cut in half.

use std::ops::Range;

use super::style::Style;

/// Makes a cell 32 bytes.
const TEXT_BYTES: usize = 21;

/// A character with its combining marks, or, with no text, the right half of a wide one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cell {
    text: [u8; TEXT_BYTES],
    length: u8,
    pub style: Style,
}

impl Cell {
    #[inline]
    pub fn new(character: char, style: Style) -> Self {
        let mut text = [0; TEXT_BYTES];
        let length = character.encode_utf8(&mut text).len() as u8;
        Self { text, length, style }
    }

    pub fn right_half(style: Style) -> Self {
        Self { text: [0; TEXT_BYTES], length: 0, style }
    }

    pub fn blank(style: Style) -> Self {
        Self::new(' ', style)
    }

    pub fn is_right_half(&self) -> bool {
        self.length == 0
    }

    pub fn text(&self) -> &[u8] {
        &self.text[..self.length.into()]
    }

    /// False if there is no room for it.
    pub fn join(&mut self, mark: char) -> bool {
        let room = &mut self.text[self.length.into()..];
        let fits = mark.len_utf8() <= room.len();
        if fits {
            self.length += mark.encode_utf8(room).len() as u8;
        }
        fits
    }
}

#[derive(Debug, Clone, Default)]
pub struct Row {
    /// Those past the end are blank.
    cells: Vec<Cell>,
    /// How many were written to. The rest only hold a background.
    used: usize,
    /// Its line goes on in the next row.
    pub wrapped: bool,
}

impl Row {
    pub fn cells(&self) -> &[Cell] {
        &self.cells
    }

    pub fn written(&self) -> &[Cell] {
        &self.cells[..self.used]
    }

    pub fn write_text(&self, text: &mut Vec<u8>) {
        // Most rows are ASCII, which is copied without a branch for each cell.
        if self.written().iter().fold(true, |plain, cell| plain & (cell.length == 1)) {
            text.extend(self.written().iter().map(|cell| cell.text[0]));
            return;
        }
        for cell in self.written() {
            let end = text.len() + usize::from(cell.length);
            text.extend_from_slice(&cell.text);
            text.truncate(end);
        }
    }

    /// Adds to the end, which is how most text arrives. False if the column is not the end.
    #[inline]
    pub fn append(&mut self, column: usize, cell: Cell) -> bool {
        let is_end = column == self.cells.len();
        if is_end {
            self.cells.push(cell);
            self.used = column + 1;
        }
        is_end
    }

    pub fn put(&mut self, column: usize, cell: Cell, width: usize) {
        let end = column + width;
        if !self.append(column, cell) {
            self.part(column);
            self.part(end);
            self.reach(column + 1);
            self.cells[column] = cell;
        }
        if width == 2 && !self.append(column + 1, Cell::right_half(cell.style)) {
            self.cells[column + 1] = Cell::right_half(cell.style);
        }
        self.used = self.used.max(end);
    }

    /// The character that ends at this column, if anything was ever put there.
    pub fn before(&self, column: usize) -> Option<&Cell> {
        self.cells.get(..column)?.iter().rfind(|cell| !cell.is_right_half())
    }

    /// Adds a mark to the character that ends at this column.
    pub fn join(&mut self, column: usize, mark: char) -> bool {
        self.reach(column);
        self.used = self.used.max(column + usize::from(self.is_right_half(column)));
        self.cells[..column].iter_mut().rfind(|cell| !cell.is_right_half()).is_some_and(|cell| cell.join(mark))
    }

    /// Keeps its memory, for the text to come.
    pub fn clear(&mut self, cols: usize, style: Style) {
        self.cells.clear();
        (self.used, self.wrapped) = (0, false);
        if style != Style::default() {
            self.cells.resize(cols, Cell::blank(style));
        }
    }

    pub fn erase(&mut self, Range { start, end }: Range<usize>, style: Style) {
        self.part(start);
        self.part(end);
        if style != Style::default() {
            self.reach(end);
        }
        self.cells.iter_mut().take(end).skip(start).for_each(|cell| *cell = Cell::blank(style));
    }

    /// Opens these columns, and drops what that pushes past the edge.
    pub fn insert(&mut self, gap: Range<usize>, cols: usize, style: Style) {
        if gap.end < cols {
            self.part(gap.start);
            self.truncate(cols - gap.len());
            self.reach(cols);
            self.cells[gap.start..].rotate_right(gap.len());
            self.used = cols;
        }
        self.erase(gap, style);
    }

    pub fn delete(&mut self, gap: Range<usize>, cols: usize, style: Style) {
        let kept = cols - gap.len();
        if gap.end < cols {
            self.erase(gap.clone(), style);
            self.reach(cols);
            self.cells[gap.start..].rotate_left(gap.len());
            self.used = self.used.max(kept);
        }
        self.erase(kept..cols, style);
    }

    pub fn truncate(&mut self, cols: usize) {
        self.part(cols);
        self.cells.truncate(cols);
        self.used = self.used.min(cols);
    }

    pub fn is_right_half(&self, column: usize) -> bool {
        self.cells.get(column).is_some_and(Cell::is_right_half)
    }

    /// Blanks a wide character that lies across the left edge of this column.
    fn part(&mut self, column: usize) {
        if self.is_right_half(column) {
            self.cells[column - 1..=column].fill(Cell::blank(Style::default()));
        }
    }

    fn reach(&mut self, length: usize) {
        if self.cells.len() < length {
            self.cells.resize(length, Cell::blank(Style::default()));
        }
    }
}
