//! The few messages of Zellij's client socket that Zentry uses, with their field numbers in contract version 1.

use std::collections::HashMap;

use prost::{Message, Oneof};
use zentry_host::Content;

#[derive(Clone, PartialEq, Message)]
pub struct ToServer {
    #[prost(message, optional, tag = "6")]
    pub resize: Option<Resize>,
    #[prost(message, optional, tag = "9")]
    pub request: Option<ActionRequest>,
    #[prost(message, optional, tag = "19")]
    pub terminal_reply: Option<TerminalQuery>,
}

/// A pane's question for a client's terminal, without its bytes. Sent back like this, it says that there is no answer.
#[derive(Clone, PartialEq, Message)]
pub struct TerminalQuery {
    #[prost(uint32, tag = "1")]
    pub token: u32,
}

#[derive(Clone, PartialEq, Message)]
pub struct Resize {
    #[prost(message, optional, tag = "1")]
    pub size: Option<Size>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Size {
    #[prost(uint32, tag = "1")]
    pub columns: u32,
    #[prost(uint32, tag = "2")]
    pub rows: u32,
}

#[derive(Clone, PartialEq, Message)]
pub struct ActionRequest {
    #[prost(message, optional, tag = "1")]
    pub action: Option<AnyAction>,
    /// Act as if from this pane.
    #[prost(uint32, optional, tag = "2")]
    pub pane: Option<u32>,
    #[prost(uint32, optional, tag = "3")]
    pub client: Option<u32>,
    /// Act for the client that last pressed a key.
    #[prost(bool, tag = "4")]
    pub as_last_active: bool,
}

#[derive(Clone, PartialEq, Message)]
pub struct AnyAction {
    #[prost(
        oneof = "Action",
        tags = "15, 16, 34, 35, 42, 47, 55, 84, 85, 86, 92, 97, 98, 99, 103, 104, 110, 111, 119, 125, 131, 133, 135"
    )]
    pub kind: Option<Action>,
}

#[derive(Clone, PartialEq, Oneof)]
pub enum Action {
    #[prost(message, tag = "15")]
    DumpScreen(DumpScreen),
    #[prost(message, tag = "16")]
    DumpLayout(()),
    #[prost(message, tag = "34")]
    NewTiledPane(NewTiledPane),
    #[prost(message, tag = "35")]
    NewInPlacePane(NewInPlacePane),
    #[prost(message, tag = "42")]
    NewTab(NewTab),
    #[prost(message, tag = "47")]
    GoToTab(GoToTab),
    #[prost(message, tag = "55")]
    LaunchOrFocusPlugin(LaunchOrFocusPlugin),
    #[prost(message, tag = "84")]
    CliPipe(CliPipe),
    #[prost(message, tag = "85")]
    KeybindPipe(KeybindPipe),
    #[prost(message, tag = "86")]
    ListClients(()),
    #[prost(message, tag = "92")]
    SwitchSession(SwitchSession),
    #[prost(message, tag = "97")]
    SaveSession(()),
    #[prost(message, tag = "98")]
    ListPanes(ListPanes),
    #[prost(message, tag = "99")]
    WriteChars(WriteChars),
    #[prost(message, tag = "103")]
    RenameTab(RenameTab),
    #[prost(message, tag = "104")]
    ListTabs(ListTabs),
    #[prost(message, tag = "110")]
    ScrollUp(Pane),
    #[prost(message, tag = "111")]
    ScrollDown(Pane),
    #[prost(message, tag = "119")]
    MovePane(MovePane),
    #[prost(message, tag = "125")]
    ClosePane(Pane),
    #[prost(message, tag = "131")]
    ToggleFloatingPanes(Tab),
    #[prost(message, tag = "133")]
    NextSwapLayout(Tab),
    #[prost(message, tag = "135")]
    FocusPane(Pane),
}

#[derive(Clone, PartialEq, Message)]
pub struct Terminal {
    #[prost(uint32, optional, tag = "1")]
    pub id: Option<u32>,
}

#[derive(Clone, PartialEq, Message)]
pub struct DumpScreen {
    #[prost(bool, tag = "2")]
    pub scrollback: bool,
    #[prost(message, optional, tag = "3")]
    pub pane: Option<Terminal>,
    #[prost(bool, tag = "4")]
    pub to_stdout: bool,
    #[prost(bool, tag = "5")]
    pub styled: bool,
}

pub fn dump(pane: u32, what: Content) -> Action {
    let (scrollback, styled) = (what == Content::Scrollback, what == Content::Styled);
    Action::DumpScreen(DumpScreen { pane: Some(Terminal { id: Some(pane) }), to_stdout: true, scrollback, styled })
}

#[derive(Clone, PartialEq, Message)]
pub struct RunCommand {
    #[prost(string, tag = "1")]
    pub program: String,
    #[prost(string, optional, tag = "3")]
    pub cwd: Option<String>,
    #[prost(bool, tag = "8")]
    pub use_terminal_title: bool,
}

#[derive(Clone, PartialEq, Message)]
pub struct NewTiledPane {
    #[prost(int32, optional, tag = "1")]
    pub direction: Option<i32>,
    #[prost(message, optional, tag = "2")]
    pub command: Option<RunCommand>,
    #[prost(bool, tag = "10")]
    pub no_focus: bool,
}

impl NewTiledPane {
    pub const RIGHT: i32 = 2;
}

#[derive(Clone, PartialEq, Message)]
pub struct NewInPlacePane {
    #[prost(message, optional, tag = "1")]
    pub command: Option<RunCommand>,
    #[prost(message, optional, tag = "4")]
    pub replaced: Option<Terminal>,
    #[prost(bool, tag = "5")]
    pub close_replaced: bool,
    #[prost(bool, tag = "7")]
    pub no_focus: bool,
}

#[derive(Clone, PartialEq, Message)]
pub struct NewTab {
    #[prost(string, optional, tag = "5")]
    pub name: Option<String>,
    #[prost(string, optional, tag = "7")]
    pub cwd: Option<String>,
}

#[derive(Clone, PartialEq, Message)]
pub struct WriteChars {
    #[prost(message, optional, tag = "1")]
    pub pane: Option<Terminal>,
    #[prost(string, tag = "2")]
    pub text: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct GoToTab {
    /// Counted from 1.
    #[prost(uint32, tag = "1")]
    pub number: u32,
}

#[derive(Clone, PartialEq, Message)]
pub struct Pane {
    #[prost(message, optional, tag = "1")]
    pub pane: Option<Terminal>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Tab {
    #[prost(uint32, tag = "1")]
    pub id: u32,
}

#[derive(Clone, PartialEq, Message)]
pub struct RenameTab {
    #[prost(uint32, tag = "1")]
    pub id: u32,
    #[prost(string, tag = "2")]
    pub name: String,
}

/// Swaps the pane with the next one in reading order.
#[derive(Clone, PartialEq, Message)]
pub struct MovePane {
    #[prost(message, optional, tag = "1")]
    pub pane: Option<AnyPane>,
}

#[derive(Clone, PartialEq, Message)]
pub struct AnyPane {
    #[prost(uint32, optional, tag = "1")]
    pub terminal: Option<u32>,
    #[prost(uint32, optional, tag = "2")]
    pub plugin: Option<u32>,
}

impl Pane {
    pub fn terminal(id: u32) -> Self {
        Self { pane: Some(Terminal { id: Some(id) }) }
    }
}

#[derive(Clone, PartialEq, Message)]
pub struct SwitchSession {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(uint32, optional, tag = "2")]
    pub tab_position: Option<u32>,
    #[prost(message, optional, tag = "3")]
    pub pane: Option<Terminal>,
}

#[derive(Clone, PartialEq, Message)]
pub struct ListPanes {
    #[prost(bool, tag = "1")]
    pub show_tab: bool,
    #[prost(bool, tag = "3")]
    pub show_state: bool,
    #[prost(bool, tag = "5")]
    pub all: bool,
    #[prost(bool, tag = "6")]
    pub json: bool,
}

#[derive(Clone, PartialEq, Message)]
pub struct ListTabs {
    #[prost(bool, tag = "6")]
    pub json: bool,
}

#[derive(Clone, PartialEq, Message)]
pub struct CliPipe {
    #[prost(string, tag = "1")]
    pub pipe_id: String,
    #[prost(string, optional, tag = "2")]
    pub name: Option<String>,
    #[prost(string, optional, tag = "3")]
    pub payload: Option<String>,
}

/// With `plugin_id` it reaches one instance. With `url` it starts the plugin if none has that configuration.
#[derive(Clone, PartialEq, Message)]
pub struct KeybindPipe {
    #[prost(string, optional, tag = "1")]
    pub name: Option<String>,
    #[prost(string, optional, tag = "2")]
    pub payload: Option<String>,
    #[prost(string, optional, tag = "4")]
    pub url: Option<String>,
    #[prost(uint32, optional, tag = "5")]
    pub plugin_id: Option<u32>,
    #[prost(map = "string, string", tag = "6")]
    pub configuration: HashMap<String, String>,
}

#[derive(Clone, PartialEq, Message)]
pub struct LaunchOrFocusPlugin {
    #[prost(message, optional, tag = "1")]
    pub plugin: Option<PluginOrAlias>,
    #[prost(bool, tag = "2")]
    pub floating: bool,
    #[prost(bool, tag = "3")]
    pub move_to_focused_tab: bool,
    #[prost(bool, tag = "4")]
    pub in_place: bool,
}

#[derive(Clone, PartialEq, Message)]
pub struct PluginOrAlias {
    #[prost(message, optional, tag = "1")]
    pub plugin: Option<Plugin>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Plugin {
    #[prost(message, optional, tag = "2")]
    pub location: Option<PluginLocation>,
    #[prost(message, optional, tag = "3")]
    pub configuration: Option<PluginConfiguration>,
}

#[derive(Clone, PartialEq, Message)]
pub struct PluginLocation {
    #[prost(int32, tag = "1")]
    pub kind: i32,
    #[prost(string, tag = "2")]
    pub path: String,
}

impl PluginLocation {
    pub const FILE: i32 = 1;
}

#[derive(Clone, PartialEq, Message)]
pub struct PluginConfiguration {
    #[prost(map = "string, string", tag = "1")]
    pub values: HashMap<String, String>,
}

#[derive(Clone, PartialEq, Message)]
pub struct FromServer {
    #[prost(oneof = "ServerMessage", tags = "1, 5, 6, 9, 16")]
    pub kind: Option<ServerMessage>,
}

#[derive(Clone, PartialEq, Oneof)]
pub enum ServerMessage {
    #[prost(message, tag = "1")]
    Render(()),
    #[prost(message, tag = "5")]
    Log(Lines),
    #[prost(message, tag = "6")]
    LogError(Lines),
    #[prost(message, tag = "9")]
    PipeOutput(PipeOutput),
    #[prost(message, tag = "16")]
    TerminalQuery(TerminalQuery),
}

#[derive(Clone, PartialEq, Message)]
pub struct Lines {
    #[prost(string, repeated, tag = "1")]
    pub lines: Vec<String>,
}

#[derive(Clone, PartialEq, Message)]
pub struct PipeOutput {
    #[prost(string, tag = "1")]
    pub pipe_id: String,
    #[prost(string, tag = "2")]
    pub text: String,
}
