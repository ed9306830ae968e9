//! One task, from the outside.

use std::fs::{File, TryLockError};
use std::io::BufReader;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use serde::de::DeserializeOwned;
use signal_hook::consts::{SIGKILL, SIGTERM};

use crate::protocol::{self, Request};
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
            let wait =
                |lock: File| while lock.lock_shared().is_err_and(|e| e.kind() == std::io::ErrorKind::Interrupted) {};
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
        ensure!(self.is_held(), "task {id} has ended; `resume` gives its result");
        let stream = UnixStream::connect(socket)
            .with_context(|| format!("task {id} does not answer on {}", socket.display()))?;
        protocol::send(&stream, &protocol::VERSION)
            .and_then(|()| protocol::send(&stream, request))
            .map_err(|_| anyhow!("task {id} ended meanwhile; `resume` gives its result"))?;
        Ok(stream)
    }

    fn ask<T: DeserializeOwned>(&self, request: &Request) -> Result<T> {
        let stream = self.connect(request)?;
        stream.set_read_timeout(Some(PATIENCE)).ok();
        let answer: Result<T, String> = protocol::receive(&mut BufReader::new(stream))
            .map_err(|_| anyhow!("task {} did not answer; `status` tells whether it still runs", self.record.id))?;
        answer.map_err(|cause| anyhow!(cause))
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
            match log::end(&self.folder.join(HISTORY)) {
                end if end == saved.history => saved,
                // The rows of that screen have since scrolled into the history.
                end => Snapshot { history: end, rest: String::new(), ..saved },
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
