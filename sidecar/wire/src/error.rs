//! Errors with codes that scripts can rely on.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    Usage,
    BadRequest,
    RequestTooLarge,
    TargetNotFound,
    TargetAmbiguous,
    NothingWaiting,
    NoClient,
    UnknownAgent,
    BadManifest,
    BadRecording,
    BadTranscript,
    BadConfig,
    NoIntegration,
    BadSettings,
    SettingsNotWritable,
    ForkUnsupported,
    ResumeUnsupported,
    ConversationUnknown,
    ConversationUnconfirmed,
    BypassUnconfirmed,
    FolderMissing,
    ProgramMissing,
    WorktreeFailed,
    ZellijUnavailable,
    SidecarUnavailable,
    TaskNotFound,
    TaskAmbiguous,
    TaskNotStarted,
    RemoteNotFound,
    RemoteUnavailable,
    RemoteLoginRefused,
    RemoteZentryMissing,
    RemoteVersionGap,
    /// Anything else, including codes from a later release.
    #[serde(other)]
    Failed,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Error {
    pub code: Code,
    pub message: String,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
