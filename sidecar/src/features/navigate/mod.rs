//! Takes a person to an entry, opens Zentry's own panes, and marks, snoozes and names entries.

mod back;
mod windows;

use zentry_engine::target;
use zentry_host::{ActionOutcome, Destination};
use zentry_wire::launch::Renamed;
use zentry_wire::request::{Act, Back, Focus, Open, Opened, Origin, Status};
use zentry_wire::{Action, Code, Entry, EntryId, Error, PaneKey};

use crate::project;
use crate::runtime::{Call, Handle, Handler, blocking, failed, own_binary};
use crate::state::{Event, State};

pub fn start(handle: &Handle) {
    handle.spawn(windows::close_when_left);
}

impl Handler for Focus {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Entry, Error> {
        let own = handle.read(|state| state.engine.caller_session(&self.origin));
        let entry = choose(handle, call, &self, own).await?;
        let from = pane_of(handle, &self.origin);
        go(handle, call, &self.origin, &entry).await?;
        if let Some(from) = from {
            back::note_jump(handle, from, entry.id.clone());
        }
        Ok(entry)
    }
}

impl Handler for Back {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Entry, Error> {
        let origin = call.person.as_ref().map_or(self.origin, |person| person.origin.clone());
        let entry = back::take_start(handle, pane_of(handle, &origin).as_ref())?;
        go(handle, call, &origin, &entry).await.map(|()| entry)
    }
}

/// The caller's pane, or from outside Zellij the only pane that somebody is in.
fn pane_of(handle: &Handle, origin: &Origin) -> Option<EntryId> {
    let own = handle.read(|state| state.engine.caller_session(origin)).zip(origin.pane);
    let view = handle.view();
    let mut watched = view.entries.iter().filter(|entry| entry.watched);
    let only_watched = || watched.next().filter(|_| watched.next().is_none()).map(|entry| entry.id.clone());
    own.map(|(server, pane)| PaneKey { server, pane }.into()).or_else(only_watched)
}

async fn go(handle: &Handle, call: &Call, origin: &Origin, entry: &Entry) -> Result<(), Error> {
    let own = handle.read(|state| state.engine.caller_session(origin));
    let from = match &call.person {
        Some(person) => person.server,
        None => handle.read(|state| session_with_client(state, own, entry))?,
    };
    let (host, to) = (handle.host(Some(from))?, destination(entry));
    host.check_reachable(&to)?;
    // At once, so that a quick second jump goes on to the next.
    mark_visited(handle, call, entry);
    if let Ok(other) = handle.host(entry.id.server().filter(|server| *server != from)) {
        other.expect_client();
    }
    match &call.person {
        Some(person) => host.conclude(person.instance, ActionOutcome::Go(to)),
        None => host.go(to, origin.pane.filter(|_| own == Some(from))).await?,
    }
    Ok(())
}

async fn choose(
    handle: &Handle,
    call: &Call,
    Focus { target, origin }: &Focus,
    own: Option<u32>,
) -> Result<Entry, Error> {
    // A person has the list before them. For a program it may have to be completed, or another machine asked.
    let listed = match call.person {
        Some(_) => None,
        None => Some(
            handle.call(call, Status { target: target.clone(), origin: origin.clone(), ..Status::default() }).await?,
        ),
    };
    handle.read(|state| {
        let Some(target) = target else {
            return next_waiting(state, own.zip(origin.pane).map(|(server, pane)| PaneKey { server, pane }.into()));
        };
        let mirror = state.remotes.route(target).map(|(mirror, _)| mirror);
        mirror.map_or(Ok(()), |mirror| mirror.check())?;
        let Some(listed) = listed else { return state.find(target, origin) };
        // An answer must not lead to any other machine, least of all this one.
        let is_there = |entry: &Entry| entry.id.host.as_ref() == mirror.map(|mirror| &mirror.host);
        let entry = listed.agents.into_iter().chain(listed.tasks).find(is_there);
        entry.ok_or_else(|| Error::new(Code::TargetNotFound, "that pane has closed"))
    })
}

fn next_waiting(state: &State, here: Option<EntryId>) -> Result<Entry, Error> {
    let view = state.view();
    let here = here.as_ref().and_then(|id| windows::subject(view.pane(id)?)).or(here);
    let waiting = view.chosen(None, false).filter(|entry| entry.attention).cloned();
    target::next_waiting(waiting, here.as_ref())
        .ok_or_else(|| Error::new(Code::NothingWaiting, "nothing waits for you"))
}

/// The caller's session, the entry's, or the only one that has a client.
fn session_with_client(state: &State, own: Option<u32>, to: &Entry) -> Result<u32, Error> {
    let attached: Vec<u32> =
        state.sessions.values().filter(|it| it.health.clients > 0).map(|it| it.health.pid).collect();
    let only = attached.first().copied().filter(|_| attached.len() == 1);
    [own, to.id.server(), only].into_iter().flatten().find(|server| attached.contains(server)).ok_or_else(|| {
        let flag = to.location().filter(|_| to.host.is_none()).map(|at| format!(" -s {}", at.session));
        let remedy = format!("attach with `zentry{}`", flag.unwrap_or_default());
        Error::new(Code::NoClient, format!("no client to move to {}; {remedy}", to.target))
    })
}

fn destination(entry: &Entry) -> Destination {
    // First, since another machine's words must never become a command here.
    if entry.id.host.is_some() {
        return windows::destination(&entry.id);
    }
    match (entry.id.task(), entry.id.server().zip(entry.location())) {
        (Some(task), _) => Destination::Float {
            title: format!("task {task} · {} detaches", zentry_tasks::DETACH_KEY),
            argv: vec![own_binary(), "task".into(), "attach".into(), "--in-pane".into(), task.into()],
        },
        (_, Some((server, at))) => {
            Destination::Pane { server, session: at.session.clone(), tab: at.tab, pane: entry.pane() }
        }
        _ => Destination::Float { title: entry.target.clone(), argv: entry.attach().unwrap_or_default().to_vec() },
    }
}

fn mark_visited(handle: &Handle, call: &Call, entry: &Entry) {
    let (id, action, call) = (entry.id.clone(), Action::MarkRead, call.clone());
    if let Some(task) = id.task() {
        handle.dispatch(Event::TaskVisited(task.into()));
    } else if id.host.is_none() {
        handle.dispatch(Event::Acted { id, action });
    } else if !entry.is_task() {
        let act = Act { target: id.into(), action, origin: Origin::default() };
        handle.spawn(async move |handle| handle.call(&call, act).await);
    }
}

impl Handler for Act {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Entry, Error> {
        let before = handle.read(|state| state.find(&self.target, &self.origin))?;
        let renames = matches!(self.action, Action::Rename { .. });
        if let Action::Rename { name } = &self.action {
            handle.read(|state| state.check_name(name, Some(&before.id)))?;
            if let Some(task) = before.id.task().map(String::from) {
                let name = zentry_engine::checked_name(name)?;
                blocking(move || project::registry().set_name(&task, &name).map_err(failed)).await?;
            }
        }
        handle.try_dispatch(Event::Acted { id: before.id.clone(), action: self.action })?;
        if renames {
            handle.call(call, Renamed { id: before.id.clone(), before: before.name.clone() }).await?;
        }
        Ok(handle.read(|state| state.find(&before.id.to_string(), &self.origin)).unwrap_or(before))
    }
}

impl Handler for Open {
    async fn handle(self, handle: &Handle, _: &Call) -> Result<Opened, Error> {
        let host = handle.host(handle.read(|state| state.engine.caller_session(&self.origin)))?;
        host.open(self.surface, self.origin.pane).await
    }
}
