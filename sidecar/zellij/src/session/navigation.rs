//! Moves clients between panes, tabs and sessions.

use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::sync::oneshot;
use zentry_host::{ActionOutcome, Destination, Instance};
use zentry_wire::plugin::{Intent, PluginCommand, Role};
use zentry_wire::{Code, Error};

use super::floats;
use super::instances::Instances;
use super::server::Server;
use crate::connection::{Actor, Connection};
use crate::listing::{Client, PaneId};
use crate::processes;
use crate::proto::{self, Action};

const ARRIVAL_TIMEOUT: Duration = Duration::from_secs(20);
const POLL_INTERVAL: Duration = Duration::from_millis(40);

/// Zellij would start a new session of that name, if the two servers keep their sockets in different folders.
pub fn check_reachable(from: u32, to: &Destination) -> Result<(), Error> {
    let Destination::Pane { server, session, .. } = to else { return Ok(()) };
    let folder = |server: u32| processes::server_socket(server)?.parent()?.canonicalize().ok();
    match folder(*server).zip(folder(from)) {
        Some((there, here)) if there != here => {
            let remedy = format!("attach to it with ZELLIJ_SOCKET_DIR={}", there.parent().unwrap_or(&there).display());
            let message = format!("Zellij cannot switch to {session}, whose socket is in another folder; {remedy}");
            Err(Error::new(Code::NoClient, zentry_engine::text::path(&message)))
        }
        _ => Ok(()),
    }
}

/// Moves the client that is at `from_pane`.
pub async fn go(
    server: &mut Server,
    instances: &Instances,
    to: Destination,
    from_pane: Option<u32>,
    reply: oneshot::Sender<Result<(), Error>>,
) -> Result<()> {
    server.observer.invalidate();
    let is_float = matches!(to, Destination::Float { .. });
    let client = server.observer.client_at(from_pane).or(server.observer.first_client().filter(|_| is_float));
    let actor = client.map_or(Actor::LastActive, Actor::Client);
    let moved = match (to, client.and_then(|client| instances.of_client(client))) {
        (Destination::Pane { server: pid, tab, pane, .. }, _) if pid == server.pid => {
            server.connection.act(actor, focus(tab, pane)).await
        }
        (to, Some(instance)) => jump(server, instance, to).await,
        (Destination::Pane { session: name, tab, pane, .. }, None) => {
            let (tab_position, pane) = (Some(tab - 1), pane.map(|id| proto::Terminal { id: Some(id) }));
            server.connection.act(actor, Action::SwitchSession(proto::SwitchSession { name, tab_position, pane })).await
        }
        (Destination::Float { .. }, None) => {
            let remedy = "this session has no sidebar to open a pane with; run `zentry` in it first";
            reply.send(Err(Error::new(Code::NoClient, remedy))).ok();
            return Ok(());
        }
    };
    // Zellij closes the connection that switches a client to another session, so that error is no failure.
    if moved.is_ok() || !is_float {
        reply.send(Ok(())).ok();
    }
    moved
}

/// Shows an instance's client what came of its action.
pub async fn conclude(
    server: &mut Server,
    instances: &mut Instances,
    to: Instance,
    outcome: ActionOutcome,
) -> Result<()> {
    let in_switcher = instances.with_role(Role::Switcher).any(|switcher| switcher == to);
    match outcome {
        ActionOutcome::Go(destination) => jump(server, to, destination).await,
        ActionOutcome::Ask(asked) if in_switcher => server.send(to, &PluginCommand::Start(Intent::Ask(asked))).await,
        ActionOutcome::Ask(asked) => instances.open_switcher(server, to.client, Intent::Ask(asked)).await,
        ActionOutcome::Done if in_switcher => server.send(to, &PluginCommand::Close).await,
        ActionOutcome::Done => Ok(()),
        ActionOutcome::Refused(why) => instances.say(server, to.client, why).await,
    }
}

/// Has an instance move its own client.
async fn jump(server: &mut Server, instance: Instance, to: Destination) -> Result<()> {
    server.observer.invalidate();
    let command = match to {
        Destination::Float { title, argv } => floats::open(server, instance.client, title, argv).await?,
        Destination::Pane { server: pid, session, tab, pane } => {
            PluginCommand::Jump { session: (pid != server.pid).then_some(session), tab: tab - 1, pane }
        }
    };
    server.send(instance, &command).await
}

fn focus(tab: u32, pane: Option<u32>) -> Action {
    pane.map_or(Action::GoToTab(proto::GoToTab { number: tab }), |pane| Action::FocusPane(proto::Pane::terminal(pane)))
}

/// Moves the next client that attaches, as one from another machine is about to.
#[derive(Debug, Default)]
pub struct Arrival(Option<Expected>);

#[derive(Debug)]
struct Expected {
    tab: u32,
    pane: Option<u32>,
    since: Instant,
    polled: Instant,
}

impl Arrival {
    /// Until the client has been moved, the pane that it happens to land in must not count as seen.
    pub async fn expect(&mut self, server: &mut Server, tab: u32, pane: Option<u32>) -> Result<()> {
        server.observer.invalidate();
        let present = attached(&mut server.connection).await?;
        server.observer.only_watchers = Some(present.iter().map(|client| client.id).collect());
        self.0 = Some(Expected { tab, pane, since: Instant::now(), polled: Instant::now() });
        Ok(())
    }

    pub async fn until_due(&self) {
        match &self.0 {
            Some(expected) => tokio::time::sleep_until((expected.polled + POLL_INTERVAL).into()).await,
            None => std::future::pending().await,
        }
    }

    pub async fn poll(&mut self, Server { connection, observer, .. }: &mut Server) -> Result<()> {
        let clients = attached(connection).await?;
        let (Some(expected), Some(known)) = (&mut self.0, &observer.only_watchers) else { return Ok(()) };
        expected.polled = Instant::now();
        let mut is_over = expected.since.elapsed() >= ARRIVAL_TIMEOUT;
        if let Some(new) = clients.into_iter().find(|client| !known.contains(&client.id)) {
            let is_there = expected.pane.map(PaneId::Terminal) == Some(new.focus);
            if !is_there {
                connection.act(Actor::Client(new.id), focus(expected.tab, expected.pane)).await?;
            }
            is_over |= is_there || expected.pane.is_none();
        }
        if is_over {
            (self.0, observer.only_watchers) = (None, None);
            observer.invalidate();
        }
        Ok(())
    }
}

async fn attached(connection: &mut Connection) -> Result<Vec<Client>> {
    let has_any = connection.tabs().await?.iter().any(|tab| tab.active);
    if has_any { connection.clients().await } else { Ok(Vec::new()) }
}
