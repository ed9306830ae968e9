//! `zentry agent restore`

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::Result;
use zentry_engine::launch::shown;
use zentry_engine::text;
use zentry_platform::paths;
use zentry_wire::launch::{Restore, RestoreMode, Restored, Returning};

use super::output::Output;
use super::{ExitStatus, start};
use crate::client::Sidecar;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Only the agents of this session
    session: Option<String>,
    /// Only show what would be run
    #[arg(long, conflicts_with_all = ["yes", "forget"])]
    dry_run: bool,
    /// Also restore inferred conversations, and flags that bypass permissions or are left out
    #[arg(long, short, conflicts_with = "forget")]
    yes: bool,
    /// Bring them back parked: each starts only when it is woken
    #[arg(long, conflicts_with = "forget")]
    parked: bool,
    /// Give up on them; their conversations stay in the history
    #[arg(long)]
    forget: bool,
}

pub fn run(args: Args, output: Output) -> Result<()> {
    let mut sidecar = Sidecar::connect()?;
    let mode = if args.forget { RestoreMode::Forget } else { RestoreMode::DryRun };
    let report: Restored = sidecar.ask(&Restore { session: args.session, mode, ..Restore::default() })?;
    if report.agents.is_empty() {
        return output.print(&report, || "No agent waits to be restored.");
    } else if args.forget {
        return output.print(&report, || format!("Forgot {}.", report.agents.len()));
    } else if args.dry_run {
        return output.print(&report, || described(&report.agents, |agent| agent.way.name()));
    }
    let confirmed = args.yes || !output.json && confirm(&report.agents)?;
    let mode = if confirmed { RestoreMode::All } else { RestoreMode::Certain };
    let report = Restored { agents: restore(report.agents, mode, args.parked)? };
    output.print(&report, || {
        described(&report.agents, |agent| match agent {
            Returning { started: true, parked: true, .. } => "parked",
            Returning { started: true, .. } => agent.way.name(),
            Returning { error: Some(_), .. } => "failed",
            _ => "needs --yes",
        })
    })?;
    if report.agents.iter().all(|agent| agent.started) { Ok(()) } else { Err(ExitStatus(1).into()) }
}

/// Starts the sessions and then their agents. Returns each agent with its outcome.
fn restore(planned: Vec<Returning>, mode: RestoreMode, parked: bool) -> Result<Vec<Returning>> {
    let ids = Some(planned.iter().map(|agent| agent.id.clone()).collect());
    let request = Restore { session: None, mode, ids, parked };
    let ask = || Sidecar::keep_trying(|sidecar| sidecar.without_timeout().ask(&request));
    if parked {
        // A session that starts brings back some of its agents by itself.
        ask()?;
    }
    let will_start =
        |agent: &&Returning| agent.error.is_none() && (mode == RestoreMode::All || agent.doubts.is_empty());
    let mut not_started = BTreeMap::new();
    for session in planned.iter().filter(will_start).map(|agent| &agent.session).collect::<BTreeSet<_>>() {
        let own = planned.iter().filter(|agent| agent.session == *session && !agent.tab_name.is_empty());
        let tabs: Vec<&str> = own.map(|agent| agent.tab_name.as_str()).collect();
        if let Err(error) = Sidecar::keep_trying(|sidecar| start::in_background(sidecar, session, &tabs)) {
            not_started.insert(session.clone(), format!("{error:#}"));
        }
    }
    let told: Restored = ask()?;
    let outcome = |planned: Returning| {
        let gone = "it has ended again, or was forgotten; run `zentry agent restore` again";
        let agent = told.agents.iter().find(|agent| agent.id == planned.id).cloned();
        let of_session = not_started.get(&planned.session).filter(|_| planned.error.is_none()).cloned();
        let agent = agent.unwrap_or(Returning { error: Some(gone.into()), ..planned });
        Returning { error: of_session.filter(|_| !agent.started).or(agent.error), ..agent }
    };
    Ok(planned.into_iter().map(outcome).collect())
}

fn confirm(agents: &[Returning]) -> Result<bool> {
    let doubtful: Vec<Returning> =
        agents.iter().filter(|it| it.error.is_none() && !it.doubts.is_empty()).cloned().collect();
    if doubtful.is_empty() || !io::stdin().is_terminal() {
        return Ok(false);
    }
    super::argument::confirm(&format!("{}\nRestore these too?", described(&doubtful, |agent| agent.way.name())))
}

fn described(agents: &[Returning], verdict: impl Fn(&Returning) -> &str) -> String {
    let lines = |it: &Returning| {
        let label = it.name.as_ref().or(it.topic.as_ref()).map(|label| format!(" ({label})")).unwrap_or_default();
        let folder = paths::short(Path::new(&it.cwd));
        let heading =
            format!("{}: {}{label} in {folder}, tab {} of {}", verdict(it), it.agent, it.tab_name, it.session);
        let command = it.error.clone().unwrap_or_else(|| shown(&it.command));
        let details = [&command]
            .into_iter()
            .chain(&it.doubts)
            .chain(it.notes.iter().filter(|note| !it.doubts.contains(note)))
            .map(|line| format!("  {line}"));
        [heading].into_iter().chain(details).map(|line| text::path(&line)).collect::<Vec<_>>()
    };
    agents.iter().flat_map(lines).collect::<Vec<_>>().join("\n")
}
