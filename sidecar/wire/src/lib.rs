//! What Zentry's processes say to each other: the CLI to the sidecar, and the sidecar to the plugin.

pub mod caller;
pub mod conversation;
pub mod dialog;
pub mod error;
pub mod git;
mod history;
pub mod hook;
pub mod id;
pub mod launch;
pub mod methods;
pub mod parking;
pub mod plugin;
pub mod queue;
pub mod quota;
pub mod remote;
pub mod request;
mod row;
mod row_git;
pub mod schema;
pub mod script;
pub mod sidebar;
pub mod start;
pub mod status;
pub mod stop;
pub mod time;
pub mod worktree;

pub use error::{Code, Error};
pub use id::{EntryId, LocalId, PaneKey};
pub use methods::{Method, Request};
pub use request::{Action, Greeting, Reply};
pub use status::{Entry, Kind, Location, Snapshot, State};
pub use time::Millis;

/// Raised when a message changes in a way that an older reader would misread.
pub const PROTOCOL: u32 = 1;

/// Stands wherever a value is not known.
pub const UNKNOWN: &str = "—";
