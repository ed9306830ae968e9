//! What Zentry puts on disk for Zellij to find.

pub mod assets;
mod dock;
pub mod layout;
pub mod permissions;
pub mod setup;
