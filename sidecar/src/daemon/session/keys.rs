//! Keeps Zentry's keys bound for every attached client.
//!
//! One unseen instance holds them. A sidebar cannot: its tab may close, and rebinding makes every plugin redraw.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use anyhow::Result;
use zentry_wire::plugin::{Binding, PluginCommand, Role};
use zentry_zellij::assets;

use super::Session;
use super::instances::Address;

/// An instance that already holds the keys answers the roll call within this time.
const ROLL_CALL: Duration = Duration::from_millis(400);
const LAUNCH: Duration = Duration::from_secs(10);

#[derive(Debug, Default)]
pub struct Keys {
    /// Since when. Sessions that have no sidebar and were never jumped to are left alone.
    wanted: Option<Instant>,
    launched: Option<Instant>,
    /// No earlier sidecar has known the session, so it has no holder yet.
    is_first: bool,
    sent: BTreeMap<Address, Vec<Binding>>,
    pub bound: Vec<String>,
    pub taken: Vec<String>,
    /// The clients that have pressed the leader, and no letter yet.
    pub awaiting_letter: BTreeSet<u32>,
}

impl Keys {
    pub fn new(is_first: bool) -> Self {
        Self { is_first, ..Self::default() }
    }

    /// The link is new, so a holder needs time to answer again.
    pub fn await_roll_call(&mut self) {
        (self.is_first, self.wanted) = (false, self.wanted.map(|_| Instant::now()));
    }

    /// Bindings vanish when a client attaches again, and repeating one costs next to nothing.
    pub fn want(&mut self) {
        self.wanted.get_or_insert_with(Instant::now);
        self.sent.clear();
    }
}

impl Session {
    pub(super) async fn bind_keys(&mut self, keys: &[Binding]) -> Result<()> {
        let clients: Vec<u32> = self.observer.clients.iter().map(|client| client.id).collect();
        self.keys.sent.retain(|address, _| clients.contains(&address.client));
        let Some(wanted) = self.keys.wanted else { return Ok(()) };
        for client in clients {
            let holder = self.instances.with_role(Role::Keys).find(|address| address.client == client);
            match holder {
                Some(holder) if self.keys.sent.get(&holder).is_none_or(|sent| sent != keys) => {
                    self.keys.sent.insert(holder, keys.to_vec());
                    self.order(holder, &PluginCommand::Bind(keys.to_vec())).await?;
                }
                None if self.keys.is_first || wanted.elapsed() >= ROLL_CALL => self.launch_holder(client).await?,
                _ => {}
            }
        }
        Ok(())
    }

    async fn launch_holder(&mut self, client: u32) -> Result<()> {
        // Zellij itself gives each new client an instance of a holder that is there.
        let coming = self.instances.with_role(Role::Keys).next().is_some();
        if coming || self.keys.launched.is_some_and(|at| at.elapsed() < LAUNCH) {
            return Ok(());
        }
        self.keys.launched = Some(Instant::now());
        let any = self.instances.all.iter().find(|(address, instance)| address.client == client && instance.shown);
        match any.map(|(address, _)| *address) {
            // Only a plugin can start another with no pane at all.
            Some(launcher) => {
                self.order(launcher, &PluginCommand::Launch { role: Role::Keys, url: assets::plugin_url() }).await
            }
            None => self.connection.ensure_plugin(client, assets::plugin_url(), Role::Keys).await,
        }
    }
}
