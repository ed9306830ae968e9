//! One task for each session. It connects, serves, and connects again for as long as the server lives.

mod arrange;
mod browsers;
mod floats;
mod handle;
mod input;
mod instances;
mod keys;
mod limits;
mod navigation;
mod observer;
mod serve;
mod server;
mod shells;
mod sidebars;
mod updates;
mod upgrade;

use std::rc::Rc;
use std::time::Duration;

use anyhow::anyhow;
use handle::SessionHandle;
use serve::Session;
use server::Server;
use tokio::sync::{mpsc, watch};
use tokio::time::error::Elapsed;
use tokio::time::{sleep, timeout};
use zentry_engine::fact::Fact;
use zentry_host::{HostContext, HostEvent};
use zentry_platform::{clock, os};
use zentry_wire::Millis;
use zentry_wire::plugin::Report;

use crate::connection::Connection;
use crate::program;
use crate::sessions::Socket;

/// A new session's own client should connect first, and so get the first client id.
const HEAD_START: Millis = 400;
const RETRY: Duration = Duration::from_millis(300);
/// A killed server's socket stays, and is tried this seldom in the end.
const SLOWEST_RETRY: Duration = Duration::from_secs(20);
const VERSION_TIMEOUT: Duration = Duration::from_millis(1500);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Age {
    /// An earlier sidecar may have left instances in it.
    OlderThanSidecar,
    New,
}

/// Counts as one in [`HostContext::unread_sessions`] until it is dropped.
pub struct Unread(watch::Sender<usize>);

impl Unread {
    pub fn count(context: &HostContext) -> Self {
        context.unread_sessions.send_modify(|count| *count += 1);
        Self::already_counted(context)
    }

    pub fn already_counted(context: &HostContext) -> Self {
        Self(context.unread_sessions.clone())
    }
}

impl Drop for Unread {
    fn drop(&mut self) {
        self.0.send_modify(|count| *count -= 1);
    }
}

pub async fn run(socket: watch::Receiver<Socket>, context: HostContext, unread: Unread, age: Age) {
    let lived = clock::now().saturating_sub(socket.borrow().created);
    sleep(Duration::from_millis(HEAD_START.saturating_sub(lived))).await;
    let mut unread = Some(unread);
    let Some((connection, mut reports)) = connect(&socket, || true, &mut unread).await else { return };
    let (server, emit) = (connection.server, context.emit.clone());
    let (handle, mut requests) = SessionHandle::new(server);
    emit(HostEvent::Connected { server, host: Rc::new(handle) });
    let start = os::stat(server).map(|stat| stat.start);
    let version = tokio::task::spawn_blocking(move || program::outdated_version(server));
    let outdated_version = timeout(VERSION_TIMEOUT, version).await.ok().and_then(Result::ok).flatten();
    let mut session = Session::new(Server::new(connection, socket.clone(), context), age, outdated_version);
    log::info!("linked to session {server} at {}", socket.borrow().path.display());
    let report_stall = || emit(HostEvent::Observed(vec![Fact::SessionStalled { server }]));
    loop {
        let Err(error) = session.serve(&mut reports, &mut requests, &mut unread).await;
        log::info!("lost the link to session {server}: {error:#}");
        if error.is::<Elapsed>() {
            report_stall();
        }
        sleep(RETRY).await;
        let mut tries = 0;
        let is_alive = || {
            tries += 1;
            if tries == 2 {
                report_stall();
            }
            os::stat(server).is_some_and(|stat| Some(stat.start) == start)
        };
        let reopened = connect(&socket, is_alive, &mut unread).await;
        let Some((connection, new_reports)) = reopened.filter(|(it, _)| it.server == server) else { break };
        reports = new_reports;
        session.reconnect(connection);
        emit(HostEvent::InstancesLost { server });
    }
    emit(HostEvent::Ended { server });
}

/// Tries for as long as the socket is there: a live server also refuses while its backlog is full, and this process may
/// be out of descriptors.
async fn connect(
    socket: &watch::Receiver<Socket>,
    mut is_worth_trying: impl FnMut() -> bool,
    unread: &mut Option<Unread>,
) -> Option<(Connection, mpsc::Receiver<Report>)> {
    let mut pause = RETRY;
    while socket.has_changed().is_ok() && is_worth_trying() {
        let path = socket.borrow().path.clone();
        // The new socket gets a task of its own, and two links to one session would take each other's reports.
        let is_own = socket.borrow().is_at_its_path();
        let opened = if is_own { Connection::open(&path).await } else { Err(anyhow!("it was moved or replaced")) };
        match opened {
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
