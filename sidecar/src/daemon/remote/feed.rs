//! The far sidecar's part: tells another machine what has changed here. Its own remotes are left out.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};
use zentry_wire::remote::{BEAT, Item, MAX_ITEMS, Up};
use zentry_wire::{Entry, Millis};

use crate::daemon::anywhere;
use crate::daemon::core::Handle;
use crate::daemon::view::View;

/// Changes this close together cross together.
const GATHER: Duration = Duration::from_millis(100);
const MOST_SUBAGENTS: usize = 32;

/// When each entry last raised an alert.
#[derive(Debug, Default)]
pub struct Alerted {
    by_id: HashMap<String, Millis>,
    latest: Millis,
}

impl Alerted {
    pub fn note(&mut self, now: Millis, entry: &Entry) {
        if entry.host.is_some() {
            return;
        }
        self.latest = now.max(self.latest + 1);
        self.by_id.insert(entry.id.to_string(), self.latest);
        if self.by_id.len() > MAX_ITEMS {
            let oldest = self.by_id.values().min().copied();
            self.by_id.retain(|_, at| Some(*at) != oldest);
        }
    }
}

fn items(view: &View, alerted: &Alerted) -> BTreeMap<String, Item> {
    let item = |(entry, row): (&Entry, &zentry_wire::plugin::Row)| {
        let mut entry = entry.clone();
        if let Some(subagents) = entry.usage.subagents.as_mut().filter(|listed| listed.len() > MOST_SUBAGENTS) {
            subagents.sort_by_key(|subagent| subagent.done);
            subagents.truncate(MOST_SUBAGENTS);
        }
        let item = Item {
            group: row.group.clone(),
            forkable: row.forkable,
            parent: row.parent.clone(),
            owner: row.task.as_ref().and_then(|task| task.owner.clone()),
            started: row.task.as_ref().and_then(|task| task.started),
            alerted: alerted.by_id.get(&row.id).copied(),
            entry,
        };
        (row.id.clone(), item)
    };
    view.listed().take(MAX_ITEMS).map(item).collect()
}

/// Until the replies are no longer taken.
pub async fn run(handle: Handle, replies: mpsc::Sender<Value>) {
    handle.post(|core| core.remotes.feeds += 1);
    tokio::select! { _ = tell(&handle, &replies) => {}, () = replies.closed() => {} }
    handle.post(|core| core.remotes.feeds -= 1);
}

async fn tell(handle: &Handle, replies: &mpsc::Sender<Value>) -> Option<()> {
    anywhere::caught_up(handle).await;
    let (mut view, mut told) = (handle.view.clone(), BTreeMap::new());
    let mut committed: Option<std::time::Instant> = None;
    loop {
        view.mark_unchanged();
        // In one job, so that an alert and its state cross together.
        let own = view.clone();
        let current = handle.call(move |core| items(&own.borrow(), &core.remotes.alerted)).await;
        let gone = told.keys().filter(|id| !current.contains_key(*id)).cloned().map(Up::Gone);
        let changed = current.iter().filter(|(id, item)| told.get(*id) != Some(*item));
        let messages: Vec<Up> = gone.chain(changed.map(|(_, item)| Up::Item(Box::new(item.clone())))).collect();
        told = current;
        let beat = Duration::from_millis(BEAT);
        if !messages.is_empty() || committed.is_none_or(|at| at.elapsed() >= beat) {
            for message in messages.iter().chain([&Up::Commit]) {
                replies.send(json!({"result": message})).await.ok()?;
            }
            committed = Some(std::time::Instant::now());
        }
        sleep(GATHER).await;
        timeout(beat.saturating_sub(committed?.elapsed()), view.changed()).await.unwrap_or(Ok(())).ok()?;
    }
}
