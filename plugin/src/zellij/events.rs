//! Zellij's events, as the plugin's own inputs.

use zentry_plugin::host::{Input, Key};

use super::api::answers::Content;
use super::api::key::Stroke;
use super::api::notices::Event;

pub fn input(event: Event) -> Option<Input> {
    Some(match event {
        Event::Timer => Input::Timer,
        // Only the client's own active tab gets these, whereas `Visible(true)` comes for anybody's, or never.
        Event::Tabs => Input::Shown(true),
        Event::Visible(false) => Input::Shown(false),
        Event::Mode(mode) => Input::Theme(mode.theme()?),
        Event::Key(pressed) => Input::Key(key(&pressed)?),
        Event::Paste(text) => Input::Paste(text),
        Event::Click { line, column } => Input::Click { line, column, right: false },
        Event::Wheel(lines) => Input::Wheel(lines),
        Event::CommandEnded(outcome) if outcome.status != Some(0) => {
            let complaint = String::from_utf8_lossy(&outcome.stderr);
            Input::StartFailed(complaint.trim().trim_start_matches("zentry: ").replace(char::is_control, " "))
        }
        _ => return None,
    })
}

/// From a position on the whole screen.
pub fn right_click(line: usize, column: usize, pane: &Content) -> Option<Input> {
    let line = line.checked_sub(pane.y as usize)?;
    let column = column.checked_sub(pane.x as usize).filter(|column| *column < pane.columns as usize)?;
    Some(Input::Click { line, column, right: true })
}

fn key(pressed: &Stroke) -> Option<Key> {
    let held: Vec<&str> = pressed.modifiers().collect();
    Some(match (held.as_slice(), pressed.character(), pressed.name().unwrap_or_default()) {
        ([], Some(c), _) => Key::Char(c),
        (["Shift"], Some(c), _) => Key::Char(c.to_uppercase().next()?),
        (["Ctrl"], Some(c), _) => Key::Ctrl(c),
        (_, None, name) if name.starts_with('F') => Key::Chord(pressed.spelled()),
        (_, Some(_), _) => Key::Chord(pressed.spelled()),
        ([] | ["Shift"], None, name) => match name {
            "Enter" => Key::Enter,
            "Esc" => Key::Esc,
            "Tab" => Key::Tab,
            "Backspace" => Key::Backspace,
            "Up" => Key::Up,
            "Down" => Key::Down,
            "Left" => Key::Left,
            "Right" => Key::Right,
            "PageUp" => Key::PageUp,
            "PageDown" => Key::PageDown,
            "Home" => Key::Home,
            "End" => Key::End,
            _ => return None,
        },
        _ => return None,
    })
}
