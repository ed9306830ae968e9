//! Counts what is under way.

use tokio::sync::watch;

#[derive(Clone, Default)]
pub struct Counter(watch::Sender<usize>);

/// Counts as one until it is dropped.
pub struct Counted(Counter);

impl Counter {
    pub fn add(&self) -> Counted {
        self.0.send_modify(|count| *count += 1);
        Counted(self.clone())
    }

    pub fn count(&self) -> usize {
        *self.0.borrow()
    }

    pub fn subscribe(&self) -> watch::Receiver<usize> {
        self.0.subscribe()
    }

    pub async fn until_zero(&self) {
        self.subscribe().wait_for(|count| *count == 0).await.ok();
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.0.send_modify(|count| *count -= 1);
    }
}
