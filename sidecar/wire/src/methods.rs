//! The one table of methods. It gives [`Request`], the schema, each method's [`Policy`] and the sidecar's router.

use schemars::{JsonSchema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Entry, Snapshot, caller, conversation, git, hook, launch, parking, plugin, queue, quota, remote, request, script,
    sidebar, start, status, stop, worktree,
};

/// Hands the table to another macro. A row is `"name" Variant(Params) -> Result: Caller, Timing, Reach;`.
///
/// Internal methods are for the plugin and for other features. The socket does not offer them.
#[macro_export]
macro_rules! method_table {
    ($with:ident) => {
        $with! {
            public {
                "status" Status(request::Status) -> Snapshot: Anyone, Brief, Forwarded;
                "explain" Explain(request::Explain) -> status::Explanation: Anyone, Brief, Forwarded;
                "screen" Screen(request::ReadScreen) -> status::Screen: Anyone, Brief, Forwarded;
                "focus" Focus(request::Focus) -> Entry: Anyone, Brief, Local;
                "back" Back(request::Back) -> Entry: Anyone, Brief, Local;
                "sidebar" Sidebar(sidebar::ChangeSidebar) -> sidebar::Sidebar: Anyone, Brief, Local;
                "rerun" Rerun(request::Rerun) -> Entry: Admitted, Brief, Forwarded;
                "act" Act(request::Act) -> Entry: Anyone, Brief, Forwarded;
                "open" Open(request::Open) -> request::Opened: Anyone, Brief, Local;
                "report" Report(request::Report) -> Entry: Anyone, Brief, Local;
                "fork" Fork(launch::Fork) -> launch::Launched: Anyone, Brief, Forwarded;
                "resume" Resume(launch::Resume) -> launch::Launched: Anyone, Brief, Local;
                "restore" Restore(launch::Restore) -> launch::Restored: Anyone, Brief, Local;
                "claim" Claim(launch::Claim) -> Value: Anyone, Brief, Local;
                "pane_status" PaneStatus(request::PaneStatus) -> Entry: Located, Brief, Forwarded;
                "read" Read(script::Read) -> script::Text: Admitted, Brief, Forwarded;
                "send" Send(script::Typing) -> script::Sent: Admitted, Brief, Forwarded;
                "lock" Lock(script::Lock) -> script::Lease: Admitted, Brief, Forwarded;
                "unlock" Unlock(script::Unlock) -> script::Lease: Admitted, Brief, Forwarded;
                "wait_output" WaitOutput(script::WaitOutput) -> script::Found: Admitted, Waits, Forwarded;
                "wait_status" WaitStatus(script::WaitStatus) -> Entry: Admitted, Waits, Forwarded;
                "events" Events(script::Subscription) -> script::Event: Admitted, Waits, Forwarded;
                "start" Start(script::Start) -> script::Prompted: Admitted, Waits, Forwarded;
                "launch_options" LaunchOptions(start::ListLaunchOptions) -> start::LaunchOptions: Located, Brief, Forwarded;
                "folders" Folders(start::FolderQuery) -> start::Folders: Anyone, Brief, Forwarded;
                "prompt" Prompt(script::Prompt) -> script::Prompted: Admitted, Waits, Forwarded;
                "last_answer" LastAnswer(script::LastAnswer) -> script::Prompted: Admitted, Brief, Forwarded;
                "queue" Queue(queue::ListQueue) -> queue::Queued: Admitted, Brief, Forwarded;
                "queue_edit" QueueEdit(queue::EditQueued) -> queue::Queued: Admitted, Brief, Forwarded;
                "queue_drop" QueueDrop(queue::DropQueued) -> queue::Queued: Admitted, Brief, Forwarded;
                "queue_resume" QueueResume(queue::ResumeQueue) -> queue::Queued: Admitted, Brief, Forwarded;
                "continue" Continue(quota::ContinueAtReset) -> Entry: Admitted, Brief, Forwarded;
                "interrupt" Interrupt(stop::Interrupt) -> Entry: Admitted, Brief, Forwarded;
                "close" Close(stop::Close) -> stop::Closed: Admitted, Brief, Forwarded;
                "reopen" Reopen(stop::Reopen) -> launch::Launched: Admitted, Brief, Forwarded;
                "park" Park(parking::Park) -> Entry: Admitted, Brief, Forwarded;
                "park_idle" ParkIdle(parking::ParkIdle) -> parking::ParkedIdle: Admitted, Brief, Forwarded;
                "wake" Wake(parking::Wake) -> Entry: Admitted, Waits, Forwarded;
                "unpark" Unpark(parking::Unpark) -> (): Anyone, Brief, Local;
                "question" Question(script::ReadDialog) -> script::Dialog: Admitted, Brief, Forwarded;
                "answer" Answer(script::Answer) -> script::Dialog: Admitted, Brief, Forwarded;
                "handover" HandOver(conversation::HandOver) -> conversation::Handover: Admitted, Waits, Forwarded;
                "search" SearchText(conversation::SearchText) -> conversation::SearchResult: Anyone, Waits, Forwarded;
                "usage_today" UsageToday(conversation::UsageToday) -> conversation::DayTotal: Anyone, Waits, Local;
                "review" Review(git::ReadReview) -> git::Review: Anyone, Waits, Forwarded;
                "review_mark" ReviewMark(git::MarkReview) -> (): Anyone, Brief, Forwarded;
                "worktrees" Worktrees(worktree::ListWorktrees) -> worktree::Worktrees: Located, Brief, Forwarded;
                "worktree_remove" WorktreeRemove(worktree::RemoveWorktree) -> worktree::RemovedWorktree: Admitted, Brief, Forwarded;
                "worktree_undo" WorktreeUndo(worktree::UndoWorktree) -> worktree::RestoredWorktree: Admitted, Brief, Forwarded;
                "worktree_setup" WorktreeSetup(worktree::SetUpWorktree) -> worktree::WorktreeSetup: Located, Brief, Forwarded;
                "callers" Callers(caller::ListCallers) -> caller::Callers: Anyone, Brief, Local;
                "focus_caller" FocusCaller(caller::FocusCaller) -> caller::Caller: Located, Brief, Local;
                "remote" Remote(remote::Query) -> remote::QueryResult: Anyone, Brief, Local;
                "feed" Feed(remote::Feed) -> remote::Up: Anyone, Waits, Local;
                "health" Health(request::CheckHealth) -> request::Health: Anyone, Brief, Local;
                "hook" Hook(hook::Hook) -> (): Anyone, Unanswered, Local;
                "stop" Stop(request::Stop) -> (): Anyone, Immediate, Local;
            }
            internal {
                "launch" Launch(launch::LaunchFresh) -> launch::Launched: Located, Brief, Local;
                "renamed" Renamed(launch::Renamed) -> (): Anyone, Brief, Local;
                "take_back" TakeBack(caller::TakeBack) -> (): Anyone, Brief, Local;
                "history" History(plugin::Search) -> plugin::History: Anyone, Brief, Local;
                "hide" Hide(plugin::Hide) -> Option<String>: Anyone, Brief, Local;
                "set" Set(plugin::Setting) -> Option<String>: Anyone, Brief, Local;
                "test_sound" TestSound(plugin::TestSound) -> String: Anyone, Brief, Local;
                "check_integrations" CheckIntegrations(plugin::CheckIntegrations) -> (): Anyone, Brief, Local;
            }
        }
    };
}

/// Implemented by a method's params.
pub trait Method: Serialize {
    const NAME: &str;
    const POLICY: Policy;
    type Result: Serialize + DeserializeOwned;

    /// As it is written on the socket.
    fn request(&self) -> Value {
        json!({"method": Self::NAME, "params": self})
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Policy {
    pub caller: CallerCheck,
    pub timing: Timing,
    pub reach: Reach,
}

/// How much must be known of the caller. Each includes the one before.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum CallerCheck {
    Anyone,
    /// Its pane is looked up by its ancestry.
    Located,
    /// What it says of itself has passed the user's rules for callers.
    Admitted,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Timing {
    /// Served at once, even past the limit on callers. Its sender has already gone.
    Unanswered,
    /// Served at once, even past the limit on callers.
    Immediate,
    /// Carried out even if its caller leaves, or the sidecar is asked to stop.
    Brief,
    /// May take for ever, and is cancelled when its caller leaves.
    Waits,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Local,
    /// Sent to another machine when its `target` is there.
    Forwarded,
}

macro_rules! define {
    (public { $($public:tt)* } internal { $($internal:tt)* }) => {
        define!(@request [$($public)*] [$($internal)*]);
        define!(@methods $($public)* $($internal)*);
    };
    (@request
        [$($name:literal $variant:ident($params:ty) -> $result:ty: $($policy:ident),*;)*]
        [$($own_name:literal $own:ident($own_params:ty) -> $own_result:ty: $($own_policy:ident),*;)*]
    ) => {
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(tag = "method", content = "params", deny_unknown_fields)]
        pub enum Request {
            $(#[serde(rename = $name)] $variant($params),)*
            $(#[serde(rename = $own_name)] #[schemars(skip)] $own($own_params),)*
        }

        impl Request {
            /// `None` for an internal method.
            pub fn socket_policy(&self) -> Option<Policy> {
                match self {
                    $(Self::$variant(_) => Some(<$params>::POLICY),)*
                    $(Self::$own(_) => None,)*
                }
            }
        }

        pub(crate) fn result_schemas(types: &mut SchemaGenerator) -> Value {
            Value::from_iter([$(($name, types.subschema_for::<$result>())),*])
        }
    };
    (@methods $($name:literal $variant:ident($params:ty) -> $result:ty: $caller:ident, $timing:ident, $reach:ident;)*) => {
        $(impl Method for $params {
            const NAME: &str = $name;
            const POLICY: Policy = Policy { caller: CallerCheck::$caller, timing: Timing::$timing, reach: Reach::$reach };
            type Result = $result;
        })*
    };
}

method_table!(define);
