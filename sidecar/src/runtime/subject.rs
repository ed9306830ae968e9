//! The pane or task that a request is about.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};
use zentry_engine::fact::ProcessId;
use zentry_engine::input::{InputBox, Styled, input_box};
use zentry_engine::launch::Recipe;
use zentry_engine::manifest::{Manifest, Verdict};
use zentry_engine::rules::{self, Reading};
use zentry_engine::text;
use zentry_host::{Content, Host};
use zentry_platform::{os, processes};
use zentry_tasks::Task;
use zentry_wire::request::Origin;
use zentry_wire::{Code, Entry, EntryId, Error, LocalId, State, UNKNOWN};

use super::{Handle, blocking};
use crate::project;
use crate::sources::tasks::index;
use crate::state::View;

const STARTING: Duration = Duration::from_secs(30);
const NEW_TASK: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub enum Subject {
    Pane(Pane),
    Task(Arc<Task>),
}

#[derive(Clone)]
pub struct Pane {
    /// As it was when the request came.
    pub entry: Rc<Entry>,
    pub host: Rc<dyn Host>,
    pub number: u32,
    pub manifest: Option<Arc<Manifest>>,
    /// The agent's outermost process.
    process: Option<ProcessId>,
}

/// An agent's screen and entry at this moment.
pub struct AgentScreen {
    pub screen: Styled,
    pub reading: Reading,
    pub entry: Entry,
}

impl AgentScreen {
    /// The screen and the entry can each be a moment behind the other, so either is believed.
    pub fn is_blocked(&self) -> bool {
        self.reading.verdict == Verdict::Blocked || self.entry.state == Some(State::Blocked)
    }

    pub fn input_box(&self, pane: &Pane) -> InputBox {
        pane.manifest.as_ref().map_or(InputBox::Absent, |manifest| input_box(manifest, &self.screen))
    }

    pub fn blocked_error(&self) -> Error {
        blocked(&self.entry, self.reading.detail.as_ref())
    }
}

pub fn blocked(entry: &Entry, detail: Option<&String>) -> Error {
    let about = detail.or(entry.detail.as_ref()).map(|detail| format!(" ({detail})")).unwrap_or_default();
    let target = &entry.target;
    Error::new(Code::AgentBlocked, format!("{target} waits at a dialog{about}; see `zentry agent answer {target}`"))
}

pub fn exited(target: &str) -> Error {
    Error::new(Code::PaneExited, format!("the command in {target} has ended; `zentry pane read {target}` shows how"))
}

/// Touches no project's disk.
pub fn is_listed_task(id: &EntryId) -> bool {
    id.task().is_some_and(|task| index().folder_of(task).is_some())
}

/// A task is shown only a moment after its start, and a script may name it at once.
pub async fn await_new_tasks(handle: &Handle, target: &str, origin: &Origin) {
    if handle.read(|state| state.find(target, origin)).is_ok_and(|entry| !entry.is_task()) {
        return;
    }
    let typed = target.trim().to_owned();
    let meant = blocking(move || {
        let named = project::registry().named(&typed).into_iter().map(|task| LocalId::Task(task.record.id).into());
        Ok(named.chain(typed.parse().ok()).filter(is_listed_task).collect::<Vec<EntryId>>())
    });
    let shown = async {
        let ids = meant.await.unwrap_or_default();
        handle.until(|state| ids.iter().all(|id| state.tasks.entries().any(|entry| entry.id == *id))).await;
    };
    timeout(NEW_TASK, shown).await.ok();
}

impl Subject {
    pub async fn find(handle: &Handle, target: &str, origin: &Origin) -> Result<Self, Error> {
        if target.trim().parse::<EntryId>().is_err() {
            await_new_tasks(handle, target, origin).await;
        }
        let by_name = || handle.read(|state| state.find(target, origin)).ok().map(|entry| entry.id);
        let id = target.trim().parse().ok().or_else(by_name).filter(is_listed_task);
        // Its project may be on a slow disk.
        let task = match id.as_ref().and_then(EntryId::task).map(String::from) {
            Some(id) => blocking(move || Ok(index().get(&id).map(Task::in_use))).await?,
            None => None,
        };
        task.map_or_else(|| Pane::find(handle, target, origin).map(Self::Pane), |task| Ok(Self::Task(Arc::new(task))))
    }

    pub fn id(&self) -> EntryId {
        match self {
            Self::Pane(pane) => pane.entry.id.clone(),
            Self::Task(task) => LocalId::Task(task.record.id.clone()).into(),
        }
    }

    pub fn target(&self) -> String {
        if let Self::Pane(pane) = self { pane.entry.target.clone() } else { self.id().to_string() }
    }

    pub fn agent_process(&self) -> Option<u32> {
        let Self::Pane(Pane { entry, .. }) = self else { return None };
        entry.agent.as_ref().and(entry.pid)
    }

    pub async fn check_alive(&self) -> Result<(), Error> {
        let has_ended = match self.clone() {
            Self::Pane(pane) => pane.entry.state == Some(State::Exited),
            Self::Task(task) => {
                blocking(move || Ok(!task.look().is_ok_and(|(state, _)| state == zentry_tasks::State::Running))).await?
            }
        };
        if has_ended { Err(exited(&self.target())) } else { Ok(()) }
    }

    pub async fn read(&self, what: Content) -> Result<String, Error> {
        let text = match self.clone() {
            Self::Pane(pane) => pane.host.read(pane.number, what).await?,
            Self::Task(task) => {
                blocking(
                    move || Ok(if what == Content::Scrollback { task.history() } else { task.screen_lines() }.text),
                )
                .await?
            }
        };
        Ok(text::screen(&text))
    }
}

impl Pane {
    pub fn find(handle: &Handle, target: &str, origin: &Origin) -> Result<Self, Error> {
        handle.read(|state| {
            let entry = state.explain(target, origin)?.entry;
            let manifest = entry.agent.as_ref().and_then(|agent| state.engine.catalog().get(agent).ok()).cloned();
            let (host, number) = (handle.host(entry.id.server())?, entry.pane().unwrap_or_default());
            Ok(Self { process: state.engine.agent_process(&entry), entry: Rc::new(entry), number, host, manifest })
        })
    }

    pub fn with_agent(handle: &Handle, target: &str, origin: &Origin) -> Result<Self, Error> {
        let pane = Self::find(handle, target, origin)?;
        let message =
            || format!("{} runs no agent; use `zentry pane` and `zentry wait output` there", pane.entry.target);
        if pane.entry.agent.is_some() { Ok(pane) } else { Err(Error::new(Code::NoAgent, message())) }
    }

    /// As [`Self::with_agent`], but it first waits for an agent that Zentry has launched there to come up.
    pub async fn with_started_agent(handle: &Handle, target: &str, origin: &Origin) -> Result<Self, Error> {
        let (id, began) = (Self::find(handle, target, origin)?.entry.id.clone(), Instant::now());
        let is_starting = |state: &crate::state::State| {
            let mut launched = state.launches.running().filter(|record| Some(record.pane_key()) == id.pane());
            state.view().pane(&id).is_some_and(|entry| entry.agent.is_none())
                && launched.any(|record| record.process.is_none_or(processes::is_alive))
        };
        while handle.read(is_starting) && began.elapsed() < STARTING {
            sleep(POLL_INTERVAL).await;
        }
        Self::with_agent(handle, &id.to_string(), origin)
    }

    /// How its agent was launched, while that is parked and has no process to ask.
    pub fn parked_recipe(&self, handle: &Handle) -> Option<Recipe> {
        let key = self.entry.id.pane().filter(|_| self.entry.pid.is_none())?;
        handle.read(|state| Some(state.launches.parked_in(key)?.recipe.clone()))
    }

    /// Its manifest, if that has a store and the agent runs, or is parked, on this machine.
    pub fn manifest_with_store(&self) -> Option<Arc<Manifest>> {
        let is_here = self.entry.pid.is_some() || self.entry.parked;
        self.manifest.clone().filter(|manifest| manifest.store.is_some() && is_here)
    }

    pub async fn type_text(&self, text: impl Into<String>) -> Result<(), Error> {
        self.host.type_text(self.number, text.into()).await
    }

    pub async fn check_not_scrolled(&self) -> Result<(), Error> {
        let message =
            format!("{} is scrolled back, so it shows an old screen; scroll it to its end", self.entry.target);
        if self.host.is_scrolled(self.number).await? { Err(Error::new(Code::PaneScrolled, message)) } else { Ok(()) }
    }

    /// Its entry in this view. Fails unless the same agent is still there.
    pub fn entry_in<'a>(&self, view: &'a View) -> Result<&'a Entry, Error> {
        let is_same = |entry: &&Entry| {
            let has_its_process = entry.pid == self.entry.pid || self.runs(entry.pid);
            // Parking and waking change the process, and leave the conversation.
            let has_its_conversation = entry.conversation.is_some() && entry.conversation == self.entry.conversation;
            let is_it =
                has_its_process || entry.parked || self.entry.parked || has_its_conversation && entry.pid.is_some();
            entry.agent == self.entry.agent && is_it
        };
        let message = || format!("the agent in {} has exited; start it again", self.entry.target);
        view.pane(&self.entry.id).filter(is_same).ok_or_else(|| Error::new(Code::AgentExited, message()))
    }

    /// An entry names the agent's innermost process. That changes when the agent restarts itself, and for a moment
    /// whenever it starts a program, since a new child looks like its parent.
    fn runs(&self, pid: Option<u32>) -> bool {
        self.process.zip(pid).is_some_and(|(process, pid)| {
            let is_within = os::lineage(pid).any(|ancestor| ancestor == process.pid) || os::stat(pid).is_none();
            is_within && processes::is_alive(process)
        })
    }

    /// Returns the agent's entry once it meets a condition. Waiting costs nothing until the view changes.
    pub async fn until(&self, handle: &Handle, is_met: impl Fn(&Entry) -> Result<bool, Error>) -> Result<Entry, Error> {
        let mut views = handle.views();
        loop {
            let view = views.borrow_and_update().clone();
            let entry = self.entry_in(&view)?;
            if is_met(entry)? {
                return Ok(entry.clone());
            }
            views.changed().await.ok();
        }
    }

    /// For the message of a wait that has run out.
    pub fn describe_state(&self, handle: &Handle) -> String {
        let state = handle.view().pane(&self.entry.id).and_then(|entry| entry.state);
        format!("{} is {}", self.entry.target, state.map_or(UNKNOWN, State::name))
    }

    pub async fn look(&self, handle: &Handle) -> Result<AgentScreen, Error> {
        let screen = Styled::parse(&self.host.read(self.number, Content::Styled).await?);
        let entry = self.entry_in(&handle.view())?.clone();
        let title = handle.read(|state| state.engine.explain(entry.clone()))?.title;
        let reading = rules::read(&self.manifest.clone().unwrap_or_default(), &title, &screen.text, None);
        Ok(AgentScreen { reading, screen, entry })
    }
}
