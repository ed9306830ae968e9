//! Keeps people's typing and other callers off a pane or task for as long as a hold on it lasts.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::net::UnixStream;
use tokio::time::{Instant, sleep, timeout};
use zentry_host::HoldStatus;
use zentry_platform::{os, processes};
use zentry_tasks::Task;
use zentry_wire::plugin::HOLD_RENEWAL;
use zentry_wire::{EntryId, Error};

use super::subject::{self, Pane, Subject};
use super::{Call, Handle};
use crate::callers::LastController;
use crate::state::State;
use crate::state::control::{ControlEvent, Hold, Term};

/// How long a new hold waits to hear that typing is held off.
const CONFIRM_WITHIN: Duration = Duration::from_millis(1500);
/// Until a new hold is confirmed, it is asked about this often.
const CONFIRM_INTERVAL: Duration = Duration::from_millis(15);
const STARTS_TURN_WITHIN: Duration = Duration::from_secs(8);

/// Names one hold. After a person has taken the pane back, its hold may be another's.
#[derive(Clone)]
pub struct Held {
    pub id: EntryId,
    serial: u64,
}

impl Held {
    fn get<'a>(&self, state: &'a State) -> Option<&'a Hold> {
        state.control.holds.get(&self.id).filter(|hold| hold.serial == self.serial)
    }

    pub fn lasts(&self, handle: &Handle) -> bool {
        handle.read(|state| self.get(state).is_some())
    }
}

/// Returns once typing is held off, or it is plain that it cannot be.
pub async fn hold(handle: &Handle, call: &Call, subject: &Subject, term: Term) -> Result<Held, Error> {
    let id = subject.id();
    let is_new = handle.read(|state| !state.control.holds.contains_key(&id));
    handle.try_dispatch(ControlEvent::Held {
        id: id.clone(),
        target: subject.target(),
        holder: call.holder(),
        term,
    })?;
    note_driver(handle, call, subject);
    let held = Held { serial: handle.read(|state| state.control.holds[&id].serial), id };
    if is_new {
        let (held, subject, label) = (held.clone(), subject.clone(), call.caller.label.clone());
        handle.spawn(async move |handle| guard(handle, held, subject, label).await);
    }
    timeout(CONFIRM_WITHIN, handle.until(|state| held.get(state).is_none_or(|hold| hold.is_locked))).await.ok();
    Ok(held)
}

/// Keeps other typing off the pane meanwhile.
pub async fn while_held<T>(
    handle: &Handle,
    call: &Call,
    pane: &Pane,
    work: impl AsyncFnOnce(&Held) -> Result<T, Error>,
) -> Result<T, Error> {
    let held = hold(handle, call, &Subject::Pane(pane.clone()), Term::Typing).await?;
    let outcome = work(&held).await;
    if held.lasts(handle) {
        handle.dispatch(ControlEvent::TypingEnded(held.id));
    }
    outcome
}

/// Refuses what another caller controls, and otherwise shows this one as its driver. A person needs no leave.
pub fn claim(handle: &Handle, call: &Call, subject: &Subject) -> Result<(), Error> {
    if !call.is_person {
        handle.read(|state| state.control.check(handle.now(), &subject.id(), &subject.target(), &call.holder()))?;
        note_driver(handle, call, subject);
    }
    Ok(())
}

/// When a caller last typed into each entry.
#[derive(Default)]
struct RecentTyping(RefCell<HashMap<EntryId, Instant>>);

fn note_typing(handle: &Handle, id: EntryId) {
    let recent = handle.resource::<RecentTyping>();
    recent.0.borrow_mut().retain(|_, at| at.elapsed() < STARTS_TURN_WITHIN);
    recent.0.borrow_mut().insert(id, Instant::now());
}

/// Whether a turn that has just started there may be a caller's. One typing accounts for one turn.
pub fn take_recent_typing(handle: &Handle, id: &EntryId) -> bool {
    let typed = handle.resource::<RecentTyping>().0.borrow_mut().remove(id);
    typed.is_some_and(|at| at.elapsed() < STARTS_TURN_WITHIN)
        || handle.read(|state| state.control.holds.contains_key(id))
}

fn note_driver(handle: &Handle, call: &Call, subject: &Subject) {
    let (id, driven) = (subject.id(), LastController { caller: call.caller.clone(), process: subject.agent_process() });
    if call.is_person {
        return;
    }
    note_typing(handle, id.clone());
    if handle.read(|state| state.control.registry.panes.get(&id) == Some(&driven)) {
        return;
    }
    let gone = handle.read(|state| {
        let exists = |id: &EntryId| match id.server() {
            Some(server) if !state.sessions.contains_key(&server) => os::stat(server).is_some(),
            Some(_) => state.engine.entry(id).is_some(),
            None => subject::is_listed_task(id),
        };
        state.control.registry.panes.keys().filter(|id| !exists(id)).cloned().collect()
    });
    handle.dispatch(ControlEvent::LastController { id, driven, gone });
}

/// Renews the lock for as long as the hold lasts, and ends a lease that has run out.
async fn guard(handle: &Handle, held: Held, subject: Subject, label: String) {
    let (began, id, mut task_lock) = (Instant::now(), subject.id(), None);
    while held.lasts(handle) {
        let is_locked = match &subject {
            Subject::Pane(pane) => pane.host.hold(pane.number).await == Ok(HoldStatus::Confirmed),
            Subject::Task(_) if task_lock.is_some() => true,
            // Its holder may not have heard yet that the last lock has ended.
            Subject::Task(task) => {
                task_lock = lock_task(task.clone(), label.clone()).await;
                task_lock.is_some()
            }
        };
        if let Some(event) = handle.read(|state| change(handle, state, &held, is_locked)) {
            handle.dispatch(event);
        }
        let is_confirming = !is_locked && began.elapsed() <= CONFIRM_WITHIN;
        tokio::select! {
            biased;
            () = handle.until(|state| held.get(state).is_none()) => {}
            () = closed(task_lock.as_mut()) => handle.dispatch(ControlEvent::TakenBack(id.clone())),
            () = sleep(if is_confirming { CONFIRM_INTERVAL } else { Duration::from_millis(HOLD_RENEWAL) }) => {}
        }
    }
    // Unless a new hold has begun there meanwhile.
    if let Subject::Pane(pane) = &subject
        && handle.read(|state| !state.control.holds.contains_key(&id))
    {
        pane.host.release(pane.number);
    }
}

fn change(handle: &Handle, state: &State, held: &Held, is_locked: bool) -> Option<ControlEvent> {
    let (hold, id) = (held.get(state)?, held.id.clone());
    let is_closed = id.pane().is_some() && state.engine.entry(&id).is_none();
    let is_orphan = hold.holder.process.is_some_and(|process| !processes::is_alive(process));
    if hold.lease_end.is_some_and(|end| end.instant <= handle.now().instant || is_closed || is_orphan) {
        return Some(ControlEvent::LeaseEnded(id));
    }
    (hold.is_locked != is_locked).then_some(ControlEvent::LockChanged { id, is_locked })
}

/// A task's holder keeps the lock for as long as this connection is open.
async fn lock_task(task: Arc<Task>, label: String) -> Option<UnixStream> {
    let stream = tokio::task::spawn_blocking(move || task.lock(&label)).await.ok()?.ok()?;
    stream.set_nonblocking(true).ok()?;
    UnixStream::from_std(stream).ok()
}

async fn closed(stream: Option<&mut UnixStream>) {
    match stream {
        Some(stream) => drop(stream.read_u8().await),
        None => std::future::pending().await,
    }
}
