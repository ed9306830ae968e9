//! One task, from the outside.

use std::fs::{File, TryLockError};
use std::io::{self, BufReader};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use serde::de::DeserializeOwned;
use signal_hook::consts::{SIGKILL, SIGTERM};

use crate::protocol::{self, REBIND_TIME, Request};
use crate::record::{self, HISTORY, LOCK, PROGRESS, SNAPSHOT, Snapshot, TRANSCRIPT};
use crate::{Key, Millis, Progress, Record, State, Text, log};

const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Debug, Clone)]
pub struct Task {
    pub(crate) folder: PathBuf,
    pub record: Record,
}

impl Task {
    pub(crate) fn open(folder: PathBuf) -> Result<Self> {
        Ok(Self { record: Record::load(&folder)?, folder })
    }

    fn is_held(&self) -> bool {
        let lock = File::open(self.folder.join(LOCK));
        lock.is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    pub fn look(&self) -> Result<(State, Progress)> {
        // First: a holder records the end before it lets go.
        let held = self.is_held();
        // The file is overwritten in place, so one reading may be torn.
        let read = || record::read::<Progress>(&self.folder.join(PROGRESS));
        let progress = read().or_else(|_| read());
        ensure!(self.folder.exists(), "task {} was consumed or cleaned meanwhile", self.record.id);
        let progress = if held { progress? } else { progress.unwrap_or_default() };
        let state = match progress.ended {
            _ if held => State::Running,
            Some((at, exit)) => State::Completed { at, exit },
            None => State::Lost,
        };
        Ok((state, progress))
    }

    /// When its holder last wrote anything.
    pub fn last_heard(&self) -> Millis {
        let files = self.folder.read_dir().into_iter().flatten().flatten();
        let times =
            files.filter_map(|file| file.metadata().ok()?.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok());
        times.max().map_or(self.record.started, |time| time.as_millis() as Millis)
    }

    /// Calls back from another thread, once it no longer runs.
    pub fn when_over(&self, then: impl FnOnce() + Send + 'static) {
        let lock = File::open(self.folder.join(LOCK));
        std::thread::spawn(move || {
            let wait = |lock: File| while lock.lock_shared().is_err_and(|e| e.kind() == io::ErrorKind::Interrupted) {};
            lock.into_iter().for_each(wait);
            then();
        });
    }

    fn ends_within(&self, time: Duration) -> bool {
        let (sender, over) = mpsc::channel();
        self.when_over(move || _ = sender.send(()));
        over.recv_timeout(time).is_ok()
    }

    pub(crate) fn connect(&self, request: &Request) -> Result<UnixStream> {
        let Record { id, socket, .. } = &self.record;
        let deadline = Instant::now() + 2 * REBIND_TIME;
        let stream = loop {
            ensure!(self.is_held(), "task {id} has ended; `resume` gives its result");
            match UnixStream::connect(socket) {
                // Its holder is about to make the socket again, or to end.
                Err(error) if error.kind() == io::ErrorKind::NotFound && Instant::now() < deadline => {
                    std::thread::sleep(Duration::from_millis(20));
                }
                stream => {
                    break stream.with_context(|| format!("task {id} does not answer on {}", socket.display()))?;
                }
            }
        };
        protocol::send(&stream, &protocol::VERSION)
            .and_then(|()| protocol::send(&stream, request))
            .map_err(|_| anyhow!("task {id} ended meanwhile; `resume` gives its result"))?;
        Ok(stream)
    }

    fn ask<T: DeserializeOwned>(&self, request: &Request) -> Result<T> {
        self.answer_on(&self.connect(request)?)?.map_err(|cause| anyhow!(cause))
    }

    fn answer_on<T: DeserializeOwned>(&self, stream: &UnixStream) -> Result<Result<T, String>> {
        stream.set_read_timeout(Some(PATIENCE)).ok();
        let answer = protocol::receive(&mut BufReader::new(stream));
        stream.set_read_timeout(None).ok();
        answer.map_err(|_| anyhow!("task {} did not answer; `status` tells whether it still runs", self.record.id))
    }

    /// Holds off what viewers type, and shows them this name, for as long as the connection is open.
    ///
    /// Nothing comes on it but its end, when a viewer takes control or the task ends. The error is `ResourceBusy`
    /// while another lock stands, and `NotConnected` if the task has ended or its holder is of a release with no lock.
    pub fn lock(&self, name: &str) -> io::Result<UnixStream> {
        let unreached = |error: anyhow::Error| io::Error::new(io::ErrorKind::NotConnected, format!("{error:#}"));
        let stream = self.connect(&Request::Lock(name.into())).map_err(unreached)?;
        let answer = self.answer_on::<()>(&stream).map_err(unreached)?;
        answer.map(|()| stream).map_err(|refusal| io::Error::new(io::ErrorKind::ResourceBusy, refusal))
    }

    pub fn type_text(&self, text: &[u8]) -> Result<()> {
        self.ask(&Request::Type(text.to_vec()))
    }

    pub fn press(&self, keys: Vec<Key>) -> Result<()> {
        self.ask(&Request::Press(keys))
    }

    /// Ctrl-C, then SIGTERM, then SIGKILL, with the grace between them.
    pub fn cancel(&self, grace: Duration) -> Result<()> {
        for request in [Request::Type(vec![3]), Request::Signal(SIGTERM)] {
            // If this fails the task has ended, or killing it will tell why.
            self.ask::<()>(&request).ok();
            if self.ends_within(grace) {
                return Ok(());
            }
        }
        self.kill()
    }

    pub fn kill(&self) -> Result<()> {
        let asked = self.ask::<()>(&Request::Signal(SIGKILL));
        if self.ends_within(if asked.is_ok() { PATIENCE } else { Duration::from_secs(2) }) {
            return Ok(());
        }
        asked.and(Err(anyhow!("task {} outlives SIGKILL; it may be waiting for a device", self.record.id)))
    }

    /// The live one, or else the last that was saved.
    fn snapshot(&self) -> Snapshot {
        self.ask(&Request::Snapshot).unwrap_or_else(|_| {
            let saved: Snapshot = record::read(&self.folder.join(SNAPSHOT)).unwrap_or_default();
            let end = log::end(&self.folder.join(HISTORY));
            let covered = saved.history.bytes..=saved.history.bytes + saved.rest.len() as u64;
            match end.segment == saved.history.segment && covered.contains(&end.bytes) {
                true => saved,
                // All the rows of that screen have since scrolled into the history.
                false => Snapshot { history: end, rest: String::new(), ..saved },
            }
        })
    }

    pub fn screen(&self) -> Text {
        Text::tidied(&self.snapshot().screen, false)
    }

    /// The lines that have scrolled away, then those on the screen.
    pub fn history(&self) -> Text {
        let snapshot = self.snapshot();
        let (mut bytes, dropped) = log::read(&self.folder.join(HISTORY), snapshot.history);
        bytes.extend(snapshot.rest.as_bytes());
        Text::tidied(&String::from_utf8_lossy(&bytes), dropped).limited(self.record.limits.history_lines as usize)
    }

    /// The bytes as the command wrote them, and whether the earliest are gone.
    pub fn transcript(&self) -> (Vec<u8>, bool) {
        let stem = self.folder.join(TRANSCRIPT);
        let (mut bytes, dropped) = log::read(&stem, log::end(&stem));
        let excess = bytes.len().saturating_sub(self.record.limits.transcript_bytes as usize);
        bytes.drain(..excess);
        (bytes, dropped || excess > 0)
    }
}
