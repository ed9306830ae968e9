//! The one task that owns the engine. Every other task sends it work, so nothing is locked.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot, watch};
use zentry_engine::Engine;
use zentry_engine::fact::{Effect, Fact, Interest, Need};
use zentry_engine::manifest::Catalog;
use zentry_engine::memory::Memory;
use zentry_platform::clock;
use zentry_wire::Entry;
use zentry_wire::request::SessionHealth;

use super::memory::Keepsake;
use super::session::Link;
use super::user_files::Preferences;
use super::view::View;
use crate::effects::Alerts;

type Job = Box<dyn FnOnce(&mut Core) + Send>;

pub struct Session {
    pub link: Link,
    pub health: SessionHealth,
    pub warnings: Vec<String>,
}

pub struct Core {
    pub engine: Engine,
    pub preferences: Preferences,
    /// Each agent that has hooks, and whether Zentry's are installed.
    pub integrations: Vec<(String, bool)>,
    pub sessions: BTreeMap<u32, Session>,
    pub launches: super::launches::Launches,
    /// Open connections to the sidecar's socket.
    pub callers: usize,
    /// Connections to sessions, some of which may still be starting.
    pub links: usize,
    pub stopping: bool,
    pub tasks: super::tasks::Tasks,
    pub control: super::control::Control,
    pub outputs: super::scripting::Outputs,
    pub prompts: super::scripting::PromptQueues,
    pub keepsake: Keepsake,
    pub remotes: super::remote::Remotes,
    /// By their source.
    pub warnings: BTreeMap<&'static str, Vec<String>>,
    alerts: Alerts,
    /// The last step changed nothing, so none of its effects is still to follow.
    is_settled: bool,
    jobs: mpsc::UnboundedReceiver<Job>,
    view: watch::Sender<Arc<View>>,
    interest: watch::Sender<Interest>,
}

#[derive(Clone)]
pub struct Handle {
    jobs: mpsc::UnboundedSender<Job>,
    /// A slow reader gets the newest view, never a backlog.
    pub view: watch::Receiver<Arc<View>>,
    pub interest: watch::Receiver<Interest>,
    /// How many sessions have been found and not yet read. It starts at 1, for the search itself.
    pub unread_sessions: watch::Sender<usize>,
    /// How many callers expect an answer soon.
    pub unanswered: watch::Sender<usize>,
}

impl Handle {
    pub fn post(&self, job: impl FnOnce(&mut Core) + Send + 'static) {
        // This fails only while the sidecar is ending.
        self.jobs.send(Box::new(job)).ok();
    }

    pub async fn call<T: Send + 'static>(&self, job: impl FnOnce(&mut Core) -> T + Send + 'static) -> T {
        let (sender, result) = oneshot::channel();
        self.post(|core| drop(sender.send(job(core))));
        match result.await {
            Ok(result) => result,
            Err(_) => std::future::pending().await,
        }
    }

    pub fn tell(&self, facts: Vec<Fact>) {
        self.post(|core| core.step(facts));
    }

    /// Waits, briefly, until every running session has been read once.
    pub async fn caught_up(&self) {
        let mut unread = self.unread_sessions.subscribe();
        tokio::time::timeout(Duration::from_secs(3), unread.wait_for(|count| *count == 0)).await.ok();
    }
}

impl Core {
    pub fn new(memory: Memory) -> (Self, Handle) {
        let (sender, jobs) = mpsc::unbounded_channel();
        let (view, interest) = (watch::Sender::default(), watch::Sender::default());
        let handle = Handle {
            jobs: sender,
            view: view.subscribe(),
            interest: interest.subscribe(),
            unread_sessions: watch::Sender::new(1),
            unanswered: watch::Sender::new(0),
        };
        let core = Self {
            engine: Engine::new(Catalog::default(), memory),
            preferences: Preferences::default(),
            integrations: Vec::new(),
            sessions: BTreeMap::new(),
            launches: Default::default(),
            callers: 0,
            links: 0,
            stopping: false,
            tasks: Default::default(),
            control: super::control::Control::load(),
            outputs: Default::default(),
            prompts: Default::default(),
            remotes: Default::default(),
            warnings: BTreeMap::new(),
            alerts: Alerts::new(),
            keepsake: Keepsake::default(),
            is_settled: false,
            jobs,
            view,
            interest,
        };
        (core, handle)
    }

    pub async fn run(&mut self) {
        while !self.stopping {
            let wait =
                self.engine.deadline().map(|deadline| Duration::from_millis(deadline.saturating_sub(clock::now())));
            tokio::select! {
                Some(job) = self.jobs.recv() => job(self),
                // Capped, since this timer stands still while the machine sleeps.
                () = tokio::time::sleep(wait.unwrap_or_default().min(Duration::from_secs(5))), if wait.is_some() => self.step(Vec::new()),
            }
        }
    }

    pub fn see_tasks(&mut self, sightings: Vec<crate::sources::tasks::TaskSnapshot>) {
        for (need, entry) in self.tasks.update(sightings) {
            self.alert(need, &entry);
        }
        self.step(Vec::new());
    }

    pub fn alert(&mut self, need: Need, entry: &Entry) {
        self.remotes.alerted.note(clock::now(), entry);
        self.alerts.raise(clock::now(), &self.preferences.config, need, entry);
    }

    pub fn set_warnings(&mut self, source: &'static str, warnings: Vec<String>) {
        self.warnings.insert(source, warnings);
        self.refresh();
    }

    pub fn is_needed(&mut self) -> bool {
        self.callers + self.links > 0
    }

    /// After something that the view shows has changed outside the engine.
    pub fn refresh(&mut self) {
        self.step(Vec::new());
    }

    pub fn step(&mut self, facts: Vec<Fact>) {
        self.outputs.notice(&facts);
        let now = clock::now();
        // Most of what a working agent prints changes nothing that is shown.
        let effects = match self.engine.affected_panes(now, &facts).filter(|_| self.is_settled) {
            Some(reach) => {
                let before = self.engine.snapshots(&reach);
                let effects = self.engine.step_within(now, facts, &reach);
                if effects.is_empty() && before == self.engine.snapshots(&reach) {
                    return;
                }
                effects
            }
            None => self.engine.step(now, facts),
        };
        let has_new_interest = publish(&self.interest, self.engine.interest());
        self.is_settled = !publish(&self.view, Arc::new(View::of(self))) && !has_new_interest;
        // Saved before an alert goes out, so that a successor cannot repeat it.
        self.keepsake.keep(self.engine.memory());
        for Effect::Alert { need, entry } in effects {
            self.alert(need, &entry);
        }
    }
}

/// Says whether it was news.
fn publish<T: PartialEq>(channel: &watch::Sender<T>, value: T) -> bool {
    let is_news = *channel.borrow() != value;
    if is_news {
        channel.send_replace(value);
    }
    is_news
}
