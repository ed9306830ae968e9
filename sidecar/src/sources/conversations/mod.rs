//! Finds out which conversation each agent holds, and reads its transcript. It only ever reads.

mod app_server;
mod leads;
mod log_database;
mod names;
mod reading;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use tokio::sync::watch;
use zentry_engine::fact::{Fact, Interest, Subject, Trace};

use super::changes::Changes;
use super::processes;
use crate::stores::{self, Store};
use leads::Leads;
use names::Names;
use reading::Reading;

const WHILE_ACTIVE: Duration = Duration::from_millis(500);
const WHILE_QUIET: Duration = Duration::from_secs(2);

/// Lets something run at most once in a while.
#[derive(Debug, Default)]
struct Pace(Option<Instant>);

impl Pace {
    fn is_due(&mut self, every: Duration) -> bool {
        let due = self.0.is_none_or(|last| last.elapsed() >= every);
        if due {
            self.0 = Some(Instant::now());
        }
        due
    }
}

struct Followed {
    subject: Subject,
    home: Option<PathBuf>,
    store: Option<Store>,
    names: Names,
    reading: Reading,
}

impl Followed {
    fn new(subject: Subject) -> Self {
        // The agent's own environment, which may differ from the sidecar's.
        let environment = processes::environment(subject.worker.pid);
        let variable = |name: &str| environment.get(name).map(Into::into);
        let (home, store) = (stores::home(&subject.manifest, variable), Store::of(&subject.manifest, variable));
        Self { names: Names::new(&subject, &environment), subject, home, store, reading: Reading::default() }
    }
}

#[derive(Default)]
struct Conversations {
    followed: Vec<Followed>,
    /// For each agent and home.
    leads: HashMap<(String, PathBuf), Leads>,
}

impl Conversations {
    fn poll(&mut self, subjects: Vec<Subject>) -> Vec<Fact> {
        let mut old = std::mem::take(&mut self.followed);
        for subject in subjects {
            self.followed.push(match old.iter().position(|known| known.subject.is_same_run(&subject)) {
                Some(at) => Followed { subject, ..old.swap_remove(at) },
                None => Followed::new(subject),
            });
        }
        let mut facts = Vec::new();
        for Followed { subject, home, store, names, reading } in &mut self.followed {
            let read = store.as_ref().and_then(|store| reading.poll(subject, store));
            facts
                .extend(names.poll(subject, home.as_deref()).into_iter().chain(read).map(|trace| subject.tells(trace)));
        }
        self.search(&mut facts);
        facts
    }

    /// Panes that share a store and a folder get the same leads at the same moment, since they compete for them.
    fn search(&mut self, facts: &mut Vec<Fact>) {
        let mut sharing: HashMap<(String, PathBuf), Vec<&Followed>> = HashMap::new();
        for known in &self.followed {
            if let Some(home) = known.home.clone() {
                sharing.entry((known.subject.manifest.agent.clone(), home)).or_default().push(known);
            }
        }
        sharing.retain(|_, panes| panes.iter().any(|known| known.subject.wants_leads));
        self.leads.retain(|key, leads| sharing.contains_key(key) || !leads.is_stale());
        for (key, panes) in sharing {
            let Some(store) = &panes[0].store else { continue };
            let subjects: Vec<&Subject> = panes.iter().map(|known| &known.subject).collect();
            let Some(found) = self.leads.entry(key).or_default().poll(store, &subjects) else { continue };
            for subject in subjects {
                let here = found.iter().filter(|lead| lead.cwd.is_some() && lead.cwd == subject.cwd).cloned();
                facts.push(subject.tells(Trace::Leads(here.collect())));
            }
        }
    }

    fn folders(&self) -> BTreeSet<PathBuf> {
        self.followed.iter().filter_map(|known| known.reading.folder()).collect()
    }
}

pub async fn run(mut interest: watch::Receiver<Interest>, tell: impl Fn(Vec<Fact>)) {
    let (mut changes, mut conversations) = (Changes::new(), Conversations::default());
    loop {
        let subjects = interest.borrow_and_update().subjects.clone();
        let interval = if subjects.iter().any(|subject| subject.active) { WHILE_ACTIVE } else { WHILE_QUIET };
        // A long transcript takes a while to read the first time.
        let polling = tokio::task::spawn_blocking(move || (conversations.poll(subjects), conversations));
        let Ok((facts, polled)) = polling.await else { return };
        conversations = polled;
        if !facts.is_empty() {
            tell(facts);
        }
        changes.watch(conversations.folders());
        tokio::select! {
            () = changes.wait(interval), if !conversations.followed.is_empty() => {}
            changed = interest.changed() => if changed.is_err() { return },
        }
    }
}
