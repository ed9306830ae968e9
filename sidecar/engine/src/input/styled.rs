//! A screen together with the little of its styling that carries meaning.

use std::ops::Range;

use crate::text;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Look {
    pub faint: bool,
    pub inverse: bool,
    /// Its letters are not in the terminal's default colour.
    pub coloured: bool,
    /// Its background is not the usual one of its line.
    pub highlighted: bool,
}

#[derive(Debug, Default)]
pub struct Styled {
    /// As [`text::screen`] would have it.
    pub text: String,
    /// One for each byte of the text.
    looks: Vec<Look>,
}

#[derive(Debug, Clone, Copy, Default)]
struct Pen {
    look: Look,
    background: [u16; 5],
}

impl Styled {
    /// From a dump whose only escape sequences set styles.
    pub fn parse(dump: &str) -> Self {
        let (mut styled, mut pen) = (Self::default(), Pen::default());
        for mut rest in dump.lines() {
            let mut cells = Vec::new();
            while let Some((plain, escape)) = rest.split_once("\x1b[") {
                cells.extend(text::composed(plain).chars().map(|c| (c, pen)));
                let parameters;
                (parameters, rest) = escape.split_once(|c: char| c.is_ascii_alphabetic()).unwrap_or_default();
                pen.apply(parameters);
            }
            cells.extend(text::composed(rest).chars().map(|c| (c, pen)));
            styled.push_line(&cells);
        }
        styled.text.truncate(styled.text.trim_end().len());
        styled
    }

    fn push_line(&mut self, cells: &[(char, Pen)]) {
        let mut backgrounds: Vec<[u16; 5]> = cells.iter().map(|(_, pen)| pen.background).collect();
        backgrounds.sort_unstable();
        let usual = backgrounds.chunk_by(|a, b| a == b).max_by_key(|run| run.len()).map(|run| run[0]);
        let end = cells.iter().rposition(|(c, _)| !c.is_whitespace()).map_or(0, |last| last + 1);
        for (c, pen) in cells[..end].iter().filter(|(c, _)| !text::is_unsafe(*c)) {
            self.text.push(if *c == '\u{a0}' { ' ' } else { *c });
            self.looks.resize(self.text.len(), Look { highlighted: Some(pen.background) != usual, ..pen.look });
        }
        self.text.push('\n');
        self.looks.push(Look::default());
    }

    /// Each character of `part`, which is a slice of the text, with its look.
    pub(super) fn cells<'a>(&'a self, part: &'a str) -> impl Iterator<Item = (char, Look)> + 'a {
        let Range { start, .. } = part.as_bytes().as_ptr_range();
        let offset = start.addr() - self.text.as_ptr().addr();
        part.char_indices().map(move |(at, c)| (c, self.looks[offset + at]))
    }
}

impl Pen {
    fn apply(&mut self, parameters: &str) {
        // A parameter with colons is a complete attribute, and none of those matters here.
        let mut codes =
            parameters.split(';').map(|code| if code.is_empty() { 0 } else { code.parse().unwrap_or(u16::MAX) });
        while let Some(code) = codes.next() {
            let mut colour = [code, 0, 0, 0, 0];
            if matches!(code, 38 | 48 | 58) {
                colour[1] = codes.next().unwrap_or(0);
                let channels = if colour[1] == 2 { 3 } else { 1 };
                colour[2..].iter_mut().zip(codes.by_ref().take(channels)).for_each(|(slot, value)| *slot = value);
            }
            match code {
                0 => *self = Self::default(),
                2 | 22 => self.look.faint = code == 2,
                7 | 27 => self.look.inverse = code == 7,
                30..=39 | 90..=97 => self.look.coloured = code != 39,
                49 => self.background = [0; 5],
                40..=48 | 100..=107 => self.background = colour,
                _ => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_colour_is_not_taken_for_a_style() {
        let styled = Styled::parse("\x1b[38;2;2;7;2ma\x1b[38;5;2mé\x1b[2mb  \n\x1b[mc\u{a0}\x07d\n\n");
        assert_eq!(styled.text, "aéb\nc d");
        let faint: String = styled.cells(&styled.text).filter(|(_, look)| look.faint).map(|(c, _)| c).collect();
        assert_eq!(faint, "b");
    }
}
