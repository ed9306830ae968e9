//! A script's identity flags, and requests that carry them.

use std::collections::BTreeMap;
use std::env;

use anyhow::Result;
use serde_json::{Value, json};
use zentry_wire::caller::Identity;
use zentry_wire::{Code, Error, Method};

use crate::client::{self, Sidecar};

#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "Caller")]
pub struct Flags {
    /// An id that stays the same from call to call [env: ZENTRY_AGENT_ID]
    #[arg(long, value_name = "ID")]
    agent_id: Option<String>,
    /// One of the types in config.toml, or tmux [env: ZENTRY_AGENT_TYPE]
    #[arg(long, value_name = "TYPE")]
    agent_type: Option<String>,
    /// That type's fields, as a JSON object of strings [env: ZENTRY_AGENT_DATA]
    #[arg(long, value_name = "JSON")]
    agent_data: Option<String>,
    /// The name that the user sees [env: ZENTRY_AGENT_NAME]
    #[arg(long, value_name = "NAME")]
    agent_name: Option<String>,
    /// What you are doing, for the user [env: ZENTRY_AGENT_PURPOSE]
    #[arg(long, value_name = "TEXT")]
    agent_purpose: Option<String>,
}

impl Flags {
    pub fn review_page() -> Self {
        Self { agent_id: Some(Identity::REVIEW_PAGE.into()), ..Self::default() }
    }

    /// Writes the caller's fields into `params`: a flag over what is there, and that over the environment.
    fn stamp(&self, params: &mut Value) -> Result<(), Error> {
        let flags = [&self.agent_id, &self.agent_type, &self.agent_data, &self.agent_name, &self.agent_purpose];
        for (field, flag) in Identity::FIELDS.into_iter().zip(flags) {
            let variable = format!("ZENTRY_AGENT_{}", field.trim_start_matches("agent").to_uppercase());
            let inherited = env::var(variable).ok().filter(|value| !value.is_empty() && params[field].is_null());
            let Some(value) = flag.clone().or(inherited) else { continue };
            params[field] = if field == "agentData" { json!(data(&value)?) } else { value.into() };
        }
        Ok(())
    }

    pub fn identity(&self) -> Result<Identity> {
        let mut fields = json!({});
        self.stamp(&mut fields)?;
        Ok(serde_json::from_value(fields)?)
    }

    /// The request as it goes over the socket.
    pub fn signed(&self, mut request: Value) -> Result<Value> {
        self.stamp(&mut request["params"])?;
        Ok(request)
    }

    pub fn ask<M: Method>(&self, params: &M) -> Result<M::Result> {
        Sidecar::connect()?.without_timeout().ask_json(&self.signed(params.request())?)
    }

    /// For a request that changes nothing: asks again if the sidecar is replaced meanwhile.
    pub fn keep_asking<M: Method>(&self, mut params: impl FnMut() -> M) -> Result<M::Result> {
        loop {
            let mut sidecar = Sidecar::connect()?;
            match sidecar.without_timeout().ask_json(&self.signed(params().request())?) {
                Err(error) if is_passing(&error) => {}
                outcome => return outcome,
            }
        }
    }
}

/// True if the sidecar is unavailable but was not stopped on purpose, so a retry may work.
pub fn is_passing(error: &anyhow::Error) -> bool {
    error.downcast_ref::<Error>().is_some_and(|error| error.code == Code::SidecarUnavailable)
        && !client::stopped_marker().exists()
}

fn data(json: &str) -> Result<BTreeMap<String, String>, Error> {
    serde_json::from_str(json).map_err(|error| {
        Error::new(
            Code::Usage,
            format!("the agent data is not a JSON object of strings ({error}); write it like {{\"paneId\":\"%4\"}}"),
        )
    })
}
