//! Changes as a stream. A subscriber that falls behind gets the difference to the newest view, never a backlog.

use std::collections::HashMap;

use zentry_wire::script::{Change, Event, Subscription};
use zentry_wire::{Entry, EntryId, Error};

use crate::runtime::{Call, Handle, Handler};

impl Handler for Subscription {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Event, Error> {
        let only = super::prepare_list(handle, self.target.as_deref(), &call.origin()).await?;
        let (mut views, mut arrival) = (handle.views(), Change::Present);
        let mut known: HashMap<EntryId, Entry> = HashMap::new();
        loop {
            let (view, time) = (views.borrow_and_update().clone(), handle.now().millis);
            let mut before = std::mem::take(&mut known);
            for entry in view.chosen(only.as_ref(), self.all) {
                let old = before.remove(&entry.id);
                let previous = old.as_ref().and_then(|old| old.state);
                for event in old.as_ref().map_or(vec![arrival], |old| changes(old, entry)) {
                    call.send(&Event { event, time, previous, entry: Some(entry.clone()) }).await?;
                }
                known.insert(entry.id.clone(), old.filter(|old| old == entry).unwrap_or_else(|| entry.clone()));
            }
            for entry in before.into_values() {
                call.send(&Event { event: Change::Gone, time, previous: entry.state, entry: Some(entry) }).await?;
            }
            if std::mem::replace(&mut arrival, Change::Appeared) == Change::Present {
                call.send(&Event { event: Change::Ready, time, previous: None, entry: None }).await?;
            }
            views.changed().await.ok();
        }
    }
}

fn changes(old: &Entry, new: &Entry) -> Vec<Change> {
    let ended = |entry: &Entry| entry.turn.and_then(|turn| turn.ended);
    let candidates = [
        (Change::State, (old.state, old.stale, &old.agent) != (new.state, new.stale, &new.agent)),
        (Change::TurnEnded, ended(new).is_some() && ended(old) != ended(new)),
        (Change::Attention, old.attention != new.attention),
        (Change::Control, old.controller != new.controller),
    ];
    candidates.into_iter().filter(|(_, has_changed)| *has_changed).map(|(change, _)| change).collect()
}
