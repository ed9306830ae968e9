//! Starts agents in new panes: fresh ones, forks, resumed conversations and restored sessions.
//!
//! Each pane is a plain shell, into which `zentry agent launch` is typed. That command claims the pane's plan and
//! becomes the agent, which so has the shell's environment and job control, and leaves the user at its prompt.

mod candidates;
mod census;
mod close;
mod fork;
mod fresh;
mod names;
mod open;
mod options;
mod parking;
mod pending;
mod reopen;
mod restore;
mod restore_queue;
mod resume;
mod retype;
mod roster_keeper;
mod shell;
mod splits;
#[cfg(test)]
mod tests;

pub use roster_keeper::start;
