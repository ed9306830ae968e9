//! Panes, tasks and what other machines list, as one set of things to find, look at and go to.

use std::time::Duration;

use zentry_engine::target;
use zentry_wire::plugin::PluginCommand;
use zentry_wire::request::Origin;
use zentry_wire::status::Screen;
use zentry_wire::{Action, Code, Entry, Error, Request, Snapshot};

use super::core::{Core, Handle};
use super::remote::{self, window};
use super::session::{Command, Link, Visit};
use super::tasks;

impl Core {
    pub fn find(&self, target: &str, origin: &Origin) -> Result<Entry, Error> {
        self.find_without_pane(target).unwrap_or_else(|| self.engine.resolve(target, origin))
    }

    fn find_without_pane(&self, target: &str) -> Option<Result<Entry, Error>> {
        let job = || self.engine.jobs().find(|job| job.target == target.trim()).map(Ok);
        self.remotes.find(target).or_else(|| self.tasks.find(target)).or_else(job)
    }

    /// As `find`, but not what is stale.
    pub fn reach(&self, target: &str, origin: &Origin) -> Result<Entry, Error> {
        self.remotes.check(target)?;
        self.find(target, origin)
    }

    pub fn next_waiting(&self, here: Option<&str>) -> Result<Entry, Error> {
        let (panes, mirrors) = (self.engine.entries(), self.remotes.mirrors());
        let here = panes.iter().find(|pane| Some(&*pane.id.to_string()) == here).and_then(window::subject).or(here);
        let here = here.and_then(|id| id.parse().ok());
        let waiting = panes.iter().chain(mirrors.entries()).filter(|entry| entry.attention).cloned();
        let next = target::next_waiting(waiting.chain(self.tasks.entries()).chain(self.engine.jobs()), here.as_ref());
        next.ok_or_else(|| Error::new(Code::NothingWaiting, "nothing waits for you"))
    }

    /// Takes effect in the next step, or once the other machine has told of it.
    pub fn act_on(&mut self, entry: &Entry, action: Action) -> Result<(), Error> {
        if let Action::Rename { name } = &action {
            self.check_name(name, Some(entry))?;
        }
        match entry {
            Entry { host: Some(_), id, .. } => {
                remote::act(&self.remotes, &id.to_string(), action);
                Ok(())
            }
            task if task.is_task() => self.tasks.act(&task.target, &action),
            pane => self.engine.act(zentry_platform::clock::now(), &pane.id, action),
        }
    }

    /// Somebody is on the way there.
    pub fn mark_visited(&mut self, entry: &Entry) {
        match entry.is_task() {
            // Marked read, one that has ended could no longer be attached to.
            true => self.tasks.dismiss(&entry.id.to_string()),
            false => drop(self.act_on(entry, Action::MarkRead)),
        }
        self.step(Vec::new());
    }
}

/// Waits, briefly, until this machine's sessions and tasks have been read once.
pub async fn caught_up(handle: &Handle) {
    handle.caught_up().await;
    let mut view = handle.view.clone();
    tokio::time::timeout(Duration::from_secs(1), view.wait_for(|view| view.tasks.is_some())).await.ok();
}

/// Before a list of everything, or of one target's entry.
pub async fn ready_for(handle: &Handle, target: Option<&str>) {
    caught_up(handle).await;
    if target.is_none() {
        remote::settle(handle).await;
    }
}

/// Asks another machine what a target of its own means. `None` for one of this machine's.
pub async fn look_up(handle: &Handle, target: Option<&str>) -> Result<Option<Entry>, Error> {
    ready_for(handle, target).await;
    let Some(target) = target else { return Ok(None) };
    let request = Request::Status { target: Some(target.into()), all: false, watch: false, origin: Origin::default() };
    let Some(found) = remote::ask::<Snapshot>(handle, &request).await.transpose()? else { return Ok(None) };
    // An answer must not lead to any other machine, least of all this one.
    let host = target.trim().split('/').next();
    let is_there = |entry: &Entry| entry.id.host.as_deref() == host && window::is_id(&entry.id.local.to_string());
    let entry = found.agents.into_iter().chain(found.tasks).find(is_there);
    entry.map(Some).ok_or_else(|| Error::new(Code::TargetNotFound, "that pane has closed"))
}

/// The floating pane that leads to an entry that is no pane here.
pub fn float_order(entry: &Entry) -> Option<PluginCommand> {
    // Another machine's words must never become a command here.
    let job = entry.attach().map(Vec::from).filter(|_| entry.host.is_none());
    let job = job.map(|argv| PluginCommand::Float { title: entry.target.clone(), argv });
    window::order(entry).or_else(|| tasks::attach_order(&entry.id.to_string())).or(job)
}

/// Moves the client that is at `from_pane`, or opens a floating pane for it.
pub async fn go(link: &Link, to: &Entry, from_pane: Option<u32>) -> Result<(), Error> {
    let Some(order) = float_order(to) else {
        return link.ask(|reply| Command::Move { to: Box::new(to.clone()), from_pane, reply }).await;
    };
    let opened = link.ask(|reply| Command::Visit(Visit::Float { order, from_pane, reply })).await?;
    let remedy = "this session has no sidebar to open a pane with; run `zentry` in it first";
    opened.then_some(()).ok_or_else(|| Error::new(Code::NoClient, remedy))
}

/// `None` for a pane of this machine. One that is out of reach has an empty screen.
pub async fn screen(handle: &Handle, target: &str) -> Option<Result<(Entry, Screen), Error>> {
    let target = target.to_owned();
    let entry = match handle.call(move |core| core.find_without_pane(&target)).await? {
        Ok(entry) => entry,
        Err(error) => return Some(Err(error)),
    };
    let request = Request::Screen { target: entry.id.to_string(), origin: Origin::default() };
    let screen = match remote::ask(handle, &request).await {
        Some(far) => far.unwrap_or_default(),
        None => tasks::screen(&entry).await,
    };
    Some(Ok((entry, screen)))
}
