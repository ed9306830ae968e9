//! Requests that are about another machine. They cross as they are, whatever their method.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncWrite, AsyncWriteExt};
use tokio::sync::mpsc;
use zentry_wire::remote::FEED;
use zentry_wire::request::Origin;
use zentry_wire::{Action, Code, Error, Reply, Request};

use super::link::Errand;
use super::{Remotes, feed, wake};
use crate::daemon::core::{Core, Handle};

/// How long a request waits for a link's first attempt: less than a caller waits for its answer.
const CONNECTING: Duration = Duration::from_secs(8);
/// How many replies a caller may be behind.
const BACKLOG: usize = 32;

/// The replies to one request. Dropping them cancels it.
pub struct Replies {
    replies: mpsc::Receiver<Value>,
    /// The reply if there is no other.
    failure: Error,
    call: Option<(u64, mpsc::UnboundedSender<Errand>)>,
}

impl Drop for Replies {
    fn drop(&mut self) {
        if let Some((call, errands)) = &self.call {
            errands.send(Errand::Cancel(*call)).ok();
        }
    }
}

impl Replies {
    fn new(failure: Error) -> (mpsc::Sender<Value>, Self) {
        let (sender, replies) = mpsc::channel(BACKLOG);
        (sender, Self { replies, failure, call: None })
    }

    pub async fn first(&mut self) -> Value {
        self.replies.recv().await.unwrap_or_else(|| json!({"error": self.failure}))
    }

    /// Only the far end knows whether a method goes on answering, so this lasts until the caller asks again or leaves.
    /// It fails when the connection is to end.
    pub async fn relay(
        mut self,
        mut reply: Value,
        from: &mut (impl AsyncBufRead + Unpin),
        mut to: impl AsyncWrite + Unpin,
    ) -> Result<()> {
        loop {
            to.write_all(format!("{reply}\n").as_bytes()).await?;
            if reply.get("error").is_some() {
                return Ok(());
            }
            reply = tokio::select! {
                biased;
                _ = from.fill_buf() => return Ok(()),
                reply = self.replies.recv() => reply.context("its link has ended")?,
            };
        }
    }
}

impl Remotes {
    /// `None` if the request is about this machine.
    fn call(&self, mut request: Value) -> Option<Replies> {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let params = request.get_mut("params")?.as_object_mut()?;
        let (link, rest) = self.route(params.get("target")?.as_str()?)?;
        params.insert("target".into(), Value::from(rest));
        // Its processes and panes are this machine's.
        params.remove("origin");
        if let Err(error) = link.mirror.check() {
            return Some(Replies::new(error).1);
        }
        let lost =
            format!("{}: the link was lost before it answered, so it may or may not have acted", link.mirror.host);
        let ((sender, mut replies), call) =
            (Replies::new(Error::new(Code::RemoteUnavailable, lost)), NEXT.fetch_add(1, Ordering::Relaxed));
        link.errands.send(Errand::Call { call, request, replies: sender }).ok();
        replies.call = Some((call, link.errands.clone()));
        Some(replies)
    }
}

/// The request's target, if that is on another machine.
async fn target_abroad(handle: &Handle, request: &Value) -> Option<String> {
    let target = request["params"]["target"].as_str()?.to_owned();
    let (host, _) = target.trim().split_once('/')?;
    wake(handle, CONNECTING, |other| other == host).await;
    handle.call(move |core| core.remotes.route(&target).is_some().then_some(target)).await
}

pub async fn is_abroad(handle: &Handle, request: &Value) -> bool {
    target_abroad(handle, request).await.is_some()
}

/// Takes a request whose target is on another machine, and another machine's request for the feed.
pub async fn forward(handle: &Handle, request: &Value) -> Option<Replies> {
    if request["method"] == FEED {
        let (sender, replies) = Replies::new(Error::new(Code::SidecarUnavailable, "the sidecar is stopping"));
        tokio::spawn(feed::run(handle.clone(), sender));
        return Some(replies);
    }
    let (target, request) = (target_abroad(handle, request).await?, request.clone());
    let call = move |core: &mut Core| match request["method"].as_str() {
        Some("focus") => None,
        // What is listed is known here, even while it is stale.
        Some("status") if core.remotes.find(&target)?.is_ok() => None,
        _ => core.remotes.call(request),
    };
    handle.call(call).await
}

/// The sidecar's own request. `None` if it is about this machine.
pub async fn ask<T: DeserializeOwned>(handle: &Handle, request: &Request) -> Option<Result<T, Error>> {
    let request = json!(request);
    let mut replies = handle.call(|core| core.remotes.call(request)).await?;
    Some(match serde_json::from_value(replies.first().await) {
        Ok(Reply::Result(result)) => Ok(result),
        Ok(Reply::Error(error)) => Err(error),
        Err(_) => {
            Err(Error::new(Code::RemoteVersionGap, "the remote's answer cannot be read; upgrade the older Zentry"))
        }
    })
}

/// Does not wait: the outcome comes back as a change. `id` is on a machine that is linked.
pub fn act(remotes: &Remotes, id: &str, action: Action) {
    let request = Request::Act { target: id.into(), action, origin: Origin::default() };
    if let Some(mut replies) = remotes.call(json!(request)) {
        tokio::spawn(async move { replies.first().await });
    }
}
