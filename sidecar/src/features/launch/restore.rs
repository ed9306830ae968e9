//! Chooses the agents of an ended session that come back, and tells how each has fared.

use std::time::Duration;

use tokio::time::{Instant, sleep};
use zentry_engine::launch::seat::{self, HeldPane};
use zentry_host::SeatedPane;
use zentry_platform::os;
use zentry_platform::processes::is_alive;
use zentry_wire::Error;
use zentry_wire::launch::{Restore, RestoreMode, Restored, Returning};
use zentry_wire::plugin::UserAction;

use super::candidates::{Candidate, consider_all};
use super::{census, parking, restore_queue, roster_keeper};
use crate::resume::roster::Record;
use crate::runtime::{Call, Handle, Handler};
use crate::state::launches::{LaunchEvent, Launches};

/// Zellij resurrects tab after tab. It has finished when no pane has come for this long.
const SETTLED: Duration = Duration::from_secs(2);
const LOADING: Duration = Duration::from_secs(30);

impl Handler for Restore {
    /// Answers once each agent that is on its way runs or has failed, whichever request set it going.
    async fn handle(self, handle: &Handle, _: &Call) -> Result<Restored, Error> {
        if self.parked && matches!(self.mode, RestoreMode::Certain | RestoreMode::All) {
            let waiting = only_waiting(handle, candidates(handle, &self).await);
            parking::choose(handle, waiting.iter().filter(|it| is_wanted(&it.report, self.mode))).await;
        }
        let candidates = candidates(handle, &self).await;
        let mut agents: Vec<Returning> = candidates.iter().map(|candidate| candidate.report.clone()).collect();
        match self.mode {
            RestoreMode::DryRun => {}
            RestoreMode::Forget => {
                agents.retain(|agent| handle.read(|state| state.launches.is_waiting(&agent.id)));
                handle.dispatch(LaunchEvent::Forgotten(agents.iter().map(|agent| agent.id.clone()).collect()));
            }
            mode => {
                begin(handle, only_waiting(handle, candidates), mode).await;
                handle.until(|state| !agents.iter().any(|agent| state.launches.restoring.contains(&agent.id))).await;
                agents = handle.read(|state| agents.into_iter().map(|it| outcome(&state.launches, it, mode)).collect());
            }
        }
        Ok(Restored { agents })
    }
}

/// Sets them going, in those of their sessions that run.
async fn begin(handle: &Handle, mut candidates: Vec<Candidate>, mode: RestoreMode) {
    let sessions: Vec<_> = handle.read(|state| state.sessions.values().map(|it| it.health.clone()).collect());
    for session in sessions.into_iter().filter(|session| os::stat(session.pid).is_some()) {
        restore_queue::take_over(handle, session.pid).await;
        let own = candidates.extract_if(.., |candidate| candidate.record.session == session.name).collect();
        let mut placed = with_held_panes(handle, session.pid, own).await;
        placed.retain(|(candidate, _)| is_wanted(&candidate.report, mode));
        restore_queue::add(handle, session.pid, placed);
    }
}

/// For a session that has just been found: agents whose panes Zellij has kept return, and the rest are offered.
pub async fn welcome(handle: &Handle, server: u32) -> Option<()> {
    let name = handle.read(|state| Some(state.sessions.get(&server)?.health.name.clone()))?;
    parking::take_over(handle, server);
    restore_queue::take_over(handle, server).await;
    let candidates = candidates(handle, &Restore { session: Some(name.clone()), ..Restore::default() }).await;
    let mut placed = with_held_panes(handle, server, only_waiting(handle, candidates)).await;
    placed.retain(|(candidate, held)| held.is_some() && is_wanted(&candidate.report, RestoreMode::Certain));
    restore_queue::add(handle, server, placed);
    let has_more = handle.read(|state| state.launches.waiting().any(|record| record.session == name));
    handle.host(Some(server).filter(|_| has_more)).ok().map(|host| host.offer(UserAction::Restore { confirmed: false }))
}

fn is_wanted(report: &Returning, mode: RestoreMode) -> bool {
    mode == RestoreMode::All || report.doubts.is_empty()
}

/// Those that the request names, or else those that wait or are on their way.
async fn candidates(handle: &Handle, Restore { session, ids, .. }: &Restore) -> Vec<Candidate> {
    census::take(handle);
    let mut records: Vec<Record> = handle.read(|state| {
        let is_meant = |record: &&Record| {
            let is_due = record.ended.is_some() || record.is_returning || state.launches.restoring.contains(&record.id);
            let is_named = ids.as_ref().map_or(is_due, |ids| !record.id.is_empty() && ids.contains(&record.id));
            is_named && session.as_ref().is_none_or(|session| record.session == *session)
        };
        state.launches.roster.agents.iter().filter(is_meant).cloned().collect()
    });
    if !records.is_empty() {
        // Their ids are about to be told, and must hold for the next sidecar too.
        roster_keeper::save_now(handle).await;
    }
    records.sort_by_key(|record| (record.session.clone(), record.seat.tab, record.seat.rank));
    consider_all(handle.catalog(), records).await
}

fn only_waiting(handle: &Handle, mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    candidates.retain(|candidate| handle.read(|state| state.launches.is_waiting(&candidate.record.id)));
    candidates
}

/// What has become of a planned return. The agent has started only if it runs now.
fn outcome(launches: &Launches, planned: Returning, mode: RestoreMode) -> Returning {
    let record = launches.roster.agents.iter().find(|record| record.id == planned.id);
    let report = launches.restored.get(&planned.id).cloned().unwrap_or(planned);
    let runs =
        |record: &Record| record.ended.is_none() && is_alive(record.server) && record.process.is_some_and(is_alive);
    let cause = match record {
        Some(record) if runs(record) => return Returning { started: true, error: None, ..report },
        _ if report.error.is_some() => return report,
        Some(record) if record.ended.is_some() && !report.started => match is_wanted(&report, mode) {
            true => "its session is not running; start it with `zentry -s` and its name",
            false => return report,
        },
        _ => "it has ended again; `zentry agent restore` or `zentry history` lists it",
    };
    Returning { started: false, error: Some(cause.into()), ..report }
}

/// Each with its held pane, once Zellij has brought back all that it will.
async fn with_held_panes(handle: &Handle, server: u32, candidates: Vec<Candidate>) -> Vec<(Candidate, Option<u32>)> {
    let (mut count, mut grown) = (0, Instant::now());
    while let Ok(host) = handle.host(Some(server).filter(|_| !candidates.is_empty() && os::stat(server).is_some())) {
        // A session that is still loading may be slow to answer.
        let panes = host.seats().await.unwrap_or_default();
        if panes.len() > count {
            (count, grown) = (panes.len(), Instant::now());
        }
        let is_settled = !panes.is_empty() && grown.elapsed() >= SETTLED;
        let held = |SeatedPane { pane, seat, held_command, .. }| Some(HeldPane { pane, seat, program: held_command? });
        let wanted: Vec<_> = candidates.iter().map(|it| (it.record.agent.as_str(), &it.record.seat)).collect();
        let held = seat::assign(&wanted, panes.into_iter().filter_map(held).collect());
        if held.iter().all(Option::is_some) || is_settled || grown.elapsed() >= LOADING {
            return candidates.into_iter().zip(held).collect();
        }
        sleep(SETTLED / 5).await;
    }
    Vec::new()
}
