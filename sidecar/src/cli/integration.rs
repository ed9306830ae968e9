//! `zentry integration`

use anyhow::Result;
use serde_json::json;
use zentry_engine::manifest::{Catalog, Manifest};
use zentry_wire::{Code, Error};

use super::output::{Output, table};
use crate::integration::{self, InstallResult, Mode, Part, State, Status};

#[derive(Debug, clap::Subcommand)]
pub enum Action {
    /// Add Zentry's hook to an agent's settings, or to those of every agent found
    Install(Change),
    /// Remove Zentry's hook from an agent's settings, or from every agent's
    Uninstall(Change),
    /// Show which agents have the hook
    Status { agent: Option<String> },
}

#[derive(Debug, clap::Args)]
pub struct Change {
    agent: Option<String>,
    /// Instead of the hook: read quota and the context window from the agent's status line. Yours stays as it is
    #[arg(long)]
    status_line: bool,
    /// Show the diff and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(action: Action, output: Output) -> Result<()> {
    let catalog = super::history::catalog();
    match action {
        Action::Status { agent } => print_statuses(&select(&catalog, agent.as_deref(), |_| true)?, output),
        Action::Install(change) => {
            let agents = select(&catalog, change.agent.as_deref(), |status| {
                status.agent_found && (status.status_line.is_some() || !change.status_line)
            })?;
            if agents.is_empty() {
                let cause = "no agent has a settings folder here; name one: `zentry integration status` lists them";
                return Err(Error::new(Code::NoIntegration, cause).into());
            }
            apply(&catalog, &agents, &change, integration::install, output)
        }
        Action::Uninstall(change) => {
            let agents = select(&catalog, change.agent.as_deref(), |status| match change.status_line {
                true => status.status_line == Some(true),
                false => status.state != State::NotInstalled,
            })?;
            apply(&catalog, &agents, &change, integration::uninstall, output)
        }
    }
}

/// The agent named, or else all that are wanted.
fn select(catalog: &Catalog, agent: Option<&str>, wanted: impl Fn(&Status) -> bool) -> Result<Vec<Status>> {
    Ok(match agent {
        Some(agent) => vec![integration::status(catalog.get(agent)?)?],
        None => integration::statuses(catalog).into_iter().filter(wanted).collect(),
    })
}

fn print_statuses(statuses: &[Status], output: Output) -> Result<()> {
    output.print(&json!({"integrations": serde_json::to_value(statuses)?}), || {
        let row = |status: &Status| {
            let missing = if status.agent_found { "" } else { " (the agent has no folder here)" };
            let status_line = if status.status_line == Some(true) { "; its status line is read" } else { "" };
            [status.agent.clone(), format!("{}{status_line}{missing}", status.message)]
        };
        table(statuses.iter().map(row))
    })
}

/// One agent's fault does not stop the others.
fn apply(
    catalog: &Catalog,
    agents: &[Status],
    change: &Change,
    act: fn(&Manifest, Part, Mode) -> Result<InstallResult, Error>,
    output: Output,
) -> Result<()> {
    let mode = if change.dry_run { Mode::DryRun } else { Mode::Apply };
    let part = if change.status_line { Part::StatusLine } else { Part::Hooks };
    let (mut outcomes, mut errors) = (Vec::new(), Vec::new());
    for status in agents {
        match act(catalog.get(&status.agent)?, part, mode) {
            Ok(outcome) => outcomes.push(outcome),
            Err(error) => errors.push(error),
        }
    }
    // With `--json` an error is the one value printed.
    if errors.is_empty() || !output.json && !outcomes.is_empty() {
        output.print(&json!({"integrations": serde_json::to_value(&outcomes)?}), || match outcomes.as_slice() {
            [] if change.status_line => "No agent's status line is read".into(),
            [] => "No agent has the hook".into(),
            _ => outcomes.iter().map(describe).collect::<Vec<_>>().join("\n"),
        })?;
    }
    let join = |first: Error, next: Error| Error::new(first.code, format!("{first}\n{next}"));
    errors.into_iter().reduce(join).map_or(Ok(()), |error| Err(error.into()))
}

fn describe(InstallResult { agent, message, note, diff, .. }: &InstallResult) -> String {
    let note = note.as_ref().map(|note| format!("\n  {note}")).unwrap_or_default();
    format!("{}{agent}: {message}{note}", diff.as_deref().unwrap_or_default())
}
