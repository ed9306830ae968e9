//! Other machines' agents and tasks, over one ssh stream to each.

mod calls;
mod clean;
mod feed;
mod fork;
pub mod hosts;
mod intake;
mod lines;
mod link;
mod mirror;
pub mod ssh;
pub mod window;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use zentry_platform::changes::{self, Stamp};
use zentry_platform::clock;
use zentry_wire::remote::{LinkState, Query, Remote};
use zentry_wire::{Code, Entry, Error};

pub(super) use self::calls::{Replies, act, ask, forward, is_abroad};
pub(super) use self::fork::fork;
use self::link::Errand;
pub(super) use self::mirror::{Mirror, Mirrors};
use super::LINGER;
use super::core::{Core, Handle};

/// A list of everything waits for a link's first attempt until that is this old.
const FIRST_CONTACT: Duration = Duration::from_secs(2);

struct Link {
    errands: mpsc::UnboundedSender<Errand>,
    mirror: Arc<Mirror>,
    /// Ends with the link, and takes ssh with it.
    _task: JoinSet<()>,
}

#[derive(Default)]
pub struct Remotes {
    links: BTreeMap<String, Link>,
    /// The list's, as it was last read. `None` while the links rest.
    stamp: Option<Option<Stamp>>,
    fault: Option<String>,
    /// How many other machines watch this one.
    feeds: usize,
    pub alerted: feed::Alerted,
}

impl Remotes {
    pub fn mirrors(&self) -> Mirrors {
        Mirrors(self.links.values().map(|link| link.mirror.clone()).collect())
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.fault.iter().cloned().chain(self.links.values().filter_map(|link| link.mirror.warning()))
    }

    /// The link that a target's prefix names, and the rest of the target.
    fn route<'a>(&self, target: &'a str) -> Option<(&Link, &'a str)> {
        let (host, rest) = target.trim().split_once('/')?;
        Some((self.links.get(host)?, rest))
    }

    /// `None` if the target is this machine's.
    pub fn find(&self, target: &str) -> Option<Result<Entry, Error>> {
        let (Link { mirror, .. }, rest) = self.route(target)?;
        let missing =
            || Error::new(Code::TargetNotFound, format!("{} lists no `{rest}`; see `zentry status`", mirror.host));
        Some(mirror.find(rest).cloned().ok_or_else(missing))
    }

    /// Fails for a target on a machine that is out of reach.
    pub fn check(&self, target: &str) -> Result<(), Error> {
        self.route(target).map_or(Ok(()), |(link, _)| link.mirror.check())
    }
}

impl Core {
    /// Starts and ends links until they are those of the stored list.
    fn follow_hosts(&mut self, handle: &Handle) {
        let (remotes, stamp) = (&mut self.remotes, changes::stamp(&hosts::file()));
        if remotes.stamp.replace(stamp) == Some(stamp) {
            return;
        }
        let listed = hosts::load();
        remotes.fault = listed.as_ref().err().map(|error| error.message.clone());
        if let Ok(listed) = listed {
            remotes.links.retain(|host, _| listed.contains(host));
            for host in listed {
                remotes.links.entry(host.clone()).or_insert_with(|| start(host, handle));
            }
        }
        self.step(Vec::new());
    }

    fn rest_links(&mut self) {
        if self.remotes.stamp.take().is_some() {
            self.remotes.links.clear();
            self.step(Vec::new());
        }
    }

    fn reflect(&mut self, mirror: Arc<Mirror>, alerts: Vec<Entry>) {
        let Some(link) = self.remotes.links.get_mut(&mirror.host) else { return };
        link.mirror = mirror;
        self.step(Vec::new());
        for entry in alerts {
            self.alert(mirror::need(&entry), &entry);
        }
    }
}

fn start(host: String, handle: &Handle) -> Link {
    let ((errands, inbox), mirror) = (mpsc::unbounded_channel(), Arc::new(Mirror::new(host)));
    let mut task = JoinSet::new();
    task.spawn(link::run(mirror.clone(), inbox, handle.clone()));
    Link { errands, mirror, _task: task }
}

/// Links run only for somebody on this machine. Otherwise two that watch each other would keep each other alive.
pub(super) async fn run(handle: Handle) {
    tokio::spawn(window::close_when_left(handle.clone()));
    let mut wanted = Instant::now();
    loop {
        let (own, is_overdue) = (handle.clone(), wanted.elapsed() >= LINGER);
        let tend = move |core: &mut Core| {
            let is_awake = core.remotes.stamp.is_some();
            let is_wanted = !core.sessions.is_empty() || is_awake && core.callers > core.remotes.feeds;
            match is_wanted || is_awake && !is_overdue {
                true => core.follow_hosts(&own),
                false => core.rest_links(),
            }
            is_wanted || !is_awake
        };
        if handle.call(tend).await {
            wanted = Instant::now();
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

/// Applies the stored list, and waits until the chosen links' first attempts have ended or are as old as `patience`.
async fn wake(handle: &Handle, patience: Duration, chosen: impl Fn(&str) -> bool) {
    let (own, mut view) = (handle.clone(), handle.view.clone());
    handle.call(move |core| core.follow_hosts(&own)).await;
    loop {
        let is_awaited = |mirror: &&Mirror| mirror.state == LinkState::Connecting && chosen(&mirror.host);
        let began = view.borrow_and_update().remotes.iter().filter(is_awaited).map(|mirror| mirror.since).max();
        let age = began.map(|began| Duration::from_millis(clock::now().abs_diff(began)));
        let Some(left) = age.and_then(|age| patience.checked_sub(age)) else { return };
        if !matches!(tokio::time::timeout(left, view.changed()).await, Ok(Ok(()))) {
            return;
        }
    }
}

pub(super) async fn settle(handle: &Handle) {
    wake(handle, FIRST_CONTACT, |_| true).await;
}

pub(super) async fn answer(handle: &Handle, query: Query) -> Result<Value, Error> {
    let list = || -> Vec<Remote> { handle.view.borrow().remotes.iter().map(Mirror::summary).collect() };
    match query {
        Query::List => {
            settle(handle).await;
            Ok(json!({"remotes": list()}))
        }
        Query::Try { host } => {
            let (own, name) = (handle.clone(), host.clone());
            let restart = move |core: &mut Core| {
                let is_down = |link: &&mut Link| link.mirror.state == LinkState::Down;
                if let Some(link) = core.remotes.links.get_mut(&name).filter(is_down) {
                    link.mirror = Arc::new(link.mirror.trying_again());
                    link.errands.send(Errand::Retry).ok();
                    core.step(Vec::new());
                }
                core.follow_hosts(&own);
            };
            handle.call(restart).await;
            wake(handle, link::GREETING * 2, |other| other == host).await;
            Ok(json!(list().into_iter().find(|remote| remote.host == host).ok_or_else(|| hosts::unknown(&host))?))
        }
        Query::Usher { id } => Ok(json!(window::usher(handle, id).await?)),
    }
}
