//! Gives a grid another size. The main screen wraps its lines anew; the alternate one is cut.

use super::grid::{Grid, Past, Place};
use super::row::Row;

impl Grid {
    /// Returns where the cursor then is.
    pub fn resize(&mut self, cols: usize, rows: usize, cursor: Place) -> Place {
        let cursor = Place { y: self.set_height(rows, cursor.y.min(self.rows.len() - 1)), ..cursor };
        if cols == std::mem::replace(&mut self.cols, cols) {
            return cursor;
        }
        let Some(past) = &mut self.past else {
            self.rows.iter_mut().for_each(|row| row.truncate(cols));
            return Place { x: cursor.x.min(cols), ..cursor };
        };
        let cursor = Place { y: past.recent.len() + cursor.y, ..cursor };
        let settled = past.recent.len() - past.returnable;
        let old: Vec<Row> = past.recent.drain(..).chain(self.rows.drain(..)).collect();
        let (mut new, cursor, settled) = rewrap(&old, cols, cursor, settled);
        new.resize_with(new.len().max(rows), Row::default);
        let above = new.len() - rows;
        self.rows.extend(new.drain(above..));
        new.into_iter().for_each(|row| _ = past.keep(row));
        past.returnable = above.saturating_sub(settled).min(past.recent.len());
        cursor.y.checked_sub(above).map_or(Place::default(), |y| Place { y, ..cursor })
    }

    /// Shrinks from below the cursor first. Returns the cursor's row.
    fn set_height(&mut self, height: usize, mut y: usize) -> usize {
        if height < self.rows.len() && y + 1 < self.rows.len() {
            self.rows.truncate(height.max(y + 1));
            self.start_line(self.rows.len());
        }
        for row in self.rows.drain(..self.rows.len().saturating_sub(height)) {
            self.past.as_mut().map(|past| past.keep(row));
            y -= 1;
        }
        while let Some(Past { recent, returnable: returnable @ 1.., .. }) = &mut self.past
            && self.rows.len() < height
        {
            self.rows.push_front(recent.pop_back().unwrap_or_default());
            (*returnable, y) = (*returnable - 1, y + 1);
        }
        self.rows.resize_with(height, Row::default);
        y
    }
}

/// Also returns the new places of the cursor and of the row `marked`.
fn rewrap(old: &[Row], cols: usize, cursor: Place, marked: usize) -> (Vec<Row>, Place, usize) {
    let (mut rows, mut open, mut moved, mut new_marked) = (Vec::new(), Row::default(), None, 0);
    for (y, row) in old.iter().enumerate() {
        if y == marked {
            new_marked = rows.len();
        }
        for (x, cell) in row.written().iter().enumerate() {
            let width = if cell.is_right_half() { 0 } else { 1 + usize::from(row.is_right_half(x + 1)) };
            if open.written().len() + width > cols {
                open.wrapped = true;
                rows.push(std::mem::take(&mut open));
            }
            if cursor == (Place { x, y }) {
                moved = Some(Place { x: open.written().len() - usize::from(width == 0), y: rows.len() });
            }
            open.append(open.written().len(), *cell);
        }
        if !row.wrapped || y + 1 == old.len() {
            // A cursor that is past the text of its row goes to the end of the line.
            moved = moved.or((y >= cursor.y).then_some(Place { x: open.written().len(), y: rows.len() }));
            open.wrapped = row.wrapped;
            rows.push(std::mem::take(&mut open));
        }
    }
    (rows, moved.unwrap_or_default(), new_marked)
}
