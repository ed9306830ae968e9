//! What Zellij answers to a call.

use prost::Message;

use super::PaneId;

#[derive(Clone, Copy, PartialEq, Message)]
pub struct Ids {
    #[prost(uint32, tag = "1")]
    pub plugin: u32,
    #[prost(uint32, tag = "4")]
    pub client: u32,
}

#[derive(Clone, PartialEq, Message)]
pub struct PaneInfo {
    #[prost(message, optional, tag = "1")]
    pub content: Option<Content>,
}

/// Where a pane is on the screen, without its frame.
#[derive(Clone, PartialEq, Message)]
pub struct Content {
    #[prost(uint32, tag = "12")]
    pub x: u32,
    #[prost(uint32, tag = "14")]
    pub y: u32,
    #[prost(uint32, tag = "18")]
    pub columns: u32,
}

#[derive(Clone, PartialEq, Message)]
pub struct Pid {
    #[prost(uint32, optional, tag = "1")]
    pub found: Option<u32>,
}

#[derive(Clone, PartialEq, Message)]
pub struct FocusInfo {
    #[prost(message, optional, tag = "1")]
    pub found: Option<Focused>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Focused {
    #[prost(message, optional, tag = "2")]
    pub pane: Option<PaneId>,
}
