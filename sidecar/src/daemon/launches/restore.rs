//! Brings the agents of an ended session back, a few at a time.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use zentry_engine::launch::seat::{self, Held};
use zentry_wire::launch::{Restore, RestoreMode, Returning, Way};
use zentry_wire::{Error, State};

use super::returning::{Candidate, consider};
use super::{blocking, deeds, start};
use crate::clock;
use crate::daemon::core::{Core, Handle};
use crate::daemon::session::{Command, Link, Placement};
use crate::resume::roster::Record;
use crate::zellij::listing::{self, PaneDetail};

const AT_ONCE: usize = 3;
/// An agent that is not up by then no longer holds the others back.
const STARTING: Duration = Duration::from_secs(10);
/// Zellij resurrects tab after tab. It has finished when no pane has come for this long.
const SETTLED: Duration = Duration::from_secs(2);

pub async fn restore(handle: &Handle, Restore { session, mode }: Restore) -> Result<Vec<Returning>, Error> {
    let mut candidates = candidates(handle, session).await?;
    let sessions = |core: &mut Core| -> Vec<_> {
        core.sessions.iter().map(|(server, it)| (*server, it.health.name.clone(), it.link.clone())).collect()
    };
    if mode == RestoreMode::Forget {
        let keys: Vec<_> = candidates.iter().map(|candidate| candidate.record.key()).collect();
        handle.post(move |core| core.launches.roster.retire(clock::now(), |record| keys.contains(&record.key())));
    } else if mode != RestoreMode::DryRun {
        for (server, name, link) in handle.call(sessions).await {
            let own: Vec<_> = candidates.iter_mut().filter(|candidate| candidate.record.session == name).collect();
            if !own.is_empty() {
                let held = settled_panes(&own, &link).await;
                let wanted = |(candidate, _): &(&mut Candidate, _)| {
                    mode == RestoreMode::All || candidate.report.doubts.is_empty()
                };
                queue(handle, server, own.into_iter().zip(held).filter(wanted).collect()).await;
            }
        }
    }
    Ok(candidates.into_iter().map(|candidate| candidate.report).collect())
}

/// For a session that has just been linked: agents whose panes Zellij has kept return, and the rest are offered.
pub async fn welcome(handle: Handle, server: u32, name: String) -> Result<(), Error> {
    let mut candidates = candidates(&handle, Some(name)).await?;
    if candidates.is_empty() {
        return Ok(());
    }
    let (own, link): (Vec<_>, _) =
        (candidates.iter_mut().collect(), handle.call(move |core| core.link(Some(server))).await?);
    let held = settled_panes(&own, &link).await;
    let is_certain =
        |(candidate, held): &(&mut Candidate, Option<u32>)| held.is_some() && candidate.report.doubts.is_empty();
    queue(&handle, server, own.into_iter().zip(held).filter(is_certain).collect()).await;
    let rest: Vec<_> =
        candidates.into_iter().map(|candidate| candidate.report).filter(|report| !report.started).collect();
    if !rest.is_empty() {
        link.tell(Command::Offer(deeds::restore_question(&rest)));
    }
    Ok(())
}

async fn candidates(handle: &Handle, session: Option<String>) -> Result<Vec<Candidate>, Error> {
    let gather = move |core: &mut Core| {
        core.note_agents(&[]);
        let is_meant = |record: &&Record| session.as_ref().is_none_or(|session| record.session == *session);
        (core.engine.catalog().clone(), core.launches.waiting().filter(is_meant).cloned().collect::<Vec<_>>())
    };
    let (catalog, mut records) = handle.call(gather).await;
    records.sort_by_key(|record| (record.session.clone(), record.seat.tab, record.seat.rank));
    blocking(move || Ok(records.into_iter().map(|record| consider(&catalog, record)).collect())).await
}

/// The held pane of each, once Zellij has brought back all that it will.
async fn settled_panes(candidates: &[&mut Candidate], link: &Link) -> Vec<Option<u32>> {
    let (mut count, mut grown) = (0, Instant::now());
    loop {
        // A session that is still loading may be slow to answer.
        let details = link.ask(|reply| Command::Details { save: false, reply }).await.unwrap_or_default();
        if details.len() > count {
            (count, grown) = (details.len(), Instant::now());
        }
        let held = held_panes(candidates, &details);
        if held.iter().all(Option::is_some) || grown.elapsed() >= if count > 0 { SETTLED } else { STARTING * 3 } {
            return held;
        }
        tokio::time::sleep(SETTLED / 5).await;
    }
}

fn held_panes(candidates: &[&mut Candidate], details: &[PaneDetail]) -> Vec<Option<u32>> {
    let held = listing::seats(details).into_iter().filter(|(detail, _)| detail.is_held && !detail.exited);
    let held = held
        .filter_map(|(detail, seat)| Some(Held { pane: detail.id, seat, program: detail.terminal_command.clone()? }));
    let wanted: Vec<_> = candidates.iter().map(|it| (it.record.agent.as_str(), &it.record.seat)).collect();
    seat::assign(&wanted, held.collect())
}

/// Each goes to its held pane, or else to a tab of its tab's name.
async fn queue(handle: &Handle, server: u32, chosen: Vec<(&mut Candidate, Option<u32>)>) {
    let mut queued = Vec::new();
    for (Candidate { record, plan, report }, held) in chosen {
        let key = record.key();
        let reserve = move |core: &mut Core| {
            core.launches.waiting().any(|record| record.key() == key) && core.launches.restoring.insert(key)
        };
        let Some(plan) = plan.take() else { continue };
        report.started = handle.call(reserve).await;
        let placement = held.map_or_else(|| Placement::Tab(record.seat.tab_name.clone()), Placement::Instead);
        queued.extend(report.started.then(|| (record.clone(), plan, placement)));
    }
    let handle = handle.clone();
    handle.tell(Vec::new());
    tokio::spawn(async move {
        let mut starting = VecDeque::new();
        for (record, plan, placement) in queued {
            if starting.len() >= AT_ONCE {
                wait_until_up(&handle, starting.pop_front().unwrap_or_default()).await;
            }
            let (key, way, agent, id) = (record.key(), plan.way, plan.agent.clone(), plan.conversation.clone());
            let is_open = handle.call(move |core| id.and_then(|id| core.launches.holder(&agent, &id)).is_some());
            if !is_open.await {
                match start(&handle, server, placement, plan, record).await {
                    Ok(launched) => starting.extend((way != Way::Pick).then_some(launched.id)),
                    Err(error) => log::warn!("cannot restore an agent: {error}"),
                }
            }
            handle.post(move |core| {
                core.launches.restoring.remove(&key);
                core.step(Vec::new());
            });
        }
    });
}

async fn wait_until_up(handle: &Handle, id: String) {
    let mut view = handle.view.clone();
    let is_up = view.wait_for(|view| {
        let entry = view.entries.iter().find(|entry| entry.id == id);
        entry.is_none_or(|entry| entry.agent.is_some() && matches!(entry.state, Some(State::Idle | State::Blocked)))
    });
    tokio::time::timeout(STARTING, is_up).await.ok();
}
