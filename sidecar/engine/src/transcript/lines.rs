//! Cuts chunks of bytes into whole lines, in bounded memory.

/// The longest line that is read, in bytes.
pub const MAX_LINE: usize = 64 << 20;

#[derive(Debug, Default)]
pub struct Lines {
    partial: Vec<u8>,
    too_long: bool,
}

impl Lines {
    /// Gives `each` every line that this chunk completes, or `None` for one past [`MAX_LINE`]. Blank lines are dropped.
    pub fn push(&mut self, chunk: &[u8], mut each: impl FnMut(Option<&[u8]>)) {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', chunk) {
            let piece = &chunk[start..end];
            start = end + 1;
            if self.partial.is_empty() && !self.too_long && piece.len() <= MAX_LINE {
                give(piece, &mut each);
                continue;
            }
            self.hold(piece);
            let Self { partial, too_long } = std::mem::take(self);
            if too_long { each(None) } else { give(&partial, &mut each) }
        }
        self.hold(&chunk[start..]);
    }

    fn hold(&mut self, piece: &[u8]) {
        if self.too_long || self.partial.len() + piece.len() > MAX_LINE {
            *self = Self { partial: Vec::new(), too_long: true };
        } else {
            self.partial.extend_from_slice(piece);
        }
    }
}

fn give(line: &[u8], each: &mut impl FnMut(Option<&[u8]>)) {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
    if !line.is_empty() {
        each(Some(line));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_past_the_limit_is_reported_and_not_kept() {
        let (mut lines, mut lengths) = (Lines::default(), Vec::new());
        let half = vec![b'x'; MAX_LINE / 2];
        for chunk in [&half, &half, b"\n".as_slice(), &half, &half, b"x", &half] {
            lines.push(chunk, |line| lengths.push(line.map(<[u8]>::len)));
        }
        assert_eq!(lines.partial.capacity(), 0);
        lines.push(b"\nab\r\n\ncd", |line| lengths.push(line.map(<[u8]>::len)));
        assert_eq!(lengths, [Some(MAX_LINE), None, Some(2)]);
    }
}
