//! Errors with codes that scripts can rely on.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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
    NoRepository,
    NoTurn,
    GitFailed,
    WorktreeNotFound,
    WorktreeRefused,
    ZellijUnavailable,
    SidecarUnavailable,
    TaskNotFound,
    TaskAmbiguous,
    TaskNotStarted,
    Timeout,
    TooManyCallers,
    BadRegex,
    BadPrompt,
    NameTaken,
    NoAgent,
    AgentBlocked,
    AgentNotReady,
    AgentExited,
    AgentFailed,
    DraftPresent,
    PaneScrolled,
    PaneExited,
    PaneLocked,
    ControlTaken,
    OwnPane,
    PromptUnsupported,
    PromptNotStarted,
    TurnInterrupted,
    QueueFull,
    NotQueued,
    NotLimited,
    ResetUnknown,
    NotWorking,
    InterruptUnsupported,
    InterruptNotTaken,
    NothingClosed,
    ParkRefused,
    NoDialog,
    DialogChanged,
    AnswerUnsupported,
    AnswerNotTaken,
    AnswersOff,
    ConfirmationNeeded,
    CallerRequired,
    CallerMismatch,
    CallerNotFound,
    FocusFailed,
    RemoteNotFound,
    RemoteUnavailable,
    RemoteLoginRefused,
    RemoteZentryMissing,
    RemoteVersionGap,
    /// Anything else, including codes from a later release.
    #[serde(other)]
    Failed,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Error {
    pub code: Code,
    pub message: String,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    pub fn too_large() -> Self {
        Self::new(Code::RequestTooLarge, "a request is at most 1 MiB; send a shorter one")
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
