//! The roster of agents, and the launches and restores that are under way.

mod census;
mod parking;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Instant;

pub use census::Census;
pub use parking::ParkEvent;
use zentry_engine::Engine;
use zentry_engine::fact::ProcessId;
use zentry_host::SeatedPane;
use zentry_wire::launch::{LaunchMode, Returning};
use zentry_wire::status::Certainty;
use zentry_wire::{Action, Code, Entry, EntryId, Error, Millis, PaneKey};

use super::Now;
use crate::resume::plan::Plan;
use crate::resume::roster::{Record, RecordKey, Roster};

#[derive(Default)]
pub struct Launches {
    pub roster: Roster,
    /// For the panes whose shells are starting.
    pub plans: HashMap<PaneKey, Plan>,
    /// The ids of the records that a restore has queued or is starting.
    pub restoring: HashSet<String>,
    /// How the latest restore of each record went, by its id.
    pub restored: HashMap<String, Returning>,
    /// The panes whose agents are being closed.
    pub(super) closing: HashSet<EntryId>,
    pub(super) reserved_names: Vec<String>,
    /// Since when a record has had no process.
    gone: HashMap<RecordKey, Instant>,
    /// Since when a record has had no conversation.
    unbound: HashMap<RecordKey, Instant>,
}

pub enum LaunchEvent {
    RosterLoaded(Roster),
    CensusTaken(Census),
    /// An agent that the roster does not have is running.
    AgentFound(Box<Record>),
    /// The session has just answered, so it has outlived the agents that are gone from it.
    SeatsSeen {
        server: u32,
        panes: Vec<SeatedPane>,
    },
    NameReserved(String),
    NameReleased(String),
    /// `record` has what the plan does not say, and takes the place of any with its key.
    PaneOpened {
        server: ProcessId,
        pane: u32,
        plan: Box<Plan>,
        record: Box<Record>,
    },
    /// For a pane that an earlier sidecar opened.
    PlanRecovered {
        pane: PaneKey,
        plan: Box<Plan>,
    },
    PlanClaimed {
        pane: PaneKey,
        process: Option<ProcessId>,
        providers: BTreeMap<String, String>,
    },
    /// This and the next two name records by their ids.
    RestoreQueued(Vec<String>),
    RestoreFailed(String),
    Forgotten(Vec<String>),
    RestoreEnded(Box<Returning>),
    /// It is refused while that agent is being closed already.
    ClosingBegan(EntryId),
    ClosingEnded(EntryId),
    /// Its process has been ended on request.
    Closed(Box<Record>),
    Reopened(RecordKey),
    /// It becomes the last to be reopened.
    ReopenFailed(RecordKey),
    Parking(ParkEvent),
}

impl Launches {
    pub(super) fn apply(&mut self, now: Now, event: LaunchEvent, engine: &mut Engine) -> Result<(), Error> {
        match event {
            LaunchEvent::RosterLoaded(roster) => {
                self.roster = roster;
                self.roster.remove_secrets(engine.catalog());
            }
            LaunchEvent::CensusTaken(census) => census.apply(now, self, engine),
            LaunchEvent::AgentFound(record) => self.add_found(now.millis, *record),
            LaunchEvent::Parking(event) => self.park(event)?,
            LaunchEvent::SeatsSeen { server, panes } => self.note_seats(now, server, panes),
            LaunchEvent::NameReserved(name) => self.reserved_names.push(name),
            LaunchEvent::NameReleased(name) => self.reserved_names.retain(|reserved| *reserved != name),
            LaunchEvent::PaneOpened { server, pane, plan, record } => {
                self.roster_launch(now.millis, engine, (server, pane), *plan, *record)?
            }
            LaunchEvent::PlanRecovered { pane, plan } => drop(self.plans.insert(pane, *plan)),
            LaunchEvent::PlanClaimed { pane, process, mut providers } => {
                let is_fresh = self.plans.remove(&pane).is_some_and(|plan| plan.way == LaunchMode::Fresh);
                if let Some(record) = self.roster.agents.iter_mut().find(|record| record.is_starting_in(pane)) {
                    // A conversation keeps those that it had, since the person may yet refuse the change.
                    providers.extend(record.recipe.providers.clone().into_iter().filter(|_| !is_fresh));
                    (record.process, record.recipe.providers) = (process, providers);
                    engine.carry_over(pane, record.carryover.clone());
                }
            }
            LaunchEvent::RestoreQueued(ids) => self.restoring.extend(ids),
            LaunchEvent::RestoreFailed(id) => {
                if let Some(record) = self.roster.agents.iter_mut().find(|record| record.id == id) {
                    record.wait_again(now.millis);
                    self.plans.remove(&record.pane_key());
                    engine.carry_over(record.pane_key(), Default::default());
                }
            }
            LaunchEvent::Forgotten(ids) => self.roster.retire(now.millis, |record| ids.contains(&record.id)),
            LaunchEvent::ClosingBegan(id) => {
                if !self.closing.insert(id) {
                    return Err(Error::new(Code::AgentExited, "that agent is being closed already"));
                }
            }
            LaunchEvent::ClosingEnded(id) => drop(self.closing.remove(&id)),
            LaunchEvent::Closed(record) => self.roster.close(now.millis, *record),
            LaunchEvent::Reopened(key) => self.roster.closed.retain(|record| record.key() != key),
            LaunchEvent::ReopenFailed(key) => self.roster.closed.sort_by_key(|record| record.key() != key),
            LaunchEvent::RestoreEnded(report) => {
                let record = self.roster.agents.iter_mut().find(|record| record.id == report.id);
                // Behind a wrapper it may never be seen, and it must not wait again when it is quit.
                if let Some(record) = record.filter(|_| report.started && report.way != LaunchMode::Pick) {
                    record.is_returning = false;
                }
                self.restoring.remove(&report.id);
                self.restored.insert(report.id.clone(), *report);
            }
        }
        self.show_parked(engine);
        Ok(())
    }

    fn roster_launch(
        &mut self,
        now: Millis,
        engine: &mut Engine,
        (server, pane): (ProcessId, u32),
        plan: Plan,
        record: Record,
    ) -> Result<(), Error> {
        let key = PaneKey { server: server.pid, pane };
        let entry = engine.entry(&key.into()).ok_or_else(|| Error::new(Code::TargetNotFound, "its pane has closed"))?;
        let launch = engine.catalog().get(&plan.agent)?.launch.as_ref();
        let recipe = launch.map_or_else(|| plan.recipe.clone(), |launch| plan.recipe_to_store(launch));
        if let Some(name) = record.name.clone() {
            engine.act(now, &entry.id, Action::Rename { name })?;
        }
        self.roster.agents.retain(|old| old.key() != record.key());
        self.roster.agents.push(Record {
            server,
            session: entry.location().map(|location| location.session.clone()).unwrap_or_default(),
            pane,
            process: None,
            agent: plan.agent.clone(),
            conversation: plan.conversation.clone(),
            binding: plan.conversation.as_ref().map(|_| Certainty::Exact),
            recipe,
            ended: None,
            ..record
        });
        self.plans.insert(key, plan);
        Ok(())
    }

    fn add_found(&mut self, now: Millis, new: Record) {
        self.close_parked(now, |record| record.pane_key() == new.pane_key() && record.process != new.process);
        let agents = &mut self.roster.agents;
        if agents.iter().any(|record| record.key() == new.key() && record.agent == new.agent) {
            return;
        }
        // An earlier sidecar gave this pane its plan, and ended before it had saved that.
        match agents.iter_mut().find(|record| record.is_starting_in(new.pane_key()) && record.agent == new.agent) {
            Some(record) => {
                record.process = new.process;
                self.plans.remove(&new.pane_key());
            }
            None => agents.push(new),
        }
    }

    fn note_seats(&mut self, now: Now, server: u32, panes: Vec<SeatedPane>) {
        let is_here = |record: &Record| record.server.pid == server && record.ended.is_none();
        let quit: Vec<Record> =
            self.running().filter(|record| is_here(record) && self.was_quit(now, record)).cloned().collect();
        self.plans.retain(|key, _| !quit.iter().any(|record| record.pane_key() == *key));
        let never_started = self.roster.agents.iter_mut().filter(|record| record.is_returning && quit.contains(record));
        never_started.for_each(|record| record.wait_again(now.millis));
        self.close_parked(now.millis, |record| quit.contains(record));
        self.roster.retire(now.millis, |record| quit.contains(record));
        for SeatedPane { pane, seat, .. } in panes {
            let there = self.roster.agents.iter_mut().filter(|record| is_here(record) && record.pane == pane);
            there.for_each(|record| record.seat = seat.clone());
        }
    }

    pub fn running(&self) -> impl Iterator<Item = &Record> {
        self.roster.agents.iter().filter(|record| record.ended.is_none())
    }

    /// Those that wait to be restored, and are not on their way.
    pub fn waiting(&self) -> impl Iterator<Item = &Record> {
        self.roster.agents.iter().filter(|record| record.ended.is_some() && !self.restoring.contains(&record.id))
    }

    pub fn is_waiting(&self, id: &str) -> bool {
        self.waiting().any(|record| record.id == id)
    }

    pub fn record_of(&self, entry: &Entry) -> Option<&Record> {
        let there = self.running().filter(|record| entry.id.pane() == Some(record.pane_key()));
        there.filter(|record| entry.agent.as_ref() == Some(&record.agent)).last()
    }

    /// The pane that holds this conversation, or is about to.
    pub fn holder(&self, agent: &str, id: &str, is_alive: impl Fn(ProcessId) -> bool) -> Option<PaneKey> {
        let holds = |record: &&Record| record.agent == agent && record.conversation.as_deref() == Some(id);
        self.running().filter(holds).find(|record| record.process.is_none_or(&is_alive)).map(Record::pane_key)
    }

    pub fn was_quit(&self, now: Now, record: &Record) -> bool {
        let delay = if record.process.is_some() { census::GRACE } else { census::SHELL_START };
        !self.restoring.contains(&record.id)
            && self.gone.get(&record.key()).is_some_and(|since| now.instant >= *since + delay)
    }

    /// Whether a later census could change the roster with no change in the panes.
    pub fn has_timers(&self) -> bool {
        !self.gone.is_empty() || !self.unbound.is_empty()
    }
}
