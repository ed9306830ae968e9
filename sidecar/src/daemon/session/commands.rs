//! What the rest of the sidecar asks of a session.

use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::sync::{mpsc, oneshot};
use zentry_platform::processes;
use zentry_wire::plugin::{Intent, PluginCommand, Question, Role};
use zentry_wire::request::{Opened, Surface};
use zentry_wire::{Code, Entry, Error};
use zentry_zellij::assets;
use zentry_zellij::connection::Actor;
use zentry_zellij::listing::{PaneDetail, PaneId};
use zentry_zellij::proto::{self, Action};

use super::instances::Address;
use super::{Placement, Session};
use crate::daemon::launches::Outcome;
use crate::daemon::requests::server_of;

/// How long `zentry` may take from asking for a sidebar to being attached.
const ATTACHING: Duration = Duration::from_secs(15);

#[derive(Debug)]
pub enum Command {
    Screen {
        pane: u32,
        reply: oneshot::Sender<String>,
    },
    /// Moves the client that is at `from_pane`.
    Move {
        to: Box<Entry>,
        from_pane: Option<u32>,
        reply: oneshot::Sender<()>,
    },
    Open {
        surface: Surface,
        from_pane: Option<u32>,
        reply: oneshot::Sender<Opened>,
    },
    PluginCommand(Address, PluginCommand),
    WantKeys,
    /// A caller runs in a pane whose first process is not known yet.
    FindProcesses,
    Input(super::Input),
    OpenShell {
        placement: Placement,
        cwd: String,
        reply: oneshot::Sender<Result<u32, Error>>,
    },
    /// Has that pane's shell claim its agent.
    Launch {
        pane: u32,
    },
    /// With `save`, Zellij first saves the session for resurrection.
    Details {
        save: bool,
        reply: oneshot::Sender<Vec<PaneDetail>>,
    },
    Offer(Question),
    /// The past conversations have changed.
    FeedHistory(Address),
    Visit(super::Visit),
    Conclude(Address, Outcome),
}

#[derive(Debug, Clone)]
pub struct Link(mpsc::UnboundedSender<Command>);

impl Link {
    pub(super) fn new() -> (Self, mpsc::UnboundedReceiver<Command>) {
        let (sender, commands) = mpsc::unbounded_channel();
        (Self(sender), commands)
    }

    pub fn tell(&self, command: Command) {
        // A session that has ended needs no telling.
        self.0.send(command).ok();
    }

    pub async fn ask<T>(&self, command: impl FnOnce(oneshot::Sender<T>) -> Command) -> Result<T, Error> {
        let (sender, reply) = oneshot::channel();
        self.tell(command(sender));
        let reply = tokio::time::timeout(Duration::from_secs(5), reply).await.ok().and_then(Result::ok);
        reply.ok_or_else(|| Error::new(Code::ZellijUnavailable, "that Zellij session is not answering; try again"))
    }
}

impl Session {
    pub(super) async fn obey(&mut self, command: Command) -> Result<()> {
        match command {
            // Whoever asked has given up, and would be surprised by it now.
            Command::Move { reply, .. } if reply.is_closed() => {}
            Command::Screen { pane, reply } => drop(reply.send(self.connection.screen(pane).await?)),
            Command::Move { to, from_pane, reply } => {
                let moved = self.move_client(&to, from_pane).await;
                // Zellij closes the connection that switches a client to another session.
                reply.send(()).ok();
                moved?;
            }
            Command::Open { surface, from_pane, reply } => drop(reply.send(self.open(surface, from_pane).await?)),
            Command::PluginCommand(address, order) => self.order(address, &order).await?,
            Command::Input(input) => self.take_input(input).await?,
            Command::OpenShell { reply, .. } if reply.is_closed() => {}
            Command::OpenShell { placement, cwd, reply } => drop(reply.send(self.open_shell(placement, cwd).await?)),
            Command::Launch { pane } => self.launch(pane).await?,
            Command::Details { save, reply } => drop(reply.send(self.details(save).await?)),
            Command::Visit(visit) => self.visit(visit).await?,
            Command::FeedHistory(to) => {
                self.feed_history(to, self.instances.all.get(&to).and_then(|it| it.search.clone()))
            }
            Command::Offer(question) => self.keep_offer(question),
            Command::Conclude(from, outcome) => self.conclude(from, outcome).await?,
            Command::FindProcesses => {
                self.observer.watch.finder.search_again();
                self.observer.look_again();
                self.observe().await?;
            }
            Command::WantKeys => {
                self.keys.want();
                self.observer.look_again();
            }
        }
        Ok(())
    }

    /// `None` when several could be meant.
    pub(super) fn client_at(&self, pane: Option<u32>) -> Option<u32> {
        let clients = &self.observer.clients;
        let there: Vec<u32> = clients
            .iter()
            .filter(|client| clients.len() == 1 || Some(client.focus) == pane.map(PaneId::Terminal))
            .map(|client| client.id)
            .collect();
        there.first().copied().filter(|_| there.len() == 1)
    }

    async fn move_client(&mut self, to: &Entry, from_pane: Option<u32>) -> Result<()> {
        let client = self.client_at(from_pane);
        let elsewhere = server_of(to) != Some(self.connection.server);
        self.observer.look_again();
        if let Some(instance) = client.and_then(|client| self.instances.of_client(client)).filter(|_| elsewhere) {
            return self.order(instance, &jump(to, self.connection.server)).await;
        }
        let pane = to.pane().map(|id| proto::Terminal { id: Some(id) });
        let action = match pane {
            _ if elsewhere => Action::SwitchSession(proto::SwitchSession {
                name: to.location().cloned().unwrap_or_default().session,
                tab_position: Some(to.location().map_or(1, |at| at.tab) - 1),
                pane,
            }),
            Some(_) => Action::FocusPane(proto::Pane { pane }),
            None => Action::GoToTab(proto::GoToTab { number: to.location().map_or(1, |at| at.tab) }),
        };
        self.connection.act(client.map_or(Actor::LastActive, Actor::Client), action).await
    }

    async fn open(&mut self, surface: Surface, from_pane: Option<u32>) -> Result<Opened> {
        self.keys.want();
        self.observer.look_again();
        self.observe().await?;
        let client = self.client_at(from_pane).or(self.observer.clients.first().map(|client| client.id));
        match (surface, client) {
            (Surface::Sidebar, _) if self.has_docked_sidebar(from_pane).await? => return Ok(Opened::AlreadyDocked),
            (Surface::Sidebar, Some(client)) => {
                self.connection.float_plugin(client, &assets::plugin_path(), Role::Floating).await?
            }
            (Surface::Sidebar, None) => self.float_until = Some(Instant::now() + ATTACHING),
            (Surface::Switcher, Some(client)) => self.open_switcher(client, Intent::Inbox).await?,
            (Surface::Switcher, None) => return Ok(Opened::NoClient),
        }
        Ok(Opened::Floating)
    }

    /// In the tab of `pane`, or with none in any tab.
    async fn has_docked_sidebar(&mut self, pane: Option<u32>) -> Result<bool> {
        let details = self.connection.pane_details().await?;
        let tab =
            details.iter().find(|detail| !detail.is_plugin && Some(detail.id) == pane).map(|detail| detail.tab_id);
        let mut docked = details.iter().filter(|detail| {
            !detail.is_floating && !detail.is_suppressed && tab.is_none_or(|tab| tab == detail.tab_id)
        });
        Ok(docked.any(|detail| detail.plugin_url.as_deref().is_some_and(|url| url.ends_with(assets::PLUGIN_FILE))))
    }

    pub(super) async fn float_if_wanted(&mut self) -> Result<()> {
        let Some(client) = self.observer.clients.first().map(|client| client.id) else { return Ok(()) };
        if self.float_until.take().is_some_and(|until| Instant::now() < until) {
            self.connection.float_plugin(client, &assets::plugin_path(), Role::Floating).await?;
        }
        Ok(())
    }

    pub(super) async fn open_switcher(&mut self, client: u32, intent: Intent) -> Result<()> {
        // One left open in another tab, or under hidden floating panes, is of no use there.
        let left_open: Vec<Address> =
            self.instances.with_role(Role::Switcher).filter(|address| address.client == client).collect();
        for address in left_open {
            let in_use = self
                .observer
                .clients
                .iter()
                .any(|other| other.id != client && other.focus == PaneId::Plugin(address.plugin));
            if !in_use {
                self.order(address, &PluginCommand::Close).await?;
            }
        }
        self.instances.intents.insert(client, intent);
        match self.instances.of_client(client) {
            Some(launcher) => {
                self.order(launcher, &PluginCommand::Launch { role: Role::Switcher, url: assets::plugin_url() }).await
            }
            None => self.connection.float_plugin(client, &assets::plugin_path(), Role::Switcher).await,
        }
    }
}

/// Zellij would start a new session of that name, if the two servers keep their sockets in different folders.
pub fn check_reachable(to: &Entry, from: u32) -> Result<(), Error> {
    let folder = |server: u32| processes::zellij_server_socket(server)?.parent()?.canonicalize().ok();
    match server_of(to).and_then(folder).zip(folder(from)) {
        Some((there, here)) if there != here => {
            let remedy = format!("attach to it with ZELLIJ_SOCKET_DIR={}", there.parent().unwrap_or(&there).display());
            let message = format!(
                "Zellij cannot switch to {}, whose socket is in another folder; {remedy}",
                to.location().cloned().unwrap_or_default().session
            );
            Err(Error::new(Code::NoClient, zentry_engine::text::path(&message)))
        }
        _ => Ok(()),
    }
}

/// For an instance in the session of the server `from`.
pub fn jump(to: &Entry, from: u32) -> PluginCommand {
    if let Some(order) = crate::daemon::anywhere::float_order(to) {
        return order;
    }
    let session = (server_of(to) != Some(from)).then(|| to.location().cloned().unwrap_or_default().session);
    PluginCommand::Jump { session, tab: to.location().map_or(1, |at| at.tab) - 1, pane: to.pane() }
}
