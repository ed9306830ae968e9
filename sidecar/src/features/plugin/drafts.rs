//! What has been typed in the switcher and not sent. An instance's own memory ends when it closes.

use serde::{Deserialize, Serialize};
use tokio::sync::{OnceCell, watch};
use zentry_platform::state_file;
use zentry_wire::plugin::Draft;

use crate::runtime::{Handle, blocking, failed};

const FILE: &str = "drafts.json";
const MOST: usize = 50;
/// In bytes. All of them go to each switcher that opens.
const LARGEST_TOTAL: usize = 400_000;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Stored {
    /// The oldest first.
    drafts: Vec<Draft>,
}

impl Stored {
    fn put(&mut self, draft: Draft) {
        self.drafts.retain(|old| old.key != draft.key);
        self.drafts.extend(Some(draft).filter(|draft| !draft.text.trim().is_empty()));
        while self.drafts.len() > MOST || self.drafts.iter().map(|it| it.text.len()).sum::<usize>() > LARGEST_TOTAL {
            self.drafts.remove(0);
        }
    }
}

/// The file is read at the first use, and then written at each change.
#[derive(Default)]
struct Drafts(OnceCell<watch::Sender<Stored>>);

async fn stored(handle: &Handle) -> watch::Sender<Stored> {
    let load = async || {
        let read = blocking(|| state_file::take::<Stored>(FILE).map_err(failed)).await;
        let saver = state_file::saver(FILE.into());
        saver.send_if_modified(|stored| {
            *stored = read.unwrap_or_default().0;
            false
        });
        saver
    };
    handle.resource::<Drafts>().0.get_or_init(load).await.clone()
}

pub async fn all(handle: &Handle) -> Vec<Draft> {
    stored(handle).await.borrow().drafts.clone()
}

/// An empty text deletes the draft.
pub async fn save(handle: &Handle, draft: Draft) {
    stored(handle).await.send_if_modified(|stored| {
        let is_change = !draft.text.is_empty() || stored.drafts.iter().any(|old| old.key == draft.key);
        stored.put(draft);
        is_change
    });
}

/// Keeps a text that was refused, before anything that has been typed in its box since.
pub async fn give_back(handle: &Handle, Draft { key, text }: Draft) {
    let newer = all(handle).await.into_iter().find(|draft| draft.key == key).map(|draft| draft.text);
    if !newer.as_ref().is_some_and(|newer| newer.contains(&text)) {
        save(handle, Draft { key, text: [text].into_iter().chain(newer).collect::<Vec<_>>().join("\n") }).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_drafts_give_way_and_an_empty_one_deletes() {
        let mut stored = Stored::default();
        for (key, length) in [("a", 150_000), ("b", 150_000), ("c", 1), ("a", 150_000), ("d", 150_000), ("c", 0)] {
            stored.put(Draft { key: key.into(), text: "x".repeat(length) });
        }
        assert_eq!(stored.drafts.iter().map(|draft| draft.key.as_str()).collect::<Vec<_>>(), ["a", "d"]);
    }
}
