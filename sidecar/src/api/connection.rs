//! One caller's connection: its requests are answered in order.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use interprocess::local_socket::tokio::Stream;
use serde::Serialize;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::sync::mpsc;
use zentry_wire::methods::Timing;
use zentry_wire::request::MAX_REQUEST;
use zentry_wire::{Code, Error, Reply};

use super::envelope::{self, Opened};
use crate::client;
use crate::runtime::remote::{self, Replies};
use crate::runtime::{self, Answer, Call, Counted, Counter, Handle};

/// How often a caller that has stopped sending is checked for having gone.
const PRESENCE_INTERVAL: Duration = Duration::from_millis(500);

pub struct Connection<'a> {
    pub stream: &'a Stream,
    pub reader: BufReader<&'a Stream>,
    pub handle: &'a Handle,
    /// The process at the other end, as the kernel names it.
    pub peer: Option<u32>,
    /// The limit on callers, if this one is past it.
    pub exceeded_limit: Option<usize>,
    pub unanswered: Counter,
    /// Keeps a stopping sidecar alive until the caller has its answer, unless it has asked to wait.
    pub pending: Option<Counted>,
}

impl Connection<'_> {
    pub async fn serve(mut self) -> Result<()> {
        // A caller that only tells something may be gone already, with its line still to be read.
        self.send(client::own_greeting()).await.ok();
        loop {
            let mut line = Vec::new();
            if (&mut self.reader).take(MAX_REQUEST as u64 + 1).read_until(b'\n', &mut line).await? == 0 {
                return Ok(());
            }
            if line.len() > MAX_REQUEST {
                return self.refuse(Error::too_large()).await;
            }
            if line.trim_ascii().is_empty() {
                continue;
            }
            self.pending.get_or_insert_with(|| self.unanswered.add());
            match envelope::parse(&line).map(|written| (envelope::open(written.clone()), written)) {
                Ok((Ok(opened), written)) => self.answer(opened, written).await?,
                // The other machine may run a later release, which knows more methods and params.
                Ok((Err(_), written)) if remote::has_remote_target(self.handle, &written).await => {
                    self.relay(remote::forward(self.handle, written, false)).await?
                }
                Ok((Err(error), _)) | Err(error) => self.refuse(error).await?,
            }
            self.pending = None;
        }
    }

    async fn answer(&mut self, Opened { request, identity, timing, by_person }: Opened, written: Value) -> Result<()> {
        if let Some(most) = self.exceeded_limit.filter(|_| matches!(timing, Timing::Brief | Timing::Waits)) {
            let message = format!("{most} callers are connected already; end some that wait");
            self.refuse(Error::new(Code::TooManyCallers, message)).await?;
            bail!("it was one too many");
        }
        let (sender, mut streamed) = mpsc::channel(1);
        let (handle, mut call) = (self.handle, Call::from_socket(identity, self.peer, Some(sender)));
        call.claims_person = by_person;
        let mut work = std::pin::pin!(runtime::route(handle, &call, written, request));
        let mut is_streaming = false;
        let answer = loop {
            tokio::select! {
                biased;
                Some(result) = streamed.recv() => self.send(&Reply::Result(result)).await?,
                answer = &mut work => break answer,
                gone = self.until_gone(), if is_streaming || timing == Timing::Waits => return gone,
            }
            is_streaming = true;
        };
        if let Ok(result) = streamed.try_recv() {
            self.send(&Reply::Result(result)).await?;
        }
        match answer {
            _ if timing == Timing::Unanswered => {}
            Ok(Answer::Here(result)) => self.send(&Reply::Result(result)).await?,
            Ok(Answer::Forwarded(replies)) => self.relay(replies).await?,
            Err(error) => self.refuse(error).await?,
        }
        ensure!(!is_streaming, "its stream has ended");
        Ok(())
    }

    /// Only the far end knows whether a method goes on answering, so this lasts until the caller asks again or leaves.
    async fn relay(&mut self, mut replies: Replies) -> Result<()> {
        let mut reply = tokio::select! {
            biased;
            first = replies.first() => first,
            gone = self.until_gone() => return gone,
        };
        self.pending = None;
        loop {
            self.send(&reply).await?;
            if reply.get("error").is_some() {
                return Ok(());
            }
            reply = tokio::select! {
                biased;
                _ = self.reader.fill_buf() => return Ok(()),
                reply = replies.next() => reply.context("its link has ended")?,
            };
        }
    }

    /// Fails when the caller has left, and never returns otherwise.
    async fn until_gone(&mut self) -> Result<()> {
        self.pending = None;
        self.reader.fill_buf().await?;
        // It may only have closed its sending side, or sent its next request. An empty write tells which.
        loop {
            let _ = self.stream.write(&[]).await?;
            tokio::time::sleep(PRESENCE_INTERVAL).await;
        }
    }

    async fn refuse(&mut self, error: Error) -> Result<()> {
        self.send(&Reply::<()>::Error(error)).await
    }

    async fn send(&mut self, value: &impl Serialize) -> Result<()> {
        let mut line = serde_json::to_vec(value)?;
        line.push(b'\n');
        Ok(self.stream.write_all(&line).await?)
    }
}
