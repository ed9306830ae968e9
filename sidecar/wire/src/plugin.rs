//! Messages between the sidecar and the plugin's instances, carried by Zellij's pipes.
//!
//! Zellij charges for every byte, so rows are compact and only changed ones are sent.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

pub use crate::history::{Consent, History, Past, Question, Search, UserAction};
use crate::quota::Meter;
pub use crate::row::{Gauge, Row, TASKS_GROUP, TaskOf};
pub use crate::row_git::{RowGit, RowOverlap};
use crate::{Action, Error, Millis};

/// The name of the sidecar's messages, and the id of the pipe that carries reports back.
pub const PIPE: &str = "zentry";
/// The name of a key binding's message; its payload is a [`KeyAction`]'s name.
pub const KEY_PIPE: &str = "zentry-key";
/// The plugin configuration key whose value is a [`Role`]'s name.
pub const ROLE: &str = "role";
/// The plugin configuration key that marks a switcher which opens in place of a pane. Zellij drops `in_place`.
pub const IN_PLACE: &str = "covers_pane";
/// A shown instance hears from a live sidecar at least this often.
pub const HEARTBEAT: Millis = 1500;
/// Or this often, after a [`PluginCommand::Resting`].
pub const RESTING_HEARTBEAT: Millis = 15_000;

/// One [`PluginEvent::SessionChanged`] stands for the changes of this long after it, too. Zellij is busy meanwhile, and a
/// person waits for it.
pub const LAYOUT_DELAY: Millis = 50;

/// A hold on a pane is renewed this often, and lapses after a few times as long.
pub const HOLD_RENEWAL: Millis = 500;
/// Ends a hold on the pane that it is pressed in.
pub const TAKE_BACK_KEY: &str = "Ctrl x";

/// What `zentry sidecar start --unless-stopped` fails with after `zentry sidecar stop`.
pub const STOPPED_ON_PURPOSE: &str = "the sidecar was stopped on purpose";

/// One of Zellij's permissions.
#[derive(Debug, Clone, Copy)]
pub struct Permission {
    pub name: &'static str,
    /// What it lets a plugin do, which is more than Zentry uses it for.
    pub allows: &'static str,
}

/// Must always be requested as a whole: each grant replaces the one before.
pub const PERMISSIONS: [Permission; 8] = [
    Permission { name: "ReadApplicationState", allows: "read the session's tabs, panes and settings" },
    Permission { name: "ChangeApplicationState", allows: "move the focus, and change panes and tabs" },
    Permission { name: "RunCommands", allows: "run commands" },
    Permission { name: "ReadCliPipes", allows: "exchange messages with programs outside Zellij" },
    Permission { name: "Reconfigure", allows: "bind keys, and change Zellij's settings" },
    Permission { name: "OpenTerminalsOrPlugins", allows: "open panes" },
    // For the letter after the leader, right clicks in an open switcher, and to hold typing off a locked pane.
    Permission { name: "InterceptInput", allows: "see and intercept every key and click" },
    // Typing through Zellij's socket would scroll the user's own pane back to its end.
    Permission { name: "WriteToStdin", allows: "type into any pane" },
];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    #[default]
    Sidebar,
    /// A sidebar opened over a session that has none.
    Floating,
    Switcher,
    /// Never seen: it holds the key bindings.
    Keys,
}

impl Role {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn named(name: &str) -> Option<Self> {
        [Self::Sidebar, Self::Floating, Self::Switcher, Self::Keys]
            .into_iter()
            .find(|role| role.name().eq_ignore_ascii_case(name))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum KeyAction {
    /// Waits for the letter of another action.
    Leader,
    Switcher,
    Next,
    Fork,
    History,
    /// Returns to where the client was before it last jumped.
    Back,
    New,
    /// Shrinks the sidebar, or widens it again.
    Sidebar,
}

impl KeyAction {
    pub const ALL: [Self; 8] =
        [Self::Leader, Self::Switcher, Self::Next, Self::Fork, Self::History, Self::Back, Self::New, Self::Sidebar];

    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Binding {
    pub action: KeyAction,
    /// As Zellij's configuration spells it.
    pub key: String,
}

impl Binding {
    /// A lone character is pressed after the leader, and is not bound in Zellij.
    pub fn follows_leader(&self) -> bool {
        self.key.chars().count() == 1
    }
}

/// All that is pressed for an action, such as `Shift F5 a`.
pub fn key_sequence(bindings: &[Binding], action: KeyAction) -> Option<String> {
    let binding = bindings.iter().find(|binding| binding.action == action)?;
    if !binding.follows_leader() {
        return Some(binding.key.clone());
    }
    let leader = bindings.iter().find(|binding| binding.action == KeyAction::Leader)?;
    Some(format!("{} {}", leader.key, binding.key))
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// What an instance needs besides the rows.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Context {
    pub session: String,
    /// The row that this instance's client has in focus.
    pub focused: Option<String>,
    pub warnings: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub meters: Vec<Meter>,
    /// The sidebars list past conversations too.
    pub all: bool,
    /// How many agents wait to be restored to this session.
    pub returning: usize,
    /// The same for the first few other sessions, by name.
    #[serde(skip_serializing_if = "is_default")]
    pub returning_elsewhere: Vec<(String, usize)>,
    /// The names of the groups that are folded.
    #[serde(skip_serializing_if = "is_default")]
    pub folded: Vec<String>,
    pub keys: Vec<Binding>,
    /// This instance's client has pressed the leader.
    #[serde(skip_serializing_if = "is_default")]
    pub awaits_letter: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Update {
    /// Forget the rows held so far.
    #[serde(skip_serializing_if = "is_default")]
    pub reset: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub rows: Vec<Row>,
    #[serde(skip_serializing_if = "is_default")]
    pub gone: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub context: Option<Context>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preview {
    pub id: String,
    pub lines: Vec<String>,
    /// Labels and values.
    pub details: Vec<(String, String)>,
    /// The memory of all agents together, such as `2.4 GB`.
    pub total_memory: Option<String>,
}

/// The settings that the switcher edits.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub sound_done: bool,
    pub sound_blocked: bool,
    pub volume_percent: u8,
    pub desktop_notices: bool,
    pub require_id: bool,
    pub require_type: bool,
    pub allow_answers: bool,
    /// A program that shows desktop notices is installed.
    pub has_notifier: bool,
    pub sidebar_width: u16,
    pub sidebar_on_right: bool,
    /// One for each agent that has hooks.
    pub integrations: Vec<Integration>,
    pub keys: Vec<Binding>,
}

pub const SIDEBAR_WIDTHS: std::ops::RangeInclusive<u16> = 4..=120;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Integration {
    pub agent: String,
    pub installed: bool,
    /// The agent's settings file, which the hooks go in.
    pub file: String,
}

/// The text of one of the switcher's boxes, which has not been sent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Draft {
    pub key: String,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Setting {
    SoundDone(bool),
    SoundBlocked(bool),
    VolumePercent(u8),
    DesktopNotices(bool),
    RequireId(bool),
    RequireType(bool),
    AllowAnswers(bool),
    SidebarWidth(u16),
    SidebarOnRight(bool),
    Key(Binding),
    Integration { agent: String, on: bool },
}

/// Takes a past conversation off the history, or puts it back.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hide {
    pub key: String,
    pub hidden: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TestSound {}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CheckIntegrations {}

/// Where the switcher starts.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Intent {
    #[default]
    Inbox,
    Help,
    Rename(String),
    History,
    Launch,
    Ask(Question),
    Row(String, RowIntent),
}

/// What the switcher does with a row, once it has selected it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RowIntent {
    Read,
    Reply,
    /// Adds it to the rows that one prompt is to go to, or takes it out.
    Mark,
    Question,
    Queue,
    Handover,
    Close,
    Explain,
}

/// From the sidecar to an instance.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PluginCommand {
    /// To every instance, from a sidecar that has just linked: say what you are.
    RollCall,
    /// An empty one is the heartbeat.
    Update(Update),
    /// A heartbeat that the next follows slowly. Nothing works, and nothing has changed for a minute.
    Resting,
    Preview(Preview),
    History(History),
    Settings(Settings),
    /// The oldest first.
    Drafts(Vec<Draft>),
    /// The outcome of a [`PluginEvent::Request`]. The result is JSON, which only its asker can read.
    Response {
        ticket: u32,
        result: Result<String, Error>,
    },
    /// A line for the user, shown for a moment.
    Say(String),
    /// Move this instance's client. `session` is set when it is another one; `tab` counts from 0.
    Jump {
        session: Option<String>,
        tab: u32,
        pane: Option<u32>,
    },
    /// Start an instance of the plugin at `url`.
    Launch {
        role: Role,
        url: String,
    },
    /// Run a command in a floating pane, or else in place of the focused one.
    Float {
        title: String,
        argv: Vec<String>,
        in_place: bool,
    },
    Start(Intent),
    Bind(Vec<Binding>),
    /// Hold this client's typing off a pane for a moment more, or no longer.
    Hold {
        pane: u32,
        on: bool,
    },
    Type {
        pane: u32,
        text: String,
    },
    /// Ask Zellij for the first process of each of these terminal panes.
    FindPids(Vec<u32>),
    /// Give a tab the swap layouts of this layout, if this instance's client is in it.
    SetSwapLayouts {
        tab: u32,
        layout: String,
    },
    /// Have Zellij load the plugin's file again.
    Reload,
    Close,
}

/// From an instance to the sidecar.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub plugin: u32,
    pub client: u32,
    pub role: Role,
    pub event: PluginEvent,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PluginEvent {
    /// Shown, and in need of every row.
    Shown,
    Hidden,
    /// Something has changed in the session's tabs or panes.
    #[serde(rename = "stirred")]
    SessionChanged,
    Closed,
    Jump(String),
    Act(String, Action),
    Key(KeyAction),
    /// The leader was followed by another key than an action's, or by none in time.
    LeaderCancelled,
    OpenSwitcher(Intent),
    /// Keep sending this row's screen and details, cut to this size.
    Preview {
        id: Option<String>,
        lines: usize,
        columns: usize,
    },
    /// Keep sending these past conversations, or with `None` stop.
    History(Option<Search>),
    /// Whether the client is Zellij's web client.
    InBrowser(bool),
    Hide {
        key: String,
        hidden: bool,
    },
    Do(UserAction),
    /// Calls a method for its result. If it fails, `draft` is kept.
    Request {
        ticket: u32,
        call: serde_json::Value,
        draft: Option<Draft>,
    },
    /// Keep this, or if it is empty forget the one with its key.
    Draft(Draft),
    /// Send the drafts that are kept.
    LoadDrafts,
    Set(Setting),
    TestSound,
    /// The outcome of an [`PluginCommand::Hold`].
    Holding(u32),
    /// A key that was meant for this pane went nowhere.
    HeldOff(u32),
    TakeBack(u32),
    /// The outcome of [`PluginCommand::FindPids`]: panes and their pids.
    Pids(Vec<(u32, u32)>),
    /// The outcome of [`PluginCommand::SetSwapLayouts`]. It fails if the client has left the tab.
    SwapLayoutsSet {
        succeeded: bool,
    },
    /// The outcome of an [`PluginCommand::Type`].
    Typed,
    /// The outcome of [`PluginCommand::Bind`]: the keys that are bound, and those left to the user.
    Bound {
        keys: Vec<String>,
        taken: Vec<String>,
    },
}
