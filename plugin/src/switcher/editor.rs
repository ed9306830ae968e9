//! A text box: several lines, any script, and the editing keys of a shell.

use unicode_segmentation::GraphemeCursor;
use zentry_wire::script::MAX_TYPED;

use super::Target;
use crate::host::Key;
use crate::line::Line;
use crate::text;
use crate::theme::Tone;

const TAB: &str = "    ";

#[derive(Debug, Default)]
pub struct Editor {
    text: String,
    /// A byte offset, on a grapheme boundary.
    caret: usize,
    /// What was last cut, for Ctrl y.
    cut: String,
    /// Where each wrapped line starts. It is filled only as far as is drawn, so that a key costs little in a long text.
    starts: Vec<usize>,
    width: usize,
    /// The first wrapped line in view.
    top: usize,
    /// Counts the changes to the text.
    pub revision: u32,
    /// Why the text was refused, or a paste was.
    pub message: Option<String>,
}

fn columns(c: char) -> usize {
    match c {
        ' '..='~' => 1,
        '\t' => TAB.len(),
        _ => text::width(c.encode_utf8(&mut [0; 4])),
    }
}

pub fn too_long(bytes: usize) -> String {
    format!(
        "Not pasted: {} kB is over a prompt's {} kB. Save it as a file, and name that.",
        bytes / 1000,
        MAX_TYPED / 1000
    )
}

impl Editor {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim_start().is_empty()
    }

    pub fn set(&mut self, text: &str) {
        self.replace(0..self.text.len(), text);
    }

    pub fn take(&mut self) -> String {
        let text = self.text.clone();
        self.set("");
        text
    }

    pub fn rewind(&mut self) {
        self.caret = 0;
    }

    /// All of it or none: half a paste would be sent unnoticed.
    pub fn insert(&mut self, text: &str) {
        let total = self.text.len() + text.len();
        if total > MAX_TYPED {
            self.message = Some(too_long(total.next_multiple_of(1000)));
            return;
        }
        let mut text = text.replace("\r\n", "\n").replace('\r', "\n");
        text.retain(|c| !c.is_control() || matches!(c, '\n' | '\t'));
        self.replace(self.caret..self.caret, &text);
    }

    fn replace(&mut self, range: std::ops::Range<usize>, text: &str) {
        // A changed word may move up to the line before.
        let before = self.starts.partition_point(|start| *start <= range.start);
        self.starts.truncate(before.saturating_sub(2));
        self.caret = range.start + text.len();
        self.text.replace_range(range, text);
        (self.revision, self.message) = (self.revision + 1, None);
    }

    fn delete_to(&mut self, to: usize) -> String {
        let range = to.min(self.caret)..to.max(self.caret);
        let deleted = self.text[range.clone()].to_owned();
        self.replace(range, "");
        deleted
    }

    fn cut_to(&mut self, to: usize) {
        if to != self.caret {
            self.cut = self.delete_to(to);
        }
    }

    /// Keys that do not edit are ignored.
    pub fn press(&mut self, key: &Key) {
        let chord = if let Key::Chord(spelled) = key { spelled.as_str() } else { "" };
        match (key, chord) {
            (Key::Char(c), _) => self.insert(c.encode_utf8(&mut [0; 4])),
            (Key::Ctrl('j'), _) | (_, "Shift Enter" | "Alt Enter" | "Ctrl Enter") => self.insert("\n"),
            (Key::Ctrl('y'), _) => self.insert(&self.cut.clone()),
            (Key::Backspace, _) => drop(self.delete_to(self.before(self.caret))),
            (Key::Delete | Key::Ctrl('d'), _) => drop(self.delete_to(self.after(self.caret))),
            (Key::Ctrl('w'), _) | (_, "Alt Backspace" | "Ctrl Backspace") => self.cut_to(self.word_start()),
            (_, "Alt d" | "Ctrl Delete") => self.cut_to(self.word_end()),
            (Key::Ctrl('u'), _) => self.cut_to(self.line_start().min(self.before(self.caret))),
            (Key::Ctrl('k'), _) => self.cut_to(self.line_end().max(self.after(self.caret))),
            (Key::Left | Key::Ctrl('b'), _) => self.caret = self.before(self.caret),
            (Key::Right | Key::Ctrl('f'), _) => self.caret = self.after(self.caret),
            (_, "Ctrl Left" | "Alt Left" | "Alt b") => self.caret = self.word_start(),
            (_, "Ctrl Right" | "Alt Right" | "Alt f") => self.caret = self.word_end(),
            (Key::Home | Key::Ctrl('a'), _) => self.caret = self.line_start(),
            (Key::End | Key::Ctrl('e'), _) => self.caret = self.line_end(),
            (_, "Ctrl Home") => self.caret = 0,
            (_, "Ctrl End") => self.caret = self.text.len(),
            (Key::Up, _) => self.move_lines(-1),
            (Key::Down, _) => self.move_lines(1),
            (Key::PageUp, _) => self.move_lines(-10),
            (Key::PageDown, _) => self.move_lines(10),
            _ => {}
        }
    }

    fn before(&self, at: usize) -> usize {
        GraphemeCursor::new(at, self.text.len(), true).prev_boundary(&self.text, 0).ok().flatten().unwrap_or(0)
    }

    fn after(&self, at: usize) -> usize {
        GraphemeCursor::new(at, self.text.len(), true).next_boundary(&self.text, 0).ok().flatten().unwrap_or(at)
    }

    fn word_start(&self) -> usize {
        self.text[..self.caret].trim_end().trim_end_matches(|c: char| !c.is_whitespace()).len()
    }

    fn word_end(&self) -> usize {
        self.text.len() - self.text[self.caret..].trim_start().trim_start_matches(|c: char| !c.is_whitespace()).len()
    }

    fn line_start(&self) -> usize {
        self.text[..self.caret].rfind('\n').map_or(0, |at| at + 1)
    }

    fn line_end(&self) -> usize {
        self.text[self.caret..].find('\n').map_or(self.text.len(), |at| self.caret + at)
    }

    fn next_start(&self, start: usize) -> Option<usize> {
        let (mut used, mut after_space) = (0, None);
        for (offset, c) in self.text[start..].char_indices() {
            let at = start + offset;
            used += columns(c);
            match c {
                '\n' => return Some(at + 1),
                _ if used > self.width && offset > 0 => {
                    let whole = || Some(self.before(at + c.len_utf8())).filter(|boundary| *boundary > start);
                    return Some(after_space.or_else(whole).unwrap_or(at));
                }
                ' ' => after_space = Some(at + 1),
                _ => {}
            }
        }
        None
    }

    /// Wraps until `is_enough` holds of the lines' starts, or the text ends.
    fn wrap(&mut self, is_enough: impl Fn(&[usize]) -> bool) {
        if self.starts.is_empty() {
            self.starts.push(0);
        }
        while !is_enough(&self.starts)
            && let Some(next) = self.next_start(self.starts[self.starts.len() - 1])
        {
            self.starts.push(next);
        }
    }

    fn caret_line(&mut self) -> usize {
        let caret = self.caret;
        self.wrap(|starts| starts[starts.len() - 1] > caret);
        self.starts.partition_point(|start| *start <= caret) - 1
    }

    fn move_lines(&mut self, lines: isize) {
        let line = self.caret_line();
        let column = self.text[self.starts[line]..self.caret].chars().map(columns).sum();
        self.place(line.saturating_add_signed(lines), column);
    }

    /// Puts the caret at this column of a wrapped line, or as near as there is text.
    pub fn place(&mut self, line: usize, column: usize) {
        self.wrap(|starts| starts.len() > line + 1);
        let line = line.min(self.starts.len() - 1);
        let last = self.starts.get(line + 1).map_or(self.text.len(), |next| self.before(*next));
        let (mut at, mut used) = (self.starts[line], 0);
        while at < last {
            let next = self.after(at);
            used += self.text[at..next].chars().map(columns).sum::<usize>();
            if used > column {
                break;
            }
            at = next;
        }
        self.caret = at;
    }

    /// At most `most` lines around the caret, each after `indent` columns. `start` draws those of the first.
    pub fn draw(&mut self, start: Line<Target>, most: usize, placeholder: &str, focused: bool) -> Vec<Line<Target>> {
        let (room, indent) = (start.left() + start.used(), start.used());
        // One column stays free for a caret at the end of a full line.
        let width = start.left().saturating_sub(1).max(1);
        if std::mem::replace(&mut self.width, width) != width {
            self.starts.clear();
        }
        // A box without the keyboard shows its start, since its last line may be empty.
        let (at, most) = (if focused { self.caret_line() } else { 0 }, most.max(1));
        self.wrap(|starts| starts.len() > at + most);
        let count = self.starts.len();
        self.top = self.top.min(count.saturating_sub(most)).clamp((at + 1).saturating_sub(most), at);
        let (end, mut first) = (count.min(self.top + most), Some(start));
        let shown = |range: std::ops::Range<usize>| self.text[range].replace('\t', TAB);
        let draw_line = |index: usize| {
            let is_cut = index == self.top + 1 && self.top > 0 || index + 1 == end && end < count;
            let arrow = if index + 1 == end && end < count { "↓ " } else { "↑ " };
            let margin = || Line::new(room).cell("", Tone::Plain, indent.saturating_sub(2));
            let line = first.take().unwrap_or_else(|| margin().cell(if is_cut { arrow } else { "" }, Tone::Faint, 2));
            let line = if focused { line.leads_to(Target::Text { line: index, indent }) } else { line };
            let (from, to) = (self.starts[index], self.starts.get(index + 1).copied().unwrap_or(self.text.len()));
            if !focused || index != at {
                let is_last_of_many = !focused && index + 1 == end && end < count;
                return line
                    .add(&shown(from..to), Tone::Plain)
                    .add(if is_last_of_many { "…" } else { "" }, Tone::Faint);
            }
            let (line, next) = (line.add(&shown(from..self.caret), Tone::Plain), self.after(self.caret).min(to));
            let under = shown(self.caret..next);
            let line =
                if text::width(&under) == 0 { line.add("▏", Tone::Accent) } else { line.add(&under, Tone::Caret) };
            line.add(&shown(next..to), Tone::Plain)
        };
        let lines = (self.top..end).map(draw_line);
        lines.map(|line| if self.text.is_empty() { line.add(placeholder, Tone::Faint) } else { line }).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn typed(text: &str, keys: &[Key]) -> String {
        let mut editor = Editor::default();
        editor.insert(text);
        for key in keys {
            editor.draw(Line::new(11), 3, "", true);
            editor.press(key);
        }
        editor.insert("|");
        editor.text
    }

    #[test]
    fn a_grapheme_is_stepped_over_and_deleted_whole() {
        for grapheme in ["e\u{301}", "👨‍👩‍👧", "🇩🇪", "\u{1112}\u{1161}\u{11ab}", "कि", "模"] {
            let text = format!("a{grapheme}{grapheme}");
            assert_eq!(typed(&text, &[Key::Backspace]), format!("a{grapheme}|"));
            assert_eq!(typed(&text, &[Key::Left, Key::Left, Key::Delete, Key::Right]), format!("a{grapheme}|"));
        }
    }

    #[test]
    fn words_and_lines_are_cut_and_put_back() {
        let chord = |spelled: &str| Key::Chord(spelled.into());
        assert_eq!(typed("one two  ", &[Key::Ctrl('w')]), "one |");
        assert_eq!(typed("one two", &[chord("Ctrl Left"), Key::Ctrl('k'), Key::Home, Key::Ctrl('y')]), "two|one ");
        assert_eq!(typed("one\ntwo", &[Key::Ctrl('u'), Key::Ctrl('u')]), "one|");
        assert_eq!(typed("one two", &[chord("Ctrl Home"), chord("Alt d"), chord("Shift Enter")]), "\n| two");
    }

    #[test]
    fn up_and_down_keep_the_column_across_wrapped_and_wide_text() {
        assert_eq!(typed("模块组织模块组", &[Key::Up]), "模块|组织模块组");
        assert_eq!(typed("a\nlonger", &[Key::Up]), "a|\nlonger");
        assert_eq!(typed("one two three", &[Key::Home, Key::Right, Key::Down]), "one two t|hree");
    }

    #[test]
    fn a_paste_keeps_its_lines_and_tabs_and_loses_escape_codes() {
        assert_eq!(typed("a\r\nb\rc\td\x1b[201~", &[]), "a\nb\nc\td[201~|");
    }

    #[test]
    fn wrapping_after_edits_equals_wrapping_anew() {
        let keys = [Key::Backspace, Key::Delete, Key::Left, Key::Up, Key::Down, Key::Ctrl('w'), Key::Ctrl('y')];
        let keys: Vec<Key> = keys.into_iter().chain("aaab  模\u{301}\u{200d}👧\n\t".chars().map(Key::Char)).collect();
        let (mut random, mut editor) = (fastrand::Rng::with_seed(1), Editor::default());
        for _ in 0..3000 {
            editor.press(random.choice(&keys).unwrap());
            editor.draw(Line::new(9), 3, "", true);
            editor.wrap(|_| false);
            let kept = std::mem::take(&mut editor.starts);
            editor.wrap(|_| false);
            assert_eq!(kept, editor.starts, "{:?}", editor.text);
        }
    }
}
