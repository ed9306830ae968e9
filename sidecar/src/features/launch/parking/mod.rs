//! Parks idle agents to free their memory, and wakes them.
//!
//! A parked pane runs `zentry agent launch`, which shows the last screen and later becomes the agent. So one process at
//! most can hold the conversation, and waking types nothing. Each [`Phase`] is on disk before it takes effect.

mod idle;
mod park;
mod refusal;
#[cfg(test)]
mod tests;
mod wake;

use std::cell::RefCell;
use std::collections::HashSet;

use zentry_engine::launch::Recipe;
use zentry_engine::parking::LastSeen;
use zentry_platform::paths;
use zentry_wire::PaneKey;
use zentry_wire::launch::LaunchMode;

use super::candidates::Candidate;
use super::roster_keeper;
use crate::resume::roster::{Parked, Phase, Record};
use crate::resume::screen;
use crate::runtime::{Handle, blocking};
use crate::state::launches::ParkEvent;

pub fn start(handle: &Handle) {
    let kept: Vec<String> = handle.read(|state| {
        let parked = state.launches.roster.agents.iter().filter(|record| record.parked.is_some());
        parked.filter_map(|record| record.conversation.clone()).collect()
    });
    tokio::task::spawn_blocking(move || screen::remove_all_but(&kept));
    handle.spawn(idle::park_unasked);
}

#[derive(Default)]
struct Attended(RefCell<HashSet<PaneKey>>);

/// While it lasts, a task of this sidecar takes the pane's agent from one phase to the next.
struct Attending(Handle, PaneKey);

impl Attending {
    /// `None` if another task does.
    fn new(handle: &Handle, pane: PaneKey) -> Option<Self> {
        let is_free = handle.resource::<Attended>().0.borrow_mut().insert(pane);
        is_free.then(|| Self(handle.clone(), pane))
    }
}

impl Drop for Attending {
    fn drop(&mut self) {
        self.0.resource::<Attended>().0.borrow_mut().remove(&self.1);
    }
}

fn parked_in(handle: &Handle, pane: PaneKey) -> Option<Record> {
    handle.read(|state| state.launches.parked_in(pane).cloned())
}

/// Goes on with what an earlier sidecar left half done in this session.
pub fn take_over(handle: &Handle, server: u32) {
    let left: Vec<Record> = handle.read(|state| {
        let is_left = |record: &&Record| {
            record.server.pid == server
                && !record.is_returning
                && !state.launches.plans.contains_key(&record.pane_key())
        };
        state.launches.running().filter(|record| record.parked.is_some()).filter(is_left).cloned().collect()
    });
    for record in left {
        let Some(attending) = Attending::new(handle, record.pane_key()) else { continue };
        handle.spawn(async move |handle| {
            let outcome = match record.phase() {
                Some(Phase::Stopping { .. }) => park::finish_or_cancel(handle, &record).await,
                Some(Phase::Resting) if record.process.is_none() => park::rest_again(handle, record.pane_key()).await,
                Some(Phase::Waking) => wake::follow(handle, record.pane_key()).await,
                Some(Phase::Resting) | None => Ok(()),
            };
            outcome.err().iter().for_each(|error| log::warn!("cannot keep an agent parked: {error}"));
            drop(attending);
        });
    }
}

/// Makes those that will resume a conversation come back parked, whichever request restores them.
pub async fn choose(handle: &Handle, candidates: impl Iterator<Item = &Candidate>) {
    let resumed = candidates.filter(|it| it.plan.as_ref().is_some_and(|plan| plan.way == LaunchMode::Resume));
    let (records, catalog): (Vec<_>, _) = (resumed.map(|it| it.record.clone()).collect(), handle.catalog());
    let choose = move |Record { id, agent, recipe: Recipe { flags, cwd, .. }, .. }: Record| {
        let folder = catalog.get(&agent).ok().and_then(|it| it.launch.as_ref()?.named_folder(&flags.concat(), &cwd));
        let project = Some(zentry_engine::text::path(&paths::project_of(cwd.as_ref()).to_string_lossy()));
        let last_seen = LastSeen { project, folder, ..LastSeen::default() };
        ParkEvent::Chosen(id, Parked { phase: Phase::Resting, last_seen }.into())
    };
    let events: Vec<_> = blocking(move || Ok(records.into_iter().map(choose).collect())).await.unwrap_or_default();
    events.into_iter().for_each(|event| drop(handle.try_dispatch(event)));
    roster_keeper::save_now(handle).await;
}
