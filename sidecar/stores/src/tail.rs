//! Follows one conversation, wherever it is kept.

use std::path::Path;

use anyhow::{Result, anyhow};
use zentry_engine::manifest::{Catalog, Verdict};
use zentry_engine::transcript::{Depth, Format, Lines, Observation, Storage, StoreLayout};
use zentry_wire::{Code, Error, Millis};

use super::database::Session;
use super::log::{self, CHUNK};
use super::quota::ToldWindow;
use super::transcript::Transcript;
use super::windows::Windows;
use super::{Conversation, Store, cannot_read, packed};

/// A request for approval that is younger than this may never be shown to the user.
const SILENT_APPROVAL: Millis = 500;

pub struct Tail {
    layout: StoreLayout,
    windows: Windows,
    source: Source,
    process_start: Millis,
}

enum Source {
    Transcript(Box<Transcript>),
    Session(Box<Session>),
}

impl Tail {
    pub(super) fn new(layout: StoreLayout, windows: Windows, conversation: &Conversation) -> Self {
        match layout.format.storage {
            Storage::Log => Self::of_log(layout, windows, &conversation.path),
            Storage::Database => Self {
                layout,
                windows,
                source: Source::Session(Session::new(conversation.clone()).into()),
                process_start: 0,
            },
        }
    }

    fn of_log(layout: StoreLayout, windows: Windows, path: &Path) -> Self {
        let transcript = Transcript::new(layout.format, Depth::Everything, path.into());
        Self { layout, windows, source: Source::Transcript(transcript.into()), process_start: 0 }
    }

    /// For a transcript of any known format, in a store or not.
    pub fn of_file(path: &Path, catalog: &Catalog) -> Result<Self, Error> {
        let refuse = |cause: String| Error::new(Code::BadTranscript, cannot_read(path, cause));
        let format = recognise(path).map_err(|error| refuse(error.to_string()))?;
        let path = std::path::absolute(path).map_err(|error| refuse(error.to_string()))?;
        // Of agents that share a format, the one whose home holds the file.
        let stores = Store::all(catalog, None).unwrap_or_default().into_iter();
        let store = stores
            .filter(|store| store.layout.format.name == format.name)
            .max_by_key(|store| (path.starts_with(&store.home), store.layout.lists_windows()));
        let (layout, windows) = match store {
            Some(store) => {
                let told = ToldWindow::of(&store, &path.file_stem().unwrap_or_default().to_string_lossy());
                (store.layout, store.windows.with_told(told))
            }
            None => (StoreLayout::bare(format), Windows::default()),
        };
        Ok(Self::of_log(layout, windows, &path))
    }

    /// What began before the agent's process did is no longer running, and says nothing of its state.
    pub fn since_process_start(self, process_start: Millis) -> Self {
        Self { process_start, ..self }
    }

    /// Reads what is new. After an error it can be polled again.
    pub fn poll(&mut self) -> Result<Observation> {
        self.poll_at(jiff::Timestamp::now().as_millisecond().unsigned_abs())
    }

    pub(super) fn poll_at(&mut self, now: Millis) -> Result<Observation> {
        let mut observation = self.read(false)?;
        if self.layout.format.logs_silent_approvals {
            observation
                .turn
                .take_if(|turn| turn.verdict == Verdict::Blocked && now.abs_diff(turn.at) < SILENT_APPROVAL);
        }
        Ok(observation)
    }

    /// As [`Self::poll`], and also reads a last line that has no line end.
    pub fn finish(mut self) -> Result<Observation> {
        self.read(true)
    }

    fn read(&mut self, finish: bool) -> Result<Observation> {
        match &mut self.source {
            Source::Transcript(transcript) => {
                transcript.catch_up(finish).map_err(|error| anyhow!(cannot_read(transcript.path(), error)))?;
                self.windows.apply(transcript.digest_mut());
                let mut observation = transcript.digest().observe(&self.layout, self.process_start);
                observation.edited = transcript.edited();
                observation.spending.extend(transcript.spent_by_subagents());
                transcript.skipped_by_subagents().for_each(|skipped| observation.skipped.add(skipped));
                Ok(observation)
            }
            Source::Session(session) => {
                session.catch_up(self.layout.format)?;
                self.windows.apply(&mut session.digest);
                Ok(session.digest.observe(&self.layout, self.process_start))
            }
        }
    }
}

fn recognise(path: &Path) -> Result<&'static Format> {
    let (mut lines, mut format, mut start) = (Lines::default(), None, Vec::new());
    let mut try_lines = |chunk: &[u8]| {
        lines.push(chunk, |line| format = format.or_else(|| Format::of_line(line?)));
        format.is_none()
    };
    packed::read_lines(path, &log::open(path)?, CHUNK, |chunk| {
        start.extend(chunk.iter().take(16 - start.len()));
        try_lines(chunk)
    })?;
    try_lines(b"\n");
    match start.as_slice() {
        // An empty transcript reads the same in every format.
        [] | [b'\n'] => Ok(Format::ALL[0]),
        b"SQLite format 3\0" => {
            Err(anyhow!("it is a database of many conversations; use `zentry usage --by conversation`"))
        }
        _ => format.ok_or_else(|| {
            anyhow!("no line of it is a known agent's JSON record in UTF-8; `zentry history --json` gives transcripts' paths")
        }),
    }
}
