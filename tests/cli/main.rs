//! The binary as a person or a script runs it, with no Zellij session.

mod agent_flags;
mod audio;
mod doctor;
mod errors;
mod house_rules;
mod layouts;
mod players;
mod quota;
mod recordings;
mod setup;
mod sidecar;
mod stored;
mod stored_settings;
mod worktrees;
