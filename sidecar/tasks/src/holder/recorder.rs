//! Keeps a task's files up to date. A write that fails is noted, and the command runs on.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::terminal::Terminal;
use crate::log::Log;
use crate::record::{self, HISTORY, PROGRESS, SNAPSHOT, Snapshot, TRANSCRIPT};
use crate::{Exit, Limits, Progress, Size, now};

/// Progress is padded to this and overwritten in place, so that a full disk still has room for the exit status.
const PROGRESS_BYTES: usize = 512;
/// Bounds a history whose lines never end.
const HISTORY_BYTES: u64 = 64 << 20;

pub struct Recorder {
    pub terminal: Terminal,
    /// Counts changes to the screen.
    pub frame: u64,
    pub viewers: usize,
    folder: PathBuf,
    history: Log,
    transcript: Log,
    progress: Progress,
    progress_file: File,
}

impl Recorder {
    pub fn create(folder: &Path, limits: Limits) -> io::Result<Self> {
        let recorder = Self {
            terminal: Terminal::new(limits.size.clamped()),
            frame: 0,
            viewers: 0,
            folder: folder.to_owned(),
            history: Log::create(folder.join(HISTORY), limits.history_lines, HISTORY_BYTES)?,
            transcript: Log::create(folder.join(TRANSCRIPT), u64::MAX, limits.transcript_bytes)?,
            progress: Progress::default(),
            progress_file: File::create(folder.join(PROGRESS))?,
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
        self.terminal.process(output);
        self.collect()
    }

    pub fn resize(&mut self, size: Size) {
        self.terminal.resize(size);
        self.collect();
    }

    fn collect(&mut self) -> Vec<u8> {
        self.frame += 1;
        let effects = self.terminal.take_effects();
        let written = self.history.append(effects.scrolled.as_bytes());
        self.note(written);
        let unheard = effects.rang && self.viewers == 0;
        self.update(|progress| (progress.quiet, progress.bell) = (false, progress.bell.or_else(|| unheard.then(now))));
        effects.replies.into_bytes()
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot { screen: self.terminal.rows(), rest: self.terminal.rest(), history: self.history.position }
    }

    fn save_screen(&mut self) {
        let written = record::write(&self.folder.join(SNAPSHOT), &self.snapshot());
        self.note(written);
    }

    /// The screen is saved now too, in case the holder is killed.
    pub fn rest(&mut self) {
        self.save_screen();
        self.update(|progress| progress.quiet = true);
    }

    pub fn finish(&mut self, exit: Exit) {
        self.save_screen();
        self.update(|progress| progress.ended = Some((now(), exit)));
    }
}
