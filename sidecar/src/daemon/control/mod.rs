//! Who controls each pane and task. A hold lasts while a prompt is typed, or for a lease.

mod guard;
mod information;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use information::{focus, information};
use tokio::sync::{Notify, watch};
use zentry_engine::fact::ProcessId;
use zentry_platform::{clock, os};
use zentry_wire::caller::{Caller, Controller};
use zentry_wire::script::Lease;
use zentry_wire::{Code, Entry, Error, Millis};

use super::core::{Core, Handle};
use super::scripting::{Call, Subject};
use crate::callers::{LastController, Registry};

/// Once a person has taken a pane back, callers leave it to them for this long.
const RESPITE: Duration = Duration::from_secs(10);
/// How long a new hold waits to hear that typing is held off.
const CONFIRMING: Duration = Duration::from_millis(1500);

#[derive(Debug, Default)]
pub struct Control {
    pub registry: Registry,
    saver: watch::Sender<Registry>,
    /// By entry id.
    holds: BTreeMap<String, Hold>,
    taken_back: BTreeMap<String, Instant>,
}

#[derive(Debug)]
struct Hold {
    caller: Caller,
    owner: Option<ProcessId>,
    /// Its end on a clock that does not jump, and on the one that is shown.
    lease: Option<(Instant, Millis)>,
    typing: bool,
    /// Whether typing is held off. Dropping it tells that the hold is over.
    locked: watch::Sender<bool>,
    /// Wakes its guard.
    nudge: Arc<Notify>,
}

impl Hold {
    fn is_of(&self, Call { caller, found }: &Call) -> bool {
        match (&self.caller.identity.agent_id, &caller.identity.agent_id) {
            (None, None) => self.owner.is_some() && self.owner == found.owner,
            (held, asking) => held == asking,
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Term {
    Typing,
    Lease(Duration),
}

impl Control {
    pub fn load() -> Self {
        Self { registry: Registry::load(), saver: Registry::saver(), ..Self::default() }
    }

    pub fn save(&self) {
        self.saver.send_replace(self.registry.clone());
    }

    /// `agent` is the process of the agent that is there now.
    pub fn caller_of(&self, id: &str, agent: Option<u32>) -> Option<&Caller> {
        let last = || {
            self.registry
                .panes
                .get(&id.parse().ok()?)
                .filter(|driven| driven.process == agent)
                .map(|driven| &driven.caller)
        };
        self.holds.get(id).map(|hold| &hold.caller).or_else(last)
    }

    pub fn controller(&self, id: &str, agent: Option<u32>) -> Option<Controller> {
        let (Caller { identity, label, .. }, hold) = (self.caller_of(id, agent)?, self.holds.get(id));
        Some(Controller {
            agent_id: identity.agent_id.clone(),
            label: label.clone(),
            controlling: hold.is_some(),
            input_locked: hold.is_some_and(|hold| *hold.locked.borrow()),
            until: hold.and_then(|hold| Some(hold.lease?.1)),
        })
    }

    /// Refuses a pane that is another's.
    pub fn check(&mut self, id: &str, target: &str, call: &Call) -> Result<(), Error> {
        self.taken_back.retain(|_, at| at.elapsed() < RESPITE);
        if self.taken_back.contains_key(id) {
            return Err(taken_back(target));
        }
        match self.holds.get(id).filter(|hold| !hold.is_of(call) || hold.typing) {
            Some(Hold { caller, .. }) => {
                let message = format!("{} controls {target}; wait until it lets go", caller.label);
                Err(Error::new(Code::PaneLocked, message))
            }
            None => Ok(()),
        }
    }
}

pub fn taken_back(target: &str) -> Error {
    Error::new(Code::ControlTaken, format!("a person has just taken {target} back; leave it to them, or try later"))
}

impl Core {
    /// Another machine's entry comes with its own.
    pub fn with_controller(&self, mut entry: Entry) -> Entry {
        if entry.host.is_none() {
            entry.controller = self.control.controller(&entry.id.to_string(), entry.agent.as_ref().and(entry.pid));
        }
        entry
    }

    /// Notes who drives it, for the person to see.
    pub fn note_driver(&mut self, id: &str, process: Option<u32>, caller: &Caller) {
        let (registry, driven) = (&mut self.control.registry, LastController { caller: caller.clone(), process });
        let Ok(id) = id.parse::<zentry_wire::EntryId>() else { return };
        if registry.panes.get(&id) != Some(&driven) {
            let is_there = |id: &zentry_wire::EntryId| match id.server() {
                Some(server) if !self.sessions.contains_key(&server) => os::stat(server).is_some(),
                Some(_) => self.engine.entry(id).is_some(),
                None => super::tasks::is_listed(&id.to_string()),
            };
            registry.panes.retain(|id, _| is_there(id));
            registry.panes.insert(id, driven);
            self.control.save();
            self.refresh();
        }
    }

    pub fn take_back(&mut self, id: &str) {
        if self.control.holds.contains_key(id) {
            self.control.taken_back.insert(id.into(), Instant::now());
            self.end_hold(id);
        }
    }

    fn end_hold(&mut self, id: &str) {
        if let Some(hold) = self.control.holds.remove(id) {
            hold.nudge.notify_one();
            self.refresh();
        }
    }

    /// Ends one part of a hold, and the hold if that was its last.
    pub fn loosen(&mut self, id: &str, term: Term) {
        let Some(hold) = self.control.holds.get_mut(id) else { return };
        match term {
            Term::Typing => hold.typing = false,
            Term::Lease(_) => hold.lease = None,
        }
        if hold.typing || hold.lease.is_some() { self.refresh() } else { self.end_hold(id) }
    }
}

/// Returns once typing is held off, or it is plain that it cannot be. The receiver closes as the hold ends.
pub async fn hold(handle: &Handle, subject: &Subject, call: &Call, term: Term) -> Result<watch::Receiver<bool>, Error> {
    let (subject, call, guard_handle) = (subject.clone(), call.clone(), handle.clone());
    let take = move |core: &mut Core| {
        let id = subject.id();
        core.control.check(&id, &subject.target(), &call)?;
        let hold = core.control.holds.entry(id.clone()).or_insert_with(|| {
            let nudge = Arc::new(Notify::new());
            tokio::spawn(guard::run(guard_handle, subject.clone(), call.caller.label.clone(), nudge.clone()));
            let locked = watch::Sender::new(false);
            Hold { caller: Caller::default(), owner: None, lease: None, typing: false, locked, nudge }
        });
        (hold.caller, hold.owner) = (call.caller.clone(), call.found.owner);
        match term {
            Term::Typing => hold.typing = true,
            Term::Lease(length) => {
                hold.lease = Some((Instant::now() + length, clock::now() + length.as_millis() as Millis))
            }
        }
        let locked = hold.locked.subscribe();
        core.note_driver(&id, subject.agent_process(), &call.caller);
        core.refresh();
        Ok::<_, Error>(locked)
    };
    let mut locked = handle.call(take).await?;
    tokio::time::timeout(CONFIRMING, locked.wait_for(|locked| *locked)).await.ok();
    Ok(locked)
}

pub async fn lease_of(handle: &Handle, subject: &Subject) -> Lease {
    let (id, process) = (subject.id(), subject.agent_process());
    let Controller { until, input_locked, .. } =
        handle.call(move |core| core.control.controller(&id, process)).await.unwrap_or_default();
    Lease { target: subject.target(), until, input_locked }
}

pub async fn unlock(handle: &Handle, subject: &Subject, call: &Call) -> Result<(), Error> {
    let (id, target, call) = (subject.id(), subject.target(), call.clone());
    let is_person = !call.found.is_agent && call.caller.identity.agent_id.is_none();
    let end = move |core: &mut Core| match core.control.holds.get(&id) {
        Some(hold) if hold.is_of(&call) => {
            core.loosen(&id, Term::Lease(Duration::ZERO));
            Ok(())
        }
        // A person may end any hold, and an agent only its own.
        Some(_) if is_person => {
            core.end_hold(&id);
            Ok(())
        }
        Some(_) => core.control.check(&id, &target, &call),
        None => Ok(()),
    };
    handle.call(end).await
}
