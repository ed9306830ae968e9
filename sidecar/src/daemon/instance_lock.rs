//! The lock and the socket that make this process the user's one sidecar.

use std::fs::{File, TryLockError};
use std::os::unix::fs::MetadataExt;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use interprocess::local_socket::tokio::Listener;
use interprocess::local_socket::tokio::prelude::*;
use zentry_platform::paths;

use crate::api;
use crate::client::Sidecar;

/// One every 10 ms, for longer than a stopping sidecar takes to answer its last callers.
const TRIES: usize = 600;

pub struct InstanceLock {
    /// Dropped first, which removes the socket while the lock is still held.
    pub listener: Listener,
    socket_inode: u64,
    lock: File,
}

/// `None` if another sidecar holds it.
pub fn lock() -> Result<Option<File>> {
    paths::make_private(&paths::runtime_dir())?;
    let path = paths::runtime_dir().join("sidecar.lock");
    let lock = File::create(&path).with_context(|| format!("cannot create {}", path.display()))?;
    match lock.try_lock() {
        Err(TryLockError::WouldBlock) => Ok(None),
        locked => locked.map(|()| Some(lock)).context("cannot lock the sidecar's folder"),
    }
}

impl InstanceLock {
    pub fn new(lock: File) -> Result<Self> {
        let listener = api::bind()?;
        Ok(Self { listener, socket_inode: paths::socket().metadata()?.ino(), lock })
    }

    pub fn is_intact(&self) -> bool {
        paths::socket().metadata().is_ok_and(|socket| socket.ino() == self.socket_inode)
    }

    /// Removes the socket, and keeps the lock.
    pub fn stop_listening(self) -> File {
        self.lock
    }

    /// The socket that is there now, if any, is another sidecar's.
    pub fn abandon(mut self) {
        self.listener.do_not_reclaim_name_on_drop();
    }

    /// A sidecar that has started meanwhile gives way, since it knows nothing of what came before.
    pub async fn renew() -> Result<Self> {
        for _ in 0..TRIES {
            // Whoever is removing the folder may not be done yet.
            if let Ok(Some(renewed)) = lock().and_then(|lock| lock.map(Self::new).transpose()) {
                return Ok(renewed);
            }
            // It fails while the folder is being removed.
            tokio::task::spawn_blocking(|| Sidecar::running()?.map(Sidecar::stop).transpose()).await?.ok();
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        bail!("cannot listen in {} again", paths::runtime_dir().display())
    }
}
