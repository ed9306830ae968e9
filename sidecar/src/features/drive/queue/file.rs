//! Keeps the queue on disk.

use std::time::Duration;

use tokio::sync::{Mutex, Notify};
use tokio::time::sleep;
use zentry_platform::{machine, state_file};
use zentry_wire::Error;

use crate::runtime::{Handle, blocking, failed};
use crate::state::Event;
use crate::state::queue::{Queue, QueueEvent};

const FILE_STEM: &str = "queue";
const CHECK_INTERVAL: Duration = Duration::from_secs(2);

/// Whoever holds the lock writes.
#[derive(Default)]
pub struct QueueFile(pub Mutex<Storage>);

#[derive(Default)]
struct WriteFailed(Notify);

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
    async fn write(&mut self, handle: &Handle, queue: Queue) -> Result<(), Error> {
        // The error's causes are left out, because they name a temporary file that differs each time.
        let unsaved = |error: anyhow::Error| {
            failed(format!("the queue cannot be saved: {error}; check its permissions and the disk's free space"))
        };
        match self {
            Self::Unreadable => Err(failed("the queue's file cannot be read; see `zentry status`")),
            Self::Disk => {
                let write = move || state_file::write(&machine::state_file(FILE_STEM), &queue).map_err(unsaved);
                blocking(write).await.inspect_err(|_| handle.resource::<WriteFailed>().0.notify_one())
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
            handle.spawn(keep_saved);
            warning
        }
        Err(error) => Some(format!("{error:#}")),
    };
    handle.dispatch(Event::Warned { source: "the queue", warnings: warning.into_iter().collect() });
}

/// Writes the queue again after a write has failed, and when its file has been deleted.
async fn keep_saved(handle: &Handle) {
    let (file, failure) = (handle.resource::<QueueFile>(), handle.resource::<WriteFailed>());
    loop {
        tokio::select! {
            () = handle.until(|state| !state.queue.prompts.is_empty()) => {}
            () = failure.0.notified() => {}
        }
        sleep(CHECK_INTERVAL).await;
        let mut storage = file.0.lock().await;
        if blocking(|| Ok(state_file::is_unsaved(&machine::state_file(FILE_STEM)))).await == Ok(true) {
            let queue = handle.read(|state| state.queue.clone());
            storage.write(handle, queue).await.ok();
        }
    }
}

/// The event takes effect only once it is on disk.
pub async fn commit(handle: &Handle, event: QueueEvent) -> Result<(), Error> {
    let write = async move |handle: &Handle| {
        let file = handle.resource::<QueueFile>();
        let mut storage = file.0.lock().await;
        let mut queue = handle.read(|state| state.queue.clone());
        queue.apply(event.clone())?;
        storage.write(handle, queue).await?;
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
            storage.write(handle, queue).await.unwrap_or_else(|error| log::warn!("{error}"));
        });
    }
}
