//! What Zentry puts on disk for Zellij to find.

pub mod assets;
mod dock;
mod extra_tabs;
pub mod layout;
mod nodes;
pub mod permissions;
pub mod setup;
mod widths;
