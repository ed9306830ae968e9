//! Going to what is no pane of this session, and taking in those who come from another machine.

use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::sync::oneshot;
use zentry_wire::plugin::Order;

use super::Session;
use crate::zellij::connection::Actor;
use crate::zellij::listing::{Client, PaneId};
use crate::zellij::proto::{self, Action};

const ARRIVING: Duration = Duration::from_secs(5);

#[derive(Debug)]
pub enum Visit {
    /// For the client that is at `from_pane`. Says whether there was an instance to do it.
    Float {
        order: Order,
        from_pane: Option<u32>,
        reply: oneshot::Sender<bool>,
    },
    /// Leads the next client that attaches.
    Usher {
        tab: u32,
        pane: Option<u32>,
        ready: oneshot::Sender<()>,
    },
    Close {
        pane: u32,
    },
}

fn terminal(id: u32) -> proto::Pane {
    proto::Pane { pane: Some(proto::Terminal { id: Some(id) }) }
}

impl Session {
    pub(super) async fn visit(&mut self, visit: Visit) -> Result<()> {
        self.observer.look_again();
        match visit {
            Visit::Float { order, from_pane, reply } => {
                let client = self.client_at(from_pane).or(self.observer.clients.first().map(|client| client.id));
                let instance = client.and_then(|client| self.instances.of_client(client));
                if let Some(instance) = instance {
                    self.order(instance, &order).await?;
                }
                reply.send(instance.is_some()).ok();
                Ok(())
            }
            Visit::Usher { tab, pane, ready } => self.usher(tab, pane, ready).await,
            Visit::Close { pane } => self.connection.act(Actor::Nobody, Action::ClosePane(terminal(pane))).await,
        }
    }

    async fn attached(&mut self) -> Result<Vec<Client>> {
        let has_any = self.connection.tabs().await?.iter().any(|tab| tab.active);
        if has_any { self.connection.clients().await } else { Ok(Vec::new()) }
    }

    /// Nothing is observed meanwhile, or the pane that the client happens to land in would count as seen.
    async fn usher(&mut self, tab: u32, pane: Option<u32>, ready: oneshot::Sender<()>) -> Result<()> {
        let (known, began) = (self.attached().await?, Instant::now());
        ready.send(()).ok();
        while began.elapsed() < ARRIVING {
            tokio::time::sleep(Duration::from_millis(40)).await;
            let is_new = |client: &Client| known.iter().all(|old| old.id != client.id);
            let Some(guest) = self.attached().await?.into_iter().find(is_new) else { continue };
            let actor = Actor::Client(guest.id);
            match pane {
                Some(pane) if guest.focus == PaneId::Terminal(pane) => break,
                Some(pane) => self.connection.act(actor, Action::FocusPane(terminal(pane))).await?,
                None => return self.connection.act(actor, Action::GoToTab(proto::GoToTab { number: tab })).await,
            }
        }
        Ok(())
    }
}
