//! Who calls a method: a program on the socket, or a person at the plugin.

use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep};
use zentry_host::Instance;
use zentry_platform::{os, processes};
use zentry_wire::caller::{Caller, Identity};
use zentry_wire::methods::CallerCheck;
use zentry_wire::request::Origin;
use zentry_wire::{Error, PaneKey};

use super::{Handle, blocking, failed};
use crate::callers::{self, CallerOrigin, ancestry};
use crate::state::control::{ControlEvent, Holder};

/// A command that a new pane runs can call before that pane has been listed.
const NEW_PANE: Duration = Duration::from_millis(1500);
const POLL_INTERVAL: Duration = Duration::from_millis(25);

#[derive(Debug, Clone)]
pub struct Call {
    /// Until the call is admitted, only what it says of itself.
    pub caller: Caller,
    /// Empty until the call is located.
    pub found: CallerOrigin,
    pub person: Option<Person>,
    /// True also when a person queued the work earlier, is at the review page, or is on another machine.
    pub is_person: bool,
    /// Believed only of a link's far end that no agent runs.
    pub claims_person: bool,
    checked: CallerCheck,
    /// The process at the other end of the socket.
    peer: Option<u32>,
    stream: Option<mpsc::Sender<Value>>,
}

/// A person at one instance of the plugin.
#[derive(Debug, Clone)]
pub struct Person {
    pub server: u32,
    pub instance: Instance,
    pub origin: Origin,
}

impl Call {
    /// `stream` takes the results of a method that goes on answering.
    pub fn from_socket(identity: Identity, peer: Option<u32>, stream: Option<mpsc::Sender<Value>>) -> Self {
        let (caller, found) = (Caller { identity, ..Caller::default() }, CallerOrigin::default());
        Self {
            caller,
            found,
            person: None,
            is_person: false,
            claims_person: false,
            checked: CallerCheck::Anyone,
            peer,
            stream,
        }
    }

    /// The rules for callers do not apply to a person.
    pub fn from_person(person: Person) -> Self {
        Self {
            caller: Caller { label: "you".into(), ..Caller::default() },
            person: Some(person),
            is_person: true,
            checked: CallerCheck::Admitted,
            ..Self::from_socket(Identity::default(), None, None)
        }
    }

    /// For work that was queued by a call whose [`Self::program`] this is. That call was admitted then.
    pub fn on_behalf_of(program: Option<Caller>) -> Self {
        Self {
            is_person: program.is_none(),
            caller: program.unwrap_or_default(),
            checked: CallerCheck::Admitted,
            ..Self::from_socket(Identity::default(), None, None)
        }
    }

    /// `None` for a person.
    pub fn program(&self) -> Option<Caller> {
        (!self.is_person).then(|| self.caller.clone())
    }

    /// For targets that are relative to the caller's session.
    pub fn origin(&self) -> Origin {
        let key = self.found.origin.as_ref().and_then(ancestry::pane_of);
        let of_program = || Origin {
            ancestors: key.iter().map(|key| key.server).collect(),
            session: None,
            pane: key.map(|key| key.pane),
        };
        self.person.as_ref().map_or_else(of_program, |person| person.origin.clone())
    }

    pub fn holder(&self) -> Holder {
        Holder { caller: self.caller.clone(), process: self.found.owner, is_person: self.is_person }
    }

    /// Sends one result of a method that goes on answering, and waits while the caller is behind.
    pub async fn send(&self, result: &impl Serialize) -> Result<(), Error> {
        let stream = self.stream.as_ref().ok_or_else(|| failed("this caller takes only one answer"))?;
        stream.send(json!(result)).await.map_err(failed)
    }

    /// The same call, once it has passed this check too.
    pub(super) async fn checked(&self, handle: &Handle, check: CallerCheck) -> Result<Self, Error> {
        let mut call = Self { checked: self.checked.max(check), ..self.clone() };
        let is_due = |step: CallerCheck| self.checked < step && step <= check;
        if let Some(pid) = self.peer.filter(|_| is_due(CallerCheck::Located)) {
            let pane = pane_of_process(handle, &os::lineage(pid).collect::<Vec<u32>>()).await;
            let (catalog, view) = (handle.catalog(), handle.view());
            call.found = blocking(move || Ok(ancestry::resolve(pid, pane, &view.entries, &catalog))).await?;
            if self.claims_person && !call.found.is_agent {
                let is_link = move || Ok(processes::argv(pid).ends_with(&["remote".into(), "serve".into()]));
                call.is_person = blocking(is_link).await?;
            }
        }
        let is_review_page = self.caller.identity.agent_id.as_deref() == Some(Identity::REVIEW_PAGE);
        if is_due(CallerCheck::Admitted) && (call.is_person || is_review_page && !call.found.is_agent) {
            (call.caller, call.is_person) = (Caller { label: "you".into(), ..Caller::default() }, true);
        } else if is_due(CallerCheck::Admitted) {
            call.caller = handle.read(|state| {
                let (registry, rules) = (&state.control.registry, &state.preferences.config.callers);
                callers::accept(self.caller.identity.clone(), &call.found, registry, rules)
            })?;
            let is_latest = handle.read(|state| state.control.registry.callers.last() == Some(&call.caller));
            if call.caller.identity.agent_id.is_some() && !is_latest {
                handle.dispatch(ControlEvent::Admitted(call.caller.clone()));
            }
        }
        Ok(call)
    }
}

/// By ancestry alone. `lineage` is a process or its parent, and then each ancestor.
pub async fn pane_of_process(handle: &Handle, lineage: &[u32]) -> Option<PaneKey> {
    let under_server = |pair: &[u32]| Some((pair[0], pair[1], handle.host(Some(pair[1])).ok()?));
    let (first, server, host) = lineage.windows(2).find_map(under_server)?;
    // A command that a plugin runs is the server's child too, but has no terminal.
    os::stat(first)?.foreground?;
    let began = Instant::now();
    loop {
        let pane = handle.read(|state| state.engine.pane_with_first_process(server, first));
        if pane.is_some() || began.elapsed() >= NEW_PANE {
            return pane;
        }
        host.find_processes();
        sleep(POLL_INTERVAL.max(began.elapsed() / 2)).await;
    }
}
