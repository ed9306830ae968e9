//! The machine that Zentry runs on: its processes, folders, files and clock.

pub mod background;
pub mod changes;
pub mod clock;
pub mod files;
pub mod log_file;
pub mod machine;
pub mod os;
pub mod paths;
pub mod processes;
pub mod state_file;
pub mod terminal;
