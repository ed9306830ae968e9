//! TOML as people save it, with faults that name their line.

mod wording;

use std::fmt;

use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::text;

/// The largest manifest or configuration file, in bytes.
pub const MAX_SIZE: usize = 1 << 20;
/// Unknown keys beyond these are only counted.
const MOST_WARNINGS: usize = 5;
/// Far longer than any known key with its tables.
const LONGEST_KEY: usize = 200;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    pub line: Option<usize>,
    pub cause: String,
}

impl Fault {
    pub fn new(cause: impl Into<String>) -> Self {
        Self { line: None, cause: cause.into() }
    }

    pub fn at(source: &str, offset: usize, cause: impl Into<String>) -> Self {
        Self { line: Some(line_at(source, offset)), cause: cause.into() }
    }

    pub fn in_file(&self, file: impl fmt::Display) -> String {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        text::one_line(&format!("{file}{line}: {}", self.cause), 600)
    }
}

/// Counted from 1.
pub fn line_at(source: &str, offset: usize) -> usize {
    source.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
}

/// The text of a file, with every line end as `\n`.
pub fn decode(bytes: &[u8]) -> Result<String, Fault> {
    if bytes.len() > MAX_SIZE {
        return Err(Fault::new("the file is larger than 1 MiB; shorten it"));
    }
    let text::Decoded { text, is_damaged } = text::decode(bytes);
    if let Some(at) = text.find(char::REPLACEMENT_CHARACTER).filter(|_| is_damaged) {
        return Err(Fault::at(&text, at, "this is not UTF-8; save the file as UTF-8"));
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// The spelling that a key is compared in.
pub fn plain_key(key: &str) -> String {
    key.trim().to_lowercase().replace('-', "_")
}

/// Parses `source` with every key in its plain spelling.
pub fn parse(source: &str) -> Result<Spanned<DeTable<'_>>, Fault> {
    let mut table = DeTable::parse(source).map_err(|error| fault(source, &error, wording::of_syntax))?;
    plain_keys(source, table.get_mut())?;
    Ok(table)
}

pub fn deserialize<T: DeserializeOwned>(source: &str, table: Spanned<DeTable<'_>>) -> Result<T, Fault> {
    T::deserialize(toml::de::Deserializer::from(table)).map_err(|error| fault(source, &error, wording::of_value))
}

fn plain_keys(source: &str, table: &mut DeTable<'_>) -> Result<(), Fault> {
    for (key, mut value) in std::mem::take(table) {
        plain_keys_within(source, value.get_mut())?;
        let (span, plain) = (key.span(), plain_key(key.get_ref()));
        if table.insert(Spanned::new(span.clone(), plain.clone().into()), value).is_some() {
            return Err(Fault::at(source, span.start, format!("`{plain}` is spelled in two ways; use one")));
        }
    }
    Ok(())
}

fn plain_keys_within(source: &str, value: &mut DeValue<'_>) -> Result<(), Fault> {
    match value {
        DeValue::Table(table) => plain_keys(source, table),
        DeValue::Array(items) => items.iter_mut().try_for_each(|item| plain_keys_within(source, item.get_mut())),
        _ => Ok(()),
    }
}

fn fault(source: &str, error: &toml::de::Error, reword: fn(&str, &wording::FaultSite<'_>) -> String) -> Fault {
    let cause = reword(error.message(), &wording::FaultSite::new(source, error.span().unwrap_or_default()));
    match error.span() {
        Some(span) => Fault::at(source, span.start, cause),
        None => Fault::new(cause),
    }
}

/// For `deserialize_with`: a list, or one value standing for a list of one.
pub fn list<'de, D, T>(deserializer: D) -> Result<Vec<T>, D::Error>
where
    D: serde::Deserializer<'de>,
    T: serde::Deserialize<'de>,
{
    use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer, StrDeserializer};
    use serde::de::{self, Deserialize};

    struct List<T>(std::marker::PhantomData<T>);
    impl<'de, T: Deserialize<'de>> de::Visitor<'de> for List<T> {
        type Value = Vec<T>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a list")
        }
        fn visit_str<E: de::Error>(self, text: &str) -> Result<Vec<T>, E> {
            Ok(vec![T::deserialize(StrDeserializer::new(text))?])
        }
        fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Vec<T>, A::Error> {
            Ok(vec![T::deserialize(MapAccessDeserializer::new(map))?])
        }
        fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<Vec<T>, A::Error> {
            Vec::deserialize(SeqAccessDeserializer::new(items))
        }
    }
    deserializer.deserialize_any(List(std::marker::PhantomData))
}

/// The dotted name and the offset of every key that holds no further keys.
pub fn leaf_keys(table: &DeTable<'_>) -> Vec<(String, usize)> {
    let mut leaves = Vec::new();
    add_leaf_keys(table, "", &mut leaves);
    leaves
}

fn add_leaf_keys(table: &DeTable<'_>, prefix: &str, leaves: &mut Vec<(String, usize)>) {
    for (key, value) in table {
        // Each key repeats its table's name, which could be as long as the file.
        let name: String = prefix.chars().chain(key.get_ref().chars()).take(LONGEST_KEY).collect();
        match value.get_ref() {
            DeValue::Table(inner) if !inner.is_empty() => add_leaf_keys(inner, &format!("{name}."), leaves),
            _ => leaves.push((name, key.span().start)),
        }
    }
}

/// A warning for each of the first few of these keys, as [`leaf_keys`] gives them, and a count of the rest.
pub fn unknown_keys(source: &str, mut unknown: Vec<(String, usize)>, known: &[&str]) -> Vec<Fault> {
    fn last_part(key: &str) -> &str {
        key.rsplit('.').next().unwrap_or(key)
    }
    let warning = |(key, at): &(String, usize)| {
        let misplaced = known.iter().copied().find(|known| last_part(known) == last_part(key));
        let advice = match misplaced.or_else(|| text::nearest(key, known.iter().copied())) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("the keys are {}", known.join(", ")),
        };
        Fault::at(source, *at, format!("unknown key `{key}` is ignored; {advice}"))
    };
    unknown.sort_unstable_by_key(|(_, at)| *at);
    let (named, counted) = unknown.split_at(unknown.len().min(MOST_WARNINGS));
    let count = counted.first().map(|first| match counted.len() {
        1 => warning(first),
        count => Fault::at(source, first.1, format!("{count} more unknown keys are ignored, from this line on")),
    });
    named.iter().map(warning).chain(count).collect()
}
