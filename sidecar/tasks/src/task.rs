//! A client's handle on one task.

use std::fs::{File, TryLockError};
use std::io::{self, BufReader};
use std::os::unix::fs::FileTypeExt;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use rustix::process::Pid;
use serde::de::DeserializeOwned;
use signal_hook::consts::{SIGKILL, SIGTERM};

use crate::protocol::{self, REBIND_TIME, Request};
use crate::record::{self, LOCK, PROGRESS, RECORD};
use crate::{Key, Millis, Progress, Record, State, files, group};

const REPLY_TIMEOUT: Duration = Duration::from_secs(20);
const OTHERS_FINISH: Duration = Duration::from_secs(2);

#[derive(Debug, Clone)]
pub struct Task {
    pub(crate) folder: PathBuf,
    pub record: Record,
    /// Holds a shared lock, which keeps the task from expiring.
    pub(crate) open_folder: Option<Arc<File>>,
}

impl Task {
    pub(crate) fn new(folder: PathBuf, record: Record) -> Self {
        Self { folder, record, open_folder: None }
    }

    pub(crate) fn open(folder: PathBuf) -> Result<Self> {
        Record::load(&folder).map(|record| Self::new(folder, record))
    }

    pub fn in_use(self) -> Self {
        let folder = File::open(&self.folder).ok().filter(|folder| folder.lock_shared().is_ok());
        Self { open_folder: folder.map(Arc::new), ..self }
    }

    /// Keeps others from starting to use it while the result lives. `None` if somebody waits for it or reads it.
    pub fn reserve(&self) -> Option<File> {
        File::open(&self.folder).ok().filter(|folder| !matches!(folder.try_lock(), Err(TryLockError::WouldBlock)))
    }

    /// Gives the others who wait for it a moment to read its end, before it is removed.
    pub fn let_others_finish(&self) {
        let Some(folder) = self.open_folder.as_ref().filter(|folder| folder.unlock().is_ok()) else { return };
        let began = Instant::now();
        while matches!(folder.try_lock(), Err(TryLockError::WouldBlock)) && began.elapsed() < OTHERS_FINISH {
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    /// A task in use is found even if its project has been renamed since.
    fn open_lock(&self) -> io::Result<File> {
        match &self.open_folder {
            Some(folder) => files::open_in(folder, LOCK.as_ref()),
            None => files::open(&self.folder.join(LOCK)),
        }
    }

    fn is_held(&self) -> bool {
        self.open_lock().is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    pub fn look(&self) -> Result<(State, Progress)> {
        // The lock is checked first, because a holder records the exit before it releases the lock.
        let held = self.is_held();
        // The file is overwritten in place, so one reading may be torn.
        let read = || files::read_json::<Progress>(&self.folder.join(PROGRESS));
        let progress = read().or_else(|_| read());
        ensure!(self.folder.join(RECORD).exists(), "task {} was consumed or cleaned meanwhile", self.record.id);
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
        let times = files.filter_map(|file| record::millis(file.metadata().ok()?.modified().ok()?));
        times.max().unwrap_or(self.record.started)
    }

    /// Calls back from another thread, once it no longer runs.
    pub fn when_over(&self, then: impl FnOnce() + Send + 'static) {
        let lock = self.open_lock();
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

    /// The record names the socket, and is believed only if that is where a holder of this task would listen.
    fn open_socket(&self) -> io::Result<UnixStream> {
        let Record { id, socket, .. } = &self.record;
        let is_its_own = socket.file_name().is_some_and(|name| *name == *record::socket_name(id))
            && socket.symlink_metadata()?.file_type().is_socket()
            && socket.parent().is_some_and(files::is_private);
        if is_its_own { UnixStream::connect(socket) } else { Err(io::Error::other("that is not this task's socket")) }
    }

    pub(crate) fn connect(&self, request: &Request) -> Result<UnixStream> {
        let Record { id, socket, .. } = &self.record;
        let deadline = Instant::now() + 2 * REBIND_TIME;
        let stream = loop {
            ensure!(self.is_held(), "task {id} has ended; `resume` gives its result");
            match self.open_socket() {
                // Its holder is about to make the socket again, or to end.
                Err(error) if error.kind() == io::ErrorKind::NotFound && Instant::now() < deadline => {
                    std::thread::sleep(Duration::from_millis(20));
                }
                stream => {
                    break stream.with_context(|| format!("task {id} does not answer on {socket:?}"))?;
                }
            }
        };
        protocol::send(&stream, &protocol::VERSION)
            .and_then(|()| protocol::send(&stream, request))
            .map_err(|_| anyhow!("task {id} ended meanwhile; `resume` gives its result"))?;
        Ok(stream)
    }

    pub(crate) fn ask<T: DeserializeOwned>(&self, request: &Request) -> Result<T> {
        self.answer_on(&self.connect(request)?)?.map_err(|cause| anyhow!(cause))
    }

    fn answer_on<T: DeserializeOwned>(&self, stream: &UnixStream) -> Result<Result<T, String>> {
        stream.set_read_timeout(Some(REPLY_TIMEOUT)).ok();
        let answer = protocol::receive(&mut BufReader::new(stream));
        stream.set_read_timeout(None).ok();
        answer.map_err(|_| anyhow!("task {} did not answer; `status` tells whether it still runs", self.record.id))
    }

    /// Holds off what viewers type, and shows them this name, for as long as the connection is open.
    ///
    /// Nothing comes on it but its end, when a viewer takes control or the task ends. The error is `ResourceBusy`
    /// while another lock stands, and `NotConnected` if the task has ended.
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
        let pid = self.look().ok().and_then(|(_, progress)| Pid::from_raw(progress.pid.try_into().ok()?));
        let mut has_answered = false;
        for request in [Request::Type(vec![3]), Request::Signal(SIGTERM)] {
            // If this fails the task has ended, or killing it will tell why.
            has_answered |= self.ask::<()>(&request).is_ok();
            if self.ends_within(grace) {
                // The pid of a task that had ended before may be another program's by now.
                pid.filter(|_| has_answered).into_iter().for_each(|pid| group::end(pid, grace));
                return Ok(());
            }
        }
        self.kill()
    }

    pub fn kill(&self) -> Result<()> {
        let asked = self.ask::<()>(&Request::Signal(SIGKILL));
        if self.ends_within(if asked.is_ok() { REPLY_TIMEOUT } else { Duration::from_secs(2) }) {
            return Ok(());
        }
        asked.and(Err(anyhow!("task {} outlives SIGKILL; it may be waiting for a device", self.record.id)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_whose_project_is_renamed_before_the_wait_begins_is_still_held() {
        let root = tempfile::tempdir().unwrap();
        let (before, after) = (root.path().join("before"), root.path().join("after"));
        std::fs::create_dir(&before).unwrap();
        let holder = File::create(before.join(LOCK)).unwrap();
        holder.lock().unwrap();
        let record = r#"{"format":1,"id":"7d3ud8","command":["true"],"cwd":"/","started":0,"socket":"/7d3ud8.sock",
            "limits":{"history_lines":100,"transcript_bytes":1000,"size":{"cols":120,"rows":40}},"starter":{"ancestors":[]}}"#;
        let task = Task::new(before.clone(), serde_json::from_str(record).unwrap()).in_use();
        std::fs::rename(before, after).unwrap();
        assert!(task.is_held());
        drop(holder);
        assert!(!task.is_held());
    }
}
