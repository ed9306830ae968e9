//! What is stored about a task. Its environment never is.

use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::log::Position;
use crate::{Origin, files};

/// The version of a task's whole folder.
pub const FORMAT: u32 = 1;
pub const RECORD: &str = "record.json";
pub const PROGRESS: &str = "progress.json";
pub const SNAPSHOT: &str = "screen.json";
pub const LOCK: &str = "lock";
pub const HISTORY: &str = "history";
pub const TRANSCRIPT: &str = "transcript";
/// Bounds a history whose lines never end.
pub const HISTORY_BYTES: u64 = 64 << 20;

const ID_LETTERS: &[u8] = b"abcdefghjkmnpqrstuvwxyz23456789";
const ID_LENGTH: usize = 6;

/// A duration, or a time since the Unix epoch.
pub type Millis = u64;

pub fn now() -> Millis {
    millis(SystemTime::now()).unwrap_or(0)
}

pub fn millis(time: SystemTime) -> Option<Millis> {
    time.duration_since(UNIX_EPOCH).ok().map(|elapsed| elapsed.as_millis() as Millis)
}

pub fn new_id() -> String {
    (0..ID_LENGTH).flat_map(|_| fastrand::choice(ID_LETTERS)).map(|letter| char::from(*letter)).collect()
}

pub fn is_id(name: &str) -> bool {
    name.len() == ID_LENGTH && name.bytes().all(|letter| ID_LETTERS.contains(&letter))
}

pub fn ids_in(folder: &Path) -> impl Iterator<Item = String> {
    let names = folder.read_dir().into_iter().flatten().flatten().flat_map(|entry| entry.file_name().into_string());
    names.filter(|name| is_id(name))
}

pub fn socket_name(id: &str) -> String {
    format!("{id}.sock")
}

/// Whether a holder writes a file of this name.
pub fn is_task_file(name: &str) -> bool {
    match name.split_once('.') {
        Some((HISTORY | TRANSCRIPT, segment)) => segment.parse::<u64>().is_ok(),
        // The first release named its drafts so.
        Some(("record" | "screen", "draft")) => true,
        _ => [RECORD, PROGRESS, SNAPSHOT, LOCK].contains(&name) || name.starts_with(zentry_atomic::DRAFT_PREFIX),
    }
}

/// The facts about a task that are written once, at its start.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub format: u32,
    pub id: String,
    pub command: Vec<String>,
    pub cwd: PathBuf,
    pub started: Millis,
    pub socket: PathBuf,
    pub limits: Limits,
    pub starter: Starter,
    /// Absent from the tasks of the first release.
    pub origin: Option<Origin>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    pub history_lines: u64,
    pub transcript_bytes: u64,
    pub size: Size,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Size {
    pub cols: u16,
    pub rows: u16,
}

impl Size {
    pub const LARGEST: u16 = 1000;

    pub(crate) fn clamped(self) -> Self {
        Self { cols: self.cols.clamp(2, Self::LARGEST), rows: self.rows.clamp(2, Self::LARGEST) }
    }
}

/// Who asked for the task. It is only kept here, for others to make sense of.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Starter {
    /// Each process's id and start time, the nearest first.
    pub ancestors: Vec<(u32, u64)>,
    pub thread: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub holder: u32,
    pub pid: u32,
    /// When it rang the bell, if nobody has attached or typed since.
    pub bell: Option<Millis>,
    /// What it asks, and since when, if it has gone quiet at a question.
    pub question: Option<(Millis, String)>,
    pub ended: Option<(Millis, Exit)>,
    /// Why some output could not be stored.
    pub fault: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exit {
    Code(i32),
    Signal(i32),
}

impl Exit {
    /// The exit status as a shell would give it.
    pub fn status(self) -> i32 {
        match self {
            Self::Code(code) => code,
            Self::Signal(signal) => signal.saturating_add(128),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    Running,
    Completed {
        at: Millis,
        exit: Exit,
    },
    /// Its holder died, so how it ended is not known.
    Lost,
}

/// The screen, and how far the logs had got when it looked so.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Snapshot {
    pub screen: String,
    /// What follows the history: the main screen, with wrapped rows joined.
    pub rest: String,
    pub history: Position,
    pub transcript: Option<Position>,
    pub size: Option<Size>,
}

impl Record {
    pub(crate) fn load(folder: &Path) -> Result<Self> {
        let shown = folder.display();
        ensure!(folder.symlink_metadata().is_ok_and(|found| found.is_dir()), "{shown} is not a folder; remove it");
        let stored: serde_json::Value = files::read_json(&folder.join(RECORD))?;
        let damaged = || format!("{shown} is damaged; remove it");
        let format = stored["format"].as_u64().with_context(damaged)?;
        ensure!(
            format == u64::from(FORMAT),
            "{shown} has format {format}, not {FORMAT}; use the release that started it"
        );
        let record: Self = serde_json::from_value(stored).ok().with_context(damaged)?;
        let is_its_own = is_id(&record.id) && folder.file_name().is_some_and(|name| *name == *record.id);
        ensure!(is_its_own, "{shown} holds a record whose id is not the folder's name; remove it");
        Ok(record)
    }
}
