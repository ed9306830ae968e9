//! Chooses the agents of an ended session that come back, and tells how each has fared.

use std::time::{Duration, Instant};

use zentry_engine::launch::seat::{self, HeldPane};
use zentry_platform::processes::is_alive;
use zentry_platform::{clock, os};
use zentry_wire::Error;
use zentry_wire::launch::{Restore, RestoreMode, Returning};
use zentry_zellij::listing::{self, PaneDetail};

use super::returning::{Candidate, consider_all};
use super::{comeback, deeds, keeper};
use crate::daemon::core::{Core, Handle};
use crate::daemon::session::{Command, Link};
use crate::resume::roster::Record;

/// Zellij resurrects tab after tab. It has finished when no pane has come for this long.
const SETTLED: Duration = Duration::from_secs(2);
const LOADING: Duration = Duration::from_secs(30);

/// Answers once each agent that is on its way runs or has failed, whichever request set it going.
pub async fn restore(handle: &Handle, request: Restore) -> Result<Vec<Returning>, Error> {
    let candidates = candidates(handle, &request).await;
    let reports: Vec<Returning> = candidates.iter().map(|candidate| candidate.report.clone()).collect();
    match request.mode {
        RestoreMode::DryRun => Ok(reports),
        RestoreMode::Forget => Ok(handle.call(move |core| forget(core, reports)).await),
        mode => {
            begin(handle, candidates, mode).await;
            let ids: Vec<String> = reports.iter().map(|report| report.id.clone()).collect();
            let is_under_way = move |core: &mut Core| ids.iter().any(|id| core.launches.restoring.contains(id));
            while handle.call(is_under_way.clone()).await {
                tokio::time::sleep(comeback::LOOK).await;
            }
            Ok(handle.call(move |core| reports.into_iter().map(|it| outcome(core, it, mode)).collect()).await)
        }
    }
}

/// The agents of this session that wait, and are not on their way.
pub async fn waiting(handle: &Handle, session: Option<String>) -> Vec<Candidate> {
    let candidates = candidates(handle, &Restore { session, ..Restore::default() }).await;
    only_waiting(handle, candidates).await
}

/// Sets them going, in those of their sessions that run.
pub async fn begin(handle: &Handle, candidates: Vec<Candidate>, mode: RestoreMode) {
    let sessions = |core: &mut Core| -> Vec<_> {
        core.sessions.iter().map(|(server, it)| (*server, it.health.name.clone(), it.link.clone())).collect()
    };
    let mut candidates = only_waiting(handle, candidates).await;
    for (server, name, link) in handle.call(sessions).await.into_iter().filter(|it| os::stat(it.0).is_some()) {
        comeback::take_over(handle, server).await;
        let own = candidates.extract_if(.., |candidate| candidate.record.session == name).collect();
        let mut placed = with_held_panes(own, server, &link).await;
        placed.retain(|(candidate, _)| is_wanted(&candidate.report, mode));
        comeback::queue(handle, server, placed).await;
    }
}

/// For a session that has just been linked: agents whose panes Zellij has kept return, and the rest are offered.
pub async fn welcome(handle: Handle, server: u32, name: String) -> Result<(), Error> {
    comeback::take_over(&handle, server).await;
    let link = handle.call(move |core| core.link(Some(server))).await?;
    let mut placed = with_held_panes(waiting(&handle, Some(name.clone())).await, server, &link).await;
    placed.retain(|(candidate, held)| held.is_some() && is_wanted(&candidate.report, RestoreMode::Certain));
    comeback::queue(&handle, server, placed).await;
    let rest = waiting(&handle, Some(name)).await;
    if !rest.is_empty() {
        link.tell(Command::Offer(deeds::restore_question(&rest)));
    }
    Ok(())
}

fn is_wanted(report: &Returning, mode: RestoreMode) -> bool {
    mode == RestoreMode::All || report.doubts.is_empty()
}

/// Those that the request names, or else those that wait or are on their way.
async fn candidates(handle: &Handle, request: &Restore) -> Vec<Candidate> {
    let Restore { session, ids, .. } = request.clone();
    let gather = move |core: &mut Core| {
        core.note_agents(&[]);
        let launches = &core.launches;
        let is_meant = |record: &&Record| {
            let is_due = record.ended.is_some() || record.is_returning || launches.restoring.contains(&record.id);
            let is_named = ids.as_ref().map_or(is_due, |ids| !record.id.is_empty() && ids.contains(&record.id));
            is_named && session.as_ref().is_none_or(|session| record.session == *session)
        };
        (core.engine.catalog().clone(), launches.roster.agents.iter().filter(is_meant).cloned().collect::<Vec<_>>())
    };
    let (catalog, mut records) = handle.call(gather).await;
    if !records.is_empty() {
        // Their ids are about to be told, and must hold for the next sidecar too.
        keeper::save_now(handle).await;
    }
    records.sort_by_key(|record| (record.session.clone(), record.seat.tab, record.seat.rank));
    consider_all(catalog, records).await
}

async fn only_waiting(handle: &Handle, mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    let filter = move |core: &mut Core| {
        candidates.retain(|candidate| core.launches.waiting().any(|record| record.id == candidate.record.id));
        candidates
    };
    handle.call(filter).await
}

fn forget(core: &mut Core, mut reports: Vec<Returning>) -> Vec<Returning> {
    reports.retain(|report| core.launches.waiting().any(|record| record.id == report.id));
    core.launches.roster.retire(clock::now(), |record| reports.iter().any(|report| report.id == record.id));
    core.refresh();
    reports
}

/// What has become of a planned return. The agent has started only if it runs now.
fn outcome(core: &Core, planned: Returning, mode: RestoreMode) -> Returning {
    let record = core.launches.roster.agents.iter().find(|record| record.id == planned.id);
    let report = core.launches.restored.get(&planned.id).cloned().unwrap_or(planned);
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
async fn with_held_panes(candidates: Vec<Candidate>, server: u32, link: &Link) -> Vec<(Candidate, Option<u32>)> {
    let (mut count, mut grown) = (0, Instant::now());
    while !candidates.is_empty() && os::stat(server).is_some() {
        // A session that is still loading may be slow to answer.
        let details = link.ask(|reply| Command::Details { save: false, reply }).await.unwrap_or_default();
        if details.len() > count {
            (count, grown) = (details.len(), Instant::now());
        }
        let held = held_panes(&candidates, &details);
        let is_settled = !details.is_empty() && grown.elapsed() >= SETTLED;
        if held.iter().all(Option::is_some) || is_settled || grown.elapsed() >= LOADING {
            return candidates.into_iter().zip(held).collect();
        }
        tokio::time::sleep(SETTLED / 5).await;
    }
    Vec::new()
}

fn held_panes(candidates: &[Candidate], details: &[PaneDetail]) -> Vec<Option<u32>> {
    let held = listing::seats(details).into_iter().filter(|(detail, _)| detail.is_held && !detail.exited);
    let held = held.filter_map(|(detail, seat)| {
        Some(HeldPane { pane: detail.id, seat, program: detail.terminal_command.clone()? })
    });
    let wanted: Vec<_> = candidates.iter().map(|it| (it.record.agent.as_str(), &it.record.seat)).collect();
    seat::assign(&wanted, held.collect())
}
