//! A session of simulated agents, for tests of the features on paused time.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use tokio::time::{Instant, sleep};
use zentry_engine::binding;
use zentry_engine::fact::{
    ConversationUpdate, Fact, Need, PaneListing, Process, ProcessId, ProcessTree, SessionListing, Tab,
};
use zentry_engine::launch::seat::Area;
use zentry_engine::manifest::Catalog;
use zentry_engine::memory::Memory;
use zentry_host::{ActionOutcome, Content, Destination, HoldStatus, Host, Instance, Placement, SeatedPane};
use zentry_wire::caller::Identity;
use zentry_wire::launch::Claim;
use zentry_wire::plugin::{PluginCommand, UserAction};
use zentry_wire::request::{Opened, Origin, SessionHealth, Surface};
use zentry_wire::sidebar::{Sidebar, SidebarChange};
use zentry_wire::status::Certainty;
use zentry_wire::{Entry, Error, Millis, PaneKey};

use super::{Call, Handle, Store, World};
use crate::callers::Registry;
use crate::config::Config;
use crate::state::{Event, State};

/// Every request takes this long, so that others can come between.
pub const LATENCY: Duration = Duration::from_millis(5);
pub const FAILED: &str = "∷ API Error: 400 Scripted failure";
pub const INTERRUPTED: &str = "∷ Interrupted · What should Claude do instead?";
const RULE: &str = "────────────────";

/// Runs a test on paused time, in a session `work` whose pane `%1` holds an idle Claude Code.
pub fn with_session(test: impl AsyncFnOnce(&Handle, &FakeHost)) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().start_paused(true).build().unwrap();
    tokio::task::LocalSet::new().block_on(&runtime, async {
        let world = Rc::new(FakeWorld(Instant::now(), RefCell::default()));
        let handle = Handle::new(Store::new(State::new(Memory::default(), Registry::default()), world.clone()));
        // This process stands in for the server, so that the process table finds it alive.
        let server = std::process::id();
        let (panes, closes_panes) = Default::default();
        let host = Rc::new(FakeHost { handle: handle.clone(), world, server, panes, closes_panes });
        handle.add_host(server, host.clone());
        handle.unread_sessions.send_replace(0);
        handle.spawn(async |handle| handle.keep_time().await);
        handle.dispatch(Event::Observed(vec![Fact::Manifests(Catalog::built_in().into())]));
        let health = SessionHealth { name: "work".into(), pid: server, clients: 1, keys: Vec::new() };
        handle.dispatch(Event::SessionDescribed { health, warnings: Vec::new() });
        host.start_agent(host.add_pane());
        sleep(Duration::from_secs(10)).await;
        let finished = tokio::time::timeout(Duration::from_secs(7200), test(&handle, &host)).await;
        finished.expect("the test waits for something that never happens");
    });
}

/// A program on the socket, with this id.
pub fn caller(id: &str) -> Call {
    Call::from_socket(Identity { agent_id: Some(id.into()), ..Identity::default() }, None, None)
}

/// When it began, and the alerts that have been raised.
struct FakeWorld(Instant, RefCell<Vec<Need>>);

impl World for FakeWorld {
    fn now(&self) -> Millis {
        1_800_000_000_000 + self.0.elapsed().as_millis() as Millis
    }
    fn save_memory(&self, _: Memory) {}
    fn save_callers(&self, _: Registry) {}
    fn unlist_task(&self, _: String) {}
    fn alert(&self, _: &Config, need: Need, _: &Entry) {
        self.1.borrow_mut().push(need);
    }
}

/// Draws itself as Claude Code does.
#[derive(Debug, Clone, Default)]
pub struct FakeAgent {
    pub draft: String,
    pub is_working: bool,
    /// The command that its dialog asks about.
    pub dialog: Option<String>,
    /// The line that tells how its last turn ended, unless that went well.
    pub ending: Option<&'static str>,
    /// A whole screen, in place of its own.
    pub shows: Option<String>,
    pub is_scrolled: bool,
    pub is_held: bool,
    /// Each text that the host was given for it.
    pub typed: Vec<String>,
    pub hides_interrupt: bool,
    /// It drops the next Enter, and blanks its screen.
    pub redraws: bool,
    /// Each prompt that started a turn.
    pub prompts: Vec<String>,
}

impl FakeAgent {
    fn screen(&self) -> String {
        if let Some(screen) = &self.shows {
            return screen.clone();
        }
        let choices = " Do you want to proceed?\n ❯ 1. Yes\n   2. Yes, and always\n   3. No\n\n esc to cancel";
        match (&self.dialog, &self.draft) {
            (Some(command), _) => format!("{RULE}\n Bash command\n╌╌╌╌\n {command}\n╌╌╌╌\n{choices}"),
            (None, draft) if self.is_working => {
                format!("✻ Working… (1s)\n{RULE}\n❯ {draft}\n{RULE}\n  esc to interrupt")
            }
            (None, draft) => {
                format!("{}\n{RULE}\n❯ {draft}\n{RULE}\n  ? for shortcuts", self.ending.unwrap_or("✻ Worked for 1s"))
            }
        }
    }

    fn take(&mut self, text: String) {
        match text.as_str() {
            "1" | "\x1b" if self.dialog.is_some() => (self.dialog, self.is_working) = (None, text == "1"),
            "\x1b" if self.hides_interrupt => self.is_working = false,
            "\x1b" if self.is_working => (self.is_working, self.ending) = (false, Some(INTERRUPTED)),
            "\r" if self.redraws => (self.redraws, self.shows) = (false, Some(String::new())),
            // It completes a mention at the cursor, and a `%` even after a space.
            "\r" if self.draft.ends_with("@ca") || self.draft.ends_with("% ") => self.draft += "rt.rs",
            "\r" if !self.draft.is_empty() => {
                self.prompts.push(std::mem::take(&mut self.draft).trim_end().into());
                (self.is_working, self.ending) = (true, None);
            }
            _ => self.draft += text.trim_start_matches("\x1b[200~").trim_end_matches("\x1b[201~"),
        }
        self.typed.push(text);
    }
}

pub struct FakeHost {
    handle: Handle,
    world: Rc<FakeWorld>,
    pub server: u32,
    panes: RefCell<BTreeMap<u32, FakeAgent>>,
    /// A person closes each new pane before its shell has started.
    pub closes_panes: Cell<bool>,
}

impl FakeHost {
    pub fn key(&self, pane: u32) -> PaneKey {
        PaneKey { server: self.server, pane }
    }

    pub fn alerts(&self) -> Vec<Need> {
        self.world.1.borrow().clone()
    }

    pub fn entry(&self, pane: u32) -> Entry {
        self.handle.view().pane(&self.key(pane).into()).unwrap().clone()
    }

    /// Makes an agent name its conversation.
    pub fn bind(&self, pane: u32, conversation: &str) {
        let process = self.handle.read(|state| state.engine.agent_process(&self.entry(pane))).unwrap();
        let (id, certainty, at) = (conversation.into(), Certainty::Exact, self.handle.now().millis);
        let update = ConversationUpdate::Standing(Some(binding::Claim { id, certainty, evidence: String::new(), at }));
        self.handle.dispatch(Event::Observed(vec![Fact::Conversation { pane: self.key(pane), process, update }]));
    }

    /// Opens a pane with another agent in it.
    pub fn add_agent(&self) -> u32 {
        let pane = self.add_pane();
        self.start_agent(pane);
        pane
    }

    pub fn pane_count(&self) -> usize {
        self.panes.borrow().len()
    }

    pub fn agent(&self, pane: u32) -> FakeAgent {
        self.panes.borrow()[&pane].clone()
    }

    /// Changes what an agent shows, and tells the sidecar.
    pub fn change(&self, pane: u32, change: impl FnOnce(&mut FakeAgent)) {
        self.panes.borrow_mut().get_mut(&pane).map(change);
        let (text, pane) = (self.agent(pane).screen(), self.key(pane));
        self.handle.dispatch(Event::Observed(vec![Fact::Output { pane }, Fact::Screen { pane, text }]));
    }

    pub async fn until(&self, pane: u32, is_met: impl Fn(&FakeAgent) -> bool) {
        while !is_met(&self.agent(pane)) {
            sleep(LATENCY / 5).await;
        }
    }

    fn add_pane(&self) -> u32 {
        let pane = self.panes.borrow().keys().max().map_or(1, |last| last + 1);
        self.panes.borrow_mut().insert(pane, FakeAgent::default());
        self.list();
        pane
    }

    fn list(&self) {
        let ids: Vec<u32> = self.panes.borrow().keys().copied().collect();
        let tabs = ids.iter().map(|&id| Tab { id, position: id - 1, ..Tab::default() }).collect();
        let panes = ids.iter().map(|&id| PaneListing { id, tab: id, ..PaneListing::default() }).collect();
        let survey = SessionListing { name: "work".into(), tabs, panes, ..SessionListing::default() };
        self.handle.dispatch(Event::Observed(vec![Fact::SessionListing { server: self.server, survey }]));
    }

    fn start_agent(&self, pane: u32) {
        // No real process has a pid this large.
        let (id, name) = (ProcessId { pid: 1 << 30 | pane, start: 1 }, "claude".to_owned());
        let process = Process { id, group: id.pid, argv: vec![name.clone()], name, ..Process::default() };
        let tree = Some(ProcessTree { processes: vec![process], foreground: id.pid });
        self.handle.dispatch(Event::Observed(vec![Fact::Processes { pane: self.key(pane), tree }]));
        self.change(pane, |_| {});
    }
}

#[async_trait(?Send)]
impl Host for FakeHost {
    async fn read(&self, pane: u32, _: Content) -> Result<String, Error> {
        sleep(LATENCY).await;
        self.panes.borrow().get(&pane).map(FakeAgent::screen).ok_or_else(|| super::failed("no such pane"))
    }
    async fn is_scrolled(&self, pane: u32) -> Result<bool, Error> {
        Ok(self.agent(pane).is_scrolled)
    }
    async fn is_undisturbed(&self, _: u32) -> Result<bool, Error> {
        Ok(false)
    }
    async fn type_text(&self, pane: u32, text: String) -> Result<(), Error> {
        sleep(LATENCY).await;
        self.change(pane, |agent| agent.take(text));
        Ok(())
    }
    async fn hold(&self, pane: u32) -> Result<HoldStatus, Error> {
        sleep(LATENCY).await;
        self.panes.borrow_mut().entry(pane).and_modify(|agent| agent.is_held = true);
        Ok(HoldStatus::Confirmed)
    }
    fn release(&self, pane: u32) {
        self.panes.borrow_mut().entry(pane).and_modify(|agent| agent.is_held = false);
    }
    async fn open_shell(&self, _: Placement, _: String) -> Result<u32, Error> {
        sleep(LATENCY).await;
        Ok(self.add_pane())
    }
    fn run_in_shell(&self, pane: u32, _: String) {
        if self.closes_panes.get() {
            return self.close_pane(pane);
        }
        let origin = Origin { ancestors: vec![self.server], session: None, pane: Some(pane) };
        let claim = Claim { pid: self.server, origin };
        self.handle.spawn(async |handle| handle.call(&caller("shell"), claim).await);
    }
    fn close_pane(&self, pane: u32) {
        self.panes.borrow_mut().remove(&pane);
        self.list();
    }
    async fn seats(&self) -> Result<Vec<SeatedPane>, Error> {
        let seated =
            |pane: &u32| SeatedPane { pane: *pane, seat: Default::default(), is_floating: false, held_command: None };
        Ok(self.panes.borrow().keys().map(seated).collect())
    }
    fn save_session(&self) {}
    fn find_processes(&self) {}
    fn check_reachable(&self, _: &Destination) -> Result<(), Error> {
        Ok(())
    }
    async fn go(&self, _: Destination, _: Option<u32>) -> Result<(), Error> {
        Ok(())
    }
    fn expect_client(&self) {}
    async fn focus_next_client(&self, _: u32, _: Option<u32>) -> Result<(), Error> {
        Ok(())
    }
    async fn open(&self, _: Surface, _: Option<u32>) -> Result<Opened, Error> {
        Ok(Opened::NoClient)
    }
    async fn change_sidebar(&self, _: SidebarChange, _: Option<u32>) -> Result<Sidebar, Error> {
        Err(super::failed("the fake session has no sidebar"))
    }
    fn arrange(&self, _: Vec<(u32, Area)>) {}
    fn rename_tab(&self, _: u32, _: String) {}
    fn send(&self, _: Instance, _: PluginCommand) {}
    fn conclude(&self, _: Instance, _: ActionOutcome) {}
    fn offer(&self, _: UserAction) {}
}
