//! Keeps a task's files up to date. A write that fails is noted, and the command runs on.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::{Duration, Instant};

use super::control::Controller;
use crate::log::Log;
use crate::question::{self, Cursor};
use crate::record::{HISTORY, HISTORY_BYTES, PROGRESS, SNAPSHOT, Snapshot, TRANSCRIPT};
use crate::terminal::Terminal;
use crate::{Exit, Limits, Progress, Size, files, now};

/// Progress is padded to this and overwritten in place, so that a full disk still has room for the exit status.
const PROGRESS_BYTES: usize = 512;
/// How often a busy screen is saved, in case the holder is killed.
const SAVE_EVERY: Duration = Duration::from_secs(2);

pub struct Recorder {
    pub terminal: Terminal,
    /// Counts changes to the screen.
    pub frame: u64,
    /// A viewer is waiting for the next frame.
    pub awaited: bool,
    pub viewers: usize,
    pub controller: Option<Controller>,
    cursor: Cursor,
    /// The question that it last went quiet at.
    asked: Option<String>,
    saved: Instant,
    history: Log,
    transcript: Log,
    progress: Progress,
    progress_file: File,
}

impl Recorder {
    /// Creates the task's files in the current folder.
    pub fn create(limits: Limits) -> io::Result<Self> {
        let recorder = Self {
            terminal: Terminal::new(limits.size),
            frame: 0,
            awaited: false,
            viewers: 0,
            controller: None,
            cursor: Cursor::OnIt,
            asked: None,
            saved: Instant::now(),
            history: Log::create(HISTORY.into(), limits.history_lines, HISTORY_BYTES)?,
            transcript: Log::create(TRANSCRIPT.into(), u64::MAX, limits.transcript_bytes)?,
            progress: Progress::default(),
            progress_file: files::create(Path::new(PROGRESS))?,
        };
        recorder.save_progress()?;
        Ok(recorder)
    }

    fn save_progress(&self) -> io::Result<()> {
        let padded = format!("{:PROGRESS_BYTES$}", serde_json::to_string(&self.progress)?);
        self.progress_file.write_all_at(padded.as_bytes(), 0)
    }

    pub fn update(&mut self, change: impl FnOnce(&mut Progress)) {
        let before = self.progress.clone();
        change(&mut self.progress);
        if self.progress != before {
            self.save_progress().ok();
        }
    }

    fn note(&mut self, written: io::Result<()>) {
        if let Err(error) = written {
            self.update(|progress| _ = progress.fault.get_or_insert_with(|| error.to_string()));
        }
    }

    /// Takes the command's output, and returns the answers to its queries.
    pub fn take(&mut self, output: &[u8]) -> Vec<u8> {
        let written = self.transcript.append(output);
        self.note(written);
        let replies = self.emulate(|terminal| terminal.process(output));
        self.cursor = if output.ends_with(b"\n") { Cursor::Below } else { Cursor::OnIt };
        self.update(|progress| progress.question = None);
        if self.saved.elapsed() > SAVE_EVERY {
            self.save_screen();
        }
        replies
    }

    pub fn resize(&mut self, size: Size) {
        self.emulate(|terminal| terminal.resize(size));
    }

    fn emulate(&mut self, change: impl FnOnce(&mut Terminal)) -> Vec<u8> {
        let size = self.terminal.size();
        // A fault in the emulator may cost the screen, but not the command.
        if catch_unwind(AssertUnwindSafe(|| change(&mut self.terminal))).is_err() {
            self.terminal = Terminal::new(size);
        }
        let effects = self.terminal.take_effects();
        if effects.history_erased {
            let erased = self.history.erase();
            self.note(erased);
        }
        let written = self.history.append(&effects.scrolled);
        self.note(written);
        if effects.rang && self.viewers == 0 {
            self.update(|progress| _ = progress.bell.get_or_insert_with(now));
        }
        effects.replies.into_bytes()
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot {
            screen: self.terminal.rows(),
            rest: self.terminal.rest(),
            history: self.history.position,
            transcript: Some(self.transcript.position),
            size: Some(self.terminal.size()),
        }
    }

    fn save_screen(&mut self) -> bool {
        self.saved = Instant::now();
        let written = files::write_json(Path::new(SNAPSHOT), &self.snapshot());
        let is_saved = written.is_ok();
        self.note(written);
        is_saved
    }

    /// The screen is saved now too, in case the holder is killed.
    pub fn rest(&mut self) {
        self.save_screen();
        let shown = question::on_screen(&self.terminal.rows(), self.cursor);
        // An answer of Enter alone leaves the question as the last line.
        let is_answered = self.cursor == Cursor::Below && shown == self.asked;
        self.asked.clone_from(&shown);
        let question = shown.filter(|_| !is_answered).map(|text| (now(), text));
        self.update(|progress| progress.question = question);
    }

    pub fn has_finished(&self) -> bool {
        self.progress.ended.is_some()
    }

    pub fn finish(&mut self, exit: Exit) {
        // The last lines matter most, so on a full disk the raw output makes room for them.
        if !self.save_screen() && self.transcript.erase().is_ok() {
            self.save_screen();
        }
        self.update(|progress| progress.ended = Some((now(), exit)));
    }
}
