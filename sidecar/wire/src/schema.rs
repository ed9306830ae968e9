//! The JSON Schema of the socket, generated from the types that are sent over it.

use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use crate::caller::Identity;
use crate::{Error, Greeting, PROTOCOL, Request, methods};

/// Its root describes a request. `results` has each method's result.
pub fn schema() -> Value {
    let mut types = SchemaSettings::draft2020_12().into_generator();
    let results = methods::result_schemas(&mut types);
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

/// The sidecar takes a caller's fields out of the params before it reads the rest, and reads no params as empty ones.
fn allow_identity(schema: &mut Value) {
    let methods = schema["oneOf"].as_array().map_or(0, Vec::len);
    for method in 0..methods {
        let named = schema["oneOf"][method]["properties"]["params"]["$ref"].as_str().map(|path| path[1..].to_owned());
        let Some(params) = named.and_then(|path| schema.pointer_mut(&path)) else { continue };
        let is_optional = params.get("required").is_none() && params.get("oneOf").is_none();
        for field in Identity::FIELDS {
            params["properties"][field] = json!({"$ref": format!("#/$defs/Identity/properties/{field}")});
        }
        if is_optional {
            schema["oneOf"][method]["required"] = json!(["method"]);
        }
    }
}
