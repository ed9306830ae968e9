//! The `[callers]` section: what a caller must say of itself, and what it may do.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;
use toml::Spanned;
use zentry_engine::user_file::plain_key;

use super::values;

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Callers {
    pub require_id: bool,
    pub require_type: bool,
    pub allow_answers: bool,
    /// In the order of the file, as are their fields.
    pub definitions: Vec<Definition>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Definition {
    pub name: String,
    pub fields: Vec<Field>,
    pub focus_command: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Field {
    #[serde(skip_deserializing)]
    pub name: String,
    pub label: Option<String>,
    #[serde(rename = "type")]
    pub kind: FieldKind,
    pub required: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[serde(try_from = "String", rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum FieldKind {
    Session,
    Window,
    Pane,
    #[default]
    Text,
}

impl FieldKind {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl TryFrom<String> for FieldKind {
    type Error = String;

    fn try_from(word: String) -> Result<Self, String> {
        let known = [Self::Session, Self::Window, Self::Pane, Self::Text];
        let found = known.into_iter().find(|kind| kind.name() == plain_key(&word));
        found.ok_or_else(|| format!("`{word}` is not a field's type; use {}", known.map(Self::name).join(", ")))
    }
}

impl Callers {
    pub fn definition(&self, kind: Option<&str>) -> Option<&Definition> {
        let kind = plain_key(kind?);
        self.definitions.iter().find(|definition| plain_key(&definition.name) == kind)
    }
}

/// The section with its keys in their plain spelling, which is not how a caller spells a field.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub(super) struct Section {
    require_id: bool,
    require_type: bool,
    allow_answers: bool,
    definitions: BTreeMap<Spanned<String>, Written>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    fields: BTreeMap<Spanned<String>, Field>,
    #[serde(deserialize_with = "values::command")]
    focus_command: Vec<String>,
}

impl Section {
    pub fn spelled_as_in(self, source: &str) -> Callers {
        let Self { require_id, require_type, allow_answers, definitions } = self;
        let definition = |(name, Written { fields, focus_command })| {
            let fields = as_written(source, fields).map(|(name, field)| Field { name, ..field }).collect();
            Definition { name, fields, focus_command }
        };
        let definitions = as_written(source, definitions).map(definition).collect();
        Callers { require_id, require_type, allow_answers, definitions }
    }
}

fn as_written<T>(source: &str, table: BTreeMap<Spanned<String>, T>) -> impl Iterator<Item = (String, T)> {
    let mut entries: Vec<_> = table.into_iter().collect();
    entries.sort_by_key(|(key, _)| key.span().start);
    entries.into_iter().map(|(key, value)| (source[key.span()].trim_matches(['"', '\'']).to_owned(), value))
}
