//! One Zellij session: a task that owns the connection to it.

mod commands;
mod deeds;
mod input;
mod instances;
mod keys;
mod observer;
mod reports;
mod shells;
mod upgrade;
mod visits;

use std::time::Duration;

use anyhow::{Context, Result};
pub use commands::{Command, Link};
pub use input::Input;
pub use shells::Placement;
use tokio::sync::{mpsc, watch};
use tokio::time::error::Elapsed;
use tokio::time::{sleep, timeout};
pub use visits::Visit;
use zentry_engine::fact::Fact;
use zentry_wire::Millis;
use zentry_wire::plugin::{Question, Report, Role};
use zentry_wire::request::SessionHealth;

use super::core::{self, Handle};
use super::discovery::Unread;
use crate::zellij::connection::Connection;
use crate::zellij::sessions::Socket;
use crate::{clock, config, os};
use instances::Instances;
use keys::Keys;
use observer::Observer;
pub use observer::UNVISITED_SCREENS;
use upgrade::Upgrade;

/// A new session's own client should connect first, and so get the first client id.
const HEAD_START: Millis = 400;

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
    told: Option<(SessionHealth, Vec<String>)>,
}

/// `is_new` says that the session has begun since the sidecar did.
pub async fn run(socket: watch::Receiver<Socket>, handle: Handle, unread: Unread, is_new: bool) {
    let age = clock::now().saturating_sub(socket.borrow().created);
    sleep(Duration::from_millis(HEAD_START.saturating_sub(age))).await;
    let path = socket.borrow().path.clone();
    let Ok((connection, mut reports)) = Connection::open(&path).await else { return };
    let server = connection.server;
    handle.post(|core| core.links += 1);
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
        told: None,
    };
    log::info!("linked to session {server} at {}", path.display());
    let mut unread = Some(unread);
    loop {
        let Err(error) = session.serve(&mut reports, &mut commands, &mut unread).await;
        log::info!("lost the link to session {server}: {error:#}");
        if error.is::<Elapsed>() {
            session.handle.tell(vec![Fact::SessionStalled { server }]);
        }
        sleep(Duration::from_millis(300)).await;
        let path = session.socket.borrow().path.clone();
        let reopened = if os::stat(server).is_some() { Connection::open(&path).await.ok() } else { None };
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

impl Session {
    async fn serve(
        &mut self,
        reports: &mut mpsc::Receiver<Report>,
        commands: &mut mpsc::UnboundedReceiver<Command>,
        unread: &mut Option<Unread>,
    ) -> Result<std::convert::Infallible> {
        self.greet(unread).await?;
        if unread.is_some() {
            // The first look finds the agents, and the second reads their screens.
            for _ in 0..2 {
                self.observe().await?;
                self.handle.call(|_| ()).await;
            }
            self.tell_health();
            unread.take();
        }
        loop {
            let (is_told, heartbeat) = (self.is_told_of_moves(), self.instances.next_heartbeat());
            tokio::select! {
                report = reports.recv() => self.take_report(report.context("the session closed its socket")?).await?,
                Some(command) = commands.recv() => self.obey(command).await?,
                Ok(()) = self.handle.view.changed() => {}
                Ok(()) = self.handle.interest.changed() => self.observer.look_soon(),
                () = self.observer.until_due(is_told, heartbeat) => {
                    self.observe().await?;
                    self.float_if_wanted().await?;
                    self.offer_if_wanted().await?;
                    self.reload_if_outdated().await?;
                }
            }
            self.tell_health();
            let view = self.handle.view.borrow_and_update().clone();
            self.bind_keys(&view.keys).await?;
            self.present(&view).await?;
        }
    }

    async fn greet(&mut self, unread: &mut Option<Unread>) -> Result<()> {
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
        let news = (health, self.keys.taken.iter().map(config::key_clash).collect());
        if self.told.as_ref() != Some(&news) {
            let ((health, warnings), link) = (self.told.insert(news).clone(), self.link.clone());
            self.handle.post(move |core| {
                core.sessions.insert(pid, core::Session { link, health, warnings });
                core.step(Vec::new());
            });
        }
    }
}
