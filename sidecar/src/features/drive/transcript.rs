//! A turn's final answer, from the agent's own transcript.

use std::time::Duration;

use tokio::time::{Instant, sleep};
use zentry_engine::launch::Recipe;
use zentry_engine::manifest::Manifest;
use zentry_engine::transcript::Answers;
use zentry_stores::{Conversation, Store};
use zentry_wire::script::{LastAnswer, Prompted};
use zentry_wire::{Action, Code, Entry, Error, Millis, State};

use crate::resume::plan;
use crate::runtime::subject::Pane;
use crate::runtime::{Call, Handle, Handler, blocking};
use crate::state::Event;

/// A transcript is written, and an inferred conversation found, a moment after its turn ends.
const WRITTEN_WITHIN: Millis = 6000;
const RETRY: Duration = Duration::from_millis(150);

impl Handler for LastAnswer {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Prompted, Error> {
        let pane = Pane::with_agent(handle, &self.target, &call.origin())?;
        if !pane.entry.is_at_rest() {
            let target = &pane.entry.target;
            let message =
                format!("{target} is in the middle of a turn; run `zentry wait agent-status {target} --status done`");
            return Err(Error::new(Code::AgentNotReady, message));
        }
        with_answer(handle, call, &pane, Entry::clone(&pane.entry), None).await
    }
}

/// The answer is to the first prompt since `sent`, or else to the latest.
pub async fn with_answer(
    handle: &Handle,
    call: &Call,
    pane: &Pane,
    mut entry: Entry,
    sent: Option<Millis>,
) -> Result<Prompted, Error> {
    let unknown =
        |entry: Entry, why: String| Ok(Prompted { entry, answer: None, answer_note: Some(why), notes: Vec::new() });
    let ended = entry.turn.and_then(|turn| turn.ended).unwrap_or_default();
    let left = (ended + WRITTEN_WITHIN).saturating_sub(handle.now().millis).min(WRITTEN_WITHIN);
    let deadline = Instant::now() + Duration::from_millis(left);
    let parked = pane.parked_recipe(handle);
    let Some(manifest) = pane.manifest_with_store() else {
        return unknown(entry, "its transcript cannot be read from here".into());
    };
    loop {
        let (manifest, asked, parked) = (manifest.clone(), entry.clone(), parked.clone());
        match blocking(move || Ok(read(&manifest, &asked, parked.as_ref(), sent))).await? {
            Ok(answer) => {
                mark_read(handle, call, &entry);
                return Ok(Prompted { entry, answer: Some(answer), answer_note: None, notes: Vec::new() });
            }
            Err(why) if Instant::now() >= deadline => return unknown(entry, why),
            Err(_) => sleep(RETRY).await,
        }
        entry = pane.entry_in(&handle.view()).cloned().unwrap_or(entry);
    }
}

/// A turn whose answer a program has taken needs nobody else. The switcher only previews one.
fn mark_read(handle: &Handle, call: &Call, answered: &Entry) {
    let is_unread = |now: &Entry| now.turn == answered.turn && now.state == Some(State::Done) && now.attention;
    if !call.is_person && handle.view().pane(&answered.id).is_some_and(is_unread) {
        handle.dispatch(Event::Acted { id: answered.id.clone(), action: Action::MarkRead });
    }
}

/// This blocks.
pub fn locate(manifest: &Manifest, entry: &Entry, parked: Option<&Recipe>) -> Result<(Store, Conversation), String> {
    let id = entry.conversation.as_ref().ok_or("its conversation is not known")?;
    let store = plan::store_of_agent(manifest, entry, parked).ok_or("its store is not known")?;
    let conversation = store.locate(id).map_err(|error| format!("{error:#}"))?;
    Ok((store, conversation))
}

fn read(manifest: &Manifest, entry: &Entry, parked: Option<&Recipe>, sent: Option<Millis>) -> Result<String, String> {
    let (store, conversation) = locate(manifest, entry, parked)?;
    let text = store.answers(&conversation, Answers::to(sent)).map_err(|error| format!("{error:#}"))?.text();
    text.ok_or_else(|| "its transcript has no answer to that prompt".into())
}
