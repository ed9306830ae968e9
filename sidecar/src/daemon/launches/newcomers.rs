//! Adds to the roster the agents that it does not have yet.

use std::sync::Arc;

use zentry_engine::fact::PaneKey;
use zentry_engine::launch::ObservedLaunch;
use zentry_engine::manifest::Manifest;
use zentry_platform::background::Background;
use zentry_platform::{clock, os};
use zentry_wire::{Entry, Millis};

use super::{key_of, pane_of};
use crate::daemon::core::{Core, Handle};
use crate::daemon::view::View;
use crate::resume::capture;
use crate::resume::roster::Record;

/// An agent that is older than this when first seen may have been prompted.
const JUST_STARTED: Millis = 5000;

/// Reading how an agent was launched touches its folder, which may hang.
pub async fn enrol_newcomers(handle: &Handle, view: Arc<View>, captures: &mut Background<PaneKey, Option<Record>>) {
    let late = captures.late().await.into_iter().filter_map(|(_, record)| record);
    late.for_each(|record| handle.post(|core| core.enrol(record)));
    let find = move |core: &mut Core| -> Vec<_> {
        let newcomer = |entry: &Entry| {
            let manifest = core.engine.catalog().get(entry.agent.as_ref()?).ok()?;
            let is_new = manifest.launch.is_some() && core.launches.place_of(entry).is_none();
            let key = key_of(entry).filter(|_| is_new)?;
            Some((key, manifest.clone(), entry.pid?, core.engine.observed_launch(key)?.clone()))
        };
        view.entries.iter().filter_map(newcomer).collect()
    };
    for (key, manifest, worker, seen) in handle.call(find).await {
        if let Some(record) = captures.run(key, move || read(key, &manifest, worker, &seen)).await.flatten() {
            handle.post(|core| core.enrol(record));
        }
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

impl Core {
    fn enrol(&mut self, new: Record) {
        let (key, agents) = (pane_of(&new), &mut self.launches.roster.agents);
        if agents.iter().any(|record| record.key() == new.key() && record.agent == new.agent) {
            return;
        }
        // An earlier sidecar gave this pane its plan, and ended before it had saved that.
        let is_unclaimed = |record: &&mut Record| {
            (pane_of(record), &record.agent, record.process, record.ended) == (key, &new.agent, None, None)
        };
        match agents.iter_mut().find(is_unclaimed) {
            Some(record) => {
                record.process = new.process;
                self.launches.plans.remove(&key);
            }
            None => agents.push(new),
        }
    }
}
