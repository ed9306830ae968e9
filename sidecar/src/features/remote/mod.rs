//! Lists and tries the links to other machines, and serves those that watch this one.

mod feed;

use std::time::{Duration, Instant};

use zentry_platform::changes::LONGEST_INTERVAL;
use zentry_wire::remote::{Query, QueryResult, Remotes};
use zentry_wire::request::Origin;
use zentry_wire::{Code, Error};

use crate::runtime::{Backoff, Call, Handle, Handler, remote};
use crate::ssh::hosts;
use crate::state::mirror::Mirror;

/// How long the links stay with nobody here to use them.
const LINGER: Duration = Duration::from_secs(5);
const INTERVAL: Duration = Duration::from_secs(1);

/// Links run only for somebody on this machine. Otherwise two that watch each other would keep each other alive.
pub fn start(handle: &Handle) {
    handle.spawn(async |handle| {
        let (mut last_wanted, mut backoff) = (Instant::now(), Backoff::new(handle, LONGEST_INTERVAL));
        loop {
            let (are_started, feeds) = (remote::are_started(handle), handle.resource::<feed::Feeds>().0.count());
            let is_wanted =
                handle.read(|state| !state.sessions.is_empty()) || are_started && handle.connections.count() > feeds;
            if is_wanted || are_started && last_wanted.elapsed() < LINGER {
                remote::start(handle)
            } else {
                remote::stop(handle)
            }
            if is_wanted || !are_started {
                last_wanted = Instant::now();
            }
            // With no link, this only finds a host that was added by hand.
            match handle.view().remotes.iter().next().is_none() {
                true => backoff.wait(INTERVAL, INTERVAL).await,
                false => tokio::time::sleep(INTERVAL).await,
            }
        }
    });
}

impl Handler for Query {
    async fn handle(self, handle: &Handle, _: &Call) -> Result<QueryResult, Error> {
        match self {
            Self::List => {
                remote::connect_all(handle).await;
                Ok(QueryResult::Remotes(Remotes {
                    remotes: handle.view().remotes.iter().map(Mirror::summary).collect(),
                }))
            }
            Self::Try { host } => {
                remote::retry(handle, &host);
                remote::connect(handle, remote::GREETING * 2, |other| other == host).await;
                let summary = handle.view().remotes.iter().find(|mirror| mirror.host == host).map(Mirror::summary);
                summary.map(QueryResult::Remote).ok_or_else(|| hosts::unknown(&host))
            }
            Self::FocusNextClient { id } => {
                let entry = handle.read(|state| state.engine.resolve(&id, &Origin::default()))?;
                let tab = entry.location().ok_or_else(|| Error::new(Code::TargetNotFound, "that has no pane"))?.tab;
                handle.host(entry.id.server())?.focus_next_client(tab, entry.pane()).await?;
                Ok(QueryResult::Entry(entry.into()))
            }
        }
    }
}
