//! Keys by name, and the bytes that a terminal sends for them.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Key {
    usual: String,
    /// For a program that has asked for application cursor keys.
    application: String,
}

impl Key {
    pub fn bytes(&self, application_cursor: bool) -> &[u8] {
        if application_cursor { &self.application } else { &self.usual }.as_bytes()
    }
}

/// Takes `C-c`, `ctrl+c` and `Ctrl c` alike.
impl FromStr for Key {
    type Err = String;

    fn from_str(spelled: &str) -> Result<Self, String> {
        parse(spelled).ok_or_else(|| {
            "use one character, Enter, Tab, Space, Escape, Backspace, Delete, Insert, Up, Down, Left, Right, Home, \
             End, PageUp, PageDown or F1 to F12, after any of C-, M- and S-"
                .into()
        })
    }
}

fn parse(spelled: &str) -> Option<Key> {
    let (mut shift, mut alt, mut ctrl, mut bare) = (false, false, false, spelled);
    while let Some((word, rest)) = bare.split_once(['-', '+', ' ']).filter(|(_, rest)| !rest.is_empty()) {
        match word.to_lowercase().as_str() {
            "c" | "ctrl" => ctrl = true,
            "m" | "alt" => alt = true,
            "s" | "shift" => shift = true,
            _ => return None,
        }
        bare = rest;
    }
    let modifiers = 1 + u8::from(shift) + 2 * u8::from(alt) + 4 * u8::from(ctrl);
    let fixed = |bytes: String| Some(Key { usual: bytes.clone(), application: bytes });
    let lettered = |letter: char, usual: char| match modifiers {
        1 => Some(Key { usual: format!("\x1b{usual}{letter}"), application: format!("\x1bO{letter}") }),
        _ => fixed(format!("\x1b[1;{modifiers}{letter}")),
    };
    let numbered = |number: u8| match modifiers {
        1 => fixed(format!("\x1b[{number}~")),
        _ => fixed(format!("\x1b[{number};{modifiers}~")),
    };
    let typed = |character: char| {
        let character = match character.to_ascii_uppercase() {
            upper @ ('@'..='_' | ' ') if ctrl => char::from(upper as u8 & 0x1f),
            _ if ctrl => return None,
            upper if shift => upper,
            _ => character,
        };
        fixed(format!("{}{character}", if alt { "\x1b" } else { "" }))
    };
    match bare.to_lowercase().as_str() {
        _ if bare.chars().count() == 1 => typed(bare.chars().next()?),
        "enter" | "return" => typed('\r'),
        "tab" if shift => fixed("\x1b[Z".into()),
        "tab" => typed('\t'),
        "space" => typed(' '),
        "escape" | "esc" => typed('\x1b'),
        "backspace" | "bspace" => typed('\x7f'),
        "up" => lettered('A', '['),
        "down" => lettered('B', '['),
        "right" => lettered('C', '['),
        "left" => lettered('D', '['),
        "home" => lettered('H', '['),
        "end" => lettered('F', '['),
        "insert" => numbered(2),
        "delete" => numbered(3),
        "pageup" => numbered(5),
        "pagedown" => numbered(6),
        name => match name.strip_prefix('f')?.parse::<u8>().ok()? {
            number @ 1..=4 => lettered(char::from(b'O' + number), 'O'),
            number @ 5..=12 => numbered([15, 17, 18, 19, 20, 21, 23, 24][usize::from(number) - 5]),
            _ => None,
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_sent_as_xterm_sends_them() {
        let keys = [("C-c", "\x03"), ("ctrl+C", "\x03"), ("M--", "\x1b-"), ("G", "G"), ("C-Left", "\x1b[1;5D")];
        for (name, bytes) in keys.into_iter().chain([("F1", "\x1bOP"), ("f12", "\x1b[24~"), ("UP", "\x1b[A")]) {
            assert_eq!(parse(name).unwrap().bytes(false), bytes.as_bytes(), "{name}");
        }
        assert_eq!(parse("Up").unwrap().bytes(true), b"\x1bOA");
        assert_eq!([parse("Entr"), parse("F13"), parse("X-a"), parse("")], [None, None, None, None]);
    }
}
