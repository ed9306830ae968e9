//! The variables that Zellij sets in a pane.

use std::collections::HashMap;
use std::env;

use crate::{processes, sessions};

/// What is set in a pane to say which one it is.
pub const PANE_VARIABLES: [&str; 4] = ["ZELLIJ", "ZELLIJ_PANE_ID", "ZELLIJ_SESSION_NAME", "ZENTRY_PANE_ID"];

/// Where a process was started. A process that has detached keeps these, and a rename does not change them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PaneVariables {
    pub session: Option<String>,
    pub pane: Option<u32>,
}

impl PaneVariables {
    /// This process's.
    pub fn own() -> Self {
        Self::read(|name| env::var(name).ok())
    }

    pub fn of(environment: &HashMap<String, String>) -> Self {
        Self::read(|name| environment.get(name).cloned())
    }

    fn read(get: impl Fn(&str) -> Option<String>) -> Self {
        Self { session: get("ZELLIJ_SESSION_NAME"), pane: get("ZELLIJ_PANE_ID").and_then(|id| id.parse().ok()) }
    }
}

/// Whether Zellij sets or reads a variable of this name.
pub fn is_zellij_variable(name: &str) -> bool {
    name.starts_with("ZELLIJ")
}

/// The variables alone may be left from a session that has ended, or name one that has been renamed.
pub fn is_inside_zellij() -> bool {
    let is_live = |name: String| sessions::sockets().iter().any(|socket| socket.name == name);
    env::var_os("ZELLIJ").is_some() && (PaneVariables::own().session.is_some_and(is_live) || processes::is_in_pane())
}
