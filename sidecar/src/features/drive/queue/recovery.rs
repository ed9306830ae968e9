//! Finds out what became of a prompt whose typing was cut short, as by the sidecar's death.

use std::time::Duration;

use tokio::time::{Instant, sleep};
use zentry_engine::input::InputBox;
use zentry_engine::text;
use zentry_wire::Error;

use crate::features::drive::transcript;
use crate::runtime::subject::Pane;
use crate::runtime::{Handle, blocking};
use crate::state::queue::{Queued, Sending};

const POLL_INTERVAL: Duration = Duration::from_millis(200);
/// Keys that were on their way have shown their effect by then.
const KEYS_ARRIVE: Duration = Duration::from_secs(1);
const TRANSCRIPT_WRITTEN: Duration = Duration::from_secs(8);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Finding {
    Taken,
    /// It waits there for its Enter.
    InInputBox,
    NeverPasted,
    Unknown,
}

pub async fn settle(handle: &Handle, pane: &Pane, prompt: &Queued) -> Result<Finding, Error> {
    let Some(sending) = &prompt.sending else { return Ok(Finding::NeverPasted) };
    let began = Instant::now();
    // The latest finding, and since when it has held.
    let mut last = (Finding::Unknown, began);
    loop {
        let is_recorded = is_in_transcript(handle, pane, prompt.id).await;
        if is_recorded == Some(true) {
            return Ok(Finding::Taken);
        }
        let shown = pane.look(handle).await?;
        // An agent puts a prompt back in its box when the turn is interrupted at once.
        let had_turn = !shown.entry.is_at_rest() || shown.entry.turn.is_some_and(|turn| turn.started >= sending.began);
        let finding = match shown.input_box(pane) {
            _ if shown.is_blocked() => return Err(shown.blocked_error()),
            _ if had_turn => Finding::Unknown,
            InputBox::Draft(draft) if is_paste(&draft, prompt, sending) => Finding::InInputBox,
            // Only the transcript can tell that nobody pressed Enter on it meanwhile.
            InputBox::Empty if sending.shown.is_none() && is_recorded == Some(false) => Finding::NeverPasted,
            _ => Finding::Unknown,
        };
        if finding != last.0 {
            last = (finding, Instant::now());
        }
        if finding != Finding::Unknown && last.1.elapsed() >= KEYS_ARRIVE {
            return Ok(finding);
        }
        if began.elapsed() >= TRANSCRIPT_WRITTEN {
            return Ok(Finding::Unknown);
        }
        sleep(POLL_INTERVAL).await;
    }
}

/// An agent may show a long paste as a label, which is known only if it was saved.
fn is_paste(draft: &str, prompt: &Queued, sending: &Sending) -> bool {
    text::squash(draft) == text::squash(&prompt.text) || sending.shown.as_deref() == Some(draft)
}

/// Whether the agent has recorded these words since their sending began. `None` if its transcript cannot be read.
pub async fn is_in_transcript(handle: &Handle, pane: &Pane, id: u64) -> Option<bool> {
    let (words, began) = handle.read(|state| {
        let prompt = state.queue.get(id).ok()?;
        Some((text::squash(&prompt.text), prompt.sending.as_ref()?.began))
    })?;
    let (manifest, entry) = (pane.manifest.clone()?, pane.entry_in(&handle.view()).ok()?.clone());
    let read = move || {
        let (store, conversation) = transcript::locate(&manifest, &entry, None).ok()?;
        let prompts = store.prompts_since(&conversation, began).ok()?;
        // Other words may be this prompt as the agent has rewritten it.
        let is_there = prompts.iter().any(|prompt| text::squash(prompt).contains(&words));
        (is_there || prompts.is_empty()).then_some(is_there)
    };
    blocking(move || Ok(read())).await.ok()?
}
