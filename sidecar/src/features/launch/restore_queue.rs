//! Starts the agents that a restore has chosen, a few at a time, and follows each until it runs or has failed.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep};
use zentry_host::Placement;
use zentry_platform::processes::is_alive;
use zentry_wire::launch::{LaunchMode, Returning};

use super::candidates::{Candidate, consider_all};
use super::open::open;
use super::{retype, roster_keeper, splits};
use crate::resume::roster::Record;
use crate::runtime::Handle;
use crate::state::State;
use crate::state::launches::LaunchEvent;

const AT_ONCE: usize = 3;
/// An agent that has run this long has started, though its screen says nothing yet.
const STARTING: Duration = Duration::from_secs(5);
const SHELL_START: Duration = Duration::from_secs(30);
const POLL_INTERVAL: Duration = Duration::from_millis(100);

enum Progress {
    ShellStarting,
    AgentStarting,
    Up,
    SessionEnded,
    Failed(String),
}

/// Each goes to its held pane, or else to a tab of its tab's name. One that another restore has taken is left to it.
pub fn add(handle: &Handle, server: u32, mut chosen: Vec<(Candidate, Option<u32>)>) {
    chosen.retain(|(it, _)| it.plan.is_some() && handle.read(|state| state.launches.is_waiting(&it.record.id)));
    handle.dispatch(LaunchEvent::RestoreQueued(chosen.iter().map(|(it, _)| it.record.id.clone()).collect()));
    handle.spawn(async move |handle| {
        let (places, mut rebuilt) = (Arc::new(Semaphore::new(AT_ONCE)), Vec::new());
        for (Candidate { record, plan, report }, held) in chosen {
            let (Some(plan), place) = (plan, places.clone().acquire_owned().await) else { continue };
            let holder = handle.read(|state| state.launches.holder(&plan.agent, plan.conversation.as_ref()?, is_alive));
            let (tab, seat) = (record.seat.tab_name.clone(), record.seat.clone());
            let placement = held.map_or(Placement::Tab(tab.clone()), |pane| Placement::Instead { pane, tab });
            let started = match holder {
                Some(_) => Err("its conversation is open in another pane".to_owned()),
                None => {
                    let record = Record { is_returning: true, ..record };
                    open(handle, server, placement, plan, record).await.map_err(|error| error.message)
                }
            };
            let opened = started.as_ref().ok().and_then(|launched| launched.id.pane()).filter(|_| held.is_none());
            rebuilt.extend(opened.map(|key| (key.pane, seat)));
            handle.spawn(async move |handle| {
                match started {
                    Ok(launched) => follow(handle, Returning { notes: launched.notes, ..report }).await,
                    Err(error) => conclude(handle, report, Err(error)),
                }
                drop(place);
            });
        }
        if let Ok(host) = handle.host(Some(server)) {
            splits::restore(&*host, rebuilt).await;
        }
    });
}

/// Goes on with the agents whose panes an earlier sidecar opened in this session, and did not see them start in.
pub async fn take_over(handle: &Handle, server: u32) {
    let left: Vec<Record> = handle.read(|State { launches, .. }| {
        let is_followed = |id: &String| launches.restoring.contains(id) || launches.restored.contains_key(id);
        launches
            .running()
            .filter(|it| it.server.pid == server && it.is_returning && !is_followed(&it.id))
            .cloned()
            .collect()
    });
    handle.dispatch(LaunchEvent::RestoreQueued(left.iter().map(|record| record.id.clone()).collect()));
    for Candidate { record, plan, report } in consider_all(handle.catalog(), left).await {
        // Its agent may have been found running meanwhile.
        let is_unclaimed = record.process.is_none()
            && handle.read(|state| state.launches.running().any(|now| now.key() == record.key()));
        if let (Some(plan), pane) = (plan.filter(|_| is_unclaimed), record.pane_key()) {
            handle.dispatch(LaunchEvent::PlanRecovered { pane, plan: plan.into() });
            handle.spawn(async move |handle| retype::until_claimed(handle, pane, None).await);
        }
        handle.spawn(async |handle| follow(handle, report).await);
    }
}

async fn follow(handle: &Handle, report: Returning) {
    let (opened, mut claimed) = (Instant::now(), None);
    let outcome = loop {
        match handle.read(|state| progress(state, &report.id)) {
            Progress::Up => break Ok(()),
            Progress::SessionEnded => break Err("its session ended; restore it again".into()),
            Progress::Failed(cause) => {
                handle.dispatch(LaunchEvent::RestoreFailed(report.id.clone()));
                break Err(cause);
            }
            Progress::ShellStarting if opened.elapsed() >= SHELL_START => {
                break Err("its pane's shell is still starting; see whether that asks something".into());
            }
            Progress::AgentStarting if report.way == LaunchMode::Pick => break Ok(()),
            Progress::AgentStarting if claimed.get_or_insert_with(Instant::now).elapsed() >= STARTING => break Ok(()),
            Progress::ShellStarting | Progress::AgentStarting => sleep(POLL_INTERVAL).await,
        }
    };
    conclude(handle, report, outcome);
    roster_keeper::save_now(handle).await;
}

fn progress(state: &State, id: &str) -> Progress {
    let record = state.launches.roster.agents.iter().find(|record| record.id == id && is_alive(record.server));
    let Some(record) = record else { return Progress::SessionEnded };
    match (state.engine.entry(&record.pane_key().into()), record.process) {
        (None, _) => Progress::Failed("its pane has closed; restore it again".into()),
        (Some(_), None) => Progress::ShellStarting,
        (Some(entry), Some(process)) if !is_alive(process) => {
            Progress::Failed(format!("it ended as it started; see `zentry pane read {}`", entry.target))
        }
        (Some(_), Some(_)) if record.parked.is_some() => Progress::Up,
        (Some(entry), Some(_)) => {
            let is_up = entry.agent.is_some() && entry.state.is_some_and(|it| it != zentry_wire::State::Working);
            // A screen that no rule knows also reads as idle.
            let is_known = is_up && state.engine.explain(entry).is_ok_and(|explained| explained.rule.is_some());
            if is_known { Progress::Up } else { Progress::AgentStarting }
        }
    }
}

fn conclude(handle: &Handle, report: Returning, outcome: Result<(), String>) {
    let report = Returning { started: outcome.is_ok(), error: outcome.err(), ..report };
    report.error.iter().for_each(|error| log::warn!("cannot restore an agent: {error}"));
    handle.dispatch(LaunchEvent::RestoreEnded(report.into()));
}
