//! Changes as a stream. A subscriber that falls behind gets the difference to the newest view, never a backlog.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use tokio::sync::watch;
use zentry_platform::clock;
use zentry_wire::script::{Change, Event, Subscription};
use zentry_wire::{Code, Entry, Error};

use super::Call;
use crate::daemon::anywhere;
use crate::daemon::core::Handle;
use crate::daemon::view::View;

pub struct Events {
    views: watch::Receiver<Arc<View>>,
    only: Option<String>,
    all: bool,
    known: HashMap<zentry_wire::EntryId, Entry>,
    queued: VecDeque<Event>,
}

impl Events {
    pub async fn new(handle: &Handle, call: &Call, Subscription { target, all }: Subscription) -> Result<Self, Error> {
        anywhere::ready_for(handle, target.as_deref()).await;
        let origin = call.origin();
        let only = handle.call(move |core| target.map(|target| core.find(&target, &origin)).transpose()).await?;
        let (views, only) = (handle.view.clone(), only.map(|entry| entry.id.into()));
        let mut events = Self { views, only, all, known: HashMap::new(), queued: VecDeque::new() };
        events.compare(Change::Present);
        events.queued.push_back(Event { event: Change::Ready, time: clock::now(), previous: None, entry: None });
        Ok(events)
    }

    pub async fn next(&mut self) -> Result<Event, Error> {
        loop {
            if let Some(event) = self.queued.pop_front() {
                return Ok(event);
            }
            self.views.changed().await.map_err(|_| Error::new(Code::SidecarUnavailable, "the sidecar is stopping"))?;
            self.compare(Change::Appeared);
        }
    }

    fn compare(&mut self, arrival: Change) {
        let (view, time) = (self.views.borrow_and_update().clone(), clock::now());
        let mut before = std::mem::take(&mut self.known);
        for entry in view.chosen(self.only.as_deref(), self.all) {
            let old = before.remove(&entry.id);
            let (changes, previous) =
                old.as_ref().map_or((vec![arrival], None), |old| (changes(old, entry), old.state));
            self.queued.extend(changes.into_iter().map(|event| Event {
                event,
                time,
                previous,
                entry: Some(entry.clone()),
            }));
            self.known.insert(entry.id.clone(), old.filter(|old| old == entry).unwrap_or_else(|| entry.clone()));
        }
        let gone = |entry: Entry| Event { event: Change::Gone, time, previous: entry.state, entry: Some(entry) };
        self.queued.extend(before.into_values().map(gone));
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
