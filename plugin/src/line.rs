//! A drawn line, which cannot overflow and knows what a click on it means.

use crate::text;
use crate::theme::{Theme, Tone};

#[derive(Debug, Clone)]
pub struct Line<T> {
    spans: Vec<(String, Tone)>,
    room: usize,
    used: usize,
    selected: bool,
    /// Each from its column to the next one's.
    targets: Vec<(usize, Option<T>)>,
}

impl<T> Line<T> {
    pub fn new(room: usize) -> Self {
        Self { spans: Vec::new(), room, used: 0, selected: false, targets: Vec::new() }
    }

    pub fn selected(mut self, selected: bool) -> Self {
        self.selected = selected;
        self
    }

    /// What is added from here on leads to `target`.
    pub fn leads_to(mut self, target: impl Into<Option<T>>) -> Self {
        self.targets.push((self.used, target.into()));
        self
    }

    /// The whole line leads to `target`.
    pub fn all_leads_to(mut self, target: T) -> Self {
        self.targets = vec![(0, Some(target))];
        self
    }

    pub fn used(&self) -> usize {
        self.used
    }

    pub fn left(&self) -> usize {
        self.room - self.used
    }

    pub fn add(self, text: &str, tone: Tone) -> Self {
        self.add_leaving(text, tone, 0)
    }

    /// Cuts the text so that `reserved` columns stay free.
    pub fn add_leaving(mut self, text: &str, tone: Tone, reserved: usize) -> Self {
        let (text, width) = text::fit(text, self.left().saturating_sub(reserved));
        self.used += width;
        self.spans.push((text, tone));
        self
    }

    /// Pads until `reserved` columns are left.
    pub fn skip_leaving(mut self, reserved: usize) -> Self {
        let gap = self.left().saturating_sub(reserved);
        self.used += gap;
        self.spans.push((" ".repeat(gap), Tone::Plain));
        self
    }

    /// The text in exactly `width` columns, as far as there is room.
    pub fn cell(self, text: &str, tone: Tone, width: usize) -> Self {
        let reserved = self.left().saturating_sub(width);
        self.add_leaving(text, tone, reserved).skip_leaving(reserved)
    }

    pub fn target(&self, column: usize) -> Option<&T> {
        self.targets.iter().rev().find(|(start, _)| *start <= column)?.1.as_ref()
    }
}

/// Lines of `text`, indented.
pub fn paragraph<T>(text: &str, tone: Tone, room: usize, indent: usize, most: usize) -> Vec<Line<T>> {
    let line = |words: &str| Line::new(room).cell("", Tone::Plain, indent).add(words, tone);
    text::wrap(text, room.saturating_sub(indent), most).into_iter().map(line).collect()
}

pub fn paint<T>(lines: &[Line<T>], theme: &Theme) -> String {
    let mut out = String::new();
    for (index, line) in lines.iter().enumerate() {
        out.push_str(if index == 0 { "" } else { "\r\n" });
        let fill = (" ".repeat(if line.selected { line.left() } else { 0 }), Tone::Plain);
        for (text, tone) in line.spans.iter().chain([&fill]).filter(|(text, _)| !text.is_empty()) {
            theme.start(&mut out, *tone, line.selected);
            out.push_str(text);
        }
        out.push_str("\x1b[m");
    }
    out
}
