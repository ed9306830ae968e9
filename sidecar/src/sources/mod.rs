//! What the sidecar observes besides Zellij. Sources make facts, and do not know each other.

pub mod conversations;
mod homes;
pub mod status_file;
pub mod status_reader;
pub mod tasks;
