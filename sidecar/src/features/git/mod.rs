//! Follows the agents' checkouts: git on the row, snapshots at each turn, reviews and collisions.

mod baselines;
mod checkout;
mod overlaps;
mod places;
mod pull_requests;
mod review;
#[cfg(test)]
mod tests;
mod watcher;
mod worker;

use std::cell::OnceCell;

use tokio::sync::{mpsc, oneshot};
use zentry_platform::paths;
use zentry_wire::git::{MarkReview, ReadReview, Review};
use zentry_wire::methods::Method;
use zentry_wire::remote::MAX_LINE;
use zentry_wire::request::Origin;
use zentry_wire::{Code, Error};

use self::watcher::{Message, Watcher};
use self::worker::Request;
use crate::runtime::{Call, Handle, Handler, Route, failed, remote};
use crate::state::Event;

#[derive(Default)]
struct Inbox(OnceCell<mpsc::UnboundedSender<Message>>);

pub fn start(handle: &Handle) {
    let (sender, mut messages) = mpsc::unbounded_channel();
    handle.resource::<Inbox>().0.set(sender.clone()).ok();
    handle.spawn(async move |handle| {
        let store = paths::state_dir().join("git");
        let (mut watcher, mut views, mut agents) = (Watcher::new(store.clone(), sender), handle.views(), Vec::new());
        tokio::task::spawn_blocking(move || zentry_git::prune_store(&store));
        loop {
            let uses_gh = watcher.uses_gh;
            let message = tokio::select! {
                message = messages.recv() => message,
                Ok(()) = views.changed() => None,
                () = handle.until(|state| state.preferences.config.git.gh != uses_gh) => None,
            };
            watcher.uses_gh = handle.read(|state| state.preferences.config.git.gh);
            let view = views.borrow_and_update().clone();
            if view.work != agents || watcher.uses_gh != uses_gh {
                agents.clone_from(&view.work);
                watcher.set_agents(agents.clone());
            } else if message.is_none() {
                continue;
            }
            message.into_iter().for_each(|message| watcher.receive(message));
            let checkouts = watcher.checkouts();
            if handle.read(|state| state.checkouts != checkouts) {
                handle.dispatch(Event::CheckoutsRead(checkouts));
            }
        }
    });
}

async fn ask<T>(
    handle: &Handle,
    target: &str,
    origin: &Origin,
    request: impl FnOnce(oneshot::Sender<Result<T, Error>>) -> Request,
) -> Result<T, Error> {
    let entry = handle.read(|state| state.find(target, origin))?;
    if !handle.read(|state| state.preferences.config.git.watch) {
        return Err(Error::new(Code::BadConfig, "no snapshots are taken; set `git.watch = true` in config.toml"));
    }
    let (reply, answer) = oneshot::channel();
    if let Some(inbox) = handle.resource::<Inbox>().0.get() {
        inbox.send(Message::Request(entry.id, request(reply))).ok();
    }
    answer.await.map_err(|_| failed("that agent has just left its checkout; try again"))?
}

impl Handler for ReadReview {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Review, Error> {
        if remote::has_remote_target(handle, &self.request()).await {
            return handle.call(call, Self { max_patch: Some(MAX_LINE / 2), ..self }).await;
        }
        let since = self.since;
        let mut review = ask(handle, &self.target, &self.origin, |reply| Request::Review { since, reply }).await?;
        if let Some(limit) = self.max_patch.filter(|limit| *limit < review.patch.len()) {
            let last_line = review.patch.as_bytes()[..limit].iter().rposition(|byte| *byte == b'\n');
            review.patch.truncate(last_line.map_or(0, |end| end + 1));
            review.notes.push(format!("The patch is cut at {limit} bytes. The list of files is whole."));
        }
        Ok(review)
    }

    /// A request first gets a limit, so that its answer fits on the link.
    fn route_remote(&self, _: &Handle, _: &Call) -> Result<Route, Error> {
        Ok(if self.max_patch.is_some() { Route::Forward } else { Route::Here })
    }
}

impl Handler for MarkReview {
    async fn handle(self, handle: &Handle, _: &Call) -> Result<(), Error> {
        let Self { target, snapshot, origin } = self;
        ask(handle, &target, &origin, |reply| Request::Mark { snapshot, reply }).await
    }
}
