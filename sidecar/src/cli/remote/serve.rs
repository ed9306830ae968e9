//! The far end of a link: joins ssh's streams to this machine's sidecar, with a connection for each call.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::mpsc;
use std::thread;

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use serde_json::{Value, json};
use zentry_platform::{clock, paths};
use zentry_wire::remote::{BY_PERSON, Down, Feed, Hello, LINK, MAX_LINE, Up};
use zentry_wire::script::Start;
use zentry_wire::{Code, Error, Method};

use crate::cli::start;
use crate::client::{self, Sidecar};
use crate::ssh::hosts;

pub fn run() -> Result<()> {
    let hello = Hello { zentry_link: LINK, version: env!("CARGO_PKG_VERSION").into(), now: clock::now() };
    // The shell may have left a line unfinished.
    writeln!(io::stdout(), "\n{}", json!(hello))?;
    ensure!(!client::stopped_marker().exists(), "its sidecar was stopped; run `zentry sidecar start` there");
    Sidecar::connect()?;
    let (ending, end) = mpsc::channel();
    for part in [feed, take_calls] {
        let ending = ending.clone();
        thread::spawn(move || ending.send(part()));
    }
    end.recv()?
}

fn say(message: &impl Serialize) -> io::Result<()> {
    io::stdout().lock().write_all(format!("{}\n", json!(message)).as_bytes())
}

fn connect() -> Result<UnixStream> {
    UnixStream::connect(paths::socket()).context("its sidecar has gone")
}

/// The replies, which end with the connection.
fn ask(mut stream: UnixStream, request: &Value) -> impl Iterator<Item = String> + use<> {
    stream.write_all(format!("{request}\n").as_bytes()).ok();
    // The first line is the greeting.
    BufReader::new(stream).lines().map_while(Result::ok).skip(1)
}

fn feed() -> Result<()> {
    for line in ask(connect()?, &Feed {}.request()) {
        let reply: Value = serde_json::from_str(&line)?;
        say(reply.get("result").context("its sidecar is of another release; run `zentry sidecar stop` there")?)?;
    }
    bail!("its sidecar has ended")
}

/// Serves calls until the near end disconnects. That end cancels every call, even an answered one.
fn take_calls() -> Result<()> {
    let mut calls: HashMap<u64, UnixStream> = HashMap::new();
    for line in io::stdin().lines() {
        match serde_json::from_str(&line?) {
            Ok(Down::Call { call, request, .. }) if is_for_a_third_machine(&request) => {
                let message = "its own remotes are not passed on; add that machine here";
                say(&Up::Reply { call, reply: json!({"error": Error::new(Code::TargetNotFound, message)}) })?;
            }
            Ok(Down::Call { call, mut request, by_person }) => {
                if let Some(fields) = request.as_object_mut() {
                    fields.insert(BY_PERSON.into(), by_person.into());
                }
                let stream = connect()?;
                calls.insert(call, stream.try_clone()?);
                thread::spawn(move || answer(call, stream, &request));
            }
            Ok(Down::Cancel(call)) => drop(calls.remove(&call).map(|stream| stream.shutdown(Shutdown::Both))),
            // This may be a message of a later release, so it is ignored.
            Err(_) => {}
        }
    }
    Ok(())
}

fn is_for_a_third_machine(request: &Value) -> bool {
    let prefix = request["params"]["target"].as_str().and_then(|target| target.trim().split_once('/'));
    // With a list that cannot be read, the sidecar keeps the links that it had.
    prefix.is_some_and(|(host, _)| hosts::load().ok().is_none_or(|hosts| hosts.iter().any(|known| known == host)))
}

fn answer(call: u64, stream: UnixStream, request: &Value) -> Result<()> {
    /// Room for the message that wraps a reply.
    const MARGIN: usize = 1024;
    if request["method"] == Start::NAME
        && let Err(error) = start::unless_any_runs(request["params"]["session"].as_str())
    {
        let error = Error::new(Code::Failed, format!("it has no session, and none could be started: {error:#}"));
        return Ok(say(&Up::Reply { call, reply: json!({"error": error}) })?);
    }
    for line in ask(stream, request) {
        let reply = match line.len() + MARGIN <= MAX_LINE {
            true => serde_json::from_str(&line).unwrap_or_default(),
            false => json!({"error": Error::new(Code::Failed, "the answer is over 2 MiB; ask for less")}),
        };
        say(&Up::Reply { call, reply })?;
    }
    Ok(say(&Up::Closed(call))?)
}
