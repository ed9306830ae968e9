//! Zellij's events, as the plugin's own inputs.

use zellij_tile::prelude::*;
use zellij_utils::input::mouse::{MouseEvent, MouseEventType};
use zentry_plugin::host::{Input, Key};
use zentry_plugin::theme::{Colour, Theme};

pub fn input(event: Event) -> Option<Input> {
    Some(match event {
        Event::Timer(_) => Input::Timer,
        // Only the client's own active tab gets these, whereas `Visible(true)` comes for anybody's, or never.
        Event::TabUpdate(_) => Input::Shown(true),
        Event::Visible(false) => Input::Shown(false),
        Event::ModeUpdate(mode) => Input::Theme(theme(&mode.style.colors)),
        Event::Key(pressed) => Input::Key(key(&pressed)?),
        Event::PastedText(text) => Input::Paste(text),
        Event::Mouse(Mouse::LeftClick(line, column)) => {
            Input::Click { line: line.try_into().ok()?, column, right: false }
        }
        Event::Mouse(Mouse::ScrollUp(lines)) => Input::Wheel(-(lines as isize)),
        Event::Mouse(Mouse::ScrollDown(lines)) => Input::Wheel(lines as isize),
        Event::RunCommandResult(status, _, complaint, _) if status != Some(0) => Input::StartFailed(
            String::from_utf8_lossy(&complaint).trim().trim_start_matches("zentry: ").replace(char::is_control, " "),
        ),
        _ => return None,
    })
}

/// Its position is on the whole screen.
pub fn right_click(event: &MouseEvent, pane: &PaneInfo) -> Option<Input> {
    let line = usize::try_from(event.position.line()).ok()?.checked_sub(pane.pane_content_y)?;
    let column = event
        .position
        .column()
        .checked_sub(pane.pane_content_x)
        .filter(|column| *column < pane.pane_content_columns)?;
    (event.event_type == MouseEventType::Press).then_some(Input::Click { line, column, right: true })
}

fn key(pressed: &KeyWithModifier) -> Option<Key> {
    let held: Vec<KeyModifier> =
        pressed.key_modifiers.iter().copied().filter(|held| *held != KeyModifier::Shift).collect();
    Some(match (held.as_slice(), pressed.bare_key) {
        ([], BareKey::Char(c)) if pressed.has_modifiers(&[KeyModifier::Shift]) => Key::Char(c.to_ascii_uppercase()),
        ([], BareKey::Char(c)) => Key::Char(c),
        ([KeyModifier::Ctrl], BareKey::Char(c)) => Key::Ctrl(c),
        ([], BareKey::Enter) => Key::Enter,
        ([], BareKey::Esc) => Key::Esc,
        ([], BareKey::Tab) => Key::Tab,
        ([], BareKey::Backspace) => Key::Backspace,
        ([], BareKey::Up) => Key::Up,
        ([], BareKey::Down) => Key::Down,
        ([], BareKey::Left) => Key::Left,
        ([], BareKey::Right) => Key::Right,
        ([], BareKey::PageUp) => Key::PageUp,
        ([], BareKey::PageDown) => Key::PageDown,
        ([], BareKey::Home) => Key::Home,
        ([], BareKey::End) => Key::End,
        (_, BareKey::Char(_) | BareKey::F(_)) => Key::Chord(pressed.to_string()),
        _ => return None,
    })
}

fn theme(styling: &Styling) -> Theme {
    let colour = |colour| match colour {
        PaletteColor::EightBit(index) => Colour::Indexed(index),
        PaletteColor::Rgb((red, green, blue)) => Colour::Rgb(red, green, blue),
    };
    Theme {
        blocked: colour(styling.text_unselected.emphasis_0),
        failed: colour(styling.exit_code_error.base),
        done: colour(styling.exit_code_success.base),
        working: colour(styling.text_unselected.emphasis_1),
        accent: colour(styling.text_unselected.emphasis_3),
        selected_text: colour(styling.list_selected.base),
        selected_background: colour(styling.list_selected.background),
    }
}
