//! Lets one caller at a time at each pane, in the order in which they came.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::{Arc, Weak};

use tokio::sync::{Mutex, OwnedMutexGuard};
use zentry_wire::EntryId;

#[derive(Default)]
pub struct Turns(RefCell<HashMap<EntryId, Weak<Mutex<()>>>>);

impl Turns {
    /// The turn lasts until the guard is dropped.
    pub fn wait(&self, id: &EntryId) -> impl Future<Output = OwnedMutexGuard<()>> + use<> {
        let mut queues = self.0.borrow_mut();
        queues.retain(|_, queue| queue.strong_count() > 0);
        let queue = queues.get(id).and_then(Weak::upgrade).unwrap_or_default();
        queues.insert(id.clone(), Arc::downgrade(&queue));
        queue.lock_owned()
    }
}
