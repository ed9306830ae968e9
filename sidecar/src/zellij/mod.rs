//! Zellij itself: its program, its folders and its sessions' sockets.

pub mod config;
pub mod connection;
pub mod listing;
pub mod program;
pub mod proto;
mod proto_panes;
pub mod saved;
pub mod sessions;

/// What is set in a pane to say which one it is.
pub const PANE_VARIABLES: [&str; 4] = ["ZELLIJ", "ZELLIJ_PANE_ID", "ZELLIJ_SESSION_NAME", "ZENTRY_PANE_ID"];
