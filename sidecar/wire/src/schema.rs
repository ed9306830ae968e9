//! The JSON Schema of the socket, generated from the types that are sent over it.

use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use crate::caller::{Caller, Callers, Identity};
use crate::launch::{Launched, Returning};
use crate::remote::{Remote, Remotes};
use crate::request::{Health, Opened};
use crate::script::{Dialog, Event, Found, Lease, Prompted, Sent, Text};
use crate::status::{Explanation, Screen};
use crate::{Entry, Error, Greeting, PROTOCOL, Request, Snapshot};

/// Its root describes a request. `results` has each method's result.
pub fn schema() -> Value {
    let mut types = SchemaSettings::draft2020_12().into_generator();
    let (entry, prompted) = (types.subschema_for::<Entry>(), types.subschema_for::<Prompted>());
    let (launched, lease) = (types.subschema_for::<Launched>(), types.subschema_for::<Lease>());
    let dialog = types.subschema_for::<Dialog>();
    let results = json!({
        "status": types.subschema_for::<Snapshot>(),
        "explain": types.subschema_for::<Explanation>(),
        "screen": types.subschema_for::<Screen>(),
        "focus": entry, "act": entry, "report": entry, "pane_status": entry, "wait_status": entry,
        "open": types.subschema_for::<Opened>(),
        "fork": launched, "resume": launched,
        "restore": {"type": "object", "properties": {"agents": types.subschema_for::<Vec<Returning>>()}},
        "health": types.subschema_for::<Health>(),
        "remote": {"anyOf": [types.subschema_for::<Remotes>(), types.subschema_for::<Remote>(), entry]},
        "stop": {"type": "null"},
        "read": types.subschema_for::<Text>(),
        "send": types.subschema_for::<Sent>(),
        "lock": lease, "unlock": lease,
        "wait_output": types.subschema_for::<Found>(),
        "events": types.subschema_for::<Event>(),
        "start": prompted, "prompt": prompted, "last_answer": prompted,
        "question": dialog, "answer": dialog,
        "callers": types.subschema_for::<Callers>(),
        "focus_caller": types.subschema_for::<Caller>(),
    });
    let frames = [("greeting", types.subschema_for::<Greeting>()), ("error", types.subschema_for::<Error>())];
    let identity = types.subschema_for::<Identity>();
    let mut schema = types.into_root_schema_for::<Request>().to_value();
    allow_identity(&mut schema);
    for (key, value) in frames.into_iter().chain([("identity", identity)]) {
        schema[key] = value.to_value();
    }
    (schema["protocol"], schema["results"]) = (PROTOCOL.into(), results);
    schema
}

/// The sidecar takes a caller's fields out of the params before it reads the rest.
fn allow_identity(schema: &mut Value) {
    let methods = schema["oneOf"].as_array().map_or(0, Vec::len);
    for method in 0..methods {
        let inline = format!("/oneOf/{method}/properties/params");
        let named = schema.pointer(&format!("{inline}/$ref")).and_then(Value::as_str).map(|path| path[1..].to_owned());
        let Some(params) = schema.pointer_mut(&named.unwrap_or(inline)) else { continue };
        for field in Identity::FIELDS {
            params["properties"][field] = json!({"$ref": format!("#/$defs/Identity/properties/{field}")});
        }
    }
}
