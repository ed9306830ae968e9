//! The sidecar's socket.

mod connection;
mod envelope;

use std::time::Duration;

use anyhow::{Context, Result};
use interprocess::local_socket::tokio::prelude::*;
use interprocess::local_socket::tokio::{Listener, Stream};
use interprocess::local_socket::{GenericFilePath, ListenerOptions};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use zentry_platform::paths;

use crate::client;
use crate::runtime::{Counter, Handle};

const MOST_CALLERS: u64 = 2000;
const OWN_DESCRIPTORS: u64 = 512;

/// The caller holds the sidecar's lock, so a socket that is already there is a dead one's.
pub fn bind() -> Result<Listener> {
    // Taken now: later, the binary may have been replaced.
    client::own_greeting();
    let path = paths::socket();
    let options = ListenerOptions::new().name(path.as_path().to_fs_name::<GenericFilePath>()?).try_overwrite(true);
    options.create_tokio().with_context(|| format!("cannot listen on {}", path.display()))
}

/// As many as leave the sidecar descriptors for its own work.
fn most_callers() -> usize {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = Some(MOST_CALLERS + OWN_DESCRIPTORS).min(maximum.or(Some(u64::MAX)));
    if current.is_some() && current < wanted {
        setrlimit(Resource::Nofile, Rlimit { current: wanted, maximum }).ok();
    }
    let allowed = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    allowed.saturating_sub(OWN_DESCRIPTORS).clamp(allowed.min(OWN_DESCRIPTORS) / 4, MOST_CALLERS) as usize
}

/// `unanswered` counts the callers that expect an answer soon.
pub async fn accept(listener: &Listener, handle: &Handle, unanswered: &Counter) {
    let most = most_callers();
    loop {
        let Ok(stream) = listener.accept().await.inspect_err(|error| log::warn!("cannot accept a caller: {error}"))
        else {
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let Stream::UdSocket(unix) = &stream;
        // A hook may be gone already, and then some systems no longer say who it was.
        let peer = unix.inner().peer_cred().ok();
        if peer.is_some_and(|peer| peer.uid() != paths::uid()) {
            log::warn!("refused a caller of another user");
            continue;
        }
        let peer = peer.and_then(|peer| peer.pid()?.try_into().ok()).filter(|pid| *pid != 0);
        let (counted, pending, unanswered) = (handle.connections.add(), unanswered.add(), unanswered.clone());
        let exceeded_limit = (handle.connections.count() > most).then_some(most);
        handle.spawn(async move |handle| {
            let reader = tokio::io::BufReader::new(&stream);
            let (stream, pending) = (&stream, Some(pending));
            let connection =
                connection::Connection { stream, reader, handle, peer, exceeded_limit, unanswered, pending };
            connection.serve().await.unwrap_or_else(|error| log::debug!("a caller left: {error}"));
            drop(counted);
        });
    }
}
