//! The terminal bell, rung on the terminals that are attached to Zellij.
//!
//! Writing to the client's own terminal works whichever session it is in, and marks no tab or pane.

use std::fs::OpenOptions;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use rustix::fs::OFlags;
use zentry_platform::{os, processes};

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

impl Listener {
    pub fn ring(&self) -> bool {
        let flags = (OFlags::NOCTTY | OFlags::NONBLOCK).bits() as i32;
        OpenOptions::new()
            .write(true)
            .custom_flags(flags)
            .open(&self.terminal)
            .and_then(|mut tty| tty.write_all(b"\x07"))
            .is_ok()
    }
}
