//! Tells another machine what has changed here. This one's own remotes are left out.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use tokio::time::{sleep, timeout};
use zentry_wire::plugin::Row;
use zentry_wire::remote::{BEAT, Feed, Item, MAX_ITEMS, Up};
use zentry_wire::{Entry, Error};

use crate::runtime::{Call, Counter, Handle, Handler, footprint};
use crate::state::State;

/// Changes this close together cross together.
const GATHER: Duration = Duration::from_millis(100);
const MOST_SUBAGENTS: usize = 32;

/// How many other machines watch this one.
#[derive(Default)]
pub struct Feeds(pub Counter);

impl Handler for Feed {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Up, Error> {
        let _counted = handle.resource::<Feeds>().0.add();
        handle.tasks_read().await;
        let (mut views, mut told) = (handle.views(), BTreeMap::new());
        let (beat, mut commit_due) = (Duration::from_millis(BEAT), Instant::now());
        loop {
            views.mark_unchanged();
            let current = handle.read(items);
            let gone = told.keys().filter(|id| !current.contains_key(*id)).cloned().map(Up::Gone);
            let changed = current.iter().filter(|(id, item)| told.get(*id) != Some(*item));
            let mut changed: Vec<Item> = changed.map(|(_, item)| item.clone()).collect();
            footprint::measure(handle, changed.iter_mut().map(|item| &mut item.entry)).await;
            let messages: Vec<Up> = gone.chain(changed.into_iter().map(|item| Up::Item(item.into()))).collect();
            told = current;
            if !messages.is_empty() || Instant::now() >= commit_due {
                for message in messages.iter().chain([&Up::Commit]) {
                    call.send(message).await?;
                }
                commit_due = Instant::now() + beat;
            }
            sleep(GATHER).await;
            timeout(commit_due - Instant::now(), views.changed()).await.ok();
        }
    }
}

fn items(state: &State) -> BTreeMap<String, Item> {
    let item = |(entry, row): (&Entry, &Row)| {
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
            alerted: state.remotes.alerted.get(&entry.id).copied(),
            entry,
        };
        (row.id.clone(), item)
    };
    state.view().listed().take(MAX_ITEMS).map(item).collect()
}
