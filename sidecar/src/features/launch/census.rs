//! Compares the roster with the process table, and finds the agents that it does not have yet.

use std::collections::HashSet;

use zentry_engine::fact::ProcessId;
use zentry_engine::launch::ObservedLaunch;
use zentry_engine::manifest::Manifest;
use zentry_platform::background::Background;
use zentry_platform::processes::is_alive;
use zentry_platform::{clock, os};
use zentry_wire::{Entry, Millis, PaneKey};

use crate::resume::roster::{Record, Roster};
use crate::resume::{capture, plan};
use crate::runtime::Handle;
use crate::state::launches::{Census, LaunchEvent};

/// An agent that is older than this when first seen may have been prompted.
const JUST_STARTED: Millis = 5000;

pub fn take(handle: &Handle) {
    let census = handle.read(|state| {
        let roster = &state.launches.roster;
        let processes = state.launches.running().flat_map(|record| record.process.into_iter().chain([record.server]));
        let mut alive: HashSet<ProcessId> = processes.collect();
        alive.retain(|process| is_alive(*process));
        // The first release's roster has no ids.
        let needs_id =
            |record: &&Record| record.ended.map_or(!alive.contains(&record.server), |_| record.id.is_empty());
        let ended = roster.agents.iter().filter(needs_id).map(|record| (record.key(), plan::new_id())).collect();
        let shown =
            state.view().entries.iter().filter_map(|entry| Some((record_of(roster, entry)?.key(), entry.clone())));
        (!roster.agents.is_empty()).then(|| Census { ended, shown: shown.collect(), alive })
    });
    census.into_iter().for_each(|census| handle.dispatch(LaunchEvent::CensusTaken(census)));
}

/// The record whose process is the entry's agent.
fn record_of<'a>(roster: &'a Roster, entry: &Entry) -> Option<&'a Record> {
    let (agent, worker, key) = (entry.agent.as_ref()?, entry.pid?, entry.id.pane()?);
    let runs_it = |process: ProcessId| capture::lineage(worker).any(|pid| pid == process.pid) && is_alive(process);
    roster.agents.iter().find(|it| it.agent == *agent && it.pane_key() == key && it.process.is_some_and(runs_it))
}

/// Reading how an agent was launched touches its folder, which may hang.
pub async fn add_new_agents(handle: &Handle, captures: &mut Background<PaneKey, Option<Record>>) {
    let add = |record: Record| handle.dispatch(LaunchEvent::AgentFound(record.into()));
    captures.late().await.into_iter().filter_map(|(_, record)| record).for_each(add);
    let new: Vec<_> = handle.read(|state| {
        let if_new = |entry: &Entry| {
            let manifest = state.engine.catalog().get(entry.agent.as_ref()?).ok()?;
            let is_new = manifest.launch.is_some() && record_of(&state.launches.roster, entry).is_none();
            let key = entry.id.pane().filter(|_| is_new)?;
            Some((key, manifest.clone(), entry.pid?, state.engine.observed_launch(key)?.clone()))
        };
        state.view().entries.iter().filter_map(if_new).collect()
    });
    for (key, manifest, worker, seen) in new {
        captures.run(key, move || read(key, &manifest, worker, &seen)).await.flatten().into_iter().for_each(add);
    }
}

fn read(key: PaneKey, manifest: &Manifest, worker: u32, seen: &ObservedLaunch) -> Option<Record> {
    let capture = capture::capture(manifest, worker, seen)?;
    // Asked first: an agent also loses its ancestors when its session ends.
    let outlives_session = !os::lineage(worker).any(|pid| pid == key.server);
    Some(Record {
        server: capture::identify(key.server)?,
        pane: key.pane,
        process: Some(capture.process),
        agent: manifest.agent.clone(),
        prompted: capture.selects || clock::now() > capture.started_at + JUST_STARTED,
        recipe: capture.recipe.without_secrets(manifest.launch.as_ref()?),
        outlives_session,
        ..Record::default()
    })
}
