//! Finds Zellij's sessions, and gives each a task of its own.

use std::collections::HashMap;
use std::time::Duration;

use tokio::sync::watch;
use zentry_wire::Millis;

use super::core::Handle;
use super::session;
use crate::sources::changes::Changes;
use crate::zellij::sessions::{self, Socket};

/// Keeps requests waiting while it lives, so that a new sidecar does not answer "no agents" too early.
pub struct Unread(watch::Sender<usize>);

impl Drop for Unread {
    fn drop(&mut self) {
        self.0.send_modify(|count| *count -= 1);
    }
}

pub async fn run(handle: Handle) {
    let mut changes = Changes::new();
    let mut searching = Some(Unread(handle.unread_sessions.clone()));
    // A dead socket stays here too, so that it is tried only once.
    let mut known: HashMap<(u64, Millis), watch::Sender<Socket>> = HashMap::new();
    loop {
        changes.watch([sessions::socket_dir()].into());
        let mut old = std::mem::take(&mut known);
        for socket in sessions::sockets() {
            let key = (socket.inode, socket.created);
            let task = old.remove(&key).unwrap_or_else(|| {
                let (sender, receiver) = watch::channel(socket.clone());
                handle.unread_sessions.send_modify(|count| *count += 1);
                let unread = Unread(handle.unread_sessions.clone());
                tokio::spawn(session::run(receiver, handle.clone(), unread, searching.is_none()));
                sender
            });
            task.send_replace(socket);
            known.insert(key, task);
        }
        searching.take();
        changes.wait(Duration::from_millis(if known.is_empty() { 250 } else { 2000 })).await;
    }
}
