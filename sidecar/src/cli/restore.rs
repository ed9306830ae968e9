//! `zentry agent restore`

use std::collections::BTreeSet;
use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use zentry_engine::launch::shown;
use zentry_engine::text;
use zentry_wire::Request;
use zentry_wire::launch::{Restore, RestoreMode, Returning};

use super::output::Output;
use super::{Reported, start};
use crate::client::Sidecar;
use crate::paths;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Only the agents of this session
    session: Option<String>,
    /// Only show what would be run
    #[arg(long, conflicts_with_all = ["yes", "forget"])]
    dry_run: bool,
    /// Also restore inferred conversations, and flags that bypass permissions
    #[arg(long, short, conflicts_with = "forget")]
    yes: bool,
    /// Give up on them; their conversations stay in the history
    #[arg(long)]
    forget: bool,
}

#[derive(Serialize, Deserialize)]
struct Report {
    agents: Vec<Returning>,
}

pub fn run(args: Args, output: Output) -> Result<()> {
    let mut sidecar = Sidecar::connect()?;
    let request = |mode| Request::Restore(Restore { session: args.session.clone(), mode });
    let mut report: Report =
        sidecar.ask(&request(if args.forget { RestoreMode::Forget } else { RestoreMode::DryRun }))?;
    if report.agents.is_empty() {
        return output.print(&report, || "No agent waits to be restored.");
    } else if args.forget {
        return output.print(&report, || format!("Forgot {}.", report.agents.len()));
    } else if args.dry_run {
        return output.print(&report, || described(&report.agents, |agent| agent.way.name()));
    }
    let confirmed = args.yes || !output.json && confirm(&report.agents)?;
    let will_start = |agent: &&Returning| agent.error.is_none() && (confirmed || agent.doubts.is_empty());
    for session in report.agents.iter().filter(will_start).map(|agent| &agent.session).collect::<BTreeSet<_>>() {
        let own = report.agents.iter().filter(|agent| agent.session == *session && !agent.tab_name.is_empty());
        start::in_background(&mut sidecar, session, &own.map(|agent| agent.tab_name.as_str()).collect::<Vec<_>>())?;
    }
    let before = std::mem::take(&mut report.agents);
    report = sidecar.ask_patiently(&request(if confirmed { RestoreMode::All } else { RestoreMode::Certain }))?;
    // A session that was started just now has taken its own agents in hand.
    let left =
        report.agents.iter().filter(|agent| !agent.started).map(|agent| (&agent.session, &agent.error, &agent.doubts));
    let left: Vec<_> = left.collect();
    let outcome = |agent: Returning| Returning {
        started: !left.contains(&(&agent.session, &agent.error, &agent.doubts)),
        ..agent
    };
    let report = Report { agents: before.into_iter().map(outcome).collect() };
    output.print(&report, || {
        described(&report.agents, |agent| match agent {
            Returning { started: true, .. } => agent.way.name(),
            Returning { error: Some(_), .. } => "failed",
            _ => "needs --yes",
        })
    })?;
    if report.agents.iter().all(|agent| agent.started) { Ok(()) } else { Err(Reported.into()) }
}

fn confirm(agents: &[Returning]) -> Result<bool> {
    let doubtful: Vec<Returning> =
        agents.iter().filter(|it| it.error.is_none() && !it.doubts.is_empty()).cloned().collect();
    if doubtful.is_empty() || !io::stdin().is_terminal() {
        return Ok(false);
    }
    eprint!("{}\nRestore these too? [y/N] ", described(&doubtful, |agent| agent.way.name()));
    let answer = io::stdin().lines().next().transpose()?.unwrap_or_default();
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}

fn described(agents: &[Returning], verdict: impl Fn(&Returning) -> &str) -> String {
    let lines = |it: &Returning| {
        let label = it.name.as_ref().or(it.topic.as_ref()).map(|label| format!(" ({label})")).unwrap_or_default();
        let folder = paths::short(Path::new(&it.cwd));
        let heading =
            format!("{}: {}{label} in {folder}, tab {} of {}", verdict(it), it.agent, it.tab_name, it.session);
        let command = it.error.clone().unwrap_or_else(|| shown(&it.command));
        let details = [&command].into_iter().chain(&it.doubts).chain(&it.notes).map(|line| format!("  {line}"));
        [heading].into_iter().chain(details).map(|line| text::path(&line)).collect::<Vec<_>>()
    };
    agents.iter().flat_map(lines).collect::<Vec<_>>().join("\n")
}
