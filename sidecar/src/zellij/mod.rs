//! Zellij itself: its program, its folders and its sessions' sockets.

pub mod config;
pub mod connection;
pub mod listing;
pub mod program;
pub mod proto;
mod proto_panes;
pub mod sessions;
