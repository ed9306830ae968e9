//! Places in a payload, and tests on them.

use serde::Deserialize;
use serde_json::Value;

/// Keys and list indexes joined by dots.
#[derive(Debug, Clone, Deserialize)]
#[serde(transparent)]
pub(super) struct Field(pub String);

impl Field {
    pub fn get<'a>(&self, payload: &'a Value) -> Option<&'a Value> {
        self.0.trim().split('.').try_fold(payload, |value, step| match value {
            Value::Array(items) => items.get(step.parse::<usize>().ok()?),
            _ => value.get(step),
        })
    }
}

pub(super) fn first_text<'a>(fields: &[Field], payload: &'a Value) -> Option<&'a str> {
    fields.iter().filter_map(|field| field.get(payload)?.as_str()).find(|text| !text.trim().is_empty())
}

/// `FIELD = VALUE`
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Condition {
    field: Field,
    value: String,
}

impl TryFrom<String> for Condition {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        let (field, value) =
            source.split_once('=').ok_or_else(|| format!("`{source}` is not a condition; write \"FIELD = VALUE\""))?;
        Ok(Self { field: Field(field.into()), value: value.trim().into() })
    }
}

impl Condition {
    pub fn holds(&self, payload: &Value) -> bool {
        self.field.get(payload).is_some_and(|found| match found {
            Value::String(text) => *text == self.value,
            other => self.value.parse::<Value>().is_ok_and(|wanted| wanted == *other),
        })
    }
}
