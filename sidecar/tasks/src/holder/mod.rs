//! The process that owns one task's terminal, screen and files. Plain threads: a PTY's I/O blocks.

pub(crate) mod control;
mod pty;
mod pump;
mod recorder;
mod server;
mod viewer;

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};
use std::process::Child;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};

use self::pty::Pty;
use self::pump::PtyEvent;
use self::recorder::Recorder;
use crate::record::{LOCK, RECORD};
use crate::{Index, Record, Size, files, protocol};

/// Writes that may wait for a command that does not read.
const INPUT_QUEUE: usize = 1024;

#[derive(Serialize, Deserialize)]
pub(crate) struct Launch {
    pub folder: PathBuf,
    pub record: Record,
    /// The indexes that link to the task's folder.
    pub indexes: Vec<Index>,
}

struct Holder {
    id: String,
    indexes: Vec<Index>,
    pty: Pty,
    recorder: Mutex<Recorder>,
    /// Wakes the viewers.
    redrawn: Condvar,
    input: mpsc::SyncSender<Vec<u8>>,
    /// Held from input to its reply. The input may end the command, and the reply must still go out.
    replying: Mutex<()>,
}

/// Holds the task that is described on standard input, and says on standard output whether it started.
///
/// It must be a new process's first act, since it closes every other descriptor.
pub fn run() -> Result<()> {
    portable_pty::unix::close_random_fds();
    rustix::process::setsid().ok();
    // Caught rather than ignored: the command then starts with their usual meanings, whatever its starter ignored.
    for signal in [SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ] {
        signal_hook::flag::register(signal, Arc::default())?;
    }
    let launch: Launch = protocol::receive(&mut io::stdin().lock())?;
    let started = Holder::start(&launch);
    // A starter that has been killed does not need the answer.
    protocol::send(io::stdout(), &started.as_ref().map(drop).map_err(|error| format!("{error:#}"))).ok();
    let (holder, child, lock) = started?;

    let (exited, exit_notice) = io::pipe()?;
    let waiter = thread::spawn(move || {
        let _closed_at_exit = exit_notice;
        pty::wait(&child)
    });
    pump::run(holder.pty.handle()?, &exited, |event| holder.record(event));
    let exit = waiter.join().ok().context("the command was not waited for")??;
    holder.keep_listed();
    holder.recorder().finish(exit);
    std::fs::remove_file(&launch.record.socket).ok();
    drop((holder.replying.lock(), lock));
    Ok(())
}

impl Holder {
    fn start(Launch { folder, record, indexes }: &Launch) -> Result<(Arc<Self>, Child, File)> {
        let unwritable = || format!("cannot write in {}; make room there, or set another `root`", folder.display());
        // Its files are named from within, so they are still found when the project is renamed.
        std::env::set_current_dir(folder).with_context(unwritable)?;
        let lock = files::create(Path::new(LOCK)).with_context(unwritable)?;
        lock.lock().with_context(unwritable)?;
        let mut recorder = Recorder::create(record.limits).with_context(unwritable)?;
        let listener = UnixListener::bind(&record.socket).with_context(|| {
            format!("cannot listen on {}; set XDG_RUNTIME_DIR to a short, writable folder", record.socket.display())
        })?;
        files::write_json(Path::new(RECORD), record).with_context(unwritable)?;
        let (pty, child) = Pty::spawn(record)?;
        recorder.update(|progress| (progress.holder, progress.pid) = (std::process::id(), child.id()));

        let (input, typed) = mpsc::sync_channel::<Vec<u8>>(INPUT_QUEUE);
        let mut keyboard = pty.handle()?;
        thread::spawn(move || typed.iter().for_each(|bytes| _ = keyboard.write_all(&bytes)));
        let holder = Arc::new(Self {
            id: record.id.clone(),
            indexes: indexes.clone(),
            pty,
            recorder: Mutex::new(recorder),
            redrawn: Condvar::new(),
            input,
            replying: Mutex::default(),
        });
        let (serving, socket) = (holder.clone(), record.socket.clone());
        thread::spawn(move || server::accept(listener, &socket, &serving));
        Ok((holder, child, lock))
    }

    fn recorder(&self) -> MutexGuard<'_, Recorder> {
        self.recorder.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn redraw(&self, mut recorder: MutexGuard<'_, Recorder>) {
        recorder.frame += 1;
        // Waking nobody still takes a system call.
        if std::mem::take(&mut recorder.awaited) {
            self.redrawn.notify_all();
        }
    }

    fn resize(&self, size: Size) {
        let mut recorder = self.recorder();
        recorder.resize(size);
        self.pty.resize(size.clamped());
        self.redraw(recorder);
    }

    fn record(&self, event: PtyEvent<'_>) {
        let mut recorder = self.recorder();
        let PtyEvent::Output(bytes) = event else { return recorder.rest() };
        let replies = recorder.take(bytes);
        self.redraw(recorder);
        if !replies.is_empty() {
            self.input.try_send(replies).ok();
        }
    }

    /// Mends the links to a folder that has moved with its project.
    fn keep_listed(&self) {
        // Held throughout, so that a task that has ended and been seen is not listed again.
        let recorder = self.recorder();
        if let Some(folder) = std::env::current_dir().ok().filter(|_| !recorder.has_finished()) {
            self.indexes.iter().for_each(|index| _ = index.link(&self.id, &folder));
        }
    }
}
