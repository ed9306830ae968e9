//! A key with its modifiers.

use zellij_tile::prelude::{BareKey, KeyModifier, KeyWithModifier};
use zellij_tile::shim::plugin_api::key::{ProtobufKey, ProtobufMainKey};

/// The SDK's own conversion cuts a character down to one byte.
pub fn decode(key: ProtobufKey) -> Option<KeyWithModifier> {
    let character = match key.main_key {
        Some(ProtobufMainKey::Char(code)) => char::from_u32(code as u32),
        _ => None,
    };
    let mut decoded = KeyWithModifier::try_from(key).ok()?;
    if let Some(character) = character {
        decoded.bare_key = BareKey::Char(character);
        // Terminals send either Shift or a capital.
        decoded.key_modifiers.extend(character.is_ascii_uppercase().then_some(KeyModifier::Shift));
    }
    Some(decoded)
}

/// In the one spelling that the sidecar gives to keys.
pub fn spelled(key: &KeyWithModifier) -> String {
    let modifiers: String = key.key_modifiers.iter().map(|modifier| format!("{modifier} ")).collect();
    match key.bare_key {
        BareKey::Char(' ') => modifiers + "Space",
        BareKey::Char(character) => format!("{modifiers}{}", character.to_ascii_lowercase()),
        BareKey::F(number) => format!("{modifiers}F{number}"),
        named => format!("{modifiers}{named:?}"),
    }
}
