//! The [`Host`] of one session. It queues each request for the task that owns the connection.

use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::oneshot::{self, Sender};
use tokio::sync::{Mutex, mpsc};
use zentry_engine::launch::seat::Area;
use zentry_host::{ActionOutcome, Content, Destination, HoldStatus, Host, Instance, Placement, SeatedPane};
use zentry_wire::plugin::{PluginCommand, UserAction};
use zentry_wire::request::{Opened, Surface};
use zentry_wire::sidebar::{Sidebar, SidebarChange};
use zentry_wire::{Code, Error};

use super::navigation;

const TIMEOUT: Duration = Duration::from_secs(5);
/// Zellij may have to try several places for a shell, each after the last has failed.
const OPEN_TIMEOUT: Duration = Duration::from_secs(30);

/// One for each method of [`Host`] that needs the session.
pub enum Request {
    Read(u32, Content, Sender<String>),
    IsScrolled(u32, Sender<bool>),
    IsUndisturbed(u32, Sender<bool>),
    Type(u32, String, Sender<()>),
    Hold(u32, Sender<HoldStatus>),
    Release(u32),
    OpenShell(Placement, String, Sender<Option<u32>>),
    RunInShell(u32, String),
    ClosePane(u32),
    Seats(Sender<Vec<SeatedPane>>),
    SaveSession,
    FindProcesses,
    Go(Destination, Option<u32>, Sender<Result<(), Error>>),
    ExpectClient,
    FocusNextClient(u32, Option<u32>, Sender<()>),
    Open(Surface, Option<u32>, Sender<Opened>),
    ChangeSidebar(SidebarChange, Option<u32>, Sender<Result<Sidebar, Error>>),
    Arrange(Vec<(u32, Area)>),
    RenameTab(u32, String),
    Send(Instance, PluginCommand),
    Conclude(Instance, ActionOutcome),
    Offer(UserAction),
}

pub struct SessionHandle {
    server: u32,
    requests: mpsc::UnboundedSender<Request>,
    /// Shells open one at a time, so that the session has time for its other work, and waiting in line is no timeout.
    opening: Mutex<()>,
}

impl SessionHandle {
    pub fn new(server: u32) -> (Self, mpsc::UnboundedReceiver<Request>) {
        let (requests, receiver) = mpsc::unbounded_channel();
        (Self { server, requests, opening: Mutex::default() }, receiver)
    }

    /// Does nothing once the session has ended.
    fn tell(&self, request: Request) {
        self.requests.send(request).ok();
    }

    async fn ask<T>(&self, timeout: Duration, request: impl FnOnce(Sender<T>) -> Request) -> Result<T, Error> {
        let (sender, reply) = oneshot::channel();
        self.tell(request(sender));
        let reply = tokio::time::timeout(timeout, reply).await.ok().and_then(Result::ok);
        reply.ok_or_else(|| Error::new(Code::ZellijUnavailable, "that Zellij session is not answering; try again"))
    }
}

#[async_trait(?Send)]
impl Host for SessionHandle {
    async fn read(&self, pane: u32, what: Content) -> Result<String, Error> {
        self.ask(TIMEOUT, |reply| Request::Read(pane, what, reply)).await
    }

    async fn is_scrolled(&self, pane: u32) -> Result<bool, Error> {
        self.ask(TIMEOUT, |reply| Request::IsScrolled(pane, reply)).await
    }

    async fn is_undisturbed(&self, pane: u32) -> Result<bool, Error> {
        self.ask(TIMEOUT, |reply| Request::IsUndisturbed(pane, reply)).await
    }

    async fn type_text(&self, pane: u32, text: String) -> Result<(), Error> {
        self.ask(TIMEOUT, |reply| Request::Type(pane, text, reply)).await
    }

    async fn hold(&self, pane: u32) -> Result<HoldStatus, Error> {
        self.ask(TIMEOUT, |reply| Request::Hold(pane, reply)).await
    }

    fn release(&self, pane: u32) {
        self.tell(Request::Release(pane));
    }

    async fn open_shell(&self, placement: Placement, cwd: String) -> Result<u32, Error> {
        let _turn = self.opening.lock().await;
        let pane = self.ask(OPEN_TIMEOUT, |reply| Request::OpenShell(placement, cwd, reply)).await?;
        pane.ok_or_else(|| Error::new(Code::ZellijUnavailable, "Zellij opened no pane; try again"))
    }

    fn run_in_shell(&self, pane: u32, line: String) {
        self.tell(Request::RunInShell(pane, line));
    }

    fn close_pane(&self, pane: u32) {
        self.tell(Request::ClosePane(pane));
    }

    async fn seats(&self) -> Result<Vec<SeatedPane>, Error> {
        self.ask(TIMEOUT, Request::Seats).await
    }

    fn save_session(&self) {
        self.tell(Request::SaveSession);
    }

    fn find_processes(&self) {
        self.tell(Request::FindProcesses);
    }

    fn check_reachable(&self, to: &Destination) -> Result<(), Error> {
        navigation::check_reachable(self.server, to)
    }

    async fn go(&self, to: Destination, from_pane: Option<u32>) -> Result<(), Error> {
        self.ask(TIMEOUT, |reply| Request::Go(to, from_pane, reply)).await?
    }

    fn expect_client(&self) {
        self.tell(Request::ExpectClient);
    }

    async fn focus_next_client(&self, tab: u32, pane: Option<u32>) -> Result<(), Error> {
        self.ask(TIMEOUT, |reply| Request::FocusNextClient(tab, pane, reply)).await
    }

    async fn open(&self, surface: Surface, from_pane: Option<u32>) -> Result<Opened, Error> {
        self.ask(TIMEOUT, |reply| Request::Open(surface, from_pane, reply)).await
    }

    async fn change_sidebar(&self, change: SidebarChange, from_pane: Option<u32>) -> Result<Sidebar, Error> {
        self.ask(TIMEOUT, |reply| Request::ChangeSidebar(change, from_pane, reply)).await?
    }

    fn arrange(&self, panes: Vec<(u32, Area)>) {
        self.tell(Request::Arrange(panes));
    }

    fn rename_tab(&self, pane: u32, name: String) {
        self.tell(Request::RenameTab(pane, name));
    }

    fn send(&self, to: Instance, command: PluginCommand) {
        self.tell(Request::Send(to, command));
    }

    fn conclude(&self, to: Instance, outcome: ActionOutcome) {
        self.tell(Request::Conclude(to, outcome));
    }

    fn offer(&self, action: UserAction) {
        self.tell(Request::Offer(action));
    }
}
