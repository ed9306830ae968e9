//! What an agent at rest may still have under way, and would lose if it were ended.

use zentry_engine::fact::{ConversationUpdate, Fact};
use zentry_wire::{Entry, Error};

use crate::resume::plan;
use crate::resume::roster::Record;
use crate::runtime::subject::Pane;
use crate::runtime::{Handle, blocking, failed};
use crate::state::Event;

/// Its usual reader may not have come to the end of a turn that has just set a timer or started a subagent.
pub async fn read_transcript(handle: &Handle, pane: &Pane, record: &Record) -> Result<(), Error> {
    let (key, recipe) = (record.pane_key(), record.recipe.clone());
    let agent =
        handle.read(|state| state.engine.agent_process(&pane.entry).zip(state.engine.agent_status(&pane.entry)));
    let (Some((process, status)), Some(manifest), Some(id)) =
        (agent, pane.manifest.clone(), record.conversation.clone())
    else {
        return Ok(());
    };
    let facts = blocking(move || {
        let Some(store) = plan::store_of(&manifest, &recipe) else { return Ok(Vec::new()) };
        let read = store.locate(&id).and_then(|found| store.tail(&found).since_process_start(status.started).poll());
        let update = ConversationUpdate::Transcript { id, read: Ok(read.map_err(failed)?.into()) };
        Ok(vec![Fact::Conversation { pane: key, process, update }])
    });
    handle.try_dispatch(Event::Observed(facts.await?))
}

pub fn has_subagent(entry: &Entry) -> bool {
    entry.usage.subagents.iter().flatten().any(|subagent| !subagent.done) || entry.activity.workflow.is_some()
}

pub fn has_timer(handle: &Handle, entry: &Entry) -> bool {
    handle.read(|state| state.engine.agent_status(entry)?.timer_until) > Some(handle.now().millis)
}
