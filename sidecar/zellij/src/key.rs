//! A key with its modifiers, in one spelling.

use std::fmt;
use std::str::FromStr;

const MODIFIERS: [&str; 4] = ["Ctrl", "Alt", "Shift", "Super"];
const NAMED: [&str; 15] = [
    "Enter",
    "Tab",
    "Space",
    "Esc",
    "Backspace",
    "Delete",
    "Insert",
    "Home",
    "End",
    "PageUp",
    "PageDown",
    "Left",
    "Right",
    "Up",
    "Down",
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Key {
    modifiers: [bool; 4],
    bare: String,
}

impl Key {
    /// Whether it is one character with no modifier, as follows the leader.
    pub fn is_letter(&self) -> bool {
        self.modifiers == [false; 4] && self.bare.chars().count() == 1
    }

    /// Whether binding it in every mode would take a key that people type with.
    pub fn is_typing(&self) -> bool {
        let [ctrl, alt, _, command] = self.modifiers;
        !(ctrl || alt || command || self.bare.len() > 1 && self.bare.starts_with('F'))
    }
}

/// Takes `Alt a`, `alt+a` and `ALT-A` alike; a capital needs an explicit `Shift`.
impl FromStr for Key {
    type Err = String;

    fn from_str(spelled: &str) -> Result<Self, String> {
        let mut modifiers = [false; 4];
        let mut rest = spelled.trim();
        while let Some((word, after)) = rest.split_once([' ', '+', '-']).filter(|(_, after)| !after.trim().is_empty()) {
            match MODIFIERS.iter().position(|modifier| modifier.eq_ignore_ascii_case(word)) {
                Some(index) => modifiers[index] = true,
                None if word.is_empty() => {}
                None => return Err(format!("`{word}` is not a modifier; use {}", MODIFIERS.join(", "))),
            }
            rest = after.trim();
        }
        let named = NAMED.iter().map(|name| (*name).to_owned()).chain((1..=12).map(|number| format!("F{number}")));
        let bare = match rest.chars().collect::<Vec<_>>()[..] {
            [single] if !single.is_control() => Some(single.to_lowercase().collect()),
            _ => named.into_iter().find(|name| name.eq_ignore_ascii_case(rest)),
        };
        bare.map(|bare| Self { modifiers, bare })
            .ok_or_else(|| format!("`{spelled}` is not a key; write it like \"Alt a\""))
    }
}

/// As Zellij's configuration spells it.
impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (modifier, _) in MODIFIERS.iter().zip(self.modifiers).filter(|(_, held)| *held) {
            write!(f, "{modifier} ")?;
        }
        f.write_str(&self.bare)
    }
}

impl serde::Serialize for Key {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The warning for a key that Zentry leaves alone.
pub fn key_clash(key: impl fmt::Display) -> String {
    format!("{key} keeps its Zellij binding; give Zentry another under [keys] in config.toml")
}
