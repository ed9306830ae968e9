//! What is stored about a task. Its environment never is.

use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The version of a task's whole folder.
pub const FORMAT: u32 = 1;
pub const RECORD: &str = "record.json";
pub const PROGRESS: &str = "progress.json";
pub const SNAPSHOT: &str = "screen.json";
pub const LOCK: &str = "lock";
pub const HISTORY: &str = "history";
pub const TRANSCRIPT: &str = "transcript";

/// A duration, or a time since the Unix epoch.
pub type Millis = u64;

pub fn now() -> Millis {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_millis() as Millis)
}

/// What never changes.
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
    /// It has printed nothing for a while.
    pub quiet: bool,
    /// When it rang the bell, if nobody has attached or typed since.
    pub bell: Option<Millis>,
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
    /// As a shell would give it.
    pub fn status(self) -> i32 {
        match self {
            Self::Code(code) => code,
            Self::Signal(signal) => 128 + signal,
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

/// The screen, and how far the history had got when it looked so.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Snapshot {
    pub screen: String,
    /// What follows the history: the main screen, with wrapped rows joined.
    pub rest: String,
    pub history: crate::log::Position,
}

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let parse = || anyhow::Ok(serde_json::from_slice(&std::fs::read(path)?)?);
    parse().with_context(|| format!("cannot read {}", path.display()))
}

pub fn write(path: &Path, value: &impl Serialize) -> std::io::Result<()> {
    let draft = path.with_extension("draft");
    std::fs::write(&draft, serde_json::to_vec(value)?)?;
    std::fs::rename(draft, path)
}

impl Record {
    pub(crate) fn load(folder: &Path) -> Result<Self> {
        let stored: serde_json::Value = read(&folder.join(RECORD))?;
        let (format, shown) = (&stored["format"], folder.display());
        ensure!(*format == FORMAT, "{shown} has format {format}, not {FORMAT}; use the release that started it");
        serde_json::from_value(stored).with_context(|| format!("{shown} is damaged; remove it"))
    }
}
