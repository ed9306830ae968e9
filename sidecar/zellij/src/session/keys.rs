//! Keeps Zentry's keys bound for every attached client.
//!
//! One unseen instance holds them. A sidebar cannot: its tab may close, and rebinding makes every plugin redraw.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use zentry_host::Instance;
use zentry_wire::plugin::{Binding, KeyAction, PluginCommand, PluginEvent, Role};

use super::Age;
use super::instances::{Instances, KeyStatus};
use super::server::Server;
use crate::assets;

/// An instance that already holds the keys answers the roll call within this time.
const ROLL_CALL: Duration = Duration::from_millis(400);
const LAUNCH_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug, Default)]
pub struct Keys {
    /// Sessions that have no sidebar and were never jumped to are left alone.
    wanted_since: Option<Instant>,
    launched: Option<Instant>,
    /// An earlier connection may have started a holder that has not answered the roll call yet.
    may_have_holder: bool,
    sent: BTreeMap<Instance, Vec<Binding>>,
    pub status: KeyStatus,
}

impl Keys {
    pub fn new(age: Age) -> Self {
        Self { may_have_holder: age == Age::OlderThanSidecar, ..Self::default() }
    }

    /// The connection is new, so a holder needs time to answer again.
    pub fn await_roll_call(&mut self) {
        (self.may_have_holder, self.wanted_since) = (true, self.wanted_since.map(|_| Instant::now()));
    }

    /// Bindings vanish when a client attaches again, and repeating one costs next to nothing.
    pub fn want(&mut self) {
        self.wanted_since.get_or_insert_with(Instant::now);
        self.sent.clear();
    }

    pub fn note(&mut self, client: u32, role: Role, event: &PluginEvent) {
        // A holder that announces itself may have been loaded again, and then waits for no letter.
        if role == Role::Keys
            && matches!(event, PluginEvent::Shown | PluginEvent::Key(_) | PluginEvent::LeaderCancelled)
        {
            self.status.awaiting_letter.remove(&client);
        }
        match event {
            PluginEvent::Shown => self.want(),
            PluginEvent::Key(KeyAction::Leader) => drop(self.status.awaiting_letter.insert(client)),
            PluginEvent::Bound { keys, taken } => {
                (self.status.bound, self.status.taken) = (keys.clone(), taken.clone())
            }
            _ => {}
        }
    }

    pub async fn bind(&mut self, server: &mut Server, instances: &Instances, keys: &[Binding]) -> Result<()> {
        let clients = server.observer.client_ids();
        self.sent.retain(|holder, _| clients.contains(&holder.client));
        let Some(wanted_since) = self.wanted_since else { return Ok(()) };
        for client in clients {
            match instances.key_holder(client) {
                Some(holder) if self.sent.get(&holder).is_none_or(|sent| sent != keys) => {
                    self.sent.insert(holder, keys.to_vec());
                    server.send(holder, &PluginCommand::Bind(keys.to_vec())).await?;
                }
                None if !self.may_have_holder || wanted_since.elapsed() >= ROLL_CALL => {
                    self.launch_holder(server, instances, client).await?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    async fn launch_holder(&mut self, server: &mut Server, instances: &Instances, client: u32) -> Result<()> {
        // Zellij itself gives each new client an instance of a holder that is there.
        let is_coming = instances.with_role(Role::Keys).next().is_some();
        if is_coming || self.launched.is_some_and(|at| at.elapsed() < LAUNCH_TIMEOUT) {
            return Ok(());
        }
        self.launched = Some(Instant::now());
        let url = assets::plugin_url();
        match instances.visible().find(|instance| instance.client == client) {
            // Only a plugin can start another with no pane at all.
            Some(launcher) => server.send(launcher, &PluginCommand::Launch { role: Role::Keys, url }).await,
            None => server.connection.ensure_plugin(client, url, Role::Keys).await,
        }
    }
}
