//! Hints that a folder has changed. Watches can run out or stay silent, so every user also looks on a timer.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::Notify;

pub struct Changes {
    watcher: Option<RecommendedWatcher>,
    watched: BTreeSet<PathBuf>,
    hint: Arc<Notify>,
}

impl Changes {
    pub fn new() -> Self {
        let hint = Arc::new(Notify::new());
        let waker = hint.clone();
        // The default mask includes opening a file, so reading one would wake us again.
        let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
        let watcher = RecommendedWatcher::new(move |_| waker.notify_one(), config)
            .inspect_err(|error| log::warn!("cannot watch folders, so changes are found by timer: {error}"));
        Self { watcher: watcher.ok(), watched: BTreeSet::new(), hint }
    }

    /// A folder that is not there yet is tried again at the next call.
    pub fn watch(&mut self, folders: BTreeSet<PathBuf>) {
        let Some(watcher) = &mut self.watcher else { return };
        for old in self.watched.extract_if(.., |folder| !folders.contains(folder)) {
            watcher.unwatch(&old).ok();
        }
        for folder in folders {
            if !self.watched.contains(&folder)
                && folder.is_dir()
                && watcher.watch(&folder, RecursiveMode::NonRecursive).is_ok()
            {
                self.watched.insert(folder);
            }
        }
    }

    pub async fn wait(&self, at_most: Duration) {
        if tokio::time::timeout(at_most, self.hint.notified()).await.is_ok() {
            // One save is several events, with an empty file between them.
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }
}

/// Differs whenever a file has been written or replaced.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stamp(u64, u64, i64, i64);

pub fn stamp(path: &Path) -> Option<Stamp> {
    path.metadata().ok().map(|file| Stamp(file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
}
