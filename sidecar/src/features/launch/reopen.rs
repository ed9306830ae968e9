//! Brings back the agent that was closed last.

use std::cell::RefCell;

use tokio::sync::Mutex;
use zentry_host::Placement;
use zentry_wire::launch::Launched;
use zentry_wire::request::Origin;
use zentry_wire::stop::Reopen;
use zentry_wire::{Code, Error};

use super::candidates::{Candidate, consider_all};
use super::open::{Reservation, open};
use super::{census, roster_keeper};
use crate::resume::plan;
use crate::resume::roster::Record;
use crate::runtime::{Call, Handle, Handler};
use crate::state::launches::LaunchEvent;

#[derive(Default)]
pub struct LastClosed {
    /// Set if the last close was on another machine.
    pub host: RefCell<Option<String>>,
    reopening: Mutex<()>,
}

impl Handler for Reopen {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Launched, Error> {
        if let Some(target) = self.target.as_ref().filter(|target| !target.is_empty()) {
            let message = format!("`{target}` is no remote; leave it out, or name one as HOST/");
            return Err(Error::new(Code::RemoteNotFound, message));
        }
        let last = handle.resource::<LastClosed>();
        let _turn = last.reopening.lock().await;
        let host = last.host.borrow().clone().filter(|_| self.target.is_none());
        let Some(host) = host else { return reopen(handle, &call.origin(), self.yes).await };
        let reopened = handle.forward(call, Self { target: Some(format!("{host}/")), ..self }).await;
        // Otherwise it is still the one that was closed last.
        if !matches!(reopened, Err(Error { code: Code::BypassUnconfirmed | Code::RemoteUnavailable, .. })) {
            last.host.take();
        }
        reopened
    }
}

async fn reopen(handle: &Handle, origin: &Origin, yes: bool) -> Result<Launched, Error> {
    census::take(handle);
    // A fork in which nothing was said takes the id for its conversation.
    let last = handle
        .read(|state| state.launches.roster.closed.last().cloned())
        .map(|record| Record { id: plan::new_id(), ..record });
    let Some(Candidate { record, plan, report }) =
        consider_all(handle.catalog(), last.into_iter().collect()).await.pop()
    else {
        return Err(Error::new(Code::NothingClosed, "no closed agent waits to be reopened; see `zentry history`"));
    };
    let Some(mut plan) = plan else {
        // It may be mended, and must not stand in the way of those closed before it.
        handle.dispatch(LaunchEvent::ReopenFailed(record.key()));
        let (label, cause) = (record.name.unwrap_or(record.agent), report.error.unwrap_or_default());
        return Err(Error::new(Code::ResumeUnsupported, format!("{label} cannot be reopened: {cause}")));
    };
    // The flags that it had give it no new rights, but one that was left out may have limited them.
    if !yes {
        plan.refuse_for(&plan.recipe.notes)?;
    }
    let session = Origin { session: Some(record.session.clone()), ..Origin::default() };
    let server = handle.read(|state| state.engine.caller_session(&session).or_else(|| state.session_of(origin)));
    let message = "no one session to reopen it in; run this in a pane, or start one with `zentry`";
    let server = server.ok_or(Error::new(Code::TargetNotFound, message))?;
    let reserved = Reservation::new(handle, record.name.as_deref()).ok();
    if let Some(name) = record.name.as_ref().filter(|_| reserved.is_none()) {
        plan.recipe.notes.push(format!("it has lost its name: another agent is {name} now"));
    }
    let (name, parent) = (reserved.as_ref().and_then(|it| it.name.clone()), record.parent.clone());
    let kept = Record {
        name,
        parent,
        topic: record.topic.clone(),
        prompted: record.prompted,
        named_its_tab: record.named_its_tab,
        ..Record::default()
    };
    let launched = open(handle, server, Placement::Tab(record.seat.tab_name.clone()), plan, kept).await?;
    handle.dispatch(LaunchEvent::Reopened(record.key()));
    roster_keeper::save_now(handle).await;
    Ok(launched)
}
