//! The part of Zellij's plugin interface that Zentry uses.
//!
//! Zellij's SDK would more than double the wasm, panics at an event that holds an action newer than itself, and cuts a
//! typed character down to one byte. The numbers here are those of Zellij's `plugin_api/*.proto`.

pub mod answers;
pub mod calls;
mod commands;
mod exports;
pub mod key;
pub mod keymap;
pub mod mode;
pub mod notices;
mod stream;

use prost::Message;

#[derive(Clone, Copy, PartialEq, Message)]
pub struct PaneId {
    #[prost(bool, tag = "1")]
    pub is_plugin: bool,
    #[prost(uint32, tag = "2")]
    pub id: u32,
}

impl PaneId {
    pub fn terminal(id: u32) -> Self {
        Self { is_plugin: false, id }
    }

    pub fn plugin(id: u32) -> Self {
        Self { is_plugin: true, id }
    }
}

#[derive(Clone, PartialEq, Message)]
pub struct Pair {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(string, tag = "2")]
    pub value: String,
}
