//! The process that owns one task's terminal, screen and files. Plain threads: a PTY's I/O blocks.

pub(crate) mod control;
mod pty;
mod recorder;
mod server;
mod viewer;

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::net::UnixListener;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::Child;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;

use anyhow::{Context, Result};
use rustix::event::{PollFd, PollFlags, Timespec};
use serde::{Deserialize, Serialize};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};

use self::pty::Pty;
use self::recorder::Recorder;
use crate::record::{self, LOCK, RECORD};
use crate::{Exit, Record, Size, protocol};

const QUIET_AFTER: Timespec = Timespec { tv_sec: 2, tv_nsec: 0 };
const AT_ONCE: Timespec = Timespec { tv_sec: 0, tv_nsec: 0 };
/// More than a terminal can hold. Whatever comes after that is from processes that the command left behind.
const LAST_OUTPUT: usize = 1 << 20;
/// Writes that may wait for a command that does not read.
const INPUT_QUEUE: usize = 1024;

#[derive(Serialize, Deserialize)]
pub(crate) struct Launch {
    pub folder: PathBuf,
    pub record: Record,
}

struct Holder {
    pty: Pty,
    recorder: Mutex<Recorder>,
    /// Wakes the viewers.
    redrawn: Condvar,
    input: mpsc::SyncSender<Vec<u8>>,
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
    let (holder, mut child, lock) = started?;

    let (exited, exit_notice) = io::pipe()?;
    let waiter = thread::spawn(move || {
        let _closed_at_exit = exit_notice;
        child.wait()
    });
    holder.pump(&exited)?;
    let status = waiter.join().ok().context("the command was not waited for")??;
    let exit = status.code().map(Exit::Code).or(status.signal().map(Exit::Signal)).context("it has no exit status")?;
    holder.recorder().finish(exit);
    std::fs::remove_file(&launch.record.socket).ok();
    drop(lock);
    Ok(())
}

impl Holder {
    fn start(Launch { folder, record }: &Launch) -> Result<(Arc<Self>, Child, File)> {
        let unwritable = || format!("cannot write in {}; make room there, or set another `root`", folder.display());
        let lock = File::create(folder.join(LOCK)).with_context(unwritable)?;
        lock.lock().with_context(unwritable)?;
        let mut recorder = Recorder::create(folder, record.limits).with_context(unwritable)?;
        let listener = UnixListener::bind(&record.socket).with_context(|| {
            format!("cannot listen on {}; set XDG_RUNTIME_DIR to a short, writable folder", record.socket.display())
        })?;
        record::write(&folder.join(RECORD), record).with_context(unwritable)?;
        let (pty, child) = Pty::spawn(record)?;
        // Or the holder would keep its starter's folder busy.
        std::env::set_current_dir("/").ok();
        recorder.update(|progress| (progress.holder, progress.pid) = (std::process::id(), child.id()));

        let (input, typed) = mpsc::sync_channel::<Vec<u8>>(INPUT_QUEUE);
        let mut keyboard = pty.handle()?;
        thread::spawn(move || typed.iter().for_each(|bytes| _ = keyboard.write_all(&bytes)));
        let holder = Arc::new(Self { pty, recorder: Mutex::new(recorder), redrawn: Condvar::new(), input });
        let (serving, socket, folder) = (holder.clone(), record.socket.clone(), folder.clone());
        thread::spawn(move || server::accept(listener, &socket, &folder, &serving));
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

    /// Records output until the command has exited and all that it wrote has been read.
    fn pump(&self, exited: &io::PipeReader) -> Result<()> {
        let mut output = self.pty.handle()?;
        let mut buffer = vec![0; 1 << 16];
        let (mut timeout, mut over, mut left) = (Some(&QUIET_AFTER), false, LAST_OUTPUT);
        while left > 0 {
            let mut sources = [PollFd::new(&output, PollFlags::IN), PollFd::new(exited, PollFlags::IN)];
            if rustix::event::poll(&mut sources, if over { Some(&AT_ONCE) } else { timeout }).is_err() {
                continue;
            }
            let [has_output, has_exited] = sources.map(|source| !source.revents().is_empty());
            if has_output {
                let count = output.read(&mut buffer).unwrap_or(0);
                let mut recorder = self.recorder();
                let replies = recorder.take(&buffer[..count]);
                self.redraw(recorder);
                if !replies.is_empty() {
                    self.input.try_send(replies).ok();
                }
                timeout = Some(&QUIET_AFTER);
                left = left.saturating_sub(if over { count.max(1) } else { 0 });
            } else if over {
                break;
            } else if !has_exited {
                self.recorder().rest();
                timeout = None;
            }
            over = has_exited;
        }
        Ok(())
    }
}
