//! Refuses a caller that leaves out what the user requires, and shows it what to send.

use serde_json::Value;
use zentry_wire::caller::Identity;
use zentry_wire::{Code, Error};

use crate::config::{Callers, Field, FieldKind};

pub fn check(identity: &Identity, rules: &Callers) -> Result<(), Error> {
    let definition = rules.definition(identity.agent_type.as_deref());
    let is_given = |field: &Field| {
        identity.agent_data.as_ref().and_then(|data| data.get(&field.name)).is_some_and(|value| !value.is_empty())
    };
    let fields = definition.iter().flat_map(|definition| &definition.fields);
    let missing: Vec<&str> =
        fields.filter(|field| field.required && !is_given(field)).map(|field| &*field.name).collect();
    let cause = match &identity.agent_type {
        _ if rules.require_id && identity.agent_id.is_none() => "an agentId is required".into(),
        _ if rules.require_type && rules.definitions.is_empty() => {
            let message = "an agentType is required, but none is defined; add one under [callers.definitions]";
            return Err(Error::new(Code::CallerRequired, message));
        }
        None if rules.require_type => "an agentType is required".into(),
        Some(kind) if rules.require_type && definition.is_none() => format!("the type `{kind}` is not defined"),
        _ if !missing.is_empty() => format!("agentData lacks {}", missing.join(", ")),
        _ => return Ok(()),
    };
    Err(Error::new(Code::CallerRequired, format!("{cause}. Expected JSON: {}", example(identity, rules))))
}

/// Written out by hand to keep the fields in the user's order.
fn example(identity: &Identity, rules: &Callers) -> String {
    let pair = |key: &str, value: String| format!("{}:{}", Value::from(key), Value::from(value));
    let supplied = rules.definition(identity.agent_type.as_deref());
    let mut pairs = vec![pair("agentId", "<id>".into())];
    if let Some(definition) = supplied.or(rules.definitions.first()) {
        let placeholder = |field: &Field| match field.kind {
            FieldKind::Text => {
                pair(&field.name, format!("<{}>", field.label.as_deref().unwrap_or("text").to_lowercase()))
            }
            kind => pair(&field.name, format!("<{}>", kind.name())),
        };
        let fields: Vec<String> = definition.fields.iter().filter(|field| field.required).map(placeholder).collect();
        pairs.push(pair("agentType", definition.name.clone()));
        pairs.extend((!fields.is_empty()).then(|| format!("\"agentData\":{{{}}}", fields.join(","))));
    }
    let others: Vec<&str> = rules.definitions.iter().skip(1).map(|definition| &*definition.name).collect();
    let others = if supplied.is_some() || others.is_empty() {
        String::new()
    } else {
        format!(" Other types: {}", others.join(", "))
    };
    format!("{{{}}}{others}", pairs.join(","))
}
