//! Zellij itself: its program, its folders and its sessions' sockets.

pub mod config;
pub mod connection;
pub mod listing;
pub mod program;
pub mod proto;
mod proto_panes;
pub mod sessions;

/// What Zellij sets in each pane to say which one it is.
pub const PANE_VARIABLES: [&str; 3] = ["ZELLIJ", "ZELLIJ_PANE_ID", "ZELLIJ_SESSION_NAME"];
