//! Starts the agents that a restore has chosen, a few at a time, and follows each until it runs or has failed.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::Semaphore;
use zentry_platform::clock;
use zentry_platform::processes::is_alive;
use zentry_wire::State;
use zentry_wire::launch::{LaunchMode, Returning};
use zentry_wire::request::Origin;

use super::returning::{Candidate, consider_all};
use super::{keeper, pane_of, retype, start};
use crate::daemon::core::{Core, Handle};
use crate::daemon::session::Placement;
use crate::resume::roster::Record;

const AT_ONCE: usize = 3;
/// An agent that has run this long has started, though its screen says nothing yet.
const STARTING: Duration = Duration::from_secs(5);
const SHELL_START: Duration = Duration::from_secs(30);
pub const LOOK: Duration = Duration::from_millis(100);

enum Progress {
    ShellStarting,
    AgentStarting,
    Up,
    Failed(String),
}

/// Each goes to its held pane, or else to a tab of its tab's name. One that another restore has taken is left to it.
pub async fn queue(handle: &Handle, server: u32, chosen: Vec<(Candidate, Option<u32>)>) {
    let reserve = move |core: &mut Core| {
        let launches = &mut core.launches;
        let take = |(Candidate { record, plan, report }, held): (Candidate, Option<u32>)| {
            let plan = plan.filter(|_| launches.waiting().any(|waiting| waiting.id == record.id))?;
            launches.restoring.insert(record.id.clone());
            let tab = record.seat.tab_name.clone();
            let placement = match held {
                Some(pane) => Placement::Instead { pane, tab },
                None => Placement::Tab(tab),
            };
            Some((record, plan, report, placement))
        };
        let queued: Vec<_> = chosen.into_iter().filter_map(take).collect();
        core.refresh();
        queued
    };
    let (queued, handle) = (handle.call(reserve).await, handle.clone());
    tokio::spawn(async move {
        let places = Arc::new(Semaphore::new(AT_ONCE));
        for (record, plan, report, placement) in queued {
            let place = places.clone().acquire_owned().await;
            let (agent, id) = (plan.agent.clone(), plan.conversation.clone());
            let is_open = handle.call(move |core| id.and_then(|id| core.launches.holder(&agent, &id)).is_some());
            let record = Record { is_returning: true, ..record };
            let started = match is_open.await {
                true => Err("its conversation is open in another pane".to_owned()),
                false => start(&handle, server, placement, plan, record).await.map_err(|error| error.message),
            };
            let handle = handle.clone();
            tokio::spawn(async move {
                match started {
                    Ok(launched) => follow(&handle, Returning { notes: launched.notes, ..report }).await,
                    Err(error) => conclude(&handle, report, Err(error)),
                }
                drop(place);
            });
        }
    });
}

/// Goes on with the agents whose panes an earlier sidecar opened in this session, and did not see them start in.
pub async fn take_over(handle: &Handle, server: u32) {
    let reserve = move |core: &mut Core| {
        let launches = &mut core.launches;
        let is_left = |record: &&Record| {
            let is_followed = launches.restoring.contains(&record.id) || launches.restored.contains_key(&record.id);
            record.server.pid == server && record.is_returning && !is_followed
        };
        let left: Vec<Record> = launches.running().filter(is_left).cloned().collect();
        launches.restoring.extend(left.iter().map(|record| record.id.clone()));
        (left, core.engine.catalog().clone(), core.link(Some(server)))
    };
    let (left, catalog, link) = handle.call(reserve).await;
    for Candidate { record, plan, report } in consider_all(catalog, left).await {
        if let (Some(plan), None, Ok(link)) = (plan, record.process, link.clone()) {
            let key = pane_of(&record);
            handle.post(move |core| {
                // Its agent may have been found running meanwhile.
                if core.launches.running().any(|now| now.key() == record.key()) {
                    core.launches.plans.insert(key, plan);
                }
            });
            tokio::spawn(retype::until_claimed(handle.clone(), link, key));
        }
        let handle = handle.clone();
        tokio::spawn(async move { follow(&handle, report).await });
    }
}

async fn follow(handle: &Handle, report: Returning) {
    let (opened, mut claimed) = (Instant::now(), None);
    let outcome = loop {
        let id = report.id.clone();
        match handle.call(move |core| progress(core, &id)).await {
            Progress::Up => break Ok(()),
            Progress::Failed(cause) => break Err(cause),
            Progress::ShellStarting if opened.elapsed() >= SHELL_START => {
                break Err("its pane's shell is still starting; see whether that asks something".into());
            }
            Progress::ShellStarting => {}
            Progress::AgentStarting if report.way == LaunchMode::Pick => break Ok(()),
            Progress::AgentStarting if claimed.get_or_insert_with(Instant::now).elapsed() >= STARTING => break Ok(()),
            Progress::AgentStarting => {}
        }
        tokio::time::sleep(LOOK).await;
    };
    conclude(handle, report, outcome);
    keeper::save_now(handle).await;
}

fn progress(core: &mut Core, id: &str) -> Progress {
    let record = core.launches.roster.agents.iter_mut().find(|record| record.id == id && is_alive(record.server));
    let Some(record) = record else { return Progress::Failed("its session ended; restore it again".into()) };
    let entry = core.engine.resolve(&zentry_wire::EntryId::from(pane_of(record)).to_string(), &Origin::default()).ok();
    let failure = match (entry, record.process) {
        (None, _) => "its pane has closed; restore it again".into(),
        (Some(entry), Some(process)) if !is_alive(process) => {
            format!("it ended as it started; see `zentry pane read {}`", entry.target)
        }
        (Some(_), None) => return Progress::ShellStarting,
        (Some(entry), Some(_)) => {
            let is_up = entry.agent.is_some() && entry.state.is_some_and(|state| state != State::Working);
            // A screen that no rule knows also reads as idle.
            let is_known = is_up && core.engine.explain(entry).is_ok_and(|explained| explained.rule.is_some());
            return if is_known { Progress::Up } else { Progress::AgentStarting };
        }
    };
    let key = pane_of(record);
    record.wait_again(clock::now());
    core.launches.plans.remove(&key);
    core.engine.carry_over(key, Default::default());
    Progress::Failed(failure)
}

fn conclude(handle: &Handle, report: Returning, outcome: Result<(), String>) {
    let report = Returning { started: outcome.is_ok(), error: outcome.err(), ..report };
    report.error.iter().for_each(|error| log::warn!("cannot restore an agent: {error}"));
    handle.post(move |core| {
        let launches = &mut core.launches;
        let record = launches.roster.agents.iter_mut().find(|record| record.id == report.id);
        // Behind a wrapper it may never be seen, and it is not to wait again when it is quit.
        if let Some(record) = record.filter(|_| report.started && report.way != LaunchMode::Pick) {
            record.is_returning = false;
        }
        launches.restoring.remove(&report.id);
        launches.restored.insert(report.id.clone(), report);
        core.refresh();
    });
}
