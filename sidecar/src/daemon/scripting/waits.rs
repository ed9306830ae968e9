//! Waiting for an entry to change. A waiter costs nothing until the view does.

use zentry_wire::script::WaitStatus;
use zentry_wire::status::{Outcome, Turn};
use zentry_wire::{Code, Entry, Error, State, UNKNOWN};

use super::subject::Pane;
use super::{Call, Patience};
use crate::daemon::core::Handle;

/// Shows `judge` the entry now and at each change, until it has an outcome. A closed pane has no entry.
pub async fn until<T>(
    handle: &Handle,
    id: &zentry_wire::EntryId,
    mut judge: impl FnMut(Option<&Entry>) -> Result<Option<T>, Error>,
) -> Result<T, Error> {
    let mut views = handle.view.clone();
    loop {
        let view = views.borrow_and_update().clone();
        if let Some(outcome) = judge(view.entries.iter().find(|entry| entry.id == *id))? {
            return Ok(outcome);
        }
        views.changed().await.map_err(|_| Error::new(Code::SidecarUnavailable, "the sidecar is stopping"))?;
    }
}

/// For the message of a wait that has run out.
pub fn standing(handle: &Handle, pane: &Pane) -> String {
    let view = handle.view.borrow();
    let state = view.entries.iter().find(|entry| entry.id == pane.entry.id).and_then(|entry| entry.state);
    format!("{} is {}", pane.entry.target, state.map_or(UNKNOWN, State::name))
}

/// With no turn open.
pub fn is_at_rest(entry: &Entry) -> bool {
    matches!(entry.state, Some(State::Idle | State::Done | State::Failed))
        && entry.turn.is_none_or(|turn| turn.ended.is_some())
}

/// Being looked at makes a state `idle`, and leaves the turn's outcome as it was.
pub fn outcome(entry: &Entry) -> Option<Outcome> {
    let told = match entry.state {
        Some(State::Failed) => Some(Outcome::Failed),
        Some(State::Done) => Some(Outcome::Done),
        _ => None,
    };
    entry.turn.and_then(|Turn { outcome, .. }| outcome).or(told).filter(|_| is_at_rest(entry))
}

pub fn failed(entry: &Entry) -> Error {
    let why = entry.detail.as_ref().map(|why| format!(" ({why})")).unwrap_or_default();
    let target = &entry.target;
    Error::new(Code::AgentFailed, format!("the turn in {target} failed{why}; see `zentry pane read {target}`"))
}

fn has(entry: &Entry, wanted: State) -> bool {
    match wanted {
        State::Done => outcome(entry).is_some_and(|outcome| outcome != Outcome::Failed),
        State::Failed => outcome(entry) == Some(Outcome::Failed),
        State::Idle => is_at_rest(entry) && entry.state != Some(State::Failed),
        _ => entry.state == Some(wanted),
    }
}

pub async fn for_status(handle: &Handle, call: &Call, request: WaitStatus) -> Result<Entry, Error> {
    let (WaitStatus { target, status, timeout }, plain) = (request, [State::Running, State::Exited]);
    if status.is_empty() || status.iter().any(|state| plain.contains(state)) {
        return Err(Error::new(
            Code::BadRequest,
            "an agent's status is working, blocked, done, failed or idle; name one",
        ));
    }
    let (patience, pane) = (Patience::of(timeout)?, Pane::with_agent(handle, &target, call.origin()).await?);
    let awaits_end = status.iter().any(|state| matches!(state, State::Done | State::Idle));
    let judge = |entry: Option<&Entry>| {
        let entry = pane.still(entry)?;
        // An old failure does not stand in the way of the next turn's start.
        let is_news = awaits_end || entry.turn != pane.entry.turn;
        match status.iter().any(|wanted| has(entry, *wanted)) {
            false if is_news && outcome(entry) == Some(Outcome::Failed) => Err(failed(entry)),
            found => Ok(found.then(|| entry.clone())),
        }
    };
    patience.bound(until(handle, &pane.entry.id, judge), || standing(handle, &pane)).await
}
