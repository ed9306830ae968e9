//! Everything that Zentry knows of Zellij: its program, files and sockets, and [`zentry_host::Host`] on top of them.
//!
//! The hidden modules are public only for the fuzzer.

pub mod assets;
pub mod config;
#[doc(hidden)]
pub mod connection;
mod discovery;
mod key;
pub mod layout;
#[doc(hidden)]
pub mod listing;
mod panes;
pub mod permissions;
pub mod processes;
pub mod program;
#[doc(hidden)]
pub mod proto;
pub mod saved;
mod session;
pub mod sessions;
pub mod setup;
pub mod variables;

pub use discovery::run;
pub use key::{Key, key_clash};
