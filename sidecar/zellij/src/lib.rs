//! Everything that Zentry knows of Zellij: its program, files and sockets, and [`zentry_host::Host`] on top of them.

pub mod assets;
pub mod config;
pub mod connection;
mod discovery;
mod key;
pub mod layout;
pub mod listing;
pub mod panes;
pub mod permissions;
pub mod program;
pub mod proto;
mod proto_panes;
pub mod saved;
mod session;
pub mod sessions;
pub mod setup;
pub mod variables;

pub use discovery::run;
pub use key::{Key, key_clash};
