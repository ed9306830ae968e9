//! Hints that a folder has changed. Watches can run out or stay silent, so every user also looks on a timer.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::Notify;

use crate::os;

/// The most that a timer slows to at rest.
pub const LONGEST_INTERVAL: Duration = Duration::from_secs(15);
/// No watch tells when a missing folder is made.
const LONGEST_WHILE_INCOMPLETE: Duration = Duration::from_secs(5);

/// A timer's interval after so long without a change: at least `usual`, and growing to `longest` over a minute.
pub fn backed_off(usual: Duration, quiet_for: Duration, longest: Duration) -> Duration {
    longest.mul_f32((quiet_for.as_secs_f32() / 60.0).min(1.0)).max(usual)
}

pub struct Changes {
    watcher: Option<RecommendedWatcher>,
    /// A folder that has been removed and made again is another one.
    watched: BTreeMap<PathBuf, (u64, Option<SystemTime>)>,
    is_complete: bool,
    hint: Arc<Notify>,
    hinted: Arc<Mutex<Instant>>,
}

impl Default for Changes {
    fn default() -> Self {
        Self::new()
    }
}

impl Changes {
    pub fn new() -> Self {
        let (hint, hinted) = (Arc::new(Notify::new()), Arc::new(Mutex::new(Instant::now())));
        let (waker, time) = (hint.clone(), hinted.clone());
        let on_event = move |_| {
            time.lock().map(|mut time| *time = Instant::now()).ok();
            waker.notify_one();
        };
        // The default mask includes opening a file, so reading one would wake us again.
        let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
        let watcher = os::system().can_watch_folders().then(|| {
            RecommendedWatcher::new(on_event, config)
                .inspect_err(|error| log::warn!("cannot watch folders, so changes are found by timer: {error}"))
        });
        Self { watcher: watcher.and_then(Result::ok), watched: BTreeMap::new(), is_complete: false, hint, hinted }
    }

    /// A folder that is not there yet is tried again at the next call.
    pub fn watch(&mut self, folders: BTreeSet<PathBuf>) {
        let Some(watcher) = &mut self.watcher else { return };
        let identity = |folder: &Path| {
            folder.metadata().ok().filter(|found| found.is_dir()).map(|found| (found.ino(), found.created().ok()))
        };
        let is_gone = |folder: &PathBuf, known: &mut _| !folders.contains(folder) || identity(folder) != Some(*known);
        for (old, _) in self.watched.extract_if(.., is_gone) {
            watcher.unwatch(&old).ok();
        }
        for folder in &folders {
            if !self.watched.contains_key(folder)
                && let Some(identity) = identity(folder)
                && watcher.watch(folder, RecursiveMode::NonRecursive).is_ok()
            {
                self.watched.insert(folder.clone(), identity);
            }
        }
        self.is_complete = self.watched.len() == folders.len();
    }

    pub fn is_watching(&self) -> bool {
        !self.watched.is_empty()
    }

    /// Whether every folder is watched, so that the timer can be slow.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// `usual`, or longer if watches are in place and have long been quiet.
    pub fn interval(&self, usual: Duration) -> Duration {
        let quiet_for = self.hinted.lock().ok().filter(|_| self.watcher.is_some()).map(|time| time.elapsed());
        let longest = if self.is_complete { LONGEST_INTERVAL } else { LONGEST_WHILE_INCOMPLETE };
        backed_off(usual, quiet_for.unwrap_or_default(), longest)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_timer_slows_over_a_quiet_minute_and_never_runs_faster_than_usual() {
        let seconds = Duration::from_secs;
        let after = |quiet: u64| backed_off(seconds(2), seconds(quiet), seconds(16));
        assert_eq!([0, 5, 30, 60, 6000].map(after), [2, 2, 8, 16, 16].map(seconds));
        assert_eq!(backed_off(seconds(20), seconds(60), seconds(16)), seconds(20));
    }

    #[test]
    fn only_a_watched_folder_lets_the_timer_slow_all_the_way() {
        let (folder, usual) = (tempfile::tempdir().unwrap(), Duration::from_secs(1));
        let mut changes = Changes::new();
        *changes.hinted.lock().unwrap() -= Duration::from_secs(60);
        changes.watch([folder.path().join("missing")].into());
        assert_eq!(changes.interval(usual), LONGEST_WHILE_INCOMPLETE);
        changes.watch([folder.path().into()].into());
        assert_eq!(changes.interval(usual), LONGEST_INTERVAL);
        changes.watcher = None;
        assert_eq!(changes.interval(usual), usual);
    }
}
