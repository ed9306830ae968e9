//! What the sidecar needs of a terminal multiplexer. `zentry-zellij` provides it, and tests fake it.
//!
//! Everything here runs on the sidecar's one thread.

mod board;

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
pub use board::{Board, Rows};
use tokio::sync::watch;
use zentry_engine::fact::{Fact, Interest};
use zentry_engine::launch::seat::{Area, Seat};
use zentry_wire::Error;
use zentry_wire::plugin::{PluginCommand, PluginEvent, Question, UserAction};
use zentry_wire::request::{Opened, Origin, SessionHealth, Surface};
use zentry_wire::sidebar::{Sidebar, SidebarChange};

/// A host reads a quiet pane in a tab that nobody is in only this often.
pub const UNVISITED_SCREENS: Duration = Duration::from_secs(60);

/// One running session. Requests are carried out in the order in which they are made.
#[async_trait(?Send)]
pub trait Host {
    async fn read(&self, pane: u32, what: Content) -> Result<String, Error>;
    async fn is_scrolled(&self, pane: u32) -> Result<bool, Error>;
    /// The pane is known to print nothing, and nobody is there to scroll it.
    async fn is_undisturbed(&self, pane: u32) -> Result<bool, Error>;
    /// Returns once the pane has the text.
    async fn type_text(&self, pane: u32, text: String) -> Result<(), Error>;
    /// Keeps people's typing off a pane for a little longer than `HOLD_RENEWAL`.
    async fn hold(&self, pane: u32) -> Result<HoldStatus, Error>;
    fn release(&self, pane: u32);

    /// Returns the new pane. The focus stays where it is, and callers are served one at a time.
    async fn open_shell(&self, placement: Placement, cwd: String) -> Result<u32, Error>;
    /// Types a command line and Enter into a pane's shell.
    fn run_in_shell(&self, pane: u32, line: String);
    fn close_pane(&self, pane: u32);
    /// Where each terminal pane is in its tab.
    async fn seats(&self) -> Result<Vec<SeatedPane>, Error>;
    /// Saves the session for resurrection, unless the user has turned that off.
    fn save_session(&self);
    /// Looks for panes' first processes now, because a caller runs in a pane that is not known yet.
    fn find_processes(&self);

    /// Fails if this session's clients cannot be moved there.
    fn check_reachable(&self, to: &Destination) -> Result<(), Error>;
    /// Moves the client that is at `from_pane`.
    async fn go(&self, to: Destination, from_pane: Option<u32>) -> Result<(), Error>;
    /// Binds Zentry's keys, because a client is coming from another session.
    fn expect_client(&self);
    /// Moves the next client that attaches. Tabs count from 1.
    async fn focus_next_client(&self, tab: u32, pane: Option<u32>) -> Result<(), Error>;

    async fn open(&self, surface: Surface, from_pane: Option<u32>) -> Result<Opened, Error>;
    /// A new width reaches each tab when a client is next in it.
    async fn change_sidebar(&self, change: SidebarChange, from_pane: Option<u32>) -> Result<Sidebar, Error>;
    /// Gives these panes of one tab these proportions, when a client is next in it.
    fn arrange(&self, panes: Vec<(u32, Area)>);
    /// Renames the tab that this pane is in.
    fn rename_tab(&self, pane: u32, name: String);
    fn send(&self, to: Instance, command: PluginCommand);
    /// Shows what came of an action to the person who took it.
    fn conclude(&self, to: Instance, outcome: ActionOutcome);
    /// Takes this action on behalf of the first client that attaches, if the session has only just started.
    fn offer(&self, action: UserAction);
}

/// What a host is given to work with.
#[derive(Clone)]
pub struct HostContext {
    /// The event has taken effect when this returns.
    pub emit: Rc<dyn Fn(HostEvent)>,
    pub interest: watch::Receiver<Interest>,
    pub board: watch::Receiver<Arc<Board>>,
    /// How many sessions have been found and not yet read. It starts at 1, and the host takes that off after its first search.
    pub unread_sessions: watch::Sender<usize>,
}

pub enum HostEvent {
    /// A session has been connected to. This comes before anything else of it.
    Connected {
        server: u32,
        host: Rc<dyn Host>,
    },
    /// Comes once the session has been read, and again at each change.
    Described {
        health: SessionHealth,
        warnings: Vec<String>,
    },
    Observed(Vec<Fact>),
    Ended {
        server: u32,
    },
    /// Warnings about no watched session. They replace the earlier ones.
    Warnings(Vec<String>),
    /// Every event of a plugin instance, after the host has done its own part.
    Plugin {
        server: u32,
        from: Instance,
        origin: Origin,
        event: PluginEvent,
    },
    /// The session's instances are no longer known, as after a lost connection.
    InstancesLost {
        server: u32,
    },
}

/// There is one instance of the plugin for each plugin pane and client, and it outlives its client.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Instance {
    pub plugin: u32,
    pub client: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Screen,
    /// The screen with its colours, as escape codes.
    Styled,
    Scrollback,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HoldStatus {
    /// Every attached client has confirmed that typing is held off.
    Confirmed,
    Unconfirmed,
}

/// Where there is no room, the shell gets a new tab.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Placement {
    /// To the right of this pane, if there is room.
    Beside(u32),
    /// In this pane's tab, or with none in the tab in front.
    Near(Option<u32>),
    /// In place of this pane, or else in the tab of this name.
    Instead { pane: u32, tab: String },
    /// In the tab of this name, which is made if it is not there.
    Tab(String),
    /// In a new tab of this name, with a number after it if the name is taken.
    NewTab(String),
}

#[derive(Debug, Clone)]
pub struct SeatedPane {
    pub pane: u32,
    pub seat: Seat,
    pub is_floating: bool,
    /// The command that a resurrected pane waits for Enter to run.
    pub held_command: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Destination {
    /// Tabs count from 1. With no pane, it is the tab itself.
    Pane { server: u32, session: String, tab: u32, pane: Option<u32> },
    /// A command in a new floating pane.
    Float { title: String, argv: Vec<String> },
}

#[derive(Debug, Clone, PartialEq)]
pub enum ActionOutcome {
    Go(Destination),
    Ask(Question),
    /// Closes the switcher, if the action came from there.
    Done,
    /// Shown in every instance that the person sees.
    Refused(String),
}
