//! The sidecar's socket.

use std::time::Duration;

use anyhow::{Context, Result};
use interprocess::local_socket::tokio::prelude::*;
use interprocess::local_socket::tokio::{Listener, Stream};
use interprocess::local_socket::{GenericFilePath, ListenerOptions};
use serde::Serialize;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use zentry_wire::request::MAX_REQUEST;
use zentry_wire::{Code, Error, Reply, Request};

use super::core::Handle;
use super::requests;
use crate::{client, paths};

/// The caller holds the sidecar's lock, so a socket that is already there is a dead one's.
pub fn bind() -> Result<Listener> {
    // Taken now: later, the binary may have been replaced.
    client::own_greeting();
    let path = paths::socket();
    let options = ListenerOptions::new().name(path.as_path().to_fs_name::<GenericFilePath>()?).try_overwrite(true);
    options.create_tokio().with_context(|| format!("cannot listen on {}", path.display()))
}

pub async fn accept(listener: &Listener, handle: &Handle) {
    loop {
        let Ok(stream) = listener.accept().await.inspect_err(|error| log::warn!("cannot accept a caller: {error}"))
        else {
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let handle = handle.clone();
        tokio::spawn(async move {
            handle.post(|core| core.callers += 1);
            if let Err(error) = converse(&stream, &handle).await {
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

async fn converse(stream: &Stream, handle: &Handle) -> Result<()> {
    // A caller that only tells something may be gone already, with its line still to be read.
    send(stream, client::own_greeting()).await.ok();
    let mut reader = BufReader::new(stream);
    loop {
        let mut line = Vec::new();
        if (&mut reader).take(MAX_REQUEST as u64 + 1).read_until(b'\n', &mut line).await? == 0 {
            return Ok(());
        }
        if line.len() > MAX_REQUEST {
            let too_long = Error::new(Code::RequestTooLarge, "a request is at most 1 MiB; send a shorter one");
            return reply::<()>(stream, Err(too_long)).await;
        }
        if let Some(replies) = super::remote::forward(handle, &serde_json::from_slice(&line).unwrap_or_default()).await
        {
            replies.relay(&mut reader, stream).await?;
            continue;
        }
        match serde_json::from_slice(&line) {
            _ if line.trim_ascii().is_empty() => {}
            Ok(Request::Status { target, all, watch: true, origin }) => {
                let watching = async {
                    let mut snapshots = requests::Snapshots::new(handle, target, all, origin).await;
                    loop {
                        let snapshot = snapshots.next().await;
                        let last = snapshot.is_err();
                        reply(stream, snapshot).await?;
                        if last {
                            return Ok(());
                        }
                    }
                };
                return tokio::select! { ended = watching => ended, _ = reader.read_u8() => Ok(()) };
            }
            Ok(Request::Hook(hook)) => handle.post(|core| core.hear_hook(hook)),
            Ok(Request::Stop) => {
                reply(stream, Ok(())).await.ok();
                handle.post(|core| core.stopping = true);
            }
            Ok(request) => reply(stream, requests::answer(handle, request).await).await?,
            Err(error) => {
                let message = format!("{error}; a request is one line like {{\"method\":\"status\",\"params\":{{}}}}");
                reply::<()>(stream, Err(Error::new(Code::BadRequest, zentry_engine::text::one_line(&message, 600))))
                    .await?;
            }
        }
    }
}
