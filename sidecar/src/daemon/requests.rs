//! Answers what callers and the plugin ask.

use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;
use tokio::sync::watch;
use zentry_engine::fact::PaneKey;
use zentry_engine::text;
use zentry_wire::request::{Health, Origin};
use zentry_wire::status::Screen;
use zentry_wire::{Action, Code, Entry, Error, Request, Snapshot};

use super::core::{Core, Handle};
use super::session::{Command, Link, check_reachable};
use super::view::View;
use super::{anywhere, launches, remote};

pub fn json<T: Serialize>(result: Result<T, Error>) -> Result<Value, Error> {
    serde_json::to_value(result?).map_err(|error| Error::new(Code::Failed, error.to_string()))
}

pub async fn answer(handle: &Handle, request: Request) -> Result<Value, Error> {
    handle.caught_up().await;
    match request {
        Request::Status { target, all, origin, .. } => {
            json(Snapshots::new(handle, target, all, origin).await.next().await)
        }
        Request::Explain { target, origin } => {
            json(handle.call(move |core| core.engine.explain(core.entry(&target, &origin)?)).await)
        }
        Request::Screen { target, origin } => json(screen(handle, target, origin).await.map(|(_, screen)| screen)),
        Request::Focus { target, origin } => json(focus(handle, target, origin).await),
        Request::Act { target, action, origin } => {
            json(handle.call(move |core| core.act(&target, &origin, action)).await)
        }
        Request::Open { surface, origin } => {
            let from_pane = origin.pane;
            let link = handle.call(move |core| core.link(core.engine.caller_session(&origin))).await?;
            json(link.ask(|reply| Command::Open { surface, from_pane, reply }).await)
        }
        Request::Report { state, message, name, origin } => {
            let pane = super::caller_pane::find(handle, origin.ancestors.clone()).await;
            let origin = Origin { pane: pane.map(|key| key.pane).or(origin.pane), ..origin };
            json(handle.call(move |core| core.hear_report(state, message, name, &origin)).await)
        }
        Request::Fork(request) => json(launches::fork(handle, request).await),
        Request::Resume(request) => json(launches::resume(handle, request).await),
        Request::Restore(request) => Ok(serde_json::json!({"agents": launches::restore(handle, request).await?})),
        Request::Claim { pid, origin } => json(handle.call(move |core| core.claim(pid, &origin)).await),
        Request::Remote(query) => remote::answer(handle, query).await,
        Request::Health => {
            let sessions =
                handle.call(|core| core.sessions.values().map(|session| session.health.clone()).collect()).await;
            json(Ok(Health { sessions }))
        }
        _ => Ok(Value::Null),
    }
}

/// The first snapshot, then each that differs from the one before.
pub struct Snapshots {
    view: watch::Receiver<Arc<View>>,
    only: Result<Option<String>, Error>,
    all: bool,
    last: Option<Snapshot>,
}

impl Snapshots {
    pub async fn new(handle: &Handle, target: Option<String>, all: bool, origin: Origin) -> Self {
        anywhere::ready_for(handle, target.as_deref()).await;
        let resolve =
            move |core: &mut Core| target.map(|target| Ok(core.find(&target, &origin)?.id.into())).transpose();
        Self { only: handle.call(resolve).await, view: handle.view.clone(), all, last: None }
    }

    pub async fn next(&mut self) -> Result<Snapshot, Error> {
        let only = self.only.clone()?;
        loop {
            let snapshot = self.view.borrow_and_update().snapshot(only.as_deref(), self.all);
            if only.is_some() && snapshot.agents.is_empty() && snapshot.tasks.is_empty() {
                return Err(Error::new(Code::TargetNotFound, "that pane has closed"));
            }
            if self.last.as_ref() != Some(&snapshot) {
                return Ok(self.last.insert(snapshot).clone());
            }
            self.view.changed().await.map_err(|_| Error::new(Code::SidecarUnavailable, "the sidecar is stopping"))?;
        }
    }
}

pub async fn screen(handle: &Handle, target: String, origin: Origin) -> Result<(Entry, Screen), Error> {
    if let Some(found) = anywhere::screen(handle, &target).await {
        return found;
    }
    let find = move |core: &mut Core| {
        let explanation = core.engine.explain(core.entry(&target, &origin)?)?;
        let link = core.link(server_of(&explanation.entry))?;
        Ok::<_, Error>((explanation, link))
    };
    let (explanation, link) = handle.call(find).await?;
    let pane = explanation.entry.pane().unwrap_or_default();
    let dump = link.ask(|reply| Command::Screen { pane, reply }).await?;
    Ok((explanation.entry, Screen { title: explanation.title, text: text::screen(&dump) }))
}

pub async fn focus(handle: &Handle, target: Option<String>, origin: Origin) -> Result<Entry, Error> {
    let far = anywhere::look_up(handle, target.as_deref()).await?;
    let plan = move |core: &mut Core| {
        let own = core.engine.caller_session(&origin);
        let here =
            own.zip(origin.pane).map(|(server, pane)| zentry_wire::EntryId::from(PaneKey { server, pane }).to_string());
        let entry = match target {
            Some(target) => far.map_or_else(|| core.find(&target, &origin), Ok)?,
            None => core.next_waiting(here.as_deref())?,
        };
        let attached: Vec<u32> =
            core.sessions.iter().filter(|(_, session)| session.health.clients > 0).map(|(pid, _)| *pid).collect();
        let only = attached.first().copied().filter(|_| attached.len() == 1);
        let from = [own, server_of(&entry), only].into_iter().flatten().find(|server| attached.contains(server));
        let flag = server_of(&entry).and(entry.location()).map(|at| format!(" -s {}", at.session)).unwrap_or_default();
        let remedy = format!("no client to move to {}; attach with `zentry{flag}`", entry.target);
        let link = core.link(Some(from.ok_or(Error::new(Code::NoClient, remedy))?))?;
        from.map_or(Ok(()), |from| check_reachable(&entry, from))?;
        core.expect_visit(&entry, from);
        Ok::<_, Error>((entry, link, origin.pane.filter(|_| from == own)))
    };
    let (entry, link, from_pane) = handle.call(plan).await?;
    anywhere::go(&link, &entry, from_pane).await?;
    Ok(entry)
}

pub fn server_of(entry: &Entry) -> Option<u32> {
    entry.id.server()
}

impl Core {
    pub fn link(&self, server: Option<u32>) -> Result<Link, Error> {
        let session = server.and_then(|server| self.sessions.get(&server));
        let missing =
            || Error::new(Code::TargetNotFound, "the sidecar does not see that Zellij session; run `zentry doctor`");
        session.map(|session| session.link.clone()).ok_or_else(missing)
    }

    pub fn act(&mut self, target: &str, origin: &Origin, action: Action) -> Result<Entry, Error> {
        let before = self.reach(target, origin)?;
        self.act_on(&before, action)?;
        self.step(Vec::new());
        Ok(self.find(&before.id.to_string(), origin).unwrap_or(before))
    }

    /// Marks the entry seen at once, so that a quick second jump goes on to the next.
    pub fn expect_visit(&mut self, entry: &Entry, from: Option<u32>) {
        self.mark_visited(entry);
        if let Ok(link) = self.link(server_of(entry).filter(|server| Some(*server) != from)) {
            link.tell(Command::WantKeys);
        }
    }
}
