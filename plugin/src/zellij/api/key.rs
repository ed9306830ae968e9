//! A key with its modifiers.

use prost::Message;

const MODIFIERS: [&str; 4] = ["Ctrl", "Alt", "Shift", "Super"];
const SHIFT: i32 = 2;
const NAMES: &str = "PageDown PageUp Left Down Up Right Home End Backspace Delete Insert F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 \
                     F11 F12 Tab Esc CapsLock ScrollLock NumLock PrintScreen Pause Menu Enter";

#[derive(Clone, PartialEq, Message)]
pub struct Stroke {
    #[prost(int32, optional, tag = "1")]
    modifier: Option<i32>,
    #[prost(uint32, optional, tag = "2")]
    named: Option<u32>,
    #[prost(uint32, optional, tag = "3")]
    code_point: Option<u32>,
    #[prost(int32, repeated, tag = "4")]
    other_modifiers: Vec<i32>,
}

impl Stroke {
    pub fn character(&self) -> Option<char> {
        char::from_u32(self.code_point?)
    }

    pub fn name(&self) -> Option<&'static str> {
        NAMES.split(' ').nth(self.named? as usize)
    }

    /// Terminals send either Shift or a capital.
    pub fn modifiers(&self) -> impl Iterator<Item = &'static str> {
        let shift = self.character().filter(char::is_ascii_uppercase).map(|_| SHIFT);
        let is_held =
            move |number| [self.modifier, shift].contains(&Some(number)) || self.other_modifiers.contains(&number);
        (0..).zip(MODIFIERS).filter(move |(number, _)| is_held(*number)).map(|(_, name)| name)
    }

    /// In the one spelling that the sidecar gives to keys.
    pub fn spelled(&self) -> String {
        let mut spelled: String = self.modifiers().flat_map(|name| [name, " "]).collect();
        match self.character() {
            Some(' ') => spelled.push_str("Space"),
            Some(character) => spelled.push(character.to_ascii_lowercase()),
            None => spelled.push_str(self.name().unwrap_or_default()),
        }
        spelled
    }
}
