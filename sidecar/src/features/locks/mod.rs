//! Leases on panes and tasks, and the callers that take them.

mod callers;
#[cfg(test)]
mod tests;

use zentry_wire::caller::{Controller, TakeBack};
use zentry_wire::script::{Lease, Lock, Unlock};
use zentry_wire::{EntryId, Error};

use crate::runtime::deadline::duration;
use crate::runtime::subject::Subject;
use crate::runtime::{Call, Handle, Handler, hold};
use crate::state::control::{ControlEvent, Term};

const USUAL_LEASE: f64 = 60.0;
const LONGEST_LEASE: f64 = 3600.0;

impl Handler for Lock {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Lease, Error> {
        let length = duration("seconds", self.seconds.unwrap_or(USUAL_LEASE), LONGEST_LEASE)?;
        let subject = Subject::find(handle, &self.target, &call.origin()).await?;
        subject.check_alive().await?;
        hold::hold(handle, call, &subject, Term::Lease(length)).await?;
        Ok(lease_of(handle, &subject))
    }
}

impl Handler for Unlock {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Lease, Error> {
        let subject = Subject::find(handle, &self.target, &call.origin()).await?;
        let (id, asking) = (subject.id(), call.holder());
        let is_person = !call.found.is_agent && call.caller.identity.agent_id.is_none();
        match handle.read(|state| state.control.holds.get(&id).map(|hold| hold.holder.clone())) {
            Some(holder) if holder.is(&asking) => handle.dispatch(ControlEvent::LeaseEnded(id)),
            // A person may end any hold, and an agent only its own.
            Some(_) if is_person => handle.dispatch(ControlEvent::Released(id)),
            Some(_) => handle.read(|state| state.control.check(handle.now(), &id, &subject.target(), &asking))?,
            None => {}
        }
        Ok(lease_of(handle, &subject))
    }
}

impl Handler for TakeBack {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<(), Error> {
        let id: EntryId = self.id.parse()?;
        if id.host.is_some() {
            return handle.call(call, Unlock { target: self.id }).await.map(drop);
        }
        handle.try_dispatch(ControlEvent::TakenBack(id))
    }
}

fn lease_of(handle: &Handle, subject: &Subject) -> Lease {
    let controller = handle.read(|state| state.control.controller(&subject.id(), subject.agent_process()));
    let Controller { until, input_locked, .. } = controller.unwrap_or_default();
    Lease { target: subject.target(), until, input_locked }
}
