//! Keeps the roster true to what the panes hold.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use zentry_engine::fact::ProcessId;
use zentry_engine::{Engine, text};
use zentry_wire::{Entry, Millis, State};

use super::Launches;
use crate::resume::roster::{Phase, Record, RecordKey};
use crate::state::Now;

/// A session that ends takes its agents with it, some a moment sooner. Those were not quit.
pub(super) const GRACE: Duration = Duration::from_millis(1500);
pub(super) const SHELL_START: Duration = Duration::from_secs(120);
const KEPT_WAITING: Millis = 90 * 24 * 3_600_000;

/// What the process table says of the roster.
#[derive(Default)]
pub struct Census {
    /// A new id for each record whose session has ended since the last census.
    pub ended: HashMap<RecordKey, String>,
    /// The records' processes that run.
    pub alive: HashSet<ProcessId>,
    /// The records whose agents are shown, each with its entry.
    pub shown: Vec<(RecordKey, Entry)>,
}

impl Census {
    pub(super) fn apply(self, now: Now, launches: &mut Launches, engine: &mut Engine) {
        for record in &mut launches.roster.agents {
            if let Some(id) = self.ended.get(&record.key()) {
                record.id.clone_from(id);
                record.wait_again(now.millis);
            }
        }
        for (key, entry) in &self.shown {
            update(now, launches, *key, entry, engine);
        }
        launches.note_parked_rows(engine);
        self.carry_over_to_resumed(launches, engine);
        self.note_departures(now, launches, engine);
        self.retire_obsolete(now.millis, launches);
    }

    /// The pane in which a waiting record's conversation has been resumed by hand.
    fn reopened_in(&self, launches: &Launches, record: &Record) -> Option<zentry_wire::PaneKey> {
        launches.holder(&record.agent, record.conversation.as_ref()?, |process| self.alive.contains(&process))
    }

    fn carry_over_to_resumed(&self, launches: &mut Launches, engine: &mut Engine) {
        let resumed = |record: &Record| Some((self.reopened_in(launches, record)?, record.carryover.clone()));
        for (pane, carryover) in launches.waiting().filter_map(resumed).collect::<Vec<_>>() {
            let agents = launches.roster.agents.iter_mut();
            let there = agents.filter(|record| record.ended.is_none() && record.pane_key() == pane);
            there.for_each(|record| record.carryover.clone_from(&carryover));
            engine.carry_over(pane, carryover);
        }
    }

    fn note_departures(&self, now: Now, launches: &mut Launches, engine: &Engine) {
        // An agent that died in the middle of a turn is kept for as long as nobody has seen that.
        let is_unseen_death = |entry: Entry| {
            entry.agent.is_some() && entry.pid.is_none() && !entry.parked && entry.state == Some(State::Failed)
        };
        let is_gone = |record: &&Record| {
            !record.process.is_some_and(|process| self.alive.contains(&process))
                && record.phase().is_none_or(|phase| *phase == Phase::Resting)
                && !engine.entry(&record.pane_key().into()).is_some_and(is_unseen_death)
        };
        let since = |key: RecordKey| (key, launches.gone.get(&key).copied().unwrap_or(now.instant));
        launches.gone = launches.running().filter(is_gone).map(Record::key).map(since).collect();
        launches.unbound.retain(|_, since| now.instant < *since + SHELL_START);
    }

    fn retire_obsolete(&self, now: Millis, launches: &mut Launches) {
        let is_obsolete = |record: &&Record| {
            let is_twin =
                |other: &&Record| (&other.agent, &other.conversation) == (&record.agent, &record.conversation);
            let is_superseded = record.conversation.is_some()
                && launches.waiting().filter(is_twin).last().is_some_and(|last| last.id != record.id);
            self.reopened_in(launches, record).is_some()
                || is_superseded
                || record.outlives_session
                || record.ended.is_some_and(|ended| now > ended + KEPT_WAITING)
        };
        let obsolete: Vec<RecordKey> = launches.waiting().filter(is_obsolete).map(Record::key).collect();
        launches.roster.retire(now, |record| obsolete.contains(&record.key()));
        // A later launch of a closed conversation may have fewer rights than the one that was closed.
        let closed = std::mem::take(&mut launches.roster.closed).into_iter();
        launches.roster.closed = closed.filter(|record| self.reopened_in(launches, record).is_none()).collect();
        launches.restored.retain(|id, _| launches.roster.agents.iter().any(|record| record.id == *id));
    }
}

fn update(
    now: Now,
    Launches { roster, unbound, .. }: &mut Launches,
    key: RecordKey,
    entry: &Entry,
    engine: &mut Engine,
) {
    let is_it = |record: &&mut Record| {
        record.key() == key && entry.agent.as_ref() == Some(&record.agent) && record.parked.is_none()
    };
    let Some(record) = roster.agents.iter_mut().find(is_it).filter(|record| record.ended.is_none()) else { return };
    let differs = record.conversation.is_some() && record.conversation != entry.conversation;
    let has_left = if differs && entry.conversation.is_none() {
        now.instant >= *unbound.entry(key).or_insert(now.instant) + GRACE
    } else {
        unbound.remove(&key);
        differs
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
    if let Some(location) = entry.location() {
        record.session.clone_from(&location.session);
    }
    (record.name, record.topic) = (entry.name.clone(), entry.topic.clone().or(record.topic.take()));
    // An entry's folder has lost its control characters.
    if let Some(cwd) = entry.cwd.as_ref().filter(|cwd| **cwd != text::path(&record.recipe.cwd)) {
        record.recipe.cwd.clone_from(cwd);
    }
    let pane = record.pane_key();
    if std::mem::take(&mut record.is_returning) {
        // An earlier sidecar may have been the one to start it.
        engine.carry_over(pane, record.carryover.clone());
    }
    if let Some(carryover) = engine.carryover(pane) {
        record.carryover = carryover;
    }
    if let Some(seen) = engine.observed_launch(pane) {
        record.recipe.modes.update(&seen.modes);
    }
    if let Some(left) = left {
        roster.remember(left, now.millis);
    }
}
