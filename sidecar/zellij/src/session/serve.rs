//! A session's event loop: the sidecar's requests, the plugin's events, and the timers.

use std::convert::Infallible;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tokio::sync::mpsc;
use tokio::time::timeout;
use zentry_engine::fact::Fact;
use zentry_host::{HostEvent, Instance};
use zentry_platform::clock;
use zentry_wire::Millis;
use zentry_wire::plugin::{
    CheckIntegrations, Intent, KeyAction, PluginCommand, PluginEvent, Report, Role, TAKE_BACK_KEY, UserAction,
};
use zentry_wire::request::{Back, SessionHealth};
use zentry_wire::sidebar::{ChangeSidebar, SidebarChange};

use super::arrange::Arranger;
use super::browsers::Browsers;
use super::handle::Request;
use super::input::{self, Holds, Typing};
use super::instances::Instances;
use super::keys::Keys;
use super::navigation::{self, Arrival};
use super::server::Server;
use super::upgrade::Upgrade;
use super::{Age, Unread, floats, shells, sidebars};
use crate::connection::Connection;
use crate::key_clash;

/// How long the first look at a session waits for its panes' processes.
const FIRST_LOOK: Duration = Duration::from_millis(1500);
const FIRST_LOOK_INTERVAL: Duration = Duration::from_millis(30);
/// A session that takes longer to answer the greeting is shown as stalled.
const GREETING: Duration = Duration::from_secs(1);
/// In place of both for a session that is older than the sidecar: an answer that lacks its agents would be wrong.
const OLDER_SESSION: Duration = Duration::from_secs(4);
/// A session older than this is in use, so nothing is offered in it.
const JUST_STARTED: Millis = 120_000;
const CLOSED: &str = "the session closed its socket";

pub struct Session {
    server: Server,
    age: Age,
    instances: Instances,
    keys: Keys,
    holds: Holds,
    typing: Typing,
    arrival: Arrival,
    upgrade: Upgrade,
    arranger: Arranger,
    browsers: Browsers,
    /// To be taken as soon as a client attaches.
    offer: Option<UserAction>,
    /// Its Zellij's version, if that is too old.
    outdated_version: Option<String>,
    described: Option<(SessionHealth, Vec<String>)>,
}

async fn until(time: Option<Instant>) {
    match time {
        Some(time) => tokio::time::sleep_until(time.into()).await,
        None => std::future::pending().await,
    }
}

impl Session {
    pub fn new(server: Server, age: Age, outdated_version: Option<String>) -> Self {
        let (keys, upgrade) = (Keys::new(age), Upgrade::new(&server.socket.borrow()));
        let (instances, holds, typing, arrival, arranger, browsers, offer, described) = Default::default();
        Self {
            server,
            age,
            instances,
            keys,
            holds,
            typing,
            arrival,
            upgrade,
            arranger,
            browsers,
            offer,
            outdated_version,
            described,
        }
    }

    pub fn reconnect(&mut self, connection: Connection) {
        self.server.connection = connection;
        self.server.observer.invalidate();
        self.instances.forget_all();
        self.keys.await_roll_call();
    }

    /// Runs until the connection fails.
    pub async fn serve(
        &mut self,
        reports: &mut mpsc::Receiver<Report>,
        requests: &mut mpsc::UnboundedReceiver<Request>,
        unread: &mut Option<Unread>,
    ) -> Result<Infallible> {
        self.greet(unread).await?;
        if unread.is_some() {
            self.first_look(reports).await?;
            self.describe();
            unread.take();
        }
        loop {
            self.server.observer.moves_are_reported = self.instances.will_report_moves(&self.server.observer);
            tokio::select! {
                report = reports.recv() => self.handle_report(report.context(CLOSED)?).await?,
                Some(request) = requests.recv() => self.handle_request(request).await?,
                Ok(()) = self.server.context.board.changed() => {}
                () = self.arrival.until_due() => self.arrival.poll(&mut self.server).await?,
                Ok(()) = self.server.context.interest.changed() => self.server.observer.look_soon(),
                () = until(self.instances.next_update()) => {}
                () = until(self.server.observer.next_quick_read()) => {
                    self.server.read_quick_screens().await?;
                    continue;
                }
                () = self.server.observer.until_due() => {
                    self.server.observe().await?;
                    self.instances.float_if_wanted(&mut self.server).await?;
                    floats::close_finished(&mut self.server).await?;
                    self.upgrade.advance(&mut self.server, &self.instances).await?;
                }
            }
            self.instances.ask_for_pids(&mut self.server).await?;
            self.make_offer();
            self.describe();
            let board = self.server.context.board.borrow_and_update().clone();
            self.keys.bind(&mut self.server, &self.instances, &board.keys).await?;
            self.arranger.advance(&mut self.server, &self.instances).await?;
            self.browsers.alert(&mut self.server, &mut self.instances, &board).await?;
            self.instances.present(&mut self.server, &board, &self.keys.status).await?;
        }
    }

    fn patience(&self, usual: Duration) -> Duration {
        if self.age == Age::OlderThanSidecar { OLDER_SESSION } else { usual }
    }

    async fn greet(&mut self, unread: &mut Option<Unread>) -> Result<()> {
        let patience = if unread.is_some() { self.patience(GREETING) } else { GREETING };
        let mut greeting = std::pin::pin!(self.server.connection.greet());
        if let Ok(greeted) = timeout(patience, &mut greeting).await {
            return greeted;
        }
        unread.take();
        (self.server.context.emit)(HostEvent::Observed(vec![Fact::SessionStalled { server: self.server.pid }]));
        greeting.await
    }

    async fn first_look(&mut self, reports: &mut mpsc::Receiver<Report>) -> Result<()> {
        let deadline = Instant::now() + self.patience(FIRST_LOOK);
        self.server.observe().await?;
        while self.server.observer.watch.is_starting() && Instant::now() < deadline {
            match timeout(FIRST_LOOK_INTERVAL, reports.recv()).await {
                Ok(report) => self.handle_report(report.context(CLOSED)?).await?,
                Err(_) => self.server.observe().await?,
            }
            self.instances.ask_for_pids(&mut self.server).await?;
        }
        // Now that the agents are known, their screens can be read.
        self.server.observe().await
    }

    async fn handle_request(&mut self, request: Request) -> Result<()> {
        let Self { server, instances, keys, .. } = self;
        match request {
            // The caller has been told that it failed, so it must not happen now.
            Request::Type(.., reply) if reply.is_closed() => {}
            Request::OpenShell(.., reply) if reply.is_closed() => {}
            Request::Go(.., reply) if reply.is_closed() => {}

            Request::Read(pane, what, reply) => drop(reply.send(server.connection.dump(pane, what).await?)),
            Request::IsScrolled(pane, reply) => drop(reply.send(input::is_scrolled(server, pane).await?)),
            Request::IsUndisturbed(pane, reply) => drop(reply.send(server.observer.is_undisturbed(pane))),
            Request::Type(pane, text, reply) => self.typing.start(server, instances, pane, text, reply).await?,
            Request::Hold(pane, reply) => drop(reply.send(self.holds.renew(server, instances, keys, pane).await?)),
            Request::Release(pane) => self.holds.release(server, instances, pane).await?,
            Request::OpenShell(placement, cwd, reply) => drop(reply.send(shells::open(server, placement, cwd).await?)),
            Request::RunInShell(pane, line) => server.connection.write(pane, format!("{line}\r")).await?,
            Request::ClosePane(pane) => {
                server.observer.invalidate();
                server.connection.close_pane(pane).await?;
            }
            Request::Seats(reply) => drop(reply.send(shells::seats(server).await?)),
            Request::SaveSession => shells::save_session(server).await?,
            Request::FindProcesses => {
                server.observer.watch.finder.search_again();
                server.refresh().await?;
            }
            Request::Go(to, from_pane, reply) => navigation::go(server, instances, to, from_pane, reply).await?,
            Request::ExpectClient => {
                keys.want();
                server.observer.invalidate();
            }
            Request::FocusNextClient(tab, pane, reply) => {
                self.arrival.expect(server, tab, pane).await?;
                reply.send(()).ok();
            }
            Request::Open(surface, from_pane, reply) => {
                keys.want();
                reply.send(instances.open(server, surface, from_pane).await?).ok();
            }
            Request::ChangeSidebar(change, from_pane, reply) => {
                reply.send(sidebars::change(server, instances, &mut self.arranger, change, from_pane).await?).ok();
            }
            Request::Arrange(panes) => self.arranger.restore(&server.observer, panes),
            Request::RenameTab(pane, name) => shells::rename_tab(server, pane, name).await?,
            Request::Send(to, command) => server.send(to, &command).await?,
            Request::Conclude(to, outcome) => navigation::conclude(server, instances, to, outcome).await?,
            Request::Offer(action) => {
                self.offer = Some(action).filter(|_| clock::now() < server.socket.borrow().created + JUST_STARTED);
            }
        }
        Ok(())
    }

    async fn handle_report(&mut self, Report { plugin, client, role, event }: Report) -> Result<()> {
        log::debug!("{role:?} {plugin} of client {client}: {event:?}");
        let (from, mut action) = (Instance { plugin, client }, None);
        let Self { server, instances, keys, .. } = self;
        server.observer.has_plugin = Some(true);
        keys.note(client, role, &event);
        match &event {
            PluginEvent::Shown => {
                instances.show(server, from, role).await?;
                action = (role == Role::Switcher).then(|| (from, UserAction::call(CheckIntegrations {})));
            }
            PluginEvent::Hidden => instances.hide(from, role),
            PluginEvent::Closed => instances.forget(plugin),
            PluginEvent::SessionChanged => server.observer.list_again(),
            PluginEvent::Key(key) => action = self.press(from, *key).await?,
            PluginEvent::OpenSwitcher(intent) => instances.open_switcher(server, client, intent.clone()).await?,
            PluginEvent::SwapLayoutsSet { succeeded } => {
                self.arranger.resume(server, instances, from, *succeeded).await?
            }
            PluginEvent::InBrowser(is_browser) => self.browsers.note(client, *is_browser),
            PluginEvent::Pids(pids) => {
                server.observer.watch.finder.add_answers(pids);
                server.observe().await?;
            }
            PluginEvent::Holding(pane) => self.holds.confirm(client, *pane),
            // A keyboard that does nothing must say why.
            PluginEvent::HeldOff(_) if instances.visible().any(|it| it.client == client) => {
                let words = format!("An agent controls this pane. {TAKE_BACK_KEY} takes it back.");
                instances.say(server, client, words).await?;
            }
            PluginEvent::HeldOff(pane) => action = Some((from, UserAction::Inform(server.entry_id(*pane)))),
            PluginEvent::TakeBack(pane) => action = Some((from, UserAction::TakeBack(server.entry_id(*pane)))),
            PluginEvent::Typed => self.typing.finish(from),
            _ => {}
        }
        self.server.forward(from, event);
        if let Some((from, action)) = action {
            self.server.forward(from, PluginEvent::Do(action));
        }
        Ok(())
    }

    /// Returns the action that the key asks of the sidecar, with the instance that should get its outcome.
    async fn press(&mut self, from: Instance, key: KeyAction) -> Result<Option<(Instance, UserAction)>> {
        let Self { server, instances, .. } = self;
        // What a key does depends on where the client is at this very moment.
        server.refresh().await?;
        let focused = server.focused_entry(from.client);
        match (key, instances.focused_switcher(&server.observer, from.client)) {
            (KeyAction::Leader, _) => {}
            (KeyAction::Switcher, Some(switcher)) => server.send(switcher, &PluginCommand::Close).await?,
            (KeyAction::Switcher, None) => instances.open_switcher(server, from.client, Intent::Inbox).await?,
            (KeyAction::History, _) => instances.open_switcher(server, from.client, Intent::History).await?,
            (KeyAction::New, _) => instances.open_switcher(server, from.client, Intent::Launch).await?,
            (KeyAction::Sidebar, _) => {
                return Ok(Some((from, UserAction::call(ChangeSidebar::from(SidebarChange::Toggle)))));
            }
            (KeyAction::Back, open) => return Ok(Some((open.unwrap_or(from), UserAction::call(Back::default())))),
            (KeyAction::Fork, _) => return Ok(focused.map(|id| (from, UserAction::Fork { id, confirmed: None }))),
            (KeyAction::Next, open) => return Ok(Some((open.unwrap_or(from), UserAction::Next { from: focused }))),
        }
        Ok(None)
    }

    /// Zellij opens no pane for a client whose tab is still loading, so a hidden sidebar's word is not enough.
    fn make_offer(&mut self) {
        let ready =
            |client: u32| self.instances.visible().find(|it| it.client == client).or(self.instances.key_holder(client));
        let from = self.server.observer.clients.iter().find_map(|client| ready(client.id));
        if let Some(from) = from
            && let Some(action) = self.offer.take()
        {
            self.server.forward(from, PluginEvent::Do(action));
        }
    }

    /// Emits the session's health and warnings, if they have changed.
    fn describe(&mut self) {
        let (name, clients) = (self.server.name(), self.server.observer.clients.len());
        let outdated = self.outdated_version.iter().map(|version| {
            let effect = "so jumps and new panes may go wrong there";
            format!("the session {name} runs Zellij {version}, {effect}; end it and start it with 0.45 or later")
        });
        let warnings = self.keys.status.taken.iter().map(key_clash).chain(outdated).collect();
        let health = SessionHealth { name, pid: self.server.pid, clients, keys: self.keys.status.bound.clone() };
        let description = (health, warnings);
        if self.described.as_ref() != Some(&description) {
            let (health, warnings) = self.described.insert(description).clone();
            self.server.emit(HostEvent::Described { health, warnings });
        }
    }
}
