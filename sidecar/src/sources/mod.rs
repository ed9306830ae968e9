//! What the sidecar observes besides Zellij. Sources make facts, and do not know each other.

pub mod conversations;
mod homes;
pub mod pane_roots;
pub mod panes;
pub mod status_file;
pub mod tasks;
mod terminal;
mod tmux_guest;
pub mod traces;
