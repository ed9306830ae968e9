//! The steps of parking and waking, as the roster records them.

use zentry_engine::Engine;
use zentry_engine::parking::ParkedAgent;
use zentry_wire::{Code, Error, Millis, PaneKey};

use super::Launches;
use crate::resume::plan::Plan;
use crate::resume::roster::{Parked, Phase, Record, RecordKey};

pub enum ParkEvent {
    /// It is refused unless that agent still runs, and is not parked.
    Began(RecordKey, Box<Parked>),
    /// A waiting record, by its id, is to come back parked.
    Chosen(String, Box<Parked>),
    /// Its pane could not outlast it, and this one has taken its place.
    Moved {
        from: PaneKey,
        to: u32,
    },
    /// Its processes have ended. The plan is for the process that is to wait in its pane.
    Stopped(PaneKey, Box<Plan>),
    WakeBegan(PaneKey),
    /// It runs: it has woken, or was never stopped.
    Ended(PaneKey),
}

impl Launches {
    pub(super) fn park(&mut self, event: ParkEvent) -> Result<(), Error> {
        let gone = || Error::new(Code::AgentExited, "that agent has just exited, or has just been parked");
        let agents = &mut self.roster.agents;
        let parked_in = |agents: &[Record], pane| agents.iter().position(|it| it.is_parked_in(pane)).ok_or_else(gone);
        match event {
            ParkEvent::Began(key, parked) => {
                let is_it = |record: &&mut Record| record.key() == key && record.ended.is_none();
                agents.iter_mut().find(is_it).filter(|it| it.parked.is_none()).ok_or_else(gone)?.parked = Some(*parked);
            }
            ParkEvent::Chosen(id, parked) => {
                let is_it = |record: &&mut Record| record.id == id && record.ended.is_some();
                agents.iter_mut().find(is_it).ok_or_else(gone)?.parked.get_or_insert(*parked);
            }
            ParkEvent::Moved { from, to } => {
                let at = parked_in(agents, from)?;
                agents[at].pane = to;
            }
            ParkEvent::Stopped(pane, plan) => {
                let at = parked_in(agents, pane)?;
                agents[at].process = None;
                agents[at].enter(Phase::Resting);
                self.plans.insert(pane, *plan);
            }
            ParkEvent::WakeBegan(pane) => {
                let at = parked_in(agents, pane)?;
                agents[at].enter(Phase::Waking);
            }
            ParkEvent::Ended(pane) => {
                let at = parked_in(agents, pane)?;
                agents[at].parked = None;
            }
        }
        Ok(())
    }

    pub fn parked_in(&self, pane: PaneKey) -> Option<&Record> {
        self.roster.agents.iter().find(|record| record.is_parked_in(pane))
    }

    /// A parked agent whose pane is closed or put to another use can be reopened.
    pub(super) fn close_parked(&mut self, now: Millis, is_over: impl Fn(&Record) -> bool) {
        let over = self.running().filter(|record| record.phase() == Some(&Phase::Resting) && is_over(record));
        for record in over.cloned().collect::<Vec<_>>() {
            self.plans.remove(&record.pane_key());
            self.roster.close(now, record);
        }
    }

    /// Keeps what a person has done to the rows of parked agents.
    pub(super) fn note_parked_rows(&mut self, engine: &Engine) {
        for record in self.roster.agents.iter_mut().filter(|record| record.is_parked_in(record.pane_key())) {
            let pane = record.pane_key();
            let entry = engine.entry(&pane.into()).filter(|entry| entry.parked && entry.pid.is_none());
            if let Some((entry, carryover)) = entry.zip(engine.carryover(pane)) {
                entry.location().iter().for_each(|at| record.session.clone_from(&at.session));
                (record.name, record.carryover) = (entry.name, carryover);
            }
        }
    }

    pub(super) fn show_parked(&self, engine: &mut Engine) {
        let shown = |record: &Record| {
            let Parked { phase, last_seen } = record.parked.clone()?;
            let Record { agent, name, topic, conversation, carryover, recipe, .. } = record.clone();
            let (cwd, may_run) = (recipe.cwd, phase != Phase::Resting);
            let agent = ParkedAgent { agent, name, topic, conversation, cwd, carryover, last_seen, may_run };
            Some((record.pane_key(), agent))
        };
        engine.set_parked(self.running().filter_map(shown).collect());
    }
}
