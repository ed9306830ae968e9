//! Who controls each pane and task. A hold lasts while a prompt is typed, or for a lease.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use zentry_engine::Engine;
use zentry_engine::fact::ProcessId;
use zentry_wire::caller::{Caller, Controller};
use zentry_wire::{Code, Entry, EntryId, Error, Millis, State};

use super::{Effect, Now};
use crate::callers::{LastController, Registry, ancestry};

/// Once a person has taken a pane back, callers leave it to them for this long.
pub const TAKEOVER_COOLDOWN: Duration = Duration::from_secs(10);

#[derive(Debug, Default)]
pub struct Control {
    pub registry: Registry,
    pub holds: BTreeMap<EntryId, Hold>,
    taken_back: BTreeMap<EntryId, Instant>,
    holds_begun: u64,
}

#[derive(Debug)]
pub struct Hold {
    /// Tells it from earlier and later holds on the same pane.
    pub serial: u64,
    pub holder: Holder,
    pub lease_end: Option<Now>,
    is_typing: bool,
    /// People's typing is known to be held off.
    pub is_locked: bool,
}

#[derive(Debug, Clone)]
pub struct Holder {
    pub caller: Caller,
    /// The process whose end is the caller's.
    pub process: Option<ProcessId>,
    /// A person's own prompt is not shown as control.
    pub is_person: bool,
}

impl Holder {
    pub fn is(&self, other: &Self) -> bool {
        match (&self.caller.identity.agent_id, &other.caller.identity.agent_id) {
            (None, None) => self.process.is_some() && self.process == other.process,
            (own, others) => own == others,
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Term {
    Typing,
    Lease(Duration),
}

pub enum ControlEvent {
    Admitted(Caller),
    /// A caller has typed into this entry, or locked it. `gone` are remembered entries that no longer exist.
    LastController {
        id: EntryId,
        driven: LastController,
        gone: Vec<EntryId>,
    },
    Held {
        id: EntryId,
        target: String,
        holder: Holder,
        term: Term,
    },
    LockChanged {
        id: EntryId,
        is_locked: bool,
    },
    TypingEnded(EntryId),
    LeaseEnded(EntryId),
    /// A person has ended the hold.
    Released(EntryId),
    /// A person has ended the hold in order to type there.
    TakenBack(EntryId),
    /// A person has prompted the agent in its pane.
    PersonTookOver(EntryId),
}

impl Control {
    pub(super) fn new(registry: Registry) -> Self {
        Self { registry, ..Self::default() }
    }

    pub(super) fn apply(&mut self, now: Now, event: ControlEvent) -> Result<Option<Effect>, Error> {
        let mut must_save = false;
        match event {
            ControlEvent::Admitted(caller) => {
                must_save = !self.registry.callers.contains(&caller);
                self.registry.remember(&caller);
            }
            ControlEvent::LastController { id, driven, gone } => {
                self.registry.panes.retain(|id, _| !gone.contains(id));
                self.registry.panes.insert(id, driven);
                must_save = true;
            }
            ControlEvent::Held { id, target, holder, term } => {
                self.check(now, &id, &target, &holder)?;
                must_save = holder.is_person && self.registry.panes.remove(&id).is_some();
                self.hold(now, id, holder, term);
            }
            ControlEvent::LockChanged { id, is_locked } => self.change(&id, |hold| hold.is_locked = is_locked),
            ControlEvent::TypingEnded(id) => self.change(&id, |hold| hold.is_typing = false),
            ControlEvent::LeaseEnded(id) => self.change(&id, |hold| hold.lease_end = None),
            ControlEvent::Released(id) => drop(self.holds.remove(&id)),
            ControlEvent::PersonTookOver(id) => must_save = self.registry.panes.remove(&id).is_some(),
            ControlEvent::TakenBack(id) => {
                must_save = self.registry.panes.remove(&id).is_some();
                self.taken_back.retain(|_, at| now.instant < *at + TAKEOVER_COOLDOWN);
                self.taken_back.extend(self.holds.remove(&id).map(|_| (id, now.instant)));
            }
        }
        Ok(must_save.then(|| Effect::SaveCallers(self.registry.clone())))
    }

    fn hold(&mut self, now: Now, id: EntryId, holder: Holder, term: Term) {
        let hold = self.holds.entry(id).or_insert_with(|| {
            self.holds_begun += 1;
            Hold {
                serial: self.holds_begun,
                holder: holder.clone(),
                lease_end: None,
                is_typing: false,
                is_locked: false,
            }
        });
        hold.holder = holder;
        match term {
            Term::Typing => hold.is_typing = true,
            Term::Lease(length) => {
                let millis = now.millis + length.as_millis() as Millis;
                hold.lease_end = Some(Now { millis, instant: now.instant + length });
            }
        }
    }

    /// A hold with neither typing nor a lease left is over.
    fn change(&mut self, id: &EntryId, change: impl FnOnce(&mut Hold)) {
        self.holds.get_mut(id).map(change);
        self.holds.retain(|_, hold| hold.is_typing || hold.lease_end.is_some());
    }

    /// Refuses an entry that is another's.
    pub fn check(&self, now: Now, id: &EntryId, target: &str, asking: &Holder) -> Result<(), Error> {
        if !asking.is_person && self.taken_back.get(id).is_some_and(|at| now.instant < *at + TAKEOVER_COOLDOWN) {
            return Err(taken_back(target));
        }
        let Some(other) = self.holds.get(id).filter(|hold| !hold.holder.is(asking) || hold.is_typing) else {
            return Ok(());
        };
        let message = match other.holder.is_person {
            true => format!("a person's prompt is being typed into {target}; try again in a moment"),
            false => format!("{} controls {target}; wait until it lets go", other.holder.caller.label),
        };
        Err(Error::new(Code::PaneLocked, message))
    }

    /// `agent` is the process of the agent that is there now.
    pub fn caller_of(&self, id: &EntryId, agent: Option<u32>) -> Option<&Caller> {
        let last = || self.registry.panes.get(id).filter(|driven| driven.process == agent).map(|driven| &driven.caller);
        self.shown_hold(id).map(|hold| &hold.holder.caller).or_else(last)
    }

    fn shown_hold(&self, id: &EntryId) -> Option<&Hold> {
        self.holds.get(id).filter(|hold| !hold.holder.is_person)
    }

    pub fn controller(&self, id: &EntryId, agent: Option<u32>) -> Option<Controller> {
        let (Caller { identity, label, .. }, hold) = (self.caller_of(id, agent)?, self.shown_hold(id));
        Some(Controller {
            agent_id: identity.agent_id.clone(),
            label: label.clone(),
            controlling: hold.is_some(),
            input_locked: hold.is_some_and(|hold| hold.is_locked),
            until: hold.and_then(|hold| Some(hold.lease_end?.millis)),
        })
    }

    /// Another machine's entry comes with its own.
    pub(super) fn describe(&self, engine: &Engine, mut entry: Entry) -> Entry {
        if entry.host.is_none() {
            entry.controller = self.controller(&entry.id, entry.agent.as_ref().and(entry.pid));
            if entry.state == Some(State::Working) {
                entry.detail = self.awaited_helpers(engine, &entry.id).or(entry.detail);
            }
        }
        entry
    }

    /// Names the agents that this one drives and that wait at a dialog.
    fn awaited_helpers(&self, engine: &Engine, lead: &EntryId) -> Option<String> {
        let blocked = |(id, driven): (&EntryId, &LastController)| {
            ancestry::pane_of(driven.caller.origin.as_ref()?).filter(|from| lead.pane() == Some(*from))?;
            let helper = engine.entry(id).filter(|it| it.state == Some(State::Blocked) && it.pid == driven.process)?;
            helper.name.or(helper.agent)
        };
        let names: Vec<String> = self.registry.panes.iter().filter_map(blocked).collect();
        (!names.is_empty()).then(|| format!("waiting for {}", names.join(", ")))
    }
}

pub fn taken_back(target: &str) -> Error {
    Error::new(Code::ControlTaken, format!("a person has just taken {target} back; leave it to them, or try later"))
}
