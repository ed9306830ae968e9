//! The emulated terminal. Rows that leave its screen are handed on as text, so its memory does not grow.
//!
//! Where terminals differ it does as tmux does, and the tests compare the two.

mod grid;
mod picture;
mod resize;
mod row;
mod screen;
mod sequences;
mod style;
#[cfg(test)]
mod tests;

pub use self::picture::Picture;
use self::screen::Screen;
use crate::Size;

/// The parser keeps all of a title or the like until it ends. Past this it is made to forget.
const LONGEST_STRING: usize = 256 << 10;

#[derive(Debug, Default)]
pub struct Effects {
    /// The history that came before `scrolled` is to go.
    pub history_erased: bool,
    /// UTF-8.
    pub scrolled: Vec<u8>,
    pub replies: String,
    pub rang: bool,
}

pub struct Terminal {
    parser: vte::Parser,
    screen: Screen,
    /// The start of a character. The parser gets only whole ones: after one in pieces, it can lose the next.
    unfinished: Vec<u8>,
    /// Bytes since the parser last passed anything on.
    unheard: usize,
}

impl Terminal {
    pub fn new(size: Size) -> Self {
        let Size { cols, rows } = size.clamped();
        let screen = Screen::new(cols.into(), rows.into());
        Self { parser: vte::Parser::new(), screen, unfinished: Vec::new(), unheard: 0 }
    }

    pub fn process(&mut self, output: &[u8]) {
        let mut joined = std::mem::take(&mut self.unfinished);
        let output = if joined.is_empty() {
            output
        } else {
            joined.extend(output);
            &joined
        };
        let (whole, unfinished) = output.split_at(end_of_whole_characters(output));
        self.unfinished.extend(unfinished);
        self.parser.advance(&mut self.screen, String::from_utf8_lossy(whole).as_bytes());
        self.unheard = if std::mem::take(&mut self.screen.heard) { 0 } else { self.unheard + whole.len() };
        if self.unheard > LONGEST_STRING {
            (self.parser, self.unheard) = (vte::Parser::new(), 0);
            self.parser.advance(&mut self.screen, b"\x1b]");
        }
    }

    pub fn size(&self) -> Size {
        Size { cols: self.screen.grid.cols as u16, rows: self.screen.height() as u16 }
    }

    pub fn resize(&mut self, size: Size) {
        let Size { cols, rows } = size.clamped();
        self.screen.resize(cols.into(), rows.into());
    }

    pub fn take_effects(&mut self) -> Effects {
        let scrolled = self.screen.past().map(|past| std::mem::take(&mut past.text)).unwrap_or_default();
        Effects { scrolled, ..std::mem::take(&mut self.screen.effects) }
    }

    pub fn application_cursor(&self) -> bool {
        self.screen.modes.application_cursor
    }

    pub fn rows(&self) -> String {
        let mut text = Vec::new();
        for row in &self.screen.grid.rows {
            row.write_text(&mut text);
            text.push(b'\n');
        }
        String::from_utf8_lossy(&text).into_owned()
    }

    /// The text that continues the scrolled rows. A full-screen program's is no part of it.
    pub fn rest(&self) -> String {
        String::from_utf8_lossy(&self.screen.hidden.as_ref().unwrap_or(&self.screen.grid).lines()).into_owned()
    }

    /// For a viewer of this size.
    pub fn picture(&self, size: Size, notice: Option<&str>) -> Picture {
        Picture::of(&self.screen, size.clamped(), notice)
    }
}

fn end_of_whole_characters(bytes: &[u8]) -> usize {
    let is_unfinished = |start: &usize| {
        str::from_utf8(&bytes[*start..]).is_err_and(|error| error.valid_up_to() == 0 && error.error_len().is_none())
    };
    (bytes.len().saturating_sub(3)..bytes.len()).find(is_unfinished).unwrap_or(bytes.len())
}
