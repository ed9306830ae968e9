//! Decides what every pane holds and what state it is in.
//!
//! This crate knows no file, socket, clock or Zellij: facts come in with their time, and effects go out.

mod agent;
pub mod attribution;
pub mod binding;
pub mod carryover;
pub mod cast;
mod conversation;
mod engine;
pub mod fact;
pub mod hooks;
pub mod identity;
pub mod input;
pub mod jobs;
pub mod launch;
pub mod manifest;
mod marks;
pub mod memory;
mod pane;
pub mod parking;
pub mod player;
pub mod quota;
pub mod replay;
pub mod rules;
mod session;
pub mod target;
pub mod text;
pub mod tracker;
pub mod transcript;
pub mod user_file;
pub mod witness;
pub mod work;

pub use engine::{Engine, checked_name};

/// How often a pane that is printing has its screen read.
pub const LOOK_INTERVAL: zentry_wire::Millis = 150;
