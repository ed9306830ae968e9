//! The terminal bell, rung on the terminals that are attached to Zellij.
//!
//! Writing to the client's own terminal works whichever session it is in, and marks no tab or pane.

use std::path::PathBuf;

use tokio::task::JoinSet;
use zentry_platform::{os, processes, terminal};

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Listener {
    terminal: PathBuf,
    /// The user is on another machine, and would not hear a sound played here.
    pub over_ssh: bool,
}

/// The terminals of the attached clients or, if there are none, that of whoever ran this command.
pub fn listeners() -> Vec<Listener> {
    let listener = |pid: u32| {
        let environment = processes::environment(pid);
        let over_ssh = ["SSH_CONNECTION", "SSH_TTY"].iter().any(|name| environment.contains_key(*name));
        Some(Listener { terminal: os::system().terminal(pid)?, over_ssh })
    };
    let mut found: Vec<Listener> = zentry_zellij::processes::clients().into_iter().filter_map(listener).collect();
    found.sort();
    found.dedup();
    if found.is_empty() { listener(std::process::id()).into_iter().collect() } else { found }
}

/// Whether any of them rang. They ring together, so that a stuck terminal holds up no other.
pub async fn ring(listeners: impl Iterator<Item = Listener>) -> bool {
    let ring_one = |listener: Listener| async move { terminal::write(&listener.terminal, b"\x07").await.is_ok() };
    listeners.map(ring_one).collect::<JoinSet<bool>>().join_all().await.contains(&true)
}
