//! The connection to a session's server, and what has been observed through it.

use anyhow::Result;
use tokio::sync::watch;
use zentry_engine::fact::Fact;
use zentry_host::{HostContext, HostEvent, Instance};
use zentry_wire::plugin::{PluginCommand, PluginEvent};
use zentry_wire::request::Origin;
use zentry_wire::{EntryId, PaneKey};

use super::limits;
use super::observer::Observer;
use crate::connection::Connection;
use crate::sessions::Socket;

pub struct Server {
    pub pid: u32,
    pub connection: Connection,
    pub observer: Observer,
    /// It changes when the session is renamed.
    pub socket: watch::Receiver<Socket>,
    pub context: HostContext,
}

impl Server {
    pub fn new(connection: Connection, socket: watch::Receiver<Socket>, context: HostContext) -> Self {
        let pid = connection.server;
        Self { pid, connection, observer: Observer::new(pid), socket, context }
    }

    pub fn name(&self) -> String {
        zentry_engine::text::path(&self.socket.borrow().name)
    }

    pub fn emit(&self, event: HostEvent) {
        (self.context.emit)(event);
    }

    /// Hands an instance's event to the sidecar, with where its client is.
    pub fn forward(&self, from: Instance, event: PluginEvent) {
        let pane = self.observer.pane_near(Some(from.client));
        let origin = Origin { ancestors: vec![self.pid], session: Some(self.name()), pane };
        self.emit(HostEvent::Plugin { server: self.pid, from, origin, event });
    }

    /// Reads what is due, and emits what has changed.
    pub async fn observe(&mut self) -> Result<()> {
        let (name, wanted) = (self.name(), self.context.interest.borrow().screens.clone());
        let facts = self.observer.look(&mut self.connection, name, &wanted).await?;
        self.emit_facts(facts);
        Ok(())
    }

    pub async fn read_quick_screens(&mut self) -> Result<()> {
        let facts = self.observer.read_quick(&mut self.connection).await?;
        self.emit_facts(facts);
        Ok(())
    }

    fn emit_facts(&self, facts: Vec<Fact>) {
        if !facts.is_empty() {
            self.emit(HostEvent::Observed(facts));
        }
    }

    /// Lists the panes, tabs and clients now, whether or not that is due.
    pub async fn refresh(&mut self) -> Result<()> {
        self.observer.invalidate();
        self.observe().await
    }

    pub async fn send(&mut self, to: Instance, command: &PluginCommand) -> Result<()> {
        self.connection.command(to.plugin, to.client, &limits::bounded(command)).await
    }

    pub fn entry_id(&self, pane: u32) -> String {
        EntryId::from(PaneKey { server: self.pid, pane }).to_string()
    }

    pub fn focused_entry(&self, client: u32) -> Option<String> {
        Some(self.entry_id(self.observer.focus_of(client)?.terminal()?))
    }
}
