//! What a far end sends is untrusted, and passes through here before anything reads it.

use serde_json::Value;
use zentry_engine::text;
use zentry_wire::remote::Item;

const LONGEST_FIELD: usize = 1000;
/// Sums of such numbers cannot overflow.
const LARGEST_NUMBER: u64 = 1 << 53;
/// A caller's own data, whose `target` would be none of ours.
const FOREIGN: &str = "agentData";

/// Only an id of this form ever reaches a command line.
pub fn is_id(id: &str) -> bool {
    id.parse::<zentry_wire::EntryId>().is_ok_and(|id| id.server().is_some() || id.task().is_some())
}

fn scrub(value: &mut Value, clean: &impl Fn(&str) -> String) {
    match value {
        Value::String(words) => *words = clean(words),
        Value::Number(number) if number.as_f64().is_some_and(|number| number.abs() > LARGEST_NUMBER as f64) => {
            *number = LARGEST_NUMBER.into();
        }
        Value::Array(items) => items.iter_mut().for_each(|item| scrub(item, clean)),
        Value::Object(fields) => {
            fields.values_mut().for_each(|field| scrub(field, clean));
            if fields.keys().any(|key| key.contains(|c: char| !c.is_ascii_graphic())) {
                *fields = std::mem::take(fields).into_iter().map(|(key, field)| (text::path(&key), field)).collect();
            }
        }
        _ => {}
    }
}

/// One line, whose spaces stay.
pub fn field(words: &str) -> String {
    text::path(&words[..words.floor_char_boundary(LONGEST_FIELD)])
}

fn passage(words: &str) -> String {
    let line = |line: &str| line.trim_end_matches('\r').split('\t').map(text::path).collect::<Vec<_>>().join("\t");
    words.split('\n').map(line).collect::<Vec<_>>().join("\n")
}

/// With the host before its ids and its target.
pub fn item(host: &str, mut value: Value) -> Option<Item> {
    scrub(&mut value, &field);
    let mut item = serde_json::from_value::<Item>(value).ok().filter(|item| is_id(&item.entry.id.to_string()))?;
    item.entry.id.host = Some(host.into());
    item.entry.overlaps.iter_mut().for_each(|overlap| overlap.with.host = Some(host.into()));
    for name in [&mut item.entry.target].into_iter().chain(&mut item.owner) {
        *name = format!("{host}/{name}");
    }
    (item.entry.host, item.entry.stale) = (Some(host.into()), false);
    Some(item)
}

/// A `Reply`, as this machine's callers are to read it.
pub fn reply(host: &str, mut reply: Value) -> Value {
    scrub(&mut reply, &passage);
    if let Some(mut result) = reply.get_mut("result").map(Value::take) {
        localise(host, &mut result);
        return serde_json::json!({"result": result});
    }
    let mut error = reply.get_mut("error").and_then(Value::as_object_mut).map(std::mem::take).unwrap_or_default();
    let message = error.get("message").and_then(Value::as_str).unwrap_or("its answer cannot be read");
    let message = format!("{host}: {message}");
    error.insert("message".into(), message.into());
    if !error.get("code").is_some_and(Value::is_string) {
        error.insert("code".into(), "failed".into());
    }
    serde_json::json!({"error": error})
}

fn localise(host: &str, value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| localise(host, item)),
        Value::Object(fields) => {
            let mut is_about_a_pane = false;
            let has_target = fields.get("target").is_some_and(Value::is_string);
            for (key, value) in fields.iter_mut() {
                match (key.as_str(), value) {
                    ("target" | "id", Value::String(name)) if has_target || is_id(name) => {
                        (*name, is_about_a_pane) = (format!("{host}/{}", field(name)), true);
                    }
                    ("with", Value::String(id)) if id.parse::<zentry_wire::EntryId>().is_ok() => {
                        *id = format!("{host}/{id}")
                    }
                    (FOREIGN, _) => {}
                    (_, value) => localise(host, value),
                }
            }
            if is_about_a_pane {
                fields.insert("host".into(), host.into());
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_reply_is_text_and_names_its_host() {
        let far = json!({"result": {
            "agents": [{"id": "@7.2", "target": "work:%2", "host": null}],
            "text": "a\tb\r\nc\u{1b}[2J\u{202e}",
            "conversation": {"id": "5f3a"},
            "agentData": {"target": "x"},
        }});
        let near = json!({"result": {
            "agents": [{"id": "box/@7.2", "target": "box/work:%2", "host": "box"}],
            "text": "a\tb\nc\u{fffd}[2J\u{fffd}",
            "conversation": {"id": "5f3a"},
            "agentData": {"target": "x"},
        }});
        assert_eq!(reply("box", far), near);
    }

    #[test]
    fn whatever_is_no_result_is_an_error_with_a_code() {
        let later = json!({"error": {"code": "of_a_later_release", "message": "no"}});
        assert_eq!(reply("box", later), json!({"error": {"code": "of_a_later_release", "message": "box: no"}}));
        for nonsense in [json!(7), json!({"error": 7}), json!({"error": {"code": []}})] {
            assert_eq!(reply("box", nonsense)["error"]["code"], "failed");
        }
    }

    #[test]
    fn an_item_needs_an_id_that_is_inert() {
        let has_item = |id: &str| item("box", json!({"entry": {"id": id}})).is_some();
        assert!(["@7.2", "@7.t1", "task:abc234"].into_iter().all(has_item));
        assert!(!["", "@+7.2", "@7.2;id", "task:", "task:-x", "task:a b", "third/@7.2"].into_iter().any(has_item));
    }
}
