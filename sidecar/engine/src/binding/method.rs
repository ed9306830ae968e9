//! The ways in which a manifest can say that a process is tied to its conversation.

use serde::Deserialize;
use zentry_wire::Millis;

use crate::manifest::{Manifest, Pattern};

/// A `[[binding]]`. Paths are within the manifest's `[home]`.
#[derive(Debug, Clone, Deserialize)]
#[serde(tag = "method", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Method {
    /// A field of the manifest's `[status_file]`.
    StatusFile { field: String },
    /// The same field, read from the status file of the background job that the process shows.
    BackgroundJob(Box<JobFiles>),
    /// A JSON list, in which the last entry with the process's pid names it.
    PidList { path: String, pid: String, field: String },
    /// The last match in a log that the process holds open.
    ProcessLog { file: Pattern, regex: Pattern },
    /// The path of the only such file that the process holds open.
    OpenFile { file: Pattern },
    /// The command line of a process that has just started.
    Argument { regex: Pattern, unless: Option<Pattern> },
    /// A query for `(id, time)` rows, given `:pid` and `:since`. It counts when there is just one.
    /// The variable `env` moves the database out of the home.
    LogDatabase { path: String, query: String, env: Option<String> },
    /// Asks the agent's daemon which thread talks to the process's port.
    AppServer { socket: String, server: String, locks: String },
    /// A turn starts in one pane and one transcript together, or up to `late_ms` later in the transcript.
    Turn {
        #[serde(default)]
        late_ms: Millis,
    },
    /// The window title is the conversation's.
    Title,
    /// The conversation was created this soon after the process.
    StartTime { within_ms: Millis },
    /// Text that the agent prints as it leaves a conversation. Its group, if any, names the next.
    Reset { regex: Pattern },
    /// Text that shows while the user chooses a conversation, which may be the same one.
    Picker { regex: Pattern },
}

/// Where an agent tells of the conversations that it runs in background processes. See `docs/conversations.md`.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct JobFiles {
    pub pid: String,
    pub id: String,
    pub unwatched: String,
    pub moved_to: String,
    pub viewers: String,
    pub attached: String,
    pub record: String,
    pub resumes: String,
    pub moved_from: String,
    pub title: Vec<String>,
    pub folder: String,
    pub spare: String,
    pub attach: Vec<String>,
}

impl JobFiles {
    /// The arguments that show a job in a terminal.
    pub fn attach_to(&self, job: &str) -> Vec<String> {
        self.attach.iter().map(|word| word.replace("{job}", job)).collect()
    }

    pub fn of(manifest: &Manifest) -> Option<&Self> {
        manifest.binding.iter().rev().find_map(|method| match method {
            Method::BackgroundJob(files) => Some(&**files),
            _ => None,
        })
    }
}

impl Method {
    pub fn patterns(&self) -> Vec<&Pattern> {
        match self {
            Self::ProcessLog { file, regex } => vec![file, regex],
            Self::Argument { regex, unless } => [regex].into_iter().chain(unless).collect(),
            Self::OpenFile { file: regex } | Self::Reset { regex } | Self::Picker { regex } => vec![regex],
            _ => Vec::new(),
        }
    }

    /// The field of a status file that names the conversation.
    pub fn status_field(&self) -> Option<&String> {
        if let Self::StatusFile { field } = self { Some(field) } else { None }
    }

    /// Whether it compares the pane with the store's recent conversations.
    pub fn needs_recent(&self) -> bool {
        matches!(self, Self::Turn { .. } | Self::Title | Self::StartTime { .. })
    }
}
