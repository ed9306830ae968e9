//! The messages of Zellij's client socket that open panes and type into them.

use prost::Message;

use super::proto::Terminal;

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
