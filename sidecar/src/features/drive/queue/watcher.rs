//! Follows the agents that have queued prompts: pauses their queues, and starts the sending of each prompt.

use std::collections::HashMap;

use tokio::task::JoinSet;
use zentry_wire::{Entry, EntryId, Millis};

use super::{file, sender, waking};
use crate::runtime::Handle;
use crate::state::State;
use crate::state::queue::{Fit, Pause, QueueEvent, Queued, Recipient, turn_of};

pub async fn run(handle: &Handle) {
    handle.sessions_read().await;
    // One attempt at a time in each pane.
    let (mut views, mut attempts, mut busy) = (handle.views(), JoinSet::new(), HashMap::new());
    loop {
        views.mark_unchanged();
        let changes: Vec<QueueEvent> = handle.read(|state| {
            let is_attempted = |prompt: &Queued| busy.values().any(|id| *id == EntryId::from(prompt.to.pane));
            let change = |prompt| change(state, prompt, is_attempted(prompt), handle.now().millis);
            state.queue.prompts.iter().filter_map(change).collect()
        });
        changes.into_iter().for_each(|event| file::note(handle, event));
        for entry in handle.view().entries.iter().filter(|entry| entry.queued > 0) {
            let is_free = !busy.values().any(|id| *id == entry.id);
            if let Some(prompt) = handle.read(|state| is_free.then(|| due(state, entry, handle.now().millis))?.cloned())
            {
                let handle = handle.clone();
                let attempt = attempts.spawn_local(async move { sender::attempt(&handle, prompt).await });
                busy.insert(attempt.id(), entry.id.clone());
            }
        }
        tokio::select! {
            _ = views.changed() => {}
            () = waking::time_passes(handle) => {}
            Some(ended) = attempts.join_next_with_id() => drop(busy.remove(&ended.map_or_else(|it| it.id(), |it| it.0))),
        }
    }
}

/// The prompt that can be typed now, or whose typing was cut short.
pub fn due<'a>(state: &'a State, entry: &Entry, now: Millis) -> Option<&'a Queued> {
    let next = state.queue.next(&state.engine, entry).filter(|next| next.held_for(&state.engine, entry).is_none())?;
    let is_time = next.wake.is_none_or(|wake| waking::is_due(state, next, wake, entry, now));
    (entry.is_at_rest() && is_time || next.sending.is_some()).then_some(next)
}

fn change(state: &State, prompt: &Queued, is_attempted: bool, now: Millis) -> Option<QueueEvent> {
    let (id, engine) = (prompt.id, &state.engine);
    let entry = prompt.to.find(engine);
    let fit = entry.as_ref().map(|entry| prompt.to.fit(engine, entry));
    // Nothing is left to settle it by.
    if prompt.is_being_typed() && !is_attempted && fit.map_or_else(|| has_gone(state, prompt), |fit| fit == Fit::Other)
    {
        return Some(QueueEvent::Paused { ids: vec![id], pause: Pause::MaybeSent });
    }
    let Some(entry) = entry else {
        let holds_it = |entry: &&Entry| {
            entry.agent.as_ref() == Some(&prompt.to.agent)
                && entry.conversation.is_some()
                && entry.conversation == prompt.to.conversation
        };
        let heir = state.view().entries.iter().find(holds_it).filter(|_| has_gone(state, prompt))?;
        return Some(QueueEvent::Readdressed { id, to: Recipient::of(engine, heir, now)? });
    };
    if let Some(event) = waking::change(state, prompt, now) {
        return Some(event);
    }
    let pause = prompt.pause_at(&entry);
    if pause != prompt.pause && fit != Some(Fit::Other) {
        return Some(QueueEvent::TurnEnded { id, pause, turn: turn_of(&entry) });
    }
    if prompt.to.conversation.is_none() && entry.conversation.is_some() && fit == Some(Fit::Same) {
        return Some(QueueEvent::Readdressed { id, to: Recipient::of(engine, &entry, now)? });
    }
    (prompt.obstacle.is_some() && !entry.is_at_rest()).then_some(QueueEvent::Obstructed { id, obstacle: None })
}

/// An agent without an entry may only be in a session that has not been read yet.
fn has_gone(state: &State, prompt: &Queued) -> bool {
    state.sessions.contains_key(&prompt.to.pane.server) || !zentry_platform::processes::is_alive(prompt.to.process)
}
