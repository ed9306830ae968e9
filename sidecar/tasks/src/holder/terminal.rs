//! The emulated terminal. It keeps no scrollback: rows that leave the screen are handed on.

use std::num::NonZeroU16;
use std::panic::{AssertUnwindSafe, catch_unwind};

use vt100::capture::{BasicFormattedCaptureState, RowContents, basic_formatted_to_plain};
use vt100::{Parser, Screen};

use crate::Size;

/// Sequences that vt100 ignores, and what it understands for each.
const SYNONYMS: [(&[u8], &[u8]); 4] =
    [(b"\x1b[s", b"\x1b7"), (b"\x1b[u", b"\x1b8"), (b"\x1bD", b"\n"), (b"\x1bE", b"\r\n")];

#[derive(Default)]
pub struct Effects {
    pub scrolled: String,
    pub replies: String,
    pub rang: bool,
}

#[derive(Default)]
struct Listener {
    effects: Effects,
    capture: BasicFormattedCaptureState,
    row: String,
}

pub struct Terminal {
    parser: Parser<Listener>,
    /// The last bytes, since a sequence may come in pieces.
    recent: [u8; 3],
}

fn sides(Size { cols, rows }: Size) -> (NonZeroU16, NonZeroU16) {
    let side = |length| NonZeroU16::new(length).unwrap_or(NonZeroU16::MIN);
    (side(rows), side(cols))
}

impl Terminal {
    pub fn new(size: Size) -> Self {
        let (rows, cols) = sides(size);
        Self { parser: Parser::new_with_callbacks(rows, cols, 0, Listener::default()), recent: [0; 3] }
    }

    pub fn process(&mut self, output: &[u8]) {
        // A fault in the emulator may cost the screen, but not the command.
        if catch_unwind(AssertUnwindSafe(|| self.feed(output))).is_err() {
            let (rows, cols) = self.screen().size();
            self.parser = Parser::new_with_callbacks(rows, cols, 0, std::mem::take(self.parser.callbacks_mut()));
        }
    }

    fn feed(&mut self, output: &[u8]) {
        let mut fed = 0;
        if self.recent.contains(&0x1b) || memchr::memchr(0x1b, output).is_some() {
            for (at, byte) in output.iter().enumerate() {
                self.recent = [self.recent[1], self.recent[2], *byte];
                if let Some((_, synonym)) = SYNONYMS.iter().find(|(ignored, _)| self.recent.ends_with(ignored)) {
                    self.parser.process(&output[fed..=at]);
                    self.parser.process(synonym);
                    fed = at + 1;
                }
            }
        }
        self.parser.process(&output[fed..]);
    }

    pub fn resize(&mut self, size: Size) {
        let (rows, cols) = sides(size);
        self.parser.set_size(rows, cols);
    }

    pub fn take_effects(&mut self) -> Effects {
        std::mem::take(&mut self.parser.callbacks_mut().effects)
    }

    pub fn screen(&self) -> &Screen {
        self.parser.screen()
    }

    pub fn rows(&self) -> String {
        self.screen().rows(0, self.screen().size().1.get()).collect::<Vec<_>>().join("\n")
    }

    /// The text that continues the scrolled rows. A full-screen program's is no part of it.
    pub fn rest(&self) -> String {
        let (rows, cols) = self.screen().size();
        let mut main = Parser::new(rows, cols, 0);
        *main.screen_mut() = self.screen().clone();
        main.process(b"\x1b[?47l");
        let (mut capture, mut formatted) = (self.parser.callbacks().capture.clone(), String::new());
        let range = vt100::capture::BasicFormattedCaptureRange::Full(&mut capture);
        main.screen().write_contents_formatted_basic(&mut formatted, range).ok();
        basic_formatted_to_plain(&formatted).collect()
    }
}

impl vt100::Callbacks for Listener {
    fn audible_bell(&mut self, _: &mut Screen) {
        self.effects.rang = true;
    }

    fn on_scroll(&mut self, row: RowContents<'_>, alternate_screen: bool) {
        if !alternate_screen {
            self.row.clear();
            row.write_formatted_basic(&mut self.row, &mut self.capture).ok();
            self.effects.scrolled.extend(basic_formatted_to_plain(&self.row));
        }
    }

    fn unhandled_csi(&mut self, screen: &mut Screen, mark: Option<u8>, _: Option<u8>, params: &[&[u16]], last: char) {
        let ((row, col), (rows, cols)) = (screen.cursor_position(), screen.size());
        let (row, col) = (row + 1, cols.get().min(col + 1));
        let reply = match (mark, params.first().and_then(|param| param.first()).unwrap_or(&0), last) {
            (None, 5, 'n') => "\x1b[0n".into(),
            (None, 6, 'n') => format!("\x1b[{row};{col}R"),
            (Some(b'?'), 6, 'n') => format!("\x1b[?{row};{col}R"),
            (None, 0, 'c') => "\x1b[?1;2c".into(),
            (Some(b'>'), 0, 'c') => "\x1b[>0;0;0c".into(),
            (None, 18, 't') => format!("\x1b[8;{rows};{cols}t"),
            _ => return,
        };
        self.effects.replies.push_str(&reply);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sequences_work_in_pieces_and_queries_are_answered() {
        let mut terminal = Terminal::new(Size { cols: 20, rows: 3 });
        b"ab\x1b[s10%\x1b[u99%\x1b[6n\x1b[c\x1b]0;title\x07".chunks(1).for_each(|byte| terminal.process(byte));
        let effects = terminal.take_effects();
        assert_eq!((terminal.rows().trim(), effects.rang), ("ab99%", false));
        assert_eq!(effects.replies, "\x1b[1;6R\x1b[?1;2c");
    }
}
