//! Blocking work that may never return, as on a hung mount.

use std::collections::HashMap;
use std::hash::Hash;
use std::time::Duration;

use tokio::task::{JoinHandle, spawn_blocking};
use tokio::time::timeout;

/// This is long enough for a local disk, even on a busy machine.
const WAIT: Duration = Duration::from_millis(100);

/// At most one job runs for each key, so something that is stuck holds one thread and delays the caller once.
pub struct Background<K, T> {
    overdue: HashMap<K, JoinHandle<T>>,
}

impl<K, T> Default for Background<K, T> {
    fn default() -> Self {
        Self { overdue: HashMap::new() }
    }
}

impl<K: Eq + Hash, T: Send + 'static> Background<K, T> {
    /// `None` if the work takes long, or earlier work for this key still does. [`Self::late`] then has that one's result.
    pub async fn run(&mut self, key: K, work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
        if self.is_overdue(&key) {
            return None;
        }
        let mut job = spawn_blocking(work);
        let result = timeout(WAIT, &mut job).await;
        if result.is_err() {
            self.overdue.insert(key, job);
        }
        result.ok()?.ok()
    }

    pub fn is_overdue(&self, key: &K) -> bool {
        self.overdue.contains_key(key)
    }

    /// The results of overdue work that has ended since the last call.
    pub async fn late(&mut self) -> Vec<(K, T)> {
        let ended: Vec<(K, JoinHandle<T>)> = self.overdue.extract_if(|_, job| job.is_finished()).collect();
        let mut results = Vec::new();
        for (key, job) in ended {
            results.extend(job.await.ok().map(|result| (key, result)));
        }
        results
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn stuck_work_holds_up_only_its_own_key_and_its_result_comes_late() {
        let mut background = Background::default();
        let (release, stuck) = std::sync::mpsc::channel();
        assert_eq!(background.run("hung", move || stuck.recv().unwrap()).await, None);
        assert_eq!(background.run("hung", || panic!("a second thread for one key")).await, None);
        let mut results = Vec::from_iter(background.run("sound", || 1).await.map(|result| ("sound", result)));
        while results.is_empty() {
            results = background.late().await;
        }
        assert_eq!(results, [("sound", 1)]);
        release.send(2).unwrap();
        while results.len() < 2 {
            results.extend(background.late().await);
        }
        assert_eq!(results[1], ("hung", 2));
    }
}
