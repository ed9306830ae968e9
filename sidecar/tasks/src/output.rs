//! Rendered output, and the ways to shorten it.

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Text {
    pub text: String,
    /// Something that was asked for is missing.
    pub truncated: bool,
}

impl Text {
    /// No holder stores a control character, but a file that came with a repository can have any.
    pub(crate) fn tidied(raw: &str, truncated: bool) -> Self {
        let lines = raw.trim_end().lines().flat_map(|line| [line.trim_end_matches(' '), "\n"]);
        let mut text: String = lines.collect();
        let is_control = |character: char| character.is_control() && character != '\n';
        if text.contains(is_control) {
            text.retain(|character| !is_control(character));
        }
        Self { text, truncated }
    }

    /// Keeps only the last bytes, and sets `truncated` if any were dropped.
    pub(crate) fn limited_to_bytes(mut self, bytes: usize) -> Self {
        let start = self.text.ceil_char_boundary(self.text.len().saturating_sub(bytes));
        self.text.drain(..start);
        Self { text: self.text, truncated: self.truncated || start > 0 }
    }

    fn start_of_last(&self, lines: usize) -> Option<usize> {
        memchr::memrchr_iter(b'\n', self.text.as_bytes()).nth(lines).map(|at| at + 1)
    }

    /// Keeps only the last lines, and sets `truncated` if any were dropped.
    pub(crate) fn limited(mut self, lines: usize) -> Self {
        match self.start_of_last(lines) {
            Some(start) => Self { text: self.text.split_off(start), truncated: true },
            None => self,
        }
    }

    pub fn last(mut self, lines: usize) -> Self {
        match self.start_of_last(lines) {
            Some(start) => Self { text: self.text.split_off(start), truncated: false },
            None => self,
        }
    }

    /// At most this many bytes of the text, with a line in place of the middle.
    pub fn head_and_tail(self, bytes: usize) -> Self {
        let Self { text, .. } = &self;
        if text.len() <= bytes {
            return self;
        }
        let (head, tail) = (text.floor_char_boundary(bytes / 2), text.ceil_char_boundary(text.len() - bytes / 2));
        let text = format!("{}\n[{} bytes truncated]\n{}", &text[..head], tail - head, &text[tail..]);
        Self { text, truncated: true }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_never_splits_a_character() {
        let cut = Text::tidied("模块组织已定", false).head_and_tail(9);
        assert_eq!(cut, Text { text: "模\n[12 bytes truncated]\n定\n".into(), truncated: true });
    }
}
