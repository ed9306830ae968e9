//! A JSON object that is decoded only as far as it is asked about: most of a transcript is text that nobody needs.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use zentry_wire::Millis;

use super::prompt;
use crate::text;

/// A field that is missing and one of another type read alike, so a changed format costs only that field.
#[derive(Debug, Default)]
pub struct Record<'a>(Vec<(Text<'a>, &'a RawValue)>);

impl<'a> Record<'a> {
    pub fn parse(json: &'a str) -> Option<Self> {
        json.trim_start().starts_with('{').then(|| serde_json::from_str(json).ok())?
    }

    pub fn raw(&self, key: &str) -> Option<&'a str> {
        self.0.iter().find(|(name, _)| name.0 == key).map(|(_, value)| value.get()).filter(|json| *json != "null")
    }

    pub fn has(&self, key: &str) -> bool {
        self.raw(key).is_some()
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.raw(key) == Some("true")
    }

    pub fn object(&self, key: &str) -> Self {
        self.raw(key).and_then(Self::parse).unwrap_or_default()
    }

    /// The objects in a list.
    pub fn objects(&self, key: &str) -> impl Iterator<Item = Self> + use<'a> {
        let list = self.raw(key).filter(|json| json.starts_with('['));
        let items: Vec<&RawValue> = list.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
        items.into_iter().filter_map(|item| Self::parse(item.get()))
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| &*name.0)
    }

    /// A string as it is, to compare or search: not safe to show. Empty if there is none.
    pub fn str(&self, key: &str) -> Cow<'a, str> {
        let string = self.raw(key).filter(|json| json.starts_with('"'));
        string.and_then(|json| serde_json::from_str::<Text>(json).ok()).map(|text| text.0).unwrap_or_default()
    }

    /// A string that is safe to show.
    pub fn line(&self, key: &str) -> Option<String> {
        line(&self.str(key))
    }

    pub fn path(&self, key: &str) -> Option<String> {
        Some(text::path(&self.str(key))).filter(|path| !path.is_empty())
    }

    /// A string, or the first `text` in a list of parts. Not safe to show.
    pub fn prose(&self, key: &str) -> Cow<'a, str> {
        let mut texts = self.objects(key).map(|part| part.str("text"));
        texts.find(|text| !text.is_empty()).unwrap_or_else(|| self.str(key))
    }

    /// What the person typed, in a string or a list of parts. Not safe to show.
    pub fn typed(&self, key: &str) -> Option<String> {
        let texts = self.objects(key).map(|part| part.str("text")).chain([self.str(key)]);
        texts.map(|text| prompt::words(&text)).find(|words| !words.is_empty())
    }

    /// As [`Self::typed`], where the person's words may be in several parts.
    pub fn all_typed(&self, key: &str) -> Option<String> {
        let texts = self.objects(key).map(|part| part.str("text")).chain([self.str(key)]);
        texts.map(|text| prompt::words(&text)).filter(|words| !words.is_empty()).reduce(|all, next| all + "\n" + &next)
    }

    /// A string, or every `text` in a list of parts but for thoughts. Not safe to show.
    pub fn all_prose(&self, key: &str) -> String {
        let parts = self.objects(key).filter(|part| !part.is_true("thought"));
        let parts = parts.filter(|part| matches!(&*part.str("type"), "" | "text" | "Text"));
        let texts = parts.map(|part| part.str("text")).chain([self.str(key)]);
        texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
    }

    pub fn number(&self, key: &str) -> Option<f64> {
        self.raw(key)?.trim_matches('"').parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0)
    }

    /// A whole number that JavaScript could have written exactly.
    pub fn count(&self, key: &str) -> Option<u64> {
        self.number(key).filter(|number| number.fract() == 0.0 && *number < 2f64.powi(53)).map(|number| number as u64)
    }

    /// From Unix seconds.
    pub fn epoch(&self, key: &str) -> Option<Millis> {
        self.number(key).filter(|seconds| (1.0..1e11).contains(seconds)).map(|seconds| (seconds * 1000.0) as Millis)
    }

    /// From Unix milliseconds or RFC 3339.
    pub fn time(&self, key: &str) -> Option<Millis> {
        self.count(key).or_else(|| time(&self.str(key)))
    }
}

pub fn line(prose: &str) -> Option<String> {
    Some(text::one_line(prose, 200)).filter(|line| !line.is_empty())
}

pub fn time(rfc3339: &str) -> Option<Millis> {
    rfc3339.parse::<jiff::Timestamp>().ok()?.as_millisecond().try_into().ok()
}

impl<'de> Deserialize<'de> for Record<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Fields;
        impl<'de> Visitor<'de> for Fields {
            type Value = Record<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }
            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Record<'de>, A::Error> {
                let mut fields = Vec::with_capacity(24);
                while let Some(field) = map.next_entry()? {
                    fields.push(field);
                }
                Ok(Record(fields))
            }
        }
        deserializer.deserialize_map(Fields)
    }
}

/// A string that may hold half of a surrogate pair, as JavaScript leaves when it cuts an emoji in two.
#[derive(Debug)]
struct Text<'a>(Cow<'a, str>);

impl<'de> Deserialize<'de> for Text<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Lossy;
        impl<'de> Visitor<'de> for Lossy {
            type Value = Text<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string")
            }
            fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Text<'de>, E> {
                Ok(Text(str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)))
            }
            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Text<'de>, E> {
                Ok(Text(String::from_utf8_lossy(bytes).into_owned().into()))
            }
        }
        deserializer.deserialize_bytes(Lossy)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_odd_field_costs_only_itself() {
        let record = Record::parse(r#"{"a":"7","b":-1,"c":1e3,"d":[1],"e":"x\ud83d","f":1e30}"#).unwrap();
        assert_eq!(["a", "b", "c", "d", "f"].map(|key| record.count(key)), [Some(7), None, Some(1000), None, None]);
        assert!(record.str("e").starts_with("x\u{fffd}"));
    }
}
