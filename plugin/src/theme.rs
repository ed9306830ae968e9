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
    /// The character under a text box's caret.
    Caret,
}

impl Colour {
    /// From 0 to 255. The first sixteen indexed colours are the terminal's to choose.
    fn brightness(self) -> Option<u32> {
        let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
        let (red, green, blue) = match self {
            Self::Rgb(red, green, blue) => (red, green, blue),
            Self::Indexed(..16) => return None,
            Self::Indexed(index @ 232..) => return Some(8 + 10 * u32::from(index - 232)),
            Self::Indexed(index) => (level((index - 16) / 36), level((index - 16) / 6 % 6), level((index - 16) % 6)),
        };
        Some((3 * u32::from(red) + 6 * u32::from(green) + u32::from(blue)) / 10)
    }
}

impl Theme {
    /// Some themes give a selected row two colours that are nearly the same.
    pub(crate) fn legible(self) -> Self {
        const ENOUGH: u32 = 70;
        let (black, white) = (Colour::Indexed(16), Colour::Indexed(231));
        match self.selected_text.brightness().zip(self.selected_background.brightness()) {
            Some((text, ground)) if text.abs_diff(ground) < ENOUGH => {
                Self { selected_text: if ground > 127 { black } else { white }, ..self }
            }
            _ => self,
        }
    }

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
            Tone::Caret => (";7", None),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_selected_row_can_be_read_in_any_theme() {
        let text_on = |selected_text, selected_background| {
            Theme { selected_text, selected_background, ..Theme::default() }.legible().selected_text
        };
        assert_eq!(text_on(Colour::Rgb(238, 232, 213), Colour::Rgb(253, 246, 227)), Colour::Indexed(16));
        assert_eq!(text_on(Colour::Indexed(236), Colour::Indexed(17)), Colour::Indexed(231));
        assert_eq!(text_on(Colour::Indexed(255), Colour::Indexed(238)), Colour::Indexed(255));
    }
}
