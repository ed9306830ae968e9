//! Keeps the queue on disk.

use tokio::sync::Mutex;
use zentry_platform::{machine, state_file};
use zentry_wire::Error;

use crate::runtime::{Handle, blocking, failed};
use crate::state::Event;
use crate::state::queue::{Queue, QueueEvent};

const FILE_STEM: &str = "queue";

/// Whoever holds the lock writes.
#[derive(Default)]
pub struct QueueFile(pub Mutex<Storage>);

#[derive(Default)]
pub enum Storage {
    /// The file could be neither read nor set aside, so it is never written.
    #[default]
    Unreadable,
    Disk,
    #[cfg(test)]
    Memory(Queue),
}

impl Storage {
    async fn write(&mut self, queue: Queue) -> Result<(), Error> {
        let unsaved = |cause: anyhow::Error| failed(format!("the queue cannot be saved: {cause:#}"));
        match self {
            Self::Unreadable => Err(failed("the queue's file cannot be read; see `zentry status`")),
            Self::Disk => {
                blocking(move || state_file::write(&machine::state_file(FILE_STEM), &queue).map_err(unsaved)).await
            }
            #[cfg(test)]
            Self::Memory(stored) => {
                tokio::time::sleep(crate::runtime::fake::LATENCY).await;
                *stored = serde_json::from_value(serde_json::json!(queue)).map_err(failed)?;
                Ok(())
            }
        }
    }
}

pub fn load(handle: &Handle) {
    let warning = match state_file::take(&machine::state_file(FILE_STEM)) {
        Ok((queue, warning)) => {
            handle.resource::<QueueFile>().0.try_lock().map(|mut storage| *storage = Storage::Disk).ok();
            handle.dispatch(QueueEvent::Loaded(queue));
            warning
        }
        Err(error) => Some(format!("{error:#}")),
    };
    handle.dispatch(Event::Warned { source: "the queue", warnings: warning.into_iter().collect() });
}

/// The event takes effect only once it is on disk.
pub async fn commit(handle: &Handle, event: QueueEvent) -> Result<(), Error> {
    let write = async move |handle: &Handle| {
        let file = handle.resource::<QueueFile>();
        let mut storage = file.0.lock().await;
        let mut queue = handle.read(|state| state.queue.clone());
        queue.apply(event.clone())?;
        storage.write(queue).await?;
        // A pause may have come meanwhile. Its own write follows this one.
        handle.try_dispatch(event)
    };
    handle.to_the_end(write).await
}

/// For what has happened already: the event takes effect at once, and is saved afterwards.
pub fn note(handle: &Handle, event: QueueEvent) {
    if handle.try_dispatch(event).is_ok() {
        handle.spawn(async |handle| {
            let file = handle.resource::<QueueFile>();
            let mut storage = file.0.lock().await;
            let queue = handle.read(|state| state.queue.clone());
            storage.write(queue).await.unwrap_or_else(|error| log::warn!("{error}"));
        });
    }
}
