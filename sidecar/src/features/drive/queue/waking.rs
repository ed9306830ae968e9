//! Lets limited agents go on at the reset: only those that were chosen, and one at a time.
//!
//! The consent is a queued prompt, so it is on disk, and is typed at most once and never into a dialog or a draft.

#[cfg(test)]
mod tests;

use std::time::Duration;

use zentry_wire::quota::ContinueAtReset;
use zentry_wire::{Code, Entry, Error, Millis};

use super::{check_not_own, file, give_up_if_stalled, recipient};
use crate::features::drive::prompt;
use crate::runtime::subject::Pane;
use crate::runtime::{Call, Handle, Handler};
use crate::state::State;
use crate::state::queue::{BETWEEN_WAKES, Fit, LastWake, QueueEvent, Queued, Wake};

const PROMPT: &str = "The usage limit has reset. Continue where you stopped.";
/// The server's clock may be behind.
const AFTER_RESET: Millis = 5000;
/// A woken agent that works this long was not refused, and holds up the others no longer.
const LONGEST_HEAD_START: Millis = 120_000;
/// By this long after a turn's end, its refusal has been read.
const RECORDED_WITHIN: Millis = 3000;
/// Timers stand still while the machine sleeps, so the clock is looked at this often.
const TICK: Duration = Duration::from_secs(1);

impl Handler for ContinueAtReset {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Entry, Error> {
        let pane = Pane::with_agent(handle, &self.target, &call.origin())?;
        check_not_own(call, &pane.entry.id)?;
        if self.cancel {
            cancel(handle, &pane).await?
        } else {
            consent(handle, call, &pane).await?
        }
        pane.entry_in(&handle.view()).cloned()
    }
}

async fn consent(handle: &Handle, call: &Call, pane: &Pane) -> Result<(), Error> {
    let entry = pane.entry_in(&handle.view())?.clone();
    let target = &entry.target;
    let not_limited = || {
        let message = format!("{target} is not known to be stopped by a limit; use `zentry agent prompt {target}`");
        Error::new(Code::NotLimited, message)
    };
    let limit = entry.limit.ok_or_else(not_limited)?;
    if limit.continues_itself {
        return Ok(());
    }
    prompt::check_supported(pane.manifest.as_deref(), entry.agent.as_deref().unwrap_or_default())?;
    let refusal = handle.read(|state| state.engine.transcript(entry.id.pane()?)?.refusal);
    let (refusal, resets_at) = refusal.zip(limit.resets_at).ok_or_else(|| {
        let message =
            format!("{target} has recorded no reset, as when its credit is spent; prompt it when it can go on");
        Error::new(Code::ResetUnknown, message)
    })?;
    let (to, wake) = (recipient(handle, pane)?, Some(Wake { refused_at: refusal.at, resets_at }));
    file::commit(handle, QueueEvent::Added { text: PROMPT.into(), caller: call.program(), to, wake }).await
}

async fn cancel(handle: &Handle, pane: &Pane) -> Result<(), Error> {
    let own = |state: &State| Some(state.queue.of(&state.engine, &pane.entry).iter().find(|it| it.wake.is_some())?.id);
    let Some(id) = handle.read(own) else { return Ok(()) };
    give_up_if_stalled(handle, id);
    file::commit(handle, QueueEvent::Dropped(id)).await
}

/// Never returns while no prompt waits for a reset.
pub async fn time_passes(handle: &Handle) {
    match handle.read(|state| state.queue.prompts.iter().any(|prompt| prompt.wake.is_some())) {
        true => tokio::time::sleep(TICK).await,
        false => std::future::pending().await,
    }
}

/// Withdraws a consent that no longer applies, or moves it to a later reset.
pub fn change(state: &State, prompt: &Queued, now: Millis) -> Option<QueueEvent> {
    let (id, wake) = (prompt.id, prompt.wake.filter(|_| prompt.sending.is_none())?);
    let entry = state.view().pane(&prompt.to.pane.into())?;
    if is_void(state, prompt, wake, entry, now) {
        return Some(QueueEvent::Dropped(id));
    }
    let resets_at = entry.limit?.resets_at.filter(|resets_at| *resets_at > wake.resets_at)?;
    Some(QueueEvent::ResetMoved { id, wake: Wake { resets_at, ..wake } })
}

fn is_void(state: &State, prompt: &Queued, wake: Wake, entry: &Entry, now: Millis) -> bool {
    let State { engine, quota, .. } = state;
    let refusal = engine.transcript(prompt.to.pane).map(|read| read.refusal.map(|refusal| refusal.at));
    let has_gone_on = refusal.is_some_and(|at| at != Some(wake.refused_at));
    has_gone_on
        || prompt.to.fit(engine, entry) == Fit::Other
        || entry.limit.is_some_and(|limit| limit.continues_itself)
        || now >= wake.resets_at && quota.has_refused_since(engine, entry, wake.resets_at.max(prompt.to.since))
}

pub fn is_due(state: &State, prompt: &Queued, wake: Wake, entry: &Entry, now: Millis) -> bool {
    let has_reset = entry.limit.and_then(|limit| limit.resets_at).is_some_and(|at| at + AFTER_RESET <= now);
    let is_next = state.queue.last_wake.is_none_or(|last| last.id == prompt.id || has_made_way(state, last, now));
    has_reset && is_next && state.quota.knows_account_of(entry) && !is_void(state, prompt, wake, entry, now)
}

fn has_made_way(state: &State, last: LastWake, now: Millis) -> bool {
    let is_being_typed = state.queue.get(last.id).is_ok_and(Queued::is_being_typed);
    let is_undecided = |entry: &Entry| {
        let has_just_ended = entry.turn.and_then(|turn| turn.ended).is_some_and(|ended| now < ended + RECORDED_WITHIN);
        is_being_typed || has_just_ended || entry.state == Some(zentry_wire::State::Working)
    };
    match now.abs_diff(last.at) {
        ..BETWEEN_WAKES => false,
        LONGEST_HEAD_START.. => true,
        _ => !state.view().pane(&last.pane.into()).is_some_and(is_undecided),
    }
}
