//! The sidecar's socket.

use std::time::Duration;

use anyhow::{Context, Result};
use interprocess::local_socket::tokio::prelude::*;
use interprocess::local_socket::tokio::{Listener, Stream};
use interprocess::local_socket::{GenericFilePath, ListenerOptions};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde::Serialize;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use zentry_platform::paths;
use zentry_wire::caller::Identity;
use zentry_wire::request::MAX_REQUEST;
use zentry_wire::{Code, Error, Reply, Request};

use super::core::{Core, Handle};
use super::discovery::Pending;
use super::scripting::{self, Events};
use super::{envelope, remote, requests};
use crate::client;

/// How often a caller that has stopped sending is checked for having gone.
const PRESENCE: Duration = Duration::from_millis(500);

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

pub async fn accept(listener: &Listener, handle: &Handle) {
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
        let (handle, peer) =
            (handle.clone(), peer.and_then(|peer| peer.pid()?.try_into().ok()).filter(|pid| *pid != 0));
        let unanswered = Some(Pending::new(&handle.unanswered));
        tokio::spawn(async move {
            let count = |core: &mut Core| {
                core.callers += 1;
                core.callers
            };
            let crowd = (handle.call(count).await > most).then_some(most);
            let mut caller =
                Conversation { stream: &stream, reader: BufReader::new(&stream), handle: &handle, peer, unanswered };
            if let Err(error) = caller.converse(crowd).await {
                log::debug!("a caller left: {error}");
            }
            handle.post(|core| core.callers -= 1);
        });
    }
}

async fn send(mut stream: &Stream, value: &impl Serialize) -> Result<()> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    Ok(stream.write_all(&line).await?)
}

async fn reply<T: Serialize>(stream: &Stream, result: Result<T, Error>) -> Result<()> {
    send(stream, &result.map_or_else(Reply::Error, Reply::Result)).await
}

enum Route {
    Here(Box<Request>, Identity),
    Abroad(remote::Replies),
}

struct Conversation<'a> {
    stream: &'a Stream,
    reader: BufReader<&'a Stream>,
    handle: &'a Handle,
    /// The process at the other end, as the kernel names it.
    peer: Option<u32>,
    /// Keeps a stopping sidecar alive until the caller has its answer, unless it has asked to wait.
    unanswered: Option<Pending>,
}

impl Conversation<'_> {
    /// `crowd` is the limit on callers, if this one is past it.
    async fn converse(&mut self, crowd: Option<usize>) -> Result<()> {
        // A caller that only tells something may be gone already, with its line still to be read.
        send(self.stream, client::own_greeting()).await.ok();
        loop {
            let mut line = Vec::new();
            if (&mut self.reader).take(MAX_REQUEST as u64 + 1).read_until(b'\n', &mut line).await? == 0 {
                return Ok(());
            }
            if line.len() > MAX_REQUEST {
                return reply::<()>(self.stream, Err(Error::too_large())).await;
            }
            if line.trim_ascii().is_empty() {
                continue;
            }
            self.unanswered.get_or_insert_with(|| Pending::new(&self.handle.unanswered));
            match self.route(&line).await {
                // These two are over at once, and one of them is the way out.
                Ok(Route::Here(request, _))
                    if let Some(most) = crowd
                        && !matches!(*request, Request::Hook(_) | Request::Stop) =>
                {
                    let message = format!("{most} callers are connected already; end some that wait");
                    return reply::<()>(self.stream, Err(Error::new(Code::TooManyCallers, message))).await;
                }
                Ok(Route::Here(request, identity)) => self.serve(*request, identity).await?,
                Ok(Route::Abroad(mut replies)) => {
                    let first = self.while_there(async { Ok(replies.first().await) }).await?;
                    replies.relay(first, &mut self.reader, self.stream).await?;
                }
                Err(error) => reply::<()>(self.stream, Err(error)).await?,
            }
            self.unanswered = None;
        }
    }

    async fn route(&self, line: &[u8]) -> Result<Route, Error> {
        let mut request = envelope::parse(line)?;
        // The other machine sees only ssh, so who calls, and what it may do, is decided here.
        if remote::is_abroad(self.handle, &request).await
            && let Ok((known, identity)) = envelope::open(request.clone())
            && let Some(label) = scripting::vouch(self.handle, &known, identity, self.peer).await?
        {
            request["params"]["agentName"] = label.into();
        }
        match remote::forward(self.handle, &request).await {
            Some(replies) => Ok(Route::Abroad(replies)),
            None => envelope::open(request).map(|(request, identity)| Route::Here(request.into(), identity)),
        }
    }

    async fn serve(&mut self, request: Request, identity: Identity) -> Result<()> {
        let Self { stream, handle, peer, .. } = *self;
        match request {
            Request::Hook(hook) => {
                handle.post(|core| core.hear_hook(hook));
                Ok(())
            }
            Request::Stop => {
                reply(stream, Ok(())).await.ok();
                handle.post(|core| core.stopping = true);
                Ok(())
            }
            Request::Status { target, all, watch: true, origin } => {
                let mut snapshots = requests::Snapshots::new(handle, target, all, origin).await;
                self.while_there(async {
                    loop {
                        let snapshot = snapshots.next().await;
                        let last = snapshot.is_err();
                        reply(stream, snapshot).await?;
                        anyhow::ensure!(!last, "its pane has closed");
                    }
                })
                .await
            }
            Request::Events(subscription) => {
                let subscribe =
                    async { Events::new(handle, &scripting::admit(handle, identity, peer).await?, subscription).await };
                let mut events = match subscribe.await {
                    Ok(events) => events,
                    Err(error) => return reply::<()>(stream, Err(error)).await,
                };
                self.while_there(async {
                    loop {
                        reply(stream, Ok(events.next().await?)).await?;
                    }
                })
                .await
            }
            request => {
                let may_wait = matches!(
                    request,
                    Request::WaitOutput(_) | Request::WaitStatus(_) | Request::Prompt(_) | Request::Start(_)
                );
                let answering = async { reply(stream, scripting::answer(handle, request, identity, peer).await).await };
                if may_wait { self.while_there(answering).await } else { answering.await }
            }
        }
    }

    /// Gives up on the work when its caller leaves.
    async fn while_there<T>(&mut self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.unanswered = None;
        let left = async {
            self.reader.fill_buf().await?;
            // It may only have closed its sending side, or sent its next request. An empty write tells.
            loop {
                let _ = self.stream.write(&[]).await?;
                tokio::time::sleep(PRESENCE).await;
            }
        };
        tokio::select! { biased; outcome = work => outcome, gone = left => gone }
    }
}
