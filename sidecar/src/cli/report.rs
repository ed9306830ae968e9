//! `zentry report`

use anyhow::Result;
use zentry_engine::fact::Process;
use zentry_engine::{identity, text};
use zentry_platform::{os, processes};
use zentry_wire::Entry;
use zentry_wire::request::{Report, Reported};

use super::output::Output;
use crate::client::{self, Sidecar};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[arg(ignore_case = true, value_parser = ["working", "blocked", "done", "failed", "idle", "clear"])]
    state: String,
    /// Shown under the row: the question, or what went wrong
    #[arg(long, allow_hyphen_values = true)]
    message: Option<String>,
    /// The row's label [default: the calling program's name]
    #[arg(long)]
    name: Option<String>,
}

/// A script's own name: the kernel's for it is often its interpreter's, and on macOS always.
fn program_name(pid: u32) -> Option<String> {
    let process = Process { name: os::system().name(pid)?, argv: processes::argv(pid), ..Process::default() };
    Some(identity::script_of(&process).map_or(process.name.as_str(), text::file_name).to_owned())
}

pub fn run(Args { state, message, name }: Args, output: Output) -> Result<()> {
    let state: Reported = serde_json::from_value(state.to_lowercase().into())?;
    let origin = client::origin();
    let name = name.or_else(|| program_name(*origin.ancestors.first()?)).unwrap_or_else(|| "program".into());
    let entry: Entry = Sidecar::connect()?.ask(&Report { state, message, name, origin })?;
    // Silent otherwise: it runs in the middle of somebody's output.
    if output.json { output.print(&entry, || "") } else { Ok(()) }
}
