//! The pane or task that a request is about.

use std::sync::Arc;

use tokio::sync::oneshot;
use zentry_engine::fact::ProcessId;
use zentry_engine::input::Styled;
use zentry_engine::manifest::{Manifest, Verdict};
use zentry_engine::rules::{self, Reading};
use zentry_engine::text;
use zentry_platform::{os, processes};
use zentry_tasks::Task;
use zentry_wire::request::Origin;
use zentry_wire::{Code, Entry, Error, State};
use zentry_zellij::proto::Dump;

use super::Call;
use crate::daemon::core::{Core, Handle};
use crate::daemon::requests::server_of;
use crate::daemon::session::{Command, Input, Link};
use crate::daemon::{blocking, tasks};

#[derive(Clone)]
pub enum Subject {
    Pane(Pane),
    Task(Arc<Task>),
}

#[derive(Clone)]
pub struct Pane {
    /// As it was when the request came.
    pub entry: Arc<Entry>,
    /// The agent's outermost process.
    process: Option<ProcessId>,
    number: u32,
    link: Link,
    manifest: Option<Arc<Manifest>>,
}

/// An agent's screen at this moment.
pub struct Sight {
    pub screen: Styled,
    pub reading: Reading,
    pub entry: Entry,
}

impl Sight {
    /// On either's word, since each can be a moment behind the other.
    pub fn is_blocked(&self) -> bool {
        self.reading.verdict == Verdict::Blocked || self.entry.state == Some(State::Blocked)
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

impl Core {
    pub fn entry(&self, target: &str, origin: &Origin) -> Result<Entry, Error> {
        Ok(self.with_controller(self.find(target, origin)?))
    }
}

impl Subject {
    pub async fn find(handle: &Handle, call: &Call, target: &str) -> Result<Self, Error> {
        let named = target.to_owned();
        // Its project may be on a slow disk.
        let task = if tasks::is_listed(target) { blocking(move || Ok(tasks::find(&named))).await? } else { None };
        match task {
            Some(task) => Ok(Self::Task(Arc::new(task))),
            None => Pane::find(handle, target, call.origin()).await.map(Self::Pane),
        }
    }

    pub fn id(&self) -> String {
        match self {
            Self::Pane(pane) => pane.entry.id.to_string(),
            Self::Task(task) => tasks::id_of(task),
        }
    }

    pub fn target(&self) -> String {
        if let Self::Pane(pane) = self { pane.entry.target.clone() } else { self.id() }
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

    /// Whether its screen can be taken to be as it was.
    pub async fn is_undisturbed(&self) -> bool {
        let Self::Pane(pane) = self else { return false };
        pane.ask(|pane, reply| Input::IsUndisturbed { pane, reply }).await.unwrap_or(false)
    }

    pub async fn read(&self, scrollback: bool) -> Result<String, Error> {
        let dump = if scrollback { Dump::Scrollback } else { Dump::Screen };
        let text = match self.clone() {
            Self::Pane(pane) => pane.ask(|pane, reply| Input::Dump { pane, dump, reply }).await?,
            Self::Task(task) => {
                blocking(move || Ok(if scrollback { task.history() } else { task.screen() }.text)).await?
            }
        };
        Ok(text::screen(&text))
    }
}

pub fn exited(target: &str) -> Error {
    Error::new(Code::PaneExited, format!("the command in {target} has ended; `zentry pane read {target}` shows how"))
}

impl Pane {
    pub async fn find(handle: &Handle, target: &str, origin: Origin) -> Result<Self, Error> {
        let target = target.to_owned();
        let find = move |core: &mut Core| {
            let entry = core.engine.explain(core.entry(&target, &origin)?)?.entry;
            let manifest = entry.agent.as_ref().and_then(|agent| core.engine.catalog().get(agent).ok()).cloned();
            let (link, number) = (core.link(server_of(&entry))?, entry.pane().unwrap_or_default());
            Ok(Self { process: core.engine.agent_process(&entry), entry: Arc::new(entry), number, link, manifest })
        };
        handle.call(find).await
    }

    pub async fn with_agent(handle: &Handle, target: &str, origin: Origin) -> Result<Self, Error> {
        let pane = Self::find(handle, target, origin).await?;
        let message =
            || format!("{} runs no agent; use `zentry pane` and `zentry wait output` there", pane.entry.target);
        if pane.entry.agent.is_some() { Ok(pane) } else { Err(Error::new(Code::NoAgent, message())) }
    }

    pub fn manifest(&self) -> Option<&Arc<Manifest>> {
        self.manifest.as_ref()
    }

    pub async fn ask<T>(&self, input: impl FnOnce(u32, oneshot::Sender<T>) -> Input) -> Result<T, Error> {
        self.link.ask(|reply| Command::Input(input(self.number, reply))).await
    }

    pub fn release(&self) {
        self.link.tell(Command::Input(Input::Release { pane: self.number }));
    }

    pub async fn type_text(&self, text: impl Into<String>) -> Result<(), Error> {
        self.ask(|pane, reply| Input::Type { pane, text: text.into(), reply }).await
    }

    pub async fn check_not_scrolled(&self) -> Result<(), Error> {
        let message =
            format!("{} is scrolled back, so it shows an old screen; scroll it to its end", self.entry.target);
        match self.ask(|pane, reply| Input::IsScrolled { pane, reply }).await? {
            true => Err(Error::new(Code::PaneScrolled, message)),
            false => Ok(()),
        }
    }

    /// Fails unless the same agent is still there.
    pub fn still<'a>(&self, entry: Option<&'a Entry>) -> Result<&'a Entry, Error> {
        let is_same =
            |entry: &&Entry| entry.agent == self.entry.agent && (entry.pid == self.entry.pid || self.runs(entry.pid));
        let message = || format!("the agent in {} has exited; start it again", self.entry.target);
        entry.filter(is_same).ok_or_else(|| Error::new(Code::AgentExited, message()))
    }

    /// An entry names the agent's innermost process. That changes when the agent restarts itself, and for a moment
    /// whenever it starts a program, since a new child looks like its parent.
    fn runs(&self, pid: Option<u32>) -> bool {
        self.process.zip(pid).is_some_and(|(process, pid)| {
            let is_within = os::lineage(pid).any(|ancestor| ancestor == process.pid) || os::stat(pid).is_none();
            is_within && processes::is_alive(process)
        })
    }

    pub async fn look(&self, handle: &Handle) -> Result<Sight, Error> {
        let screen = Styled::parse(&self.ask(|pane, reply| Input::Dump { pane, dump: Dump::Styled, reply }).await?);
        let id = self.entry.id.to_string();
        let known = handle.call(move |core| core.engine.explain(core.entry(&id, &Origin::default())?)).await.ok();
        let entry = self.still(known.as_ref().map(|known| &known.entry))?.clone();
        let (title, manifest) =
            (known.map(|known| known.title).unwrap_or_default(), self.manifest.clone().unwrap_or_default());
        Ok(Sight { reading: rules::read(&manifest, &title, &screen.text, None), screen, entry })
    }
}
