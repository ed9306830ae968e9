//! The values of settings, checked as they are read so that a fault has its line.

use std::time::Duration;

use serde::{Deserialize, Deserializer, de};
use zentry_engine::user_file;
use zentry_wire::plugin::SIDEBAR_WIDTHS;

use super::Key;

pub fn width<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u16, D::Error> {
    match i64::deserialize(deserializer)? {
        width if u16::try_from(width).is_ok_and(|width| SIDEBAR_WIDTHS.contains(&width)) => Ok(width as u16),
        width => Err(de::Error::custom(format!("a width of {width} will not do; use 4 to 120 columns"))),
    }
}

pub fn volume<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f32, D::Error> {
    match f32::deserialize(deserializer)? {
        volume @ 0.0..=1.0 => Ok(volume),
        volume => Err(de::Error::custom(format!("a volume of {volume} is out of range; use 0.0 to 1.0"))),
    }
}

/// `"off"`, `"never"`, `"none"`, `""` and a time of zero all turn it off.
pub fn idle_time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    let spelled = String::deserialize(deserializer)?.trim().to_lowercase();
    if ["", "off", "never", "none"].contains(&spelled.as_str()) {
        return Ok(None);
    }
    let refusal = |_| de::Error::custom(format!("`{spelled}` is not a duration; write \"90m\", \"2h\" or \"off\""));
    humantime::parse_duration(&spelled).map(|time| (!time.is_zero()).then_some(time)).map_err(refusal)
}

/// `"none"` or `""` is no key.
fn any_key<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Key>, D::Error> {
    let spelled = String::deserialize(deserializer)?;
    if ["", "none"].contains(&spelled.trim().to_lowercase().as_str()) {
        return Ok(None);
    }
    spelled.parse().map(Some).map_err(de::Error::custom)
}

pub fn leader<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Key>, D::Error> {
    match any_key(deserializer)? {
        Some(key) if key.is_typing() => {
            Err(de::Error::custom(format!("`{key}` is needed for typing; add Alt, Ctrl or Super")))
        }
        key => Ok(key),
    }
}

pub fn key<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Key>, D::Error> {
    match any_key(deserializer)? {
        Some(key) if key.is_typing() && !key.is_letter() => Err(de::Error::custom(format!(
            "`{key}` is needed for typing; add Alt, Ctrl or Super, or give one letter to press after the leader"
        ))),
        key => Ok(key),
    }
}

/// A program and its arguments. No shell reads it, so one string cannot hold both.
pub fn command<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let words: Vec<String> = user_file::list(deserializer)?;
    match words.as_slice() {
        [only] if only.trim().is_empty() => Ok(Vec::new()),
        [only]
            if only.contains(' ')
                && !zentry_platform::paths::expand_home(only, &zentry_platform::paths::home()).is_file() =>
        {
            let split: Vec<&str> = only.split_whitespace().collect();
            Err(de::Error::custom(format!("a command is a list of words; write {split:?}")))
        }
        _ => Ok(words),
    }
}
