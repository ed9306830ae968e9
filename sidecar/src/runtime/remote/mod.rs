//! The links to other machines: one ssh stream to each.

mod calls;
mod clean;
mod intake;
mod lines;
mod link;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::time::Duration;

pub use calls::{Replies, check_arrived, forward, has_remote_target};
pub use link::GREETING;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use zentry_platform::changes::{self, Stamp};
use zentry_wire::remote::LinkState;

use self::link::LinkCommand;
use super::Handle;
use crate::ssh::hosts;
use crate::state::Event;
use crate::state::mirror::{Mirror, RemoteEvent};

/// A list of everything waits for a link's first attempt until that is this old.
const FIRST_CONTACT: Duration = Duration::from_secs(2);

struct Link {
    commands: mpsc::UnboundedSender<LinkCommand>,
    /// Ends with the link, and takes ssh with it.
    _task: JoinSet<()>,
}

#[derive(Default)]
struct Links {
    by_host: RefCell<BTreeMap<String, Link>>,
    /// That of the stored list, as it was last read. `None` while the links are stopped.
    stamp: Cell<Option<Option<Stamp>>>,
}

pub fn are_started(handle: &Handle) -> bool {
    handle.resource::<Links>().stamp.get().is_some()
}

/// Starts and ends links until they are those of the stored list.
pub fn start(handle: &Handle) {
    let stamp = changes::stamp(&hosts::file());
    if handle.resource::<Links>().stamp.replace(Some(stamp)) == Some(stamp) {
        return;
    }
    let listed = hosts::load();
    let warnings = listed.as_ref().err().map(|error| error.message.clone()).into_iter().collect();
    handle.dispatch(Event::Warned { source: "the list of remotes", warnings });
    if let Ok(listed) = listed {
        link_to(handle, listed);
    }
}

pub fn stop(handle: &Handle) {
    if handle.resource::<Links>().stamp.take().is_some() {
        link_to(handle, Vec::new());
    }
}

fn link_to(handle: &Handle, hosts: Vec<String>) {
    let links = handle.resource::<Links>();
    let mut links = links.by_host.borrow_mut();
    links.retain(|host, _| hosts.contains(host));
    for host in &hosts {
        links.entry(host.clone()).or_insert_with(|| {
            let ((commands, inbox), mut task) = (mpsc::unbounded_channel(), JoinSet::new());
            task.spawn_local(link::run(host.clone(), inbox, handle.clone()));
            Link { commands, _task: task }
        });
    }
    handle.dispatch(RemoteEvent::HostsListed(hosts));
}

/// Tries a link that is down again now.
pub fn retry(handle: &Handle, host: &str) {
    let is_down = handle.view().remotes.iter().any(|mirror| mirror.host == host && mirror.state == LinkState::Down);
    if let Some(link) = handle.resource::<Links>().by_host.borrow().get(host).filter(|_| is_down) {
        link.commands.send(LinkCommand::Retry).ok();
        handle.dispatch(RemoteEvent::Retrying(host.into()));
    }
}

/// Starts the links, and waits until the chosen ones' first attempts have ended or are `at_most` old.
pub async fn connect(handle: &Handle, at_most: Duration, is_chosen: impl Fn(&str) -> bool) {
    start(handle);
    let mut views = handle.views();
    loop {
        let is_awaited = |mirror: &&Mirror| mirror.state == LinkState::Connecting && is_chosen(&mirror.host);
        let began = handle.view().remotes.iter().filter(is_awaited).map(|mirror| mirror.since).max();
        let age = began.map(|began| Duration::from_millis(handle.now().millis.abs_diff(began)));
        let Some(left) = age.and_then(|age| at_most.checked_sub(age)) else { return };
        if tokio::time::timeout(left, views.changed()).await.is_err() {
            return;
        }
    }
}

/// Before a list of everything.
pub async fn connect_all(handle: &Handle) {
    connect(handle, FIRST_CONTACT, |_| true).await;
}
