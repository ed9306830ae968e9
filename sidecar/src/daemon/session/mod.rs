//! One Zellij session: a task that owns the connection to it.

mod commands;
mod deeds;
mod input;
mod instances;
mod keys;
mod limits;
mod observer;
mod reports;
mod shells;
mod upgrade;
mod visits;

use std::time::Duration;

use anyhow::{Context, Result};
pub use commands::{Command, Link, check_reachable};
pub use input::Input;
pub use shells::Placement;
use tokio::sync::{mpsc, watch};
use tokio::time::error::Elapsed;
use tokio::time::{sleep, timeout};
pub use visits::Visit;
use zentry_engine::fact::Fact;
use zentry_wire::Millis;
use zentry_wire::plugin::{PluginCommand, Question, Report, Role};
use zentry_wire::request::SessionHealth;

use super::core::{self, Handle};
use super::discovery::Pending;
use instances::Instances;
use keys::Keys;
use observer::Observer;
pub use observer::UNVISITED_SCREENS;
use upgrade::Upgrade;
use zentry_platform::{clock, os};
use zentry_zellij::connection::Connection;
use zentry_zellij::program;
use zentry_zellij::sessions::Socket;

/// A new session's own client should connect first, and so get the first client id.
const HEAD_START: Millis = 400;
const RETRY: Duration = Duration::from_millis(300);
/// A killed server's socket stays, and is tried this seldom in the end.
const SLOWEST_RETRY: Duration = Duration::from_secs(20);
/// How long the first look at a session waits for its panes' processes.
const FIRST_LOOK: Duration = Duration::from_millis(1500);

struct Session {
    connection: Connection,
    socket: watch::Receiver<Socket>,
    handle: Handle,
    link: Link,
    observer: Observer,
    instances: Instances,
    keys: Keys,
    inputs: input::Inputs,
    upgrade: Option<Upgrade>,
    /// A floating sidebar is wanted as soon as a client attaches, until this time.
    float_until: Option<std::time::Instant>,
    /// To be asked as soon as a client attaches.
    offer: Option<Question>,
    /// Its sidebars list past conversations too.
    show_all: bool,
    /// The latest change on the settings page.
    saving: Option<tokio::task::JoinHandle<()>>,
    /// A client that is about to attach from another machine.
    arrival: Option<visits::Arrival>,
    /// Its Zellij's version, if that is too old.
    outdated_zellij: Option<String>,
    told: Option<(SessionHealth, Vec<String>)>,
}

/// `is_new` says that the session has begun since the sidecar did.
pub async fn run(socket: watch::Receiver<Socket>, handle: Handle, unread: Pending, is_new: bool) {
    let age = clock::now().saturating_sub(socket.borrow().created);
    sleep(Duration::from_millis(HEAD_START.saturating_sub(age))).await;
    let mut unread = Some(unread);
    let Some((connection, mut reports)) = connect(&socket, || true, &mut unread).await else { return };
    let server = connection.server;
    handle.post(|core| core.links += 1);
    let start = os::stat(server).map(|stat| stat.start);
    let version = timeout(FIRST_LOOK, tokio::task::spawn_blocking(move || program::outdated_version(server))).await;
    let (link, mut commands) = Link::new();
    let (observer, instances) = (Observer::new(server), Instances::default());
    let (keys, upgrade) = (Keys::new(is_new), Upgrade::if_due(&socket.borrow()));
    let mut session = Session {
        connection,
        socket,
        handle,
        link,
        observer,
        instances,
        keys,
        inputs: input::Inputs::default(),
        upgrade,
        float_until: None,
        offer: None,
        show_all: false,
        saving: None,
        arrival: None,
        outdated_zellij: version.ok().and_then(Result::ok).flatten(),
        told: None,
    };
    log::info!("linked to session {server} at {}", session.socket.borrow().path.display());
    loop {
        let Err(error) = session.serve(&mut reports, &mut commands, &mut unread).await;
        log::info!("lost the link to session {server}: {error:#}");
        if error.is::<Elapsed>() {
            session.handle.tell(vec![Fact::SessionStalled { server }]);
        }
        sleep(RETRY).await;
        let (handle, mut tries) = (session.handle.clone(), 0);
        let is_alive = || {
            tries += 1;
            if tries == 2 {
                handle.tell(vec![Fact::SessionStalled { server }]);
            }
            os::stat(server).is_some_and(|stat| Some(stat.start) == start)
        };
        let reopened = connect(&session.socket, is_alive, &mut unread).await;
        let Some(reopened) = reopened.filter(|(connection, _)| connection.server == server) else { break };
        (session.connection, reports) = reopened;
        session.instances = Instances::default();
        session.keys.await_roll_call();
        session.observer.look_again();
    }
    session.handle.post(move |core| {
        core.links -= 1;
        core.sessions.remove(&server);
        core.step(vec![Fact::SessionEnded { server }]);
    });
}

/// Tries for as long as the socket is there: a live server also refuses while its backlog is full, and this process may
/// be out of descriptors.
async fn connect(
    socket: &watch::Receiver<Socket>,
    mut is_worth_trying: impl FnMut() -> bool,
    unread: &mut Option<Pending>,
) -> Option<(Connection, mpsc::Receiver<Report>)> {
    let mut pause = RETRY;
    while socket.has_changed().is_ok() && is_worth_trying() {
        let path = socket.borrow().path.clone();
        match Connection::open(&path).await {
            Ok(opened) => return Some(opened),
            Err(error) if pause == RETRY => log::info!("cannot connect to {}: {error:#}", path.display()),
            Err(_) => {}
        }
        unread.take();
        sleep(pause).await;
        pause = (pause * 2).min(SLOWEST_RETRY);
    }
    None
}

impl Session {
    async fn serve(
        &mut self,
        reports: &mut mpsc::Receiver<Report>,
        commands: &mut mpsc::UnboundedReceiver<Command>,
        unread: &mut Option<Pending>,
    ) -> Result<std::convert::Infallible> {
        self.greet(unread).await?;
        if unread.is_some() {
            self.first_look(reports).await?;
            self.tell_health();
            unread.take();
        }
        loop {
            let (is_told, heartbeat) = (self.is_told_of_moves(), self.instances.next_heartbeat());
            tokio::select! {
                report = reports.recv() => self.take_report(report.context("the session closed its socket")?).await?,
                Some(command) = commands.recv() => self.obey(command).await?,
                Ok(()) = self.handle.view.changed() => {}
                () = visits::until_due(self.arrival.as_ref()) => self.receive_arrival().await?,
                Ok(()) = self.handle.interest.changed() => self.observer.look_soon(),
                () = self.observer.until_due(is_told, heartbeat) => {
                    self.observe().await?;
                    self.float_if_wanted().await?;
                    self.offer_if_wanted().await?;
                    self.reload_if_outdated().await?;
                }
            }
            self.ask_for_pids().await?;
            self.tell_health();
            let view = self.handle.view.borrow_and_update().clone();
            self.bind_keys(&view.keys).await?;
            self.present(&view).await?;
        }
    }

    async fn first_look(&mut self, reports: &mut mpsc::Receiver<Report>) -> Result<()> {
        let began = std::time::Instant::now();
        self.observe().await?;
        while self.observer.watch.is_starting() && began.elapsed() < FIRST_LOOK {
            match timeout(RETRY / 10, reports.recv()).await {
                Ok(report) => self.take_report(report.context("the session closed its socket")?).await?,
                Err(_) => self.observe().await?,
            }
            self.ask_for_pids().await?;
        }
        // Now that the agents are known, their screens can be read.
        self.handle.call(|_| ()).await;
        self.observe().await?;
        self.handle.call(|_| ()).await;
        Ok(())
    }

    /// Any instance can ask Zellij, even one whose client has left.
    async fn ask_for_pids(&mut self) -> Result<()> {
        let is_attached = |address: &&instances::Address| self.observer.focus_of(address.client).is_some();
        let Some(instance) = self.instances.all.keys().max_by_key(is_attached).copied() else { return Ok(()) };
        match self.observer.watch.finder.question(std::time::Instant::now()) {
            Some(panes) => self.order(instance, &PluginCommand::FindPids(panes)).await,
            None => Ok(()),
        }
    }

    async fn greet(&mut self, unread: &mut Option<Pending>) -> Result<()> {
        let server = self.connection.server;
        let mut greeting = std::pin::pin!(self.connection.greet());
        if let Ok(greeted) = timeout(Duration::from_secs(1), &mut greeting).await {
            return greeted;
        }
        unread.take();
        self.handle.tell(vec![Fact::SessionStalled { server }]);
        greeting.await
    }

    /// A shown sidebar reports each change in the session. With no client there is none, unless one is awaited.
    fn is_told_of_moves(&self) -> bool {
        let is_attached = |client| self.observer.focus_of(client).is_some();
        let mut shown = self.instances.all.iter().filter(|(_, instance)| instance.shown && instance.role != Role::Keys);
        let is_awaited = self.float_until.is_some_and(|until| std::time::Instant::now() < until);
        shown.any(|(address, _)| is_attached(address.client)) || self.observer.clients.is_empty() && !is_awaited
    }

    fn name(&self) -> String {
        zentry_engine::text::path(&self.socket.borrow().name)
    }

    async fn observe(&mut self) -> Result<()> {
        let (name, wanted) = (self.name(), self.handle.interest.borrow().screens.clone());
        let is_told = self.is_told_of_moves();
        let facts = self.observer.look(&mut self.connection, name, &wanted, is_told).await?;
        if !facts.is_empty() {
            self.handle.tell(facts);
        }
        Ok(())
    }

    fn tell_health(&mut self) {
        let (pid, clients) = (self.connection.server, self.observer.clients.len());
        let health = SessionHealth { name: self.name(), pid, clients, keys: self.keys.bound.clone() };
        let outdated = self.outdated_zellij.iter().map(|version| {
            let effect = "so jumps and new panes may go wrong there";
            format!(
                "the session {} runs Zellij {version}, {effect}; end it and start it with 0.45 or later",
                health.name
            )
        });
        let warnings = self.keys.taken.iter().map(zentry_zellij::key_clash).chain(outdated).collect();
        let news = (health, warnings);
        if self.told.as_ref() != Some(&news) {
            let ((health, warnings), link) = (self.told.insert(news).clone(), self.link.clone());
            self.handle.post(move |core| {
                core.sessions.insert(pid, core::Session { link, health, warnings });
                core.step(Vec::new());
            });
        }
    }
}
