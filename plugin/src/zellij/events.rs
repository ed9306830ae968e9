//! Zellij's events, as the plugin's own inputs.

use zellij_tile::prelude::{BareKey, KeyModifier, KeyWithModifier, PaletteColor, PaneInfo, Styling};
use zentry_plugin::host::{Input, Key};
use zentry_plugin::theme::{Colour, Theme};

use super::decode::Event;
use super::key::spelled;

pub fn input(event: Event) -> Option<Input> {
    Some(match event {
        Event::Timer => Input::Timer,
        // Only the client's own active tab gets these, whereas `Visible(true)` comes for anybody's, or never.
        Event::Tabs => Input::Shown(true),
        Event::Visible(false) => Input::Shown(false),
        Event::Mode(_, style) => Input::Theme(theme(&style?.colors)),
        Event::Key(pressed) => Input::Key(key(&pressed)?),
        Event::Paste(text) => Input::Paste(text),
        Event::HugePaste(bytes) => Input::HugePaste(bytes),
        Event::Click { line, column } => Input::Click { line, column, right: false },
        Event::Wheel(lines) => Input::Wheel(lines),
        Event::CommandFailed { stderr } => {
            let complaint = String::from_utf8_lossy(&stderr);
            Input::StartFailed(complaint.trim().trim_start_matches("zentry: ").replace(char::is_control, " "))
        }
        _ => return None,
    })
}

/// From a position on the whole screen.
pub fn right_click(line: usize, column: usize, pane: &PaneInfo) -> Option<Input> {
    let line = line.checked_sub(pane.pane_content_y)?;
    let column = column.checked_sub(pane.pane_content_x).filter(|column| *column < pane.pane_content_columns)?;
    Some(Input::Click { line, column, right: true })
}

fn key(pressed: &KeyWithModifier) -> Option<Key> {
    let held: Vec<KeyModifier> = pressed.key_modifiers.iter().copied().collect();
    Some(match (held.as_slice(), pressed.bare_key) {
        ([], BareKey::Char(c)) => Key::Char(c),
        ([KeyModifier::Shift], BareKey::Char(c)) => Key::Char(c.to_uppercase().next()?),
        ([KeyModifier::Ctrl], BareKey::Char(c)) => Key::Ctrl(c),
        (_, BareKey::Char(_) | BareKey::F(_)) => Key::Chord(spelled(pressed)),
        ([KeyModifier::Shift], BareKey::Enter | BareKey::Tab | BareKey::Up | BareKey::Down) => {
            Key::Chord(spelled(pressed))
        }
        ([] | [KeyModifier::Shift], named) => match named {
            BareKey::Enter => Key::Enter,
            BareKey::Esc => Key::Esc,
            BareKey::Tab => Key::Tab,
            BareKey::Backspace => Key::Backspace,
            BareKey::Delete => Key::Delete,
            BareKey::Up => Key::Up,
            BareKey::Down => Key::Down,
            BareKey::Left => Key::Left,
            BareKey::Right => Key::Right,
            BareKey::PageUp => Key::PageUp,
            BareKey::PageDown => Key::PageDown,
            BareKey::Home => Key::Home,
            BareKey::End => Key::End,
            _ => return None,
        },
        _ => Key::Chord(spelled(pressed)),
    })
}

fn theme(styling: &Styling) -> Theme {
    let colour = |colour: PaletteColor| match colour {
        PaletteColor::EightBit(index) => Colour::Indexed(index),
        PaletteColor::Rgb((red, green, blue)) => Colour::Rgb(red, green, blue),
    };
    Theme {
        blocked: colour(styling.text_unselected.emphasis_0),
        working: colour(styling.text_unselected.emphasis_1),
        accent: colour(styling.text_unselected.emphasis_3),
        failed: colour(styling.exit_code_error.base),
        done: colour(styling.exit_code_success.base),
        selected_text: colour(styling.list_selected.base),
        selected_background: colour(styling.list_selected.background),
    }
}
