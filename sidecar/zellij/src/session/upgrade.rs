//! Zellij goes on running the plugin that it has loaded, even in new tabs, until it is told to load it again.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::Result;
use zentry_wire::plugin::PluginCommand;

use super::instances::Instances;
use super::server::Server;
use crate::sessions::Socket;
use crate::{assets, permissions};

/// Every instance has answered the roll call this long after the first.
const ANSWERS: Duration = Duration::from_secs(5);

#[derive(Debug)]
pub struct Upgrade {
    is_due: bool,
    began: Option<Instant>,
    reloaded: BTreeSet<u32>,
}

impl Upgrade {
    pub fn new(socket: &Socket) -> Self {
        // Without its permissions, the new plugin would prompt in every tab.
        let is_due = assets::outdated_marker(socket).exists() && permissions::are_granted();
        Self { is_due, began: None, reloaded: BTreeSet::new() }
    }

    /// Zellij reloads a plugin only while a client is attached.
    pub async fn advance(&mut self, server: &mut Server, instances: &Instances) -> Result<()> {
        if !self.is_due {
            return Ok(());
        }
        for instance in instances.lasting() {
            if server.observer.is_attached(instance.client) && self.reloaded.insert(instance.plugin) {
                self.began.get_or_insert_with(|| {
                    log::info!("loading the new plugin in session {}", server.pid);
                    Instant::now()
                });
                server.send(instance, &PluginCommand::Reload).await?;
            }
        }
        if self.began.is_some_and(|began| began.elapsed() >= ANSWERS) {
            std::fs::remove_file(assets::outdated_marker(&server.socket.borrow())).ok();
            self.is_due = false;
        }
        Ok(())
    }
}
