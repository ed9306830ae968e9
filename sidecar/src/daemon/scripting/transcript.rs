//! A turn's final answer, from the agent's own transcript.

use std::time::Duration;

use tokio::time::{Instant, sleep};
use zentry_engine::manifest::Manifest;
use zentry_engine::transcript::Answers;
use zentry_platform::processes;
use zentry_stores::Store;
use zentry_wire::script::Prompted;
use zentry_wire::{Code, Entry, Error, Millis};

use super::subject::Pane;
use super::{Call, waits};
use crate::daemon::blocking;
use crate::daemon::core::Handle;

/// A transcript is written, and an inferred conversation found, a moment after its turn ends.
const WRITTEN_WITHIN: Millis = 6000;
const RETRY: Duration = Duration::from_millis(150);

pub async fn last_answer(handle: &Handle, call: &Call, target: &str) -> Result<Prompted, Error> {
    let pane = Pane::with_agent(handle, target, call.origin()).await?;
    let entry = Entry::clone(&pane.entry);
    if !waits::is_at_rest(&entry) {
        let target = &entry.target;
        let message =
            format!("{target} is in the middle of a turn; run `zentry wait agent-status {target} --status done`");
        return Err(Error::new(Code::AgentNotReady, message));
    }
    with_answer(handle, &pane, entry, None).await
}

/// To the first prompt since `sent`, or else to the latest.
pub async fn with_answer(
    handle: &Handle,
    pane: &Pane,
    mut entry: Entry,
    sent: Option<Millis>,
) -> Result<Prompted, Error> {
    let ended = entry.turn.and_then(|turn| turn.ended).unwrap_or_default();
    let deadline = Instant::now()
        + Duration::from_millis(
            (ended + WRITTEN_WITHIN).saturating_sub(zentry_platform::clock::now()).min(WRITTEN_WITHIN),
        );
    let Some(manifest) = pane.manifest().filter(|manifest| manifest.store.is_some() && entry.pid.is_some()) else {
        return Ok(Prompted {
            entry,
            answer: None,
            answer_note: Some("its transcript cannot be read from here".into()),
        });
    };
    loop {
        let (manifest, asked) = (manifest.clone(), entry.clone());
        match blocking(move || Ok(read(&manifest, &asked, sent))).await? {
            Ok(answer) => return Ok(Prompted { entry, answer: Some(answer), answer_note: None }),
            Err(why) if Instant::now() >= deadline => {
                return Ok(Prompted { entry, answer: None, answer_note: Some(why) });
            }
            Err(_) => sleep(RETRY).await,
        }
        let view = handle.view.borrow().clone();
        entry = pane.still(view.entries.iter().find(|listed| listed.id == entry.id)).cloned().unwrap_or(entry);
    }
}

fn read(manifest: &Manifest, entry: &Entry, sent: Option<Millis>) -> Result<String, String> {
    let id = entry.conversation.as_ref().ok_or("its conversation is not known")?;
    let mut environment = entry.pid.map(processes::environment).unwrap_or_default();
    environment.extend(entry.cwd.clone().map(|cwd| ("PWD".to_owned(), cwd)));
    let store = Store::of(manifest, |name| environment.get(name).map(Into::into)).ok_or("its store is not known")?;
    let answers = store.locate(id).and_then(|conversation| store.answers(&conversation, Answers::to(sent)));
    answers
        .map_err(|error| format!("{error:#}"))?
        .text()
        .ok_or_else(|| "its transcript has no answer to that prompt".into())
}
