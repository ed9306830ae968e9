//! Colours, taken from the user's Zellij theme. Text keeps the terminal's own, so it reads on light and dark alike.

use std::fmt::Write;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Colour {
    Indexed(u8),
    Rgb(u8, u8, u8),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Theme {
    pub blocked: Colour,
    pub failed: Colour,
    pub done: Colour,
    pub working: Colour,
    pub accent: Colour,
    pub selected_text: Colour,
    pub selected_background: Colour,
}

/// Until Zellij has told its theme.
impl Default for Theme {
    fn default() -> Self {
        let [blocked, failed, done, working, accent, selected_text, selected_background] =
            [3, 1, 2, 6, 5, 15, 8].map(Colour::Indexed);
        Self { blocked, failed, done, working, accent, selected_text, selected_background }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tone {
    Plain,
    Strong,
    Faint,
    Blocked,
    Failed,
    Done,
    Working,
    Accent,
}

impl Theme {
    /// Appends the escape sequence that sets this tone.
    pub(crate) fn start(&self, out: &mut String, tone: Tone, selected: bool) {
        let (weight, colour) = match tone {
            Tone::Plain => ("", None),
            Tone::Strong => (";1", None),
            Tone::Faint => (if selected { "" } else { ";2" }, None),
            Tone::Blocked => ("", Some(self.blocked)),
            Tone::Failed => ("", Some(self.failed)),
            Tone::Done => ("", Some(self.done)),
            Tone::Working => ("", Some(self.working)),
            Tone::Accent => (";1", Some(self.accent)),
        };
        out.push_str("\x1b[0");
        out.push_str(weight);
        let layers = [
            (38, colour.or(selected.then_some(self.selected_text))),
            (48, selected.then_some(self.selected_background)),
        ];
        for (layer, colour) in layers {
            // Writing to a string cannot fail.
            let _ = match colour {
                Some(Colour::Indexed(index)) => write!(out, ";{layer};5;{index}"),
                Some(Colour::Rgb(red, green, blue)) => write!(out, ";{layer};2;{red};{green};{blue}"),
                None => Ok(()),
            };
        }
        out.push('m');
    }
}
