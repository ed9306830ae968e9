//! The binary as a person or a script runs it, with no Zellij session.

mod audio;
mod doctor;
mod errors;
mod house_rules;
mod players;
mod recordings;
mod setup;
mod sidecar;
