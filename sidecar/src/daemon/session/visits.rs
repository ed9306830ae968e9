//! Going to what is no pane of this session, and taking in those who come from another machine.

use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::sync::oneshot;
use zentry_wire::plugin::PluginCommand;
use zentry_zellij::connection::Actor;
use zentry_zellij::listing::{Client, PaneId};
use zentry_zellij::proto::{self, Action};

use super::Session;

const ARRIVING: Duration = Duration::from_secs(20);
const POLL_INTERVAL: Duration = Duration::from_millis(40);

/// Where to lead the next client that attaches.
#[derive(Debug)]
pub struct Arrival {
    tab: u32,
    pane: Option<u32>,
    began: Instant,
    polled: Instant,
}

pub async fn until_due(arrival: Option<&Arrival>) {
    match arrival {
        Some(arrival) => tokio::time::sleep_until((arrival.polled + POLL_INTERVAL).into()).await,
        None => std::future::pending().await,
    }
}

#[derive(Debug)]
pub enum Visit {
    /// For the client that is at `from_pane`. Says whether there was an instance to do it.
    Float {
        order: PluginCommand,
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
            Visit::Usher { tab, pane, ready } => self.expect_arrival(tab, pane, ready).await,
            Visit::Close { pane } => self.connection.act(Actor::Nobody, Action::ClosePane(terminal(pane))).await,
        }
    }

    async fn attached(&mut self) -> Result<Vec<Client>> {
        let has_any = self.connection.tabs().await?.iter().any(|tab| tab.active);
        if has_any { self.connection.clients().await } else { Ok(Vec::new()) }
    }

    /// Until the client has been led there, the pane that it happens to land in must not count as seen.
    async fn expect_arrival(&mut self, tab: u32, pane: Option<u32>, ready: oneshot::Sender<()>) -> Result<()> {
        self.observer.only_watchers = Some(self.attached().await?.iter().map(|client| client.id).collect());
        self.arrival = Some(Arrival { tab, pane, began: Instant::now(), polled: Instant::now() });
        ready.send(()).ok();
        Ok(())
    }

    pub(super) async fn receive_arrival(&mut self) -> Result<()> {
        let clients = self.attached().await?;
        let (Some(arrival), Some(known)) = (&mut self.arrival, &self.observer.only_watchers) else { return Ok(()) };
        arrival.polled = Instant::now();
        let mut is_over = arrival.began.elapsed() >= ARRIVING;
        if let Some(guest) = clients.into_iter().find(|client| !known.contains(&client.id)) {
            let actor = Actor::Client(guest.id);
            match arrival.pane {
                Some(pane) if guest.focus == PaneId::Terminal(pane) => is_over = true,
                Some(pane) => self.connection.act(actor, Action::FocusPane(terminal(pane))).await?,
                None => {
                    self.connection.act(actor, Action::GoToTab(proto::GoToTab { number: arrival.tab })).await?;
                    is_over = true;
                }
            }
        }
        if is_over {
            (self.arrival, self.observer.only_watchers) = (None, None);
            self.observer.look_again();
        }
        Ok(())
    }
}
