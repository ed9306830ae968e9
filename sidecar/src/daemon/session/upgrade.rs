//! Zellij goes on running the plugin that it has loaded, even in new tabs, until it is told to load it again.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::Result;
use zentry_wire::plugin::{PluginCommand, Role};
use zentry_zellij::sessions::Socket;
use zentry_zellij::{assets, permissions};

use super::Session;
use super::instances::Address;

/// Every instance has answered the roll call this long after the first.
const ANSWERS: Duration = Duration::from_secs(5);

/// Under way in a session whose plugin is outdated.
#[derive(Debug, Default)]
pub struct Upgrade {
    began: Option<Instant>,
    reloaded: BTreeSet<u32>,
}

impl Upgrade {
    /// Without its permissions, the new plugin would prompt in every tab.
    pub fn if_due(socket: &Socket) -> Option<Self> {
        (assets::outdated_marker(socket).exists() && permissions::are_granted()).then(Self::default)
    }
}

impl Session {
    /// Zellij reloads a plugin only while a client is attached.
    pub(super) async fn reload_if_outdated(&mut self) -> Result<()> {
        let Some(upgrade) = &mut self.upgrade else { return Ok(()) };
        let is_attached = |address: &Address| self.observer.focus_of(address.client).is_some();
        // A switcher is in use, and will soon be closed.
        let lasting = self.instances.all.iter().filter(|(_, instance)| instance.role != Role::Switcher);
        let due = lasting.map(|(address, _)| *address).filter(is_attached);
        let due: Vec<Address> = due.filter(|address| upgrade.reloaded.insert(address.plugin)).collect();
        if !due.is_empty() && upgrade.began.is_none() {
            log::info!("loading the new plugin in session {}", self.connection.server);
            upgrade.began = Some(Instant::now());
        }
        if upgrade.began.is_some_and(|began| began.elapsed() >= ANSWERS) {
            std::fs::remove_file(assets::outdated_marker(&self.socket.borrow())).ok();
            self.upgrade = None;
        }
        for address in due {
            self.order(address, &PluginCommand::Reload).await?;
        }
        Ok(())
    }
}
