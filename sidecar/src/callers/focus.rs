//! Builds the environment variables for a caller type's focus command.

use regex::Regex;
use serde_json::json;
use zentry_wire::caller::Caller;

use crate::config::{Definition, FieldKind};

pub const ORIGIN_VARIABLE: &str = "ZENTRY_AGENT_ORIGIN";

pub fn variables(caller: &Caller, definition: &Definition) -> Vec<(String, String)> {
    let data = caller.identity.agent_data.clone().unwrap_or_default();
    let always = [
        ("ZENTRY_AGENT_ID", caller.identity.agent_id.clone().unwrap_or_default()),
        ("ZENTRY_AGENT_TYPE", definition.name.clone()),
        ("ZENTRY_AGENT_DATA", json!(data).to_string()),
        (ORIGIN_VARIABLE, json!(caller.origin).to_string()),
    ];
    let of_fields = definition.fields.iter().filter_map(|field| {
        let name = match field.kind {
            FieldKind::Text => format!("ZENTRY_AGENT_FIELD_{}", upper_snake(&field.name)),
            kind => format!("ZENTRY_AGENT_{}_ID", kind.name().to_uppercase()),
        };
        Some((name, data.get(&field.name)?.clone()))
    });
    always.into_iter().map(|(name, value)| (name.to_owned(), value)).chain(of_fields).collect()
}

/// Users' commands read these names, so a run of capitals stays one word, which `heck` would split.
fn upper_snake(name: &str) -> String {
    let words = Regex::new("([a-z0-9])([A-Z])").expect("a valid regex").replace_all(name, "${1}_$2").into_owned();
    words.replace(|c: char| !c.is_ascii_alphanumeric(), "_").to_ascii_uppercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fields_variable_keeps_its_spelling() {
        let names = ["clientTty", "room name", "TTYPath", "v2Id", "größe"].map(upper_snake);
        assert_eq!(names, ["CLIENT_TTY", "ROOM_NAME", "TTYPATH", "V2_ID", "GR__E"]);
    }
}
