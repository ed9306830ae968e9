//! Keeps the roster true to what the panes hold.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use zentry_engine::fact::ProcessId;
use zentry_engine::text;
use zentry_platform::clock;
use zentry_platform::processes::is_alive;
use zentry_wire::request::Origin;
use zentry_wire::{Entry, Millis, State};
use zentry_zellij::listing::{self, PaneDetail};

use super::{Launches, RecordKey, key_of, pane_of};
use crate::daemon::core::Core;
use crate::resume::capture;
use crate::resume::roster::Record;

/// A session that ends takes its agents with it, some a moment sooner. Those were not quit.
const GRACE: Duration = Duration::from_millis(1500);
const SHELL_START: Duration = Duration::from_secs(120);
const KEPT_WAITING: Millis = 90 * 24 * 3_600_000;

impl Core {
    pub(super) fn note_agents(&mut self, entries: &[Entry]) {
        let now = clock::now();
        for record in &mut self.launches.roster.agents {
            // A roster of an earlier release has no ids.
            if record.ended.map_or_else(|| !is_alive(record.server), |_| record.id.is_empty()) {
                record.note_end_of_session(now);
            }
        }
        for entry in entries {
            if let Some(at) =
                self.launches.place_of(entry).filter(|at| self.launches.roster.agents[*at].ended.is_none())
            {
                self.launches.update(at, entry, now);
                self.note_carryover(at);
                self.note_modes(at);
            }
        }
        self.carry_over_to_resumed();
        let gone = self.launches.running().filter(|record| self.is_gone(record)).map(Record::key).collect();
        self.launches.note_departures(gone, now);
    }

    fn note_modes(&mut self, at: usize) {
        let record = &mut self.launches.roster.agents[at];
        if let Some(seen) = self.engine.observed_launch(pane_of(record)) {
            record.recipe.modes.update(&seen.modes);
        }
    }

    fn note_carryover(&mut self, at: usize) {
        let record = &mut self.launches.roster.agents[at];
        let key = pane_of(record);
        if std::mem::take(&mut record.is_returning) {
            // An earlier sidecar may have been the one to start it.
            self.engine.carry_over(key, record.carryover.clone());
        }
        if let Some(carryover) = self.engine.carryover(key) {
            record.carryover = carryover;
        }
    }

    /// A conversation that waits to be restored may be resumed by hand instead.
    fn carry_over_to_resumed(&mut self) {
        let resumed = |record: &Record| {
            let pane = self.launches.holder(&record.agent, record.conversation.as_ref()?)?;
            Some((pane, record.carryover.clone()))
        };
        for (pane, carryover) in self.launches.waiting().filter_map(resumed).collect::<Vec<_>>() {
            let agents = self.launches.roster.agents.iter_mut();
            let there = agents.filter(|record| record.ended.is_none() && pane_of(record) == pane);
            there.for_each(|record| record.carryover.clone_from(&carryover));
            self.engine.carry_over(pane, carryover);
        }
    }

    /// One that died in the middle of a turn is kept for as long as nobody has seen that.
    fn is_gone(&self, record: &Record) -> bool {
        let is_unseen_death = || {
            let entry =
                self.engine.resolve(&zentry_wire::EntryId::from(pane_of(record)).to_string(), &Origin::default());
            entry.is_ok_and(|entry| entry.agent.is_some() && entry.pid.is_none() && entry.state == Some(State::Failed))
        };
        !record.process.is_some_and(is_alive) && !is_unseen_death()
    }
}

impl Launches {
    /// The place in the roster of the entry's agent.
    pub(super) fn place_of(&self, entry: &Entry) -> Option<usize> {
        let (agent, worker, key) = (entry.agent.as_ref()?, entry.pid?, key_of(entry)?);
        let runs_it = |process: ProcessId| capture::lineage(worker).any(|pid| pid == process.pid) && is_alive(process);
        let is_it =
            |record: &Record| record.agent == *agent && pane_of(record) == key && record.process.is_some_and(runs_it);
        self.roster.agents.iter().position(is_it)
    }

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
        (record.session, record.name) = (entry.location().cloned().unwrap_or_default().session, entry.name.clone());
        record.topic = entry.topic.clone().or(record.topic.take());
        // An entry's folder has lost its control characters.
        if let Some(cwd) = entry.cwd.as_ref().filter(|cwd| **cwd != text::path(&record.recipe.cwd)) {
            record.recipe.cwd.clone_from(cwd);
        }
        if let Some(left) = left {
            self.roster.remember(left, now);
        }
    }

    fn note_departures(&mut self, gone: HashSet<RecordKey>, now: Millis) {
        self.gone.retain(|key, _| gone.contains(key));
        for key in gone {
            self.gone.entry(key).or_insert_with(Instant::now);
        }
        self.unbound.retain(|_, since| since.elapsed() < SHELL_START);
        let is_moot = |record: &&Record| {
            let reopened = record.conversation.as_ref().is_some_and(|id| self.holder(&record.agent, id).is_some());
            let is_twin = |other: &Record| (&other.agent, &other.conversation) == (&record.agent, &record.conversation);
            let is_superseded = record.conversation.is_some()
                && self.waiting().filter(|other| is_twin(other)).last().is_some_and(|last| last.id != record.id);
            reopened
                || is_superseded
                || record.outlives_session
                || record.ended.is_some_and(|ended| now > ended + KEPT_WAITING)
        };
        let moot: Vec<_> = self.waiting().filter(is_moot).map(Record::key).collect();
        self.roster.retire(now, |record| moot.contains(&record.key()));
        self.restored.retain(|id, _| self.roster.agents.iter().any(|record| record.id == *id));
    }

    pub(super) fn was_quit(&self, record: &Record) -> bool {
        let patience = if record.process.is_some() { GRACE } else { SHELL_START };
        let is_followed = self.restoring.contains(&record.id);
        !is_followed && self.gone.get(&record.key()).is_some_and(|since| since.elapsed() >= patience)
    }

    /// The session has just answered, so it has outlived the agents that are gone from it.
    pub(super) fn note_seats(&mut self, server: u32, details: &[PaneDetail]) {
        let is_here = |record: &Record| record.server.pid == server && record.ended.is_none();
        let quit: Vec<Record> =
            self.running().filter(|record| is_here(record) && self.was_quit(record)).cloned().collect();
        self.plans.retain(|key, _| !quit.iter().any(|record| pane_of(record) == *key));
        let never_started = self.roster.agents.iter_mut().filter(|record| record.is_returning && quit.contains(record));
        never_started.for_each(|record| record.wait_again(clock::now()));
        self.roster.retire(clock::now(), |record| quit.contains(record));
        for (detail, seat) in listing::seats(details) {
            let there = self.roster.agents.iter_mut().filter(|record| is_here(record) && record.pane == detail.id);
            there.for_each(|record| record.seat = seat.clone());
        }
    }
}
