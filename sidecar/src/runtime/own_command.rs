//! Runs one of Zentry's own commands, for work that needs a process of its own.

use std::path::Path;
use std::process::Stdio;

use serde::Deserialize;
use serde_json::Value;
use zentry_wire::Error;

use super::{failed, own_binary};

/// Returns what it prints with `--json`, or the error that it reports.
pub async fn run(args: &[&str], folder: Option<&Path>) -> Result<Value, Error> {
    let mut command = tokio::process::Command::new(own_binary());
    command.arg("--json").args(args).stdin(Stdio::null());
    if let Some(folder) = folder {
        command.current_dir(folder);
    }
    let place = folder.map(|folder| format!(" in {}", folder.display())).unwrap_or_default();
    let output = command.output().await.map_err(|error| failed(format!("cannot run zentry{place}: {error}")))?;
    let printed: Value = serde_json::from_slice(&output.stdout).map_err(failed)?;
    Error::deserialize(&printed["error"]).map_or(Ok(printed), Err)
}
