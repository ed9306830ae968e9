//! What each control character and escape sequence means.

use vte::{Params, Perform};

use super::grid::{Past, Place};
use super::screen::Screen;
use super::style::Style;

impl Perform for Screen {
    #[inline]
    fn print(&mut self, character: char) {
        (self.heard, self.last) = (true, Some(character));
        self.write(character);
    }

    fn execute(&mut self, byte: u8) {
        (self.heard, self.last) = (true, None);
        match byte {
            0x07 => (self.bells, self.effects.rang) = (self.bells + 1, true),
            0x08 => self.backspace(),
            b'\t' => self.tab(),
            b'\n' | 0x0b | 0x0c => self.line_feed(self.pen.style.backdrop()),
            b'\r' => self.cursor.x = 0,
            0x0e | 0x0f => self.pen.shifted = byte == 0x0e,
            _ => {}
        }
    }

    fn osc_dispatch(&mut self, _: &[&[u8]], _: bool) {
        self.heard = true;
    }

    fn esc_dispatch(&mut self, marks: &[u8], _: bool, action: u8) {
        (self.heard, self.last) = (true, None);
        match (marks, action) {
            ([], b'7') => self.saved = (self.cursor, self.pen),
            ([], b'8') => self.restore_cursor(),
            ([], b'D') => self.execute(b'\n'),
            ([], b'E') => b"\r\n".iter().for_each(|byte| self.execute(*byte)),
            ([], b'H') => self.set_tab(true),
            ([], b'M') => self.reverse_line_feed(),
            ([], b'c') => self.reset(),
            ([], b'=' | b'>') => self.modes.application_keypad = action == b'=',
            ([set @ (b'(' | b')')], _) => self.pen.draws_lines[usize::from(*set == b')')] = action == b'0',
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, params: &Params, marks: &[u8], overlong: bool, action: char) {
        self.heard = true;
        let repeated = self.last.take();
        let mut numbers = params.iter().map(|param| param[0]);
        match (marks, action) {
            _ if overlong => {}
            ([], 'm') => self.pen.style.apply(params.iter()),
            ([], 'h' | 'l') if numbers.any(|mode| mode == 4) => self.inserts = action == 'h',
            ([b'?'], 'h' | 'l') => numbers.for_each(|mode| self.set_private_mode(mode, action == 'h')),
            ([b' '], 'q') => self.modes.cursor_shape = numbers.next().unwrap_or(0),
            ([b'!'], 'p') => self.reset_modes(),
            (_, 'c' | 'n' | 't') => self.answer(marks, numbers.next().unwrap_or(0), action),
            ([], 'b') => {
                let count = usize::from(numbers.next().unwrap_or(0)).max(1).min(self.grid.cols - self.cursor.x);
                repeated.into_iter().cycle().take(count).for_each(|character| self.write(character));
            }
            ([], _) => {
                let [first, second] = [(); 2].map(|()| numbers.next().map_or(0, usize::from));
                self.move_cursor(action, first, second);
                self.edit(action, first);
            }
            _ => {}
        }
    }
}

impl Screen {
    fn move_cursor(&mut self, action: char, first: usize, second: usize) {
        let (Place { x, y }, count) = (self.cursor, first.max(1));
        match action {
            'A' => self.up(x, count),
            'B' | 'e' => self.down(x, count),
            'C' | 'a' => self.go(x + count, y),
            'D' => self.go(x.saturating_sub(count), y),
            'E' => self.down(0, count),
            'F' => self.up(0, count),
            'G' | '`' => self.go(count - 1, y),
            'H' | 'f' => self.go(second.max(1) - 1, self.addressed(count - 1)),
            'd' => self.cursor.y = self.addressed(count - 1),
            'I' => (0..count.min(self.grid.cols)).for_each(|_| self.tab()),
            'Z' => (0..count.min(self.grid.cols)).for_each(|_| self.back_tab()),
            'g' if first == 0 => self.set_tab(false),
            'g' if first == 3 => self.tabs.fill(false),
            's' => self.saved = (self.cursor, self.pen),
            'u' => self.restore_cursor(),
            'r' => {
                let region = count - 1..if second == 0 { self.height() } else { second.min(self.height()) };
                if region.len() > 1 {
                    (self.region, self.cursor) = (region, Place::default());
                }
            }
            _ => {}
        }
    }

    fn edit(&mut self, action: char, first: usize) {
        let (Place { x, y }, count, fill) = (self.cursor, first.max(1), self.pen.style.backdrop());
        let (cols, height, region, below) =
            (self.grid.cols, self.height(), self.region.clone(), self.rows_from_cursor());
        let (ahead, behind, grid) = (x..cols.min(x + count), 0..cols.min(x + 1), &mut self.grid);
        match (action, first) {
            ('@', _) => grid.rows[y].insert(ahead, cols, fill),
            ('P', _) if ahead.len() < cols => grid.rows[y].delete(ahead, cols, fill),
            ('P' | 'X', _) => grid.erase(y, ahead, fill),
            ('L', _) => grid.insert(below, count, fill),
            ('M', _) => grid.delete(below, count, fill),
            ('S', _) => (0..count.min(region.len())).for_each(|_| grid.scroll(region.clone(), fill)),
            ('T', _) => (0..count.min(region.len())).for_each(|_| grid.insert(region.clone(), 1, fill)),
            ('K', _) if grid.rows[y].cells().is_empty() && fill == Style::default() => {}
            ('K', 0) => grid.erase(y, x..cols, fill),
            ('K', 1) => grid.erase(y, behind, fill),
            ('K', 2) => grid.erase(y, 0..cols, fill),
            ('J', 0) if (x, y) != (0, 0) => {
                grid.erase(y, x..cols, fill);
                grid.clear(y + 1..height, fill);
            }
            ('J', 1) => {
                grid.clear(0..y, fill);
                grid.erase(y, behind, fill);
            }
            ('J', 0 | 2) => grid.clear_all(fill),
            ('J', 3) => {
                self.past().into_iter().for_each(|past| *past = Past::default());
                self.effects.history_erased = true;
            }
            _ => {}
        }
    }

    fn set_private_mode(&mut self, mode: u16, on: bool) {
        match mode {
            1 => self.modes.application_cursor = on,
            3 => {
                self.go(0, self.addressed(0));
                self.grid.clear_all(self.pen.style.backdrop());
            }
            6 => {
                self.pen.origin = on;
                self.go(0, self.addressed(0));
            }
            7 => self.wraps = on,
            25 => self.modes.cursor_hidden = !on,
            47 | 1047 | 1049 if on => self.show_alternate(mode == 1049),
            47 | 1047 | 1049 => self.show_main(mode == 1049),
            9 | 1000 | 1002 | 1003 => self.modes.mouse = on.then_some(mode),
            1004 => self.modes.focus_reports = on,
            1005 | 1006 if on || self.modes.mouse_encoding == Some(mode) => {
                self.modes.mouse_encoding = on.then_some(mode);
            }
            2004 => self.modes.bracketed_paste = on,
            _ => {}
        }
    }

    fn answer(&mut self, marks: &[u8], question: u16, action: char) {
        let (cols, rows) = (self.grid.cols, self.height());
        let (row, col) = (self.cursor.y.saturating_sub(self.addressed(0)) + 1, cols.min(self.cursor.x + 1));
        let reply = match (marks, question, action) {
            ([], 5, 'n') => "\x1b[0n".into(),
            ([], 6, 'n') => format!("\x1b[{row};{col}R"),
            ([b'?'], 6, 'n') => format!("\x1b[?{row};{col}R"),
            ([], 0, 'c') => "\x1b[?1;2c".into(),
            ([b'>'], 0, 'c') => "\x1b[>0;0;0c".into(),
            ([], 18, 't') => format!("\x1b[8;{rows};{cols}t"),
            _ => return,
        };
        self.effects.replies.push_str(&reply);
    }
}
