//! Waiting for an agent's state.

use zentry_wire::script::WaitStatus;
use zentry_wire::status::Outcome;
use zentry_wire::{Code, Entry, Error, State};

use crate::runtime::deadline::Deadline;
use crate::runtime::subject::Pane;
use crate::runtime::{Call, Handle, Handler};

pub fn turn_failed(entry: &Entry) -> Error {
    let why = entry.detail.as_ref().map(|why| format!(" ({why})")).unwrap_or_default();
    let target = &entry.target;
    Error::new(Code::AgentFailed, format!("the turn in {target} failed{why}; see `zentry pane read {target}`"))
}

fn has(entry: &Entry, wanted: State) -> bool {
    match wanted {
        State::Done => entry.outcome().is_some_and(|outcome| outcome != Outcome::Failed),
        State::Failed => entry.outcome() == Some(Outcome::Failed),
        State::Idle => entry.is_at_rest() && entry.state != Some(State::Failed),
        _ => entry.state == Some(wanted),
    }
}

impl Handler for WaitStatus {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Entry, Error> {
        let Self { target, status, timeout } = self;
        if status.is_empty() || status.iter().any(|state| matches!(state, State::Running | State::Exited)) {
            let message = "an agent's status is working, blocked, done, failed or idle; name one";
            return Err(Error::new(Code::BadRequest, message));
        }
        let (deadline, origin) = (Deadline::after(timeout)?, call.origin());
        let starting = || format!("the agent in {target} is still starting");
        let pane = deadline.bound(Pane::with_started_agent(handle, &target, &origin), starting).await?;
        let awaits_end = status.iter().any(|state| matches!(state, State::Done | State::Idle));
        let judge = |entry: &Entry| {
            // An old failure does not stand in the way of the next turn's start.
            let is_news = awaits_end || entry.turn != pane.entry.turn;
            match status.iter().any(|wanted| has(entry, *wanted)) {
                _ if entry.is_between_turns() => Ok(false),
                false if is_news && entry.outcome() == Some(Outcome::Failed) => Err(turn_failed(entry)),
                found => Ok(found),
            }
        };
        deadline.bound(pane.until(handle, judge), || pane.describe_state(handle)).await
    }
}
