//! Requests that are about another machine. They cross as they were written.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use zentry_wire::{Code, Error, Reply};

use super::link::LinkCommand;
use super::{Links, connect};
use crate::runtime::Handle;

/// How long a request waits for a link's first attempt: less than a caller waits for its answer.
const CONNECTING: Duration = Duration::from_secs(8);
/// How many replies a caller may be behind.
const BACKLOG: usize = 32;

/// The replies to one request. Dropping them cancels it.
pub struct Replies {
    replies: mpsc::Receiver<Value>,
    /// The reply if there is no other.
    failure: Error,
    call: Option<(u64, mpsc::UnboundedSender<LinkCommand>)>,
}

impl Drop for Replies {
    fn drop(&mut self) {
        if let Some((call, commands)) = &self.call {
            commands.send(LinkCommand::Cancel(*call)).ok();
        }
    }
}

impl Replies {
    pub async fn first(&mut self) -> Value {
        self.next().await.unwrap_or_else(|| json!({"error": self.failure}))
    }

    /// `None` once the link has ended.
    pub async fn next(&mut self) -> Option<Value> {
        self.replies.recv().await
    }

    pub async fn result<T: DeserializeOwned>(mut self) -> Result<T, Error> {
        let unreadable = "the remote's answer cannot be read; upgrade the older Zentry";
        match serde_json::from_value(self.first().await).map_err(|_| Error::new(Code::RemoteVersionGap, unreadable))? {
            Reply::Result(result) => Ok(result),
            Reply::Error(error) => Err(error),
        }
    }
}

pub async fn has_remote_target(handle: &Handle, request: &Value) -> bool {
    let target = request["params"]["target"].as_str().unwrap_or_default();
    let Some((host, _)) = target.trim().split_once('/') else { return false };
    connect(handle, CONNECTING, |other| other == host).await;
    handle.read(|state| state.remotes.route(target).is_some())
}

/// For a method whose `target` can only be `HOST/`. A link leaves it empty, so any other has named no remote.
pub fn check_arrived(target: Option<&str>) -> Result<(), Error> {
    let Some(target) = target.filter(|target| !target.is_empty()) else { return Ok(()) };
    let message = format!("`{}` is no remote; see `zentry remote ls`", target.strip_suffix('/').unwrap_or(target));
    Err(Error::new(Code::RemoteNotFound, message))
}

pub fn forward(handle: &Handle, mut request: Value, by_person: bool) -> Replies {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    let (sender, replies) = mpsc::channel(BACKLOG);
    let target = request["params"]["target"].as_str().unwrap_or_default().to_owned();
    let (host, rest) = target.trim().split_once('/').unwrap_or_default();
    if let Some(Err(failure)) = handle.read(|state| state.remotes.route(&target).map(|(mirror, _)| mirror.check())) {
        return Replies { replies, failure, call: None };
    }
    request["params"]["target"] = rest.into();
    // Its processes and panes are this machine's.
    request["params"].as_object_mut().map(|params| params.remove("origin"));
    let call = handle.resource::<Links>().by_host.borrow().get(host).map(|link| {
        let call = NEXT.fetch_add(1, Ordering::Relaxed);
        link.commands.send(LinkCommand::Call { call, request, by_person, replies: sender }).ok();
        (call, link.commands.clone())
    });
    let lost = format!("{host}: the link was lost before it answered, so it may or may not have acted");
    Replies { replies, failure: Error::new(Code::RemoteUnavailable, lost), call }
}
