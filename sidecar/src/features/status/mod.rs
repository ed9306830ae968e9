//! Tells what is known: lists, explanations, screens and changes.

mod events;

use zentry_engine::text;
use zentry_host::Content;
use zentry_wire::request::{CheckHealth, Explain, Health, Origin, PaneStatus, ReadScreen, Status, Stop};
use zentry_wire::status::{Explanation, Screen};
use zentry_wire::{Code, Entry, EntryId, Error, Snapshot};

use crate::runtime::subject::{Pane, Subject};
use crate::runtime::{Call, Handle, Handler, Route, footprint, remote, subject};

/// Waits until a list would be complete. Returns the id that it is limited to, if any.
async fn prepare_list(handle: &Handle, target: Option<&str>, origin: &Origin) -> Result<Option<EntryId>, Error> {
    handle.tasks_read().await;
    match target {
        Some(target) => subject::await_new_tasks(handle, target, origin).await,
        None => remote::connect_all(handle).await,
    }
    target.map(|target| Ok(handle.read(|state| state.find(target, origin))?.id)).transpose()
}

impl Handler for Status {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Snapshot, Error> {
        let only = prepare_list(handle, self.target.as_deref(), &self.origin).await?;
        let (mut views, mut last) = (handle.views(), None);
        loop {
            let mut snapshot = views.borrow_and_update().snapshot(only.as_ref(), self.all);
            if only.is_some() && snapshot.agents.is_empty() && snapshot.tasks.is_empty() {
                return Err(Error::new(Code::TargetNotFound, "that pane has closed"));
            }
            if last.as_ref() != Some(&snapshot) {
                last = self.watch.then(|| snapshot.clone());
                footprint::measure(handle, &mut snapshot.agents).await;
                if !self.watch {
                    return Ok(snapshot);
                }
                call.send(&snapshot).await?;
            }
            views.changed().await.ok();
        }
    }

    /// What another machine lists is known here, even while it is stale.
    fn route_remote(&self, handle: &Handle, _: &Call) -> Result<Route, Error> {
        let listed = handle.read(|state| state.remotes.find(self.target.as_ref()?)?.ok());
        Ok(if listed.is_some() { Route::Here } else { Route::Forward })
    }
}

impl Handler for Explain {
    async fn handle(self, handle: &Handle, _: &Call) -> Result<Explanation, Error> {
        handle.tasks_read().await;
        let mut explained = handle.read(|state| state.explain(&self.target, &self.origin))?;
        footprint::measure(handle, [&mut explained.entry]).await;
        Ok(explained)
    }
}

impl Handler for ReadScreen {
    async fn handle(self, handle: &Handle, _: &Call) -> Result<Screen, Error> {
        let Self { target, origin } = &self;
        let entry = handle.read(|state| state.find(target, origin))?;
        // A background session has no screen, and a task may just have gone.
        if entry.location().is_none() {
            let read = async { Subject::find(handle, target, origin).await?.read(Content::Screen).await };
            return Ok(Screen { title: entry.command.unwrap_or_default(), text: read.await.unwrap_or_default() });
        }
        let (pane, title) =
            (Pane::find(handle, target, origin)?, handle.read(|state| state.engine.explain(entry))?.title);
        Ok(Screen { title, text: text::screen(&pane.host.read(pane.number, Content::Screen).await?) })
    }
}

impl Handler for PaneStatus {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Entry, Error> {
        // A task has left its pane's ancestry, but is still taken to ask about that pane.
        let candidates = &call.found.candidate_panes;
        let own = call.found.pane().or_else(|| candidates.first().cloned().filter(|_| candidates.len() == 1));
        let outside = || Error::new(Code::TargetNotFound, "this does not run in a pane that is known; name a TARGET");
        let target = self.target.or(own.map(String::from)).ok_or_else(outside)?;
        let mut entry = handle.read(|state| state.find(&target, &call.origin()))?;
        footprint::measure(handle, [&mut entry]).await;
        Ok(entry)
    }
}

impl Handler for CheckHealth {
    async fn handle(self, handle: &Handle, _: &Call) -> Result<Health, Error> {
        Ok(Health { sessions: handle.read(|state| state.sessions.values().map(|it| it.health.clone()).collect()) })
    }
}

impl Handler for Stop {
    async fn handle(self, handle: &Handle, _: &Call) -> Result<(), Error> {
        handle.stop.notify_one();
        Ok(())
    }
}
