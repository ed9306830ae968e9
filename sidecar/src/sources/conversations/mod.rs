//! Finds out which conversation each agent holds, and reads its transcript. It only ever reads.

mod app_server;
mod id_finder;
mod log_database;
mod reading;
mod recent;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use tokio::sync::watch;
use zentry_engine::fact::{ConversationUpdate, Fact, Interest, WatchedAgent};
use zentry_engine::manifest::Manifest;

use super::homes::{self, Group, Reader};
use id_finder::IdFinder;
use reading::TranscriptReader;
use recent::RecentSearch;
use zentry_platform::changes::Changes;
use zentry_platform::processes;
use zentry_stores::Store;

const WHILE_ACTIVE: Duration = Duration::from_millis(500);
const WHILE_QUIET: Duration = Duration::from_secs(2);

/// Lets something run at most once in a while.
#[derive(Debug, Default)]
struct Throttle(Option<Instant>);

impl Throttle {
    fn is_due(&mut self, every: Duration) -> bool {
        let due = self.0.is_none_or(|last| last.elapsed() >= every);
        if due {
            self.0 = Some(Instant::now());
        }
        due
    }
}

struct Followed {
    subject: WatchedAgent,
    store: Option<Store>,
    names: IdFinder,
    reading: TranscriptReader,
}

impl Followed {
    fn new(subject: WatchedAgent) -> Self {
        // The agent's own environment, which may differ from the sidecar's.
        let environment = processes::environment(subject.worker.pid);
        let variable = |name: &str| environment.get(name).map(Into::into);
        let store = Store::of(&subject.manifest, variable);
        Self { names: IdFinder::new(&subject, &environment), subject, store, reading: TranscriptReader::default() }
    }
}

struct Conversations {
    home: Option<PathBuf>,
    followed: Vec<Followed>,
    recent: RecentSearch,
}

impl Reader for Conversations {
    fn reads(_: &Manifest) -> bool {
        true
    }

    fn new(home: Option<PathBuf>) -> Self {
        Self { home, followed: Vec::new(), recent: RecentSearch::default() }
    }

    fn poll(&mut self, Group { subjects, .. }: Group) -> Vec<Fact> {
        let mut old = std::mem::take(&mut self.followed);
        for subject in subjects {
            self.followed.push(match old.iter().position(|known| known.subject.is_same_run(&subject)) {
                Some(at) => Followed { subject, ..old.swap_remove(at) },
                None => Followed::new(subject),
            });
        }
        let mut facts = Vec::new();
        for Followed { subject, store, names, reading } in &mut self.followed {
            let read = store.as_ref().and_then(|store| reading.poll(subject, store));
            let named = names.poll(subject, self.home.as_deref());
            facts.extend(named.into_iter().chain(read).map(|update| subject.fact_of(update)));
        }
        self.search(&mut facts);
        facts
    }

    fn folders(&self) -> BTreeSet<PathBuf> {
        self.followed.iter().filter_map(|known| known.reading.folder()).collect()
    }

    fn interval(&self, changes: &Changes) -> Duration {
        if self.followed.iter().any(|known| known.subject.active) {
            return WHILE_ACTIVE;
        }
        let is_watched = |known: &Followed| known.reading.folder().is_some() && !known.names.is_asking();
        if self.followed.iter().all(is_watched) { changes.interval(WHILE_QUIET) } else { WHILE_QUIET }
    }
}

impl Conversations {
    /// Panes that share a store and a folder get the same list at the same moment, since they compete for it.
    fn search(&mut self, facts: &mut Vec<Fact>) -> Option<()> {
        let Some(asker) = self.followed.iter().find(|known| known.subject.wants_recent) else {
            if self.recent.is_stale() {
                self.recent = RecentSearch::default();
            }
            return None;
        };
        let subjects: Vec<&WatchedAgent> = self.followed.iter().map(|known| &known.subject).collect();
        let found = self.recent.poll(asker.store.as_ref()?, &subjects)?;
        for subject in subjects {
            let here = found.iter().filter(|lead| lead.cwd.is_some() && lead.cwd == subject.cwd).cloned();
            facts.push(subject.fact_of(ConversationUpdate::Recent(here.collect())));
        }
        Some(())
    }
}

pub async fn run(interest: watch::Receiver<Interest>, emit: impl Fn(Vec<Fact>) + 'static) {
    homes::run::<Conversations>(interest, emit).await;
}
