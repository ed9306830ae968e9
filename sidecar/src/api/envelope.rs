//! From a line on the socket to a request, and what its caller says of itself.

use serde::Deserialize;
use serde_json::{Map, Value};
use zentry_engine::text;
use zentry_wire::caller::Identity;
use zentry_wire::methods::Timing;
use zentry_wire::remote::BY_PERSON;
use zentry_wire::{Code, Error, Request};

pub struct Opened {
    pub request: Request,
    pub identity: Identity,
    pub timing: Timing,
    pub by_person: bool,
}

fn bad(cause: impl std::fmt::Display) -> Error {
    let cause = text::one_line(&cause.to_string().replacen("unknown variant", "unknown method or value", 1), 700);
    Error::new(
        Code::BadRequest,
        format!("{cause}; a request is one line like {{\"method\":\"status\",\"params\":{{}}}}"),
    )
}

pub fn parse(line: &[u8]) -> Result<Value, Error> {
    serde_json::from_slice(line).map_err(bad)
}

pub fn open(request: Value) -> Result<Opened, Error> {
    let Value::Object(mut request) = request else { return Err(bad("this is not an object")) };
    let mut params = match request.remove("params") {
        None | Some(Value::Null) => Map::new(),
        Some(Value::Object(params)) => params,
        Some(_) => return Err(bad("`params` is not an object")),
    };
    let identity: Map<String, Value> =
        Identity::FIELDS.into_iter().filter_map(|field| params.remove_entry(field)).collect();
    let identity = Identity::deserialize(identity).map_err(|error| bad(format!("in the caller's fields, {error}")))?;
    let by_person = request.remove(BY_PERSON).is_some_and(|claim| claim == true);
    request.insert("params".into(), params.into());
    let request = Request::deserialize(request).map_err(bad)?;
    let policy = request.socket_policy().ok_or_else(|| bad("that method is not offered on the socket"))?;
    Ok(Opened { request, identity, timing: policy.timing, by_person })
}
