//! The methods of the queue: prompts that are sent when their agent's turn has ended well.

mod file;
mod recovery;
mod sender;
#[cfg(test)]
mod tests;
mod waking;
mod watcher;

use zentry_wire::queue::{DropQueued, EditQueued, ListQueue, Queued, QueuedPrompt, ResumeQueue};
use zentry_wire::{Code, Entry, EntryId, Error};

use super::prompt;
use crate::runtime::subject::Pane;
use crate::runtime::{Call, Handle, Handler};
use crate::state::State;
use crate::state::queue::{self, Fit, Pause, QueueEvent, Recipient};

pub fn start(handle: &Handle) {
    file::load(handle);
    handle.spawn(watcher::run);
}

/// Returns once the prompt is on disk, with its id.
pub async fn add(handle: &Handle, call: &Call, pane: &Pane, text: String) -> Result<u64, Error> {
    let to = recipient(handle, pane)?;
    file::commit(handle, QueueEvent::Added { text: text.clone(), caller: call.program(), to, wake: None }).await?;
    let newest = |state: &State| state.queue.prompts.iter().rfind(|prompt| prompt.text == text).map(|it| it.id);
    Ok(handle.read(newest).unwrap_or_default())
}

/// For a turn that is about to be interrupted, and may end in a way that does not show it.
pub fn pause_for_interrupt(handle: &Handle, entry: &Entry) {
    let ids: Vec<u64> = handle.read(|state| {
        let own = state.queue.of(&state.engine, entry).into_iter();
        own.filter(|prompt| prompt.sending.is_none()).map(|prompt| prompt.id).collect()
    });
    if !ids.is_empty() {
        file::note(handle, QueueEvent::Paused { ids, pause: Pause::TurnInterrupted });
    }
}

fn recipient(handle: &Handle, pane: &Pane) -> Result<Recipient, Error> {
    let entry = pane.entry_in(&handle.view())?.clone();
    let gone = || Error::new(Code::AgentExited, format!("the agent in {} has exited; start it again", entry.target));
    handle.read(|state| Recipient::of(&state.engine, &entry, handle.now().millis)).ok_or_else(gone)
}

/// `None` for the whole queue.
fn scope(handle: &Handle, call: &Call, target: Option<&str>) -> Result<Option<Pane>, Error> {
    let target = target.filter(|target| !target.trim().is_empty());
    target.map(|target| Pane::with_agent(handle, target, &call.origin())).transpose()
}

fn list(handle: &Handle, scope: Option<&Pane>) -> Queued {
    handle.read(|state| {
        let only = scope.and_then(|pane| state.view().pane(&pane.entry.id));
        let is_meant =
            |prompt: &&queue::Queued| scope.is_none() || only.is_some_and(|it| prompt.to.is(&state.engine, it));
        Queued {
            prompts: state.queue.prompts.iter().filter(is_meant).map(|prompt| describe(state, prompt)).collect(),
            paused: only.and_then(|entry| entry.queue_paused.clone()),
        }
    })
}

fn describe(state: &State, prompt: &queue::Queued) -> QueuedPrompt {
    let entry = prompt.to.find(&state.engine);
    let paused = match &entry {
        Some(entry) => prompt.paused(&state.engine, entry),
        None if prompt.sending.is_some() => Some(format!("its agent has gone; {}", Pause::MaybeSent.words())),
        None => Some("its agent has gone".into()),
    };
    QueuedPrompt {
        id: prompt.id,
        text: prompt.text.clone(),
        target: entry.map(|entry| entry.target),
        agent: prompt.to.agent.clone(),
        conversation: prompt.to.conversation.clone(),
        caller: prompt.caller.as_ref().map(|caller| caller.label.clone()),
        paused,
    }
}

/// An agent that could change its own queue could prompt itself.
fn check_not_own(call: &Call, id: &EntryId) -> Result<(), Error> {
    match call.found.is_agent && call.found.candidate_panes.contains(id) {
        true => Err(Error::new(Code::OwnPane, "an agent cannot change its own queue; leave it to the user")),
        false => Ok(()),
    }
}

/// A prompt that is being typed cannot be changed, unless that has stalled.
fn give_up_if_stalled(handle: &Handle, id: u64) {
    let is_stalled =
        |state: &State| state.queue.get(id).is_ok_and(|it| it.is_being_typed() && describe(state, it).paused.is_some());
    if handle.read(is_stalled) {
        file::note(handle, QueueEvent::Paused { ids: vec![id], pause: Pause::MaybeSent });
    }
}

/// Makes a change to one prompt, which must be of the target's queue.
async fn change(
    handle: &Handle,
    call: &Call,
    target: Option<&str>,
    id: u64,
    event: QueueEvent,
) -> Result<Queued, Error> {
    let scope = scope(handle, call, target)?;
    let owner = handle.read(|state| state.queue.get(id).map(|prompt| prompt.to.find(&state.engine)))?;
    let owner = owner.map(|entry| entry.id);
    if let Some(pane) = scope.as_ref().filter(|pane| Some(&pane.entry.id) != owner.as_ref()) {
        let message = format!("prompt {id} is not queued for {}; see `zentry agent queue`", pane.entry.target);
        return Err(Error::new(Code::NotQueued, message));
    }
    owner.iter().try_for_each(|owner| check_not_own(call, owner))?;
    give_up_if_stalled(handle, id);
    file::commit(handle, event).await?;
    Ok(list(handle, scope.as_ref()))
}

impl Handler for ListQueue {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Queued, Error> {
        Ok(list(handle, scope(handle, call, self.target.as_deref())?.as_ref()))
    }
}

impl Handler for EditQueued {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Queued, Error> {
        let event = QueueEvent::Edited { id: self.id, text: prompt::checked(&self.text)?, caller: call.program() };
        change(handle, call, self.target.as_deref(), self.id, event).await
    }
}

impl Handler for DropQueued {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Queued, Error> {
        change(handle, call, self.target.as_deref(), self.id, QueueEvent::Dropped(self.id)).await
    }
}

impl Handler for ResumeQueue {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Queued, Error> {
        let pane = Pane::with_agent(handle, &self.target, &call.origin())?;
        check_not_own(call, &pane.entry.id)?;
        let pane = prompt::awake(handle, call, pane).await?;
        let (count, ids): (usize, Vec<u64>) = handle.read(|State { queue, engine, .. }| {
            let own = queue.of(engine, &pane.entry);
            let resumed = own.iter().filter(|prompt| self.yes || prompt.to.fit(engine, &pane.entry) == Fit::Same);
            (own.len(), resumed.map(|prompt| prompt.id).collect())
        });
        if ids.is_empty() && count > 0 {
            let target = &pane.entry.target;
            let message = format!(
                "{target} is not known to hold the conversation that they were queued for; go back to that one, or run \
                 `zentry agent queue {target} --resume --yes` to send them here"
            );
            return Err(Error::new(Code::ConfirmationNeeded, message));
        }
        file::commit(handle, QueueEvent::Resumed { ids, to: recipient(handle, &pane)? }).await?;
        Ok(list(handle, Some(&pane)))
    }
}
