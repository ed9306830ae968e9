//! Decides what every pane holds and what state it is in.
//!
//! This crate knows no file, socket, clock or Zellij: facts come in with their time, and effects go out.

pub mod cast;
pub mod manifest;
pub mod replay;
pub mod rules;
pub mod text;
pub mod tracker;
pub mod user_file;
pub mod witness;

/// How often a pane that is printing has its screen read.
pub const LOOK_INTERVAL: zentry_wire::Millis = 150;
