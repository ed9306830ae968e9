//! Keeps the roster true to what the panes hold.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use zentry_engine::fact::ProcessId;
use zentry_wire::{Entry, Millis, State};

use super::{Launches, key_of, pane_of};
use crate::clock;
use crate::daemon::core::Core;
use crate::resume::capture;
use crate::resume::roster::Record;
use crate::sources::processes::is_alive;
use crate::zellij::listing::{self, PaneDetail};

/// A session that ends takes its agents with it, some a moment sooner. Those were not quit.
const GRACE: Duration = Duration::from_millis(1500);
const SHELL_START: Duration = Duration::from_secs(120);
/// An agent that is older than this when first seen may have been prompted.
const JUST_STARTED: Millis = 5000;
const KEPT_WAITING: Millis = 90 * 24 * 3_600_000;

impl Core {
    pub(super) fn note_agents(&mut self, entries: &[Entry]) {
        let now = clock::now();
        for record in &mut self.launches.roster.agents {
            record.ended = record.ended.or_else(|| (!is_alive(record.server)).then_some(now));
        }
        for entry in entries {
            if let Some(at) = self.enrolled(entry, now) {
                self.launches.update(at, entry, now);
            }
        }
        self.launches.note_departures(now);
    }

    /// The place in the roster of the entry's agent, which is added if it is new.
    fn enrolled(&mut self, entry: &Entry, now: Millis) -> Option<usize> {
        let (agent, worker, key) = (entry.agent.as_ref()?, entry.pid?, key_of(entry)?);
        let runs_it = |process: ProcessId| capture::lineage(worker).any(|pid| pid == process.pid) && is_alive(process);
        let agents = &mut self.launches.roster.agents;
        let is_it =
            |record: &Record| record.agent == *agent && pane_of(record) == key && record.process.is_some_and(runs_it);
        if let Some(at) = agents.iter().position(is_it) {
            return Some(at);
        }
        let manifest = self.engine.catalog().get(agent).ok()?;
        let (launch, capture) = (manifest.launch.as_ref()?, capture::capture(manifest, worker)?);
        agents.push(Record {
            server: capture::identify(key.server)?,
            pane: key.pane,
            process: Some(capture.process),
            agent: agent.clone(),
            prompted: capture.selects || now > capture.started_at + JUST_STARTED,
            recipe: capture.recipe.without_secrets(launch),
            ..Record::default()
        });
        Some(agents.len() - 1)
    }
}

impl Launches {
    fn update(&mut self, at: usize, entry: &Entry, now: Millis) {
        let record = &mut self.roster.agents[at];
        let differs = record.conversation.is_some() && record.conversation != entry.conversation;
        let has_left = match differs && entry.conversation.is_none() {
            true => self.unbound.entry(record.key()).or_insert_with(Instant::now).elapsed() >= GRACE,
            false => {
                self.unbound.remove(&record.key());
                differs
            }
        };
        let left = has_left.then(|| record.clone());
        if has_left {
            (record.parent, record.topic) = (None, None);
            record.prompted &= entry.conversation.is_none();
        }
        if has_left || entry.conversation.is_some() {
            (record.conversation, record.binding) = (entry.conversation.clone(), entry.binding);
        }
        record.prompted |= entry.usage.model.is_some() || matches!(entry.state, Some(State::Working | State::Done));
        (record.session, record.name) = (entry.session.clone(), entry.name.clone());
        record.topic = entry.topic.clone().or(record.topic.take());
        if let Some(cwd) =
            entry.cwd.as_ref().filter(|cwd| **cwd != record.recipe.cwd && std::path::Path::new(cwd).is_dir())
        {
            record.recipe.cwd.clone_from(cwd);
        }
        if let Some(left) = left {
            self.roster.remember(left, now);
        }
    }

    fn note_departures(&mut self, now: Millis) {
        let gone: HashSet<_> =
            self.running().filter(|record| !record.process.is_some_and(is_alive)).map(Record::key).collect();
        self.gone.retain(|key, _| gone.contains(key));
        for key in gone {
            self.gone.entry(key).or_insert_with(Instant::now);
        }
        self.unbound.retain(|_, since| since.elapsed() < SHELL_START);
        let is_moot = |record: &&Record| {
            let reopened = record.conversation.as_ref().is_some_and(|id| self.holder(&record.agent, id).is_some());
            reopened || record.ended.is_some_and(|ended| now > ended + KEPT_WAITING)
        };
        let moot: Vec<_> = self.waiting().filter(is_moot).map(Record::key).collect();
        self.roster.retire(now, |record| moot.contains(&record.key()));
    }

    pub(super) fn was_quit(&self, record: &Record) -> bool {
        let patience = if record.process.is_some() { GRACE } else { SHELL_START };
        self.gone.get(&record.key()).is_some_and(|since| since.elapsed() >= patience)
    }

    /// The session has just answered, so it has outlived the agents that are gone from it.
    pub(super) fn note_seats(&mut self, server: u32, details: &[PaneDetail]) {
        let is_here = |record: &Record| record.server.pid == server && record.ended.is_none();
        let quit: Vec<Record> =
            self.running().filter(|record| is_here(record) && self.was_quit(record)).cloned().collect();
        self.plans.retain(|key, _| !quit.iter().any(|record| pane_of(record) == *key));
        self.roster.retire(clock::now(), |record| quit.contains(record));
        for (detail, seat) in listing::seats(details) {
            let there = self.roster.agents.iter_mut().filter(|record| is_here(record) && record.pane == detail.id);
            there.for_each(|record| record.seat = seat.clone());
        }
    }
}
