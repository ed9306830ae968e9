//! What comes from Zellij, and what is asked of it.

use zentry_wire::Millis;
use zentry_wire::plugin::{Binding, PluginCommand, PluginEvent, Role};

use crate::theme::Theme;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Key {
    Char(char),
    Ctrl(char),
    /// Any other key with a modifier, as Zellij's configuration spells it.
    Chord(String),
    Enter,
    Esc,
    Tab,
    Backspace,
    Delete,
    Up,
    Down,
    Left,
    Right,
    PageUp,
    PageDown,
    Home,
    End,
}

#[derive(Debug, Clone, PartialEq)]
#[allow(clippy::large_enum_variant, reason = "an input is handled at once, and never kept")]
pub enum Input {
    /// Whether the user let the plugin run.
    Permission(bool),
    Shown(bool),
    PluginCommand(PluginCommand),
    Timer,
    Theme(Theme),
    Key(Key),
    Paste(String),
    /// A paste of this many bytes, which was too large to hold.
    HugePaste(usize),
    Click {
        line: usize,
        column: usize,
        right: bool,
    },
    /// Lines down.
    Wheel(isize),
    /// What starting the sidecar printed as it failed.
    StartFailed(String),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Command {
    Report(PluginEvent),
    /// Send [`Input::Timer`] after this long.
    Wake(Millis),
    StartSidecar {
        even_if_stopped: bool,
    },
    Jump {
        session: Option<String>,
        tab: u32,
        pane: Option<u32>,
    },
    Launch {
        role: Role,
        url: String,
    },
    Float {
        title: String,
        argv: Vec<String>,
        in_place: bool,
    },
    Bind(Vec<Binding>),
    Hold {
        pane: u32,
        on: bool,
    },
    FindPids(Vec<u32>),
    Type {
        pane: u32,
        text: String,
    },
    SetSwapLayouts {
        tab: u32,
        layout: String,
    },
    Reload,
    Close,
}
