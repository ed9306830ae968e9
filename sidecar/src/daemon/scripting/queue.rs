//! Prompts to one pane are typed one at a time, in the order in which they came.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use tokio::sync::Mutex;

/// By entry id.
#[derive(Default)]
pub struct PromptQueues(HashMap<String, Weak<Mutex<()>>>);

impl PromptQueues {
    /// Whoever holds the lock is next. Tokio grants it in the order of asking.
    pub(super) fn of(&mut self, id: String) -> Arc<Mutex<()>> {
        self.0.retain(|_, queue| queue.strong_count() > 0);
        let queue = self.0.get(&id).and_then(Weak::upgrade).unwrap_or_default();
        self.0.insert(id, Arc::downgrade(&queue));
        queue
    }
}
