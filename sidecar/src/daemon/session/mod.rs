//! One Zellij session: a task that owns the connection to it.

mod commands;
mod deeds;
mod instances;
mod keys;
mod observer;
mod reports;
mod shells;
mod visits;

use std::time::Duration;

use anyhow::{Context, Result};
pub use commands::{Command, Link};
pub use shells::Placement;
use tokio::sync::{mpsc, watch};
use tokio::time::{MissedTickBehavior, sleep, timeout};
pub use visits::Visit;
use zentry_engine::LOOK_INTERVAL;
use zentry_engine::fact::Fact;
use zentry_wire::Millis;
use zentry_wire::plugin::{Question, Report};
use zentry_wire::request::SessionHealth;

use super::core::{self, Handle};
use super::discovery::Unread;
use crate::zellij::connection::Connection;
use crate::zellij::sessions::Socket;
use crate::{clock, config, os};
use instances::Instances;
use keys::Keys;
use observer::Observer;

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
    /// A floating sidebar is wanted as soon as a client attaches, until this time.
    float_until: Option<std::time::Instant>,
    /// To be asked as soon as a client attaches.
    offer: Option<Question>,
    /// Its sidebars list past conversations too.
    show_all: bool,
    told: Option<(SessionHealth, Vec<String>)>,
}

pub async fn run(socket: watch::Receiver<Socket>, handle: Handle, unread: Unread) {
    let age = clock::now().saturating_sub(socket.borrow().created);
    sleep(Duration::from_millis(HEAD_START.saturating_sub(age))).await;
    let path = socket.borrow().path.clone();
    let Ok((connection, mut reports)) = Connection::open(&path).await else { return };
    let server = connection.server;
    let (link, mut commands) = Link::new();
    let (observer, instances, keys) = (Observer::new(server), Instances::default(), Keys::default());
    let mut session = Session {
        connection,
        socket,
        handle,
        link,
        observer,
        instances,
        keys,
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
        sleep(Duration::from_millis(300)).await;
        let path = session.socket.borrow().path.clone();
        let reopened = if os::stat(server).is_some() { Connection::open(&path).await.ok() } else { None };
        let Some(reopened) = reopened.filter(|(connection, _)| connection.server == server) else { break };
        (session.connection, reports) = reopened;
        session.instances = Instances::default();
        session.observer.look_again();
    }
    session.handle.post(move |core| {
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
        let mut ticks = tokio::time::interval(Duration::from_millis(LOOK_INTERVAL));
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                report = reports.recv() => self.take_report(report.context("the session closed its socket")?).await?,
                Some(command) = commands.recv() => self.obey(command).await?,
                Ok(()) = self.handle.view.changed() => {}
                _ = ticks.tick() => {
                    self.observe().await?;
                    self.float_if_wanted().await?;
                    self.offer_if_wanted().await?;
                    self.tell_health();
                }
            }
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

    fn name(&self) -> String {
        zentry_engine::text::path(&self.socket.borrow().name)
    }

    async fn observe(&mut self) -> Result<()> {
        let (name, wanted) = (self.name(), self.handle.interest.borrow().screens.clone());
        let facts = self.observer.look(&mut self.connection, name, &wanted).await?;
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
