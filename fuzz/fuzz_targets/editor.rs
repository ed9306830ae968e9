//! The prompt box holds and draws only plain text, puts back what it cut, and wraps after edits as it would anew.
#![no_main]
// The plugin uses what this target does not.
#![allow(dead_code)]

#[path = "../../plugin/src/switcher/editor.rs"]
mod editor;
#[path = "../../plugin/src/host.rs"]
mod host;
#[path = "../../plugin/src/line.rs"]
mod line;
#[path = "../../plugin/src/text.rs"]
mod text;
#[path = "../../plugin/src/theme.rs"]
mod theme;

use editor::Editor;
use host::Key;
use line::Line;
use zentry_fuzz::{assert_plain, assert_prose};

/// Stands in for the switcher's.
enum Target {
    Text { line: usize, indent: usize },
}

fn key(c: char) -> Key {
    let chord = |spelled: &str| Key::Chord(spelled.into());
    match c {
        'B' => Key::Backspace,
        'X' => Key::Delete,
        'L' => Key::Left,
        'R' => Key::Right,
        'P' => Key::Up,
        'N' => Key::Down,
        'G' => Key::PageDown,
        'A' | 'E' | 'J' | 'K' | 'U' | 'W' | 'Y' => Key::Ctrl(c.to_ascii_lowercase()),
        'D' => chord("Alt d"),
        'F' => chord("Alt f"),
        'H' => chord("Alt b"),
        'T' => chord("Ctrl Home"),
        c => Key::Char(c),
    }
}

/// Without colours.
fn draw(editor: &mut Editor, width: usize, most: usize, is_focused: bool) -> Vec<String> {
    let lines = editor.draw(Line::new(width).add("> ", theme::Tone::Plain), most, "Prompt", is_focused);
    assert!((1..=most).contains(&lines.len()));
    let plain = |line: &str| line.split("\x1b[").skip(1).map(|part| part.split_once('m').unwrap().1).collect();
    let lines: Vec<String> = line::paint(&lines, &theme::Theme::default()).split("\r\n").map(plain).collect();
    assert_plain(&lines);
    assert!(lines.iter().all(|line| text::width(line) <= width), "{lines:?}");
    lines
}

// The input is a paste, a `|` and keys. A digit is a click, and `Z` changes the width.
libfuzzer_sys::fuzz_target!(|input: &str| {
    let (pasted, keys) = input.split_once('|').unwrap_or(("", input));
    let (mut editor, mut width) = (Editor::default(), input.len() % 16);
    editor.insert(pasted);
    for c in keys.chars().take(40) {
        draw(&mut editor, width, 3, true);
        let before = editor.text().to_owned();
        match c {
            '0'..='9' => editor.place(c as usize % 4, c as usize % 10),
            'Z' => width = (width + 5) % 16,
            c => editor.press(&key(c)),
        }
        assert_prose(editor.text());
        if "DKUW".contains(c) && editor.text() != before && before.len().is_multiple_of(2) {
            editor.press(&Key::Ctrl('y'));
            assert_eq!(editor.text(), before);
        }
        // Ctrl y doubles a text.
        if editor.text().len() > 2000 {
            break;
        }
    }
    let mut fresh = Editor::default();
    fresh.set(editor.text());
    assert_eq!(draw(&mut editor, width, 5000, false), draw(&mut fresh, width, 5000, false));
});
