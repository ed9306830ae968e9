//! `zentry rpc`

use anyhow::Result;
use serde_json::{Map, Value, json};
use zentry_wire::request::MAX_REQUEST;
use zentry_wire::{Code, Error};

use super::argument;
use super::identity::Flags;
use super::output::Output;
use crate::client::Sidecar;

const JSON: Output = Output { json: true };

#[derive(Debug, clap::Args)]
pub struct Args {
    #[arg(required_unless_present = "schema")]
    method: Option<String>,
    /// Its params as one object, or - for standard input
    #[arg(value_name = "JSON", default_value = "{}")]
    params: String,
    /// Print the JSON Schema of every method and result
    #[arg(long, conflicts_with = "method")]
    schema: bool,
    #[command(flatten)]
    caller: Flags,
}

pub fn run(Args { method, params, caller, .. }: Args) -> Result<()> {
    let Some(method) = method else {
        return Output { json: false }.print(&(), || format!("{:#}", zentry_wire::schema::schema()));
    };
    let params = argument::text_or_input(params, MAX_REQUEST)?;
    let params: Map<String, Value> = serde_json::from_str(&params).map_err(|error| {
        Error::new(
            Code::BadRequest,
            format!("the params are not a JSON object ({error}); write them like {{\"target\":\"%7\"}}"),
        )
    })?;
    if method == "hook" {
        return Err(Error::new(Code::BadRequest, "`hook` has no answer; use `zentry hook`").into());
    }
    let is_stream = method == "events" || params.get("watch") == Some(&true.into());
    print_replies(&caller.signed(json!({"method": method, "params": params}))?, is_stream)
}

/// A stream goes on until the sidecar ends it.
pub fn print_replies(request: &Value, is_stream: bool) -> Result<()> {
    let mut sidecar = Sidecar::connect()?;
    JSON.print(&sidecar.without_timeout().ask_json::<Value>(request)?, || "")?;
    while is_stream && let Some(reply) = sidecar.next_reply::<Value>()? {
        JSON.print(&reply, || "")?;
    }
    Ok(())
}
