//! `zentry switcher`

use anyhow::{Result, bail};
use serde_json::json;
use zentry_wire::request::{Open, Opened, Surface};
use zentry_wire::{Code, Error};

use super::output::Output;
use super::start;
use crate::client::{self, Sidecar};

pub fn run(output: Output) -> Result<()> {
    let origin = client::origin();
    let no_client = || {
        Error::new(Code::NoClient, "the switcher opens over a Zellij session; run this in one that you are attached to")
    };
    if origin.session.is_none() {
        bail!(no_client());
    }
    start::prepare()?;
    match Sidecar::connect()?.ask(&Open { surface: Surface::Switcher, origin })? {
        Opened::NoClient => bail!(no_client()),
        opened if output.json => output.print(&json!({"switcher": opened}), || ""),
        _ => Ok(()),
    }
}
