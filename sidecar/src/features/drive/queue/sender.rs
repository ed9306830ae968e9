//! Types one queued prompt, at most once.

use std::time::Duration;

use tokio::time::sleep;
use zentry_wire::request::Origin;
use zentry_wire::{Code, EntryId, Error};

use super::recovery::{self, Finding};
use super::{file, waking, watcher};
use crate::features::drive::prompt::{self, Readiness};
use crate::features::drive::start::STEADY;
use crate::runtime::hold::{self, Held};
use crate::runtime::subject::Pane;
use crate::runtime::{Call, Handle};
use crate::state::queue::{Pause, QueueEvent, Queued};

const RETRY: Duration = Duration::from_secs(1);

/// Returns when the queue has changed, or it is time for the next attempt.
pub async fn attempt(handle: &Handle, prompt: Queued) {
    let Err(error) = try_to_send(handle, &prompt).await else { return };
    let (id, obstacle) = (prompt.id, obstacle(error));
    if handle.read(|state| state.queue.get(id).is_ok_and(|now| now.obstacle != obstacle)) {
        handle.dispatch(QueueEvent::Obstructed { id, obstacle });
    }
    sleep(RETRY).await;
}

fn obstacle(Error { code, message }: Error) -> Option<String> {
    let words = match code {
        Code::NotQueued | Code::AgentExited => return None,
        Code::AgentBlocked => "a dialog is open",
        Code::DraftPresent => "a draft is in its input box",
        Code::PaneScrolled => "its pane is scrolled back",
        Code::AgentNotReady => "it shows no input box",
        Code::PaneLocked => "another caller controls it",
        Code::ControlTaken => "you have taken it back",
        _ => &message,
    };
    Some(words.into())
}

async fn try_to_send(handle: &Handle, prompt: &Queued) -> Result<(), Error> {
    let pane = Pane::with_agent(handle, &EntryId::from(prompt.to.pane).to_string(), &Origin::default())?;
    // It may just have started, or come from its first dialog.
    if let Some(since) = pane.entry.since.filter(|_| pane.entry.turn.is_none()) {
        sleep(STEADY.saturating_sub(Duration::from_millis(handle.now().millis.saturating_sub(since)))).await;
    }
    let _turn = prompt::wait_for_turn(handle, &pane).await;
    pane.check_not_scrolled().await?;
    let (id, call) = (prompt.id, Call::on_behalf_of(prompt.caller.clone()));
    let is_pasted = match prompt.sending {
        None => false,
        Some(_) => match recovery::settle(handle, &pane, prompt).await? {
            Finding::InInputBox => true,
            finding => {
                conclude(handle, id, finding);
                return Ok(());
            }
        },
    };
    if !is_pasted && !is_ready(handle, &pane, id).await? {
        return Ok(());
    }
    let typing = hold::while_held(handle, &call, &pane, async |held| {
        if !is_pasted && !paste(handle, &pane, prompt, held).await? {
            return Ok(None);
        }
        let save = async |shown: &str| file::commit(handle, QueueEvent::PasteShown { id, shown: shown.into() }).await;
        Ok(Some(prompt::press_enter(handle, &pane, held, save).await))
    });
    let finding = match typing.await? {
        None => return Ok(()),
        // A slash command may start no turn.
        Some(Ok(sent)) if prompt::until_started(handle, &pane, sent).await.is_ok() || prompt.text.starts_with('/') => {
            Finding::Taken
        }
        // The paste is looked for again once the dialog has closed.
        Some(Err(error)) if error.code == Code::AgentBlocked => return Err(error),
        Some(_) if recovery::is_in_transcript(handle, &pane, id).await == Some(true) => Finding::Taken,
        Some(_) => Finding::Unknown,
    };
    conclude(handle, id, finding);
    Ok(())
}

fn conclude(handle: &Handle, id: u64, finding: Finding) {
    let event = match finding {
        Finding::Taken => QueueEvent::Sent(id),
        Finding::NeverPasted => QueueEvent::NotSent(id),
        Finding::InInputBox | Finding::Unknown => QueueEvent::Paused { ids: vec![id], pause: Pause::MaybeSent },
    };
    file::note(handle, event);
}

/// Whether this prompt is still the one to send, and the agent can take it now.
async fn is_ready(handle: &Handle, pane: &Pane, id: u64) -> Result<bool, Error> {
    let readiness = prompt::readiness(handle, pane).await?;
    let entry = pane.entry_in(&handle.view())?.clone();
    let is_due = handle.read(|state| {
        let now = handle.now().millis;
        let is_still_time = |due: &Queued| due.wake.is_none_or(|wake| waking::is_due(state, due, wake, &entry, now));
        watcher::due(state, &entry, now).is_some_and(|due| due.id == id && is_still_time(due))
    });
    Ok(readiness == Readiness::Ready && entry.is_at_rest() && is_due)
}

/// False if the prompt must wait after all.
async fn paste(handle: &Handle, pane: &Pane, prompt: &Queued, held: &Held) -> Result<bool, Error> {
    let (id, text) = (prompt.id, prompt.text.clone());
    file::commit(handle, QueueEvent::SendingBegan { id, text, at: handle.now().millis }).await?;
    let ready =
        is_ready(handle, pane, id).await.and_then(|ready| prompt::check_held(handle, pane, held).map(|()| ready));
    if ready != Ok(true) {
        file::note(handle, QueueEvent::NotSent(id));
        return ready;
    }
    prompt::paste(pane, &prompt.text).await.map(|()| true)
}
