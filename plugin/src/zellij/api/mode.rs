//! A client's input mode, and the colours of its theme.

use prost::Message;
use zentry_plugin::theme::{Colour, Theme};

#[derive(Clone, PartialEq, Message)]
pub struct Mode {
    #[prost(int32, tag = "1")]
    number: i32,
    #[prost(message, optional, tag = "3")]
    style: Option<Style>,
    #[prost(int32, tag = "6")]
    default_number: i32,
}

#[derive(Clone, PartialEq, Message)]
struct Style {
    #[prost(message, optional, tag = "4")]
    styling: Option<Styling>,
}

/// Each holds a base, a background and four emphases.
#[derive(Clone, PartialEq, Message)]
struct Styling {
    #[prost(message, repeated, tag = "1")]
    text: Vec<Paint>,
    #[prost(message, repeated, tag = "9")]
    selected_item: Vec<Paint>,
    #[prost(message, repeated, tag = "13")]
    success: Vec<Paint>,
    #[prost(message, repeated, tag = "14")]
    error: Vec<Paint>,
}

#[derive(Clone, Copy, PartialEq, Message)]
struct Paint {
    #[prost(message, optional, tag = "2")]
    rgb: Option<Rgb>,
    #[prost(uint32, tag = "3")]
    index: u32,
}

#[derive(Clone, Copy, PartialEq, Message)]
struct Rgb {
    #[prost(uint32, tag = "1")]
    red: u32,
    #[prost(uint32, tag = "2")]
    green: u32,
    #[prost(uint32, tag = "3")]
    blue: u32,
}

impl Mode {
    /// What is typed now is a search or a name, and never reaches the pane.
    pub fn takes_text(&self) -> bool {
        const ENTER_SEARCH: i32 = 6;
        const RENAME_TAB: i32 = 8;
        const RENAME_PANE: i32 = 9;
        matches!(self.number, ENTER_SEARCH | RENAME_TAB | RENAME_PANE)
    }

    /// The mode to switch to so that letters reach the pane, unless they do already.
    pub fn back_to_typing(&self) -> Option<i32> {
        const LOCKED: i32 = 1;
        (self.number != LOCKED && self.number != self.default_number).then_some(self.default_number)
    }

    pub fn theme(&self) -> Option<Theme> {
        const BASE: usize = 0;
        const BACKGROUND: usize = 1;
        const EMPHASIS: usize = 2;
        let Styling { text, selected_item, success, error } = self.style.as_ref()?.styling.as_ref()?;
        let colour = |paints: &[Paint], at: usize| {
            paints.get(at).map(|paint| match paint.rgb {
                Some(Rgb { red, green, blue }) => Colour::Rgb(red as u8, green as u8, blue as u8),
                None => Colour::Indexed(paint.index as u8),
            })
        };
        Some(Theme {
            blocked: colour(text, EMPHASIS)?,
            working: colour(text, EMPHASIS + 1)?,
            accent: colour(text, EMPHASIS + 3)?,
            failed: colour(error, BASE)?,
            done: colour(success, BASE)?,
            selected_text: colour(selected_item, BASE)?,
            selected_background: colour(selected_item, BACKGROUND)?,
        })
    }
}
