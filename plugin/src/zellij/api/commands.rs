//! The messages that a plugin sends to Zellij.

use prost::{Message, Oneof};

use super::keymap::ModalKey;
use super::{Pair, PaneId};

#[derive(Clone, PartialEq, Message)]
pub struct Command {
    #[prost(int32, tag = "1")]
    pub name: i32,
    #[prost(
        oneof = "Payload",
        tags = "2, 3, 4, 10, 11, 12, 17, 32, 34, 35, 37, 38, 39, 43, 49, 63, 71, 86, 87, 88, 92, 123, 139, 160"
    )]
    pub payload: Option<Payload>,
}

#[derive(Clone, Copy)]
pub enum Name {
    Subscribe = 0,
    Unsubscribe = 1,
    SetSelectable = 2,
    GetPluginIds = 3,
    GetZellijVersion = 4,
    OpenCommandPaneFloating = 10,
    SwitchTabTo = 11,
    SetTimeout = 12,
    HideSelf = 16,
    SwitchToMode = 18,
    FocusTerminalPane = 60,
    RenameTerminalPane = 62,
    RenamePluginPane = 63,
    ReportCrash = 65,
    RequestPluginPermissions = 66,
    SwitchSession = 67,
    RunCommand = 71,
    CliPipeOutput = 78,
    CloseSelf = 85,
    Reconfigure = 87,
    WriteCharsToPaneId = 95,
    ReloadPlugin = 110,
    LoadNewPlugin = 111,
    RebindKeys = 112,
    ChangeFloatingPanesCoordinates = 117,
    InterceptKeyPresses = 143,
    ClearKeyPressesIntercepts = 144,
    GetPanePid = 173,
    GetFocusedPaneInfo = 183,
    GetPaneInfo = 188,
    OpenPluginPaneFloating = 209,
}

/// A message with a plain type is one whose only field has that type.
#[derive(Clone, PartialEq, Oneof)]
pub enum Payload {
    #[prost(message, tag = "2")]
    Subscribe(Subscription),
    #[prost(message, tag = "3")]
    Unsubscribe(Subscription),
    #[prost(bool, tag = "4")]
    Selectable(bool),
    #[prost(message, tag = "10")]
    CommandPane(CommandPane),
    #[prost(message, tag = "11")]
    Tab(u32),
    #[prost(message, tag = "12")]
    Seconds(f64),
    #[prost(message, tag = "17")]
    Mode(i32),
    #[prost(message, tag = "32")]
    Focus(Focus),
    #[prost(message, tag = "34")]
    TerminalName(NewName),
    #[prost(message, tag = "35")]
    PluginName(NewName),
    #[prost(string, tag = "37")]
    Crash(String),
    #[prost(message, tag = "38")]
    Permissions(Numbers),
    #[prost(message, tag = "39")]
    Session(SessionPlace),
    #[prost(message, tag = "43")]
    Run(Run),
    #[prost(message, tag = "49")]
    PipeOutput(Pair),
    #[prost(message, tag = "63")]
    Configuration(String),
    #[prost(message, tag = "71")]
    Typing(Typing),
    #[prost(message, tag = "86")]
    Reload(u32),
    #[prost(message, tag = "87")]
    HiddenPlugin(HiddenPlugin),
    #[prost(message, tag = "88")]
    Unbind(Unbind),
    #[prost(message, tag = "92")]
    Moves(Moves),
    #[prost(message, tag = "123")]
    PanePid(OnePane),
    #[prost(message, tag = "139")]
    PaneInfo(OnePane),
    #[prost(message, tag = "160")]
    PluginPane(PluginPane),
}

#[derive(Clone, PartialEq, Message)]
pub struct Numbers {
    #[prost(int32, repeated, tag = "1")]
    pub all: Vec<i32>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Subscription {
    #[prost(message, required, tag = "1")]
    pub topics: Numbers,
}

#[derive(Clone, PartialEq, Message)]
pub struct OnePane {
    #[prost(message, optional, tag = "1")]
    pub pane: Option<PaneId>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Focus {
    #[prost(uint32, tag = "1")]
    pub terminal: u32,
    #[prost(bool, tag = "2")]
    pub floats_if_hidden: bool,
}

#[derive(Clone, PartialEq, Message)]
pub struct NewName {
    #[prost(uint32, tag = "1")]
    pub id: u32,
    #[prost(string, tag = "2")]
    pub name: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct SessionPlace {
    #[prost(string, optional, tag = "1")]
    pub name: Option<String>,
    #[prost(uint32, optional, tag = "2")]
    pub tab: Option<u32>,
    #[prost(uint32, optional, tag = "3")]
    pub pane: Option<u32>,
    /// Must be set exactly when `pane` is.
    #[prost(bool, optional, tag = "4")]
    pub is_plugin: Option<bool>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Run {
    #[prost(string, repeated, tag = "1")]
    pub argv: Vec<String>,
    #[prost(string, tag = "3")]
    pub cwd: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct Typing {
    #[prost(string, tag = "1")]
    pub text: String,
    #[prost(message, required, tag = "2")]
    pub pane: PaneId,
}

#[derive(Clone, PartialEq, Message)]
pub struct Unbind {
    #[prost(message, repeated, tag = "2")]
    pub keys: Vec<ModalKey>,
}

#[derive(Clone, PartialEq, Message)]
pub struct HiddenPlugin {
    #[prost(string, tag = "1")]
    pub url: String,
    #[prost(message, required, tag = "2")]
    pub setting: Pair,
    #[prost(bool, tag = "3")]
    pub in_background: bool,
}

#[derive(Clone, PartialEq, Message)]
pub struct PluginPane {
    #[prost(string, tag = "1")]
    pub url: String,
    #[prost(message, required, tag = "2")]
    pub setting: Pair,
    #[prost(message, required, tag = "3")]
    pub place: Place,
}

#[derive(Clone, PartialEq, Message)]
pub struct CommandPane {
    #[prost(message, required, tag = "1")]
    pub program: Program,
    #[prost(message, required, tag = "2")]
    pub place: Place,
}

#[derive(Clone, PartialEq, Message)]
pub struct Program {
    #[prost(string, tag = "1")]
    pub path: String,
    #[prost(string, repeated, tag = "2")]
    pub args: Vec<String>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Moves {
    #[prost(message, required, tag = "1")]
    pub only: Move,
}

#[derive(Clone, PartialEq, Message)]
pub struct Move {
    #[prost(message, required, tag = "1")]
    pub pane: PaneId,
    #[prost(message, required, tag = "2")]
    pub to: Place,
}

#[derive(Clone, Copy, PartialEq, Message)]
pub struct Place {
    #[prost(message, required, tag = "1")]
    pub x: Length,
    #[prost(message, required, tag = "2")]
    pub y: Length,
    #[prost(message, required, tag = "3")]
    pub width: Length,
    #[prost(message, required, tag = "4")]
    pub height: Length,
}

#[derive(Clone, Copy, PartialEq, Message)]
pub struct Length {
    #[prost(bool, tag = "1")]
    pub is_percent: bool,
    #[prost(uint32, tag = "2")]
    pub amount: u32,
}
