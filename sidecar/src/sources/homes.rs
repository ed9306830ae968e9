//! Gives each agent's home a task of its own, so that one on a hung mount stalls no other.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::task::spawn_blocking;
use zentry_engine::fact::{AgentWithJobs, Fact, Interest, WatchedAgent};
use zentry_engine::manifest::Manifest;
use zentry_platform::changes::Changes;
use zentry_platform::processes;

/// Reads the files of one agent in one home. Its methods may block.
pub trait Reader: Send + Sized + 'static {
    fn reads(manifest: &Manifest) -> bool;
    /// The agents whose homes it reads even while no pane runs them.
    fn always(_: &Interest) -> &[AgentWithJobs] {
        &[]
    }
    /// `home` is `None` for an agent whose manifest names none.
    fn new(home: Option<PathBuf>) -> Self;
    fn poll(&mut self, group: Group) -> Vec<Fact>;
    /// A change in one of these brings the next poll forward.
    fn folders(&self) -> BTreeSet<PathBuf>;
    fn interval(&self, changes: &Changes) -> Duration;
}

/// What there is to read in one home.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Group {
    pub subjects: Vec<WatchedAgent>,
    pub agent_with_jobs: Option<AgentWithJobs>,
}

/// An agent's name, and its home.
type Key = (String, Option<PathBuf>);
type Emit = Rc<dyn Fn(Vec<Fact>)>;

pub async fn run<R: Reader>(mut interest: watch::Receiver<Interest>, emit: impl Fn(Vec<Fact>) + 'static) {
    let emit: Emit = Rc::new(emit);
    let mut placed: Vec<(WatchedAgent, Key)> = Vec::new();
    let mut readers: HashMap<Key, watch::Sender<Group>> = HashMap::new();
    loop {
        let (subjects, always) = {
            let interest = interest.borrow_and_update();
            (interest.subjects.clone(), R::always(&interest).to_vec())
        };
        let before = std::mem::take(&mut placed);
        for subject in subjects.into_iter().filter(|subject| R::reads(&subject.manifest)) {
            let key = match before.iter().find(|(known, _)| known.is_same_run(&subject)) {
                Some((_, key)) => key.clone(),
                None => (subject.manifest.agent.clone(), home_of(subject.clone()).await),
            };
            placed.push((subject, key));
        }
        let mut groups: HashMap<Key, Group> = HashMap::new();
        placed.iter().for_each(|(subject, key)| groups.entry(key.clone()).or_default().subjects.push(subject.clone()));
        for agent in always {
            // The sidecar's own home of that agent, and every one that a pane has had.
            let usual = (agent.0.agent.clone(), zentry_stores::home(&agent.0, |name| std::env::var_os(name)));
            let known = readers.keys().chain(placed.iter().map(|(_, key)| key)).filter(|key| key.0 == usual.0);
            for key in known.chain([&usual]) {
                groups.entry(key.clone()).or_default().agent_with_jobs = Some(agent.clone());
            }
        }
        readers.retain(|key, _| groups.contains_key(key));
        for (key, group) in groups {
            match readers.get(&key) {
                Some(reader) if *reader.borrow() == group => {}
                Some(reader) => drop(reader.send_replace(group)),
                None => {
                    let (sender, subjects) = watch::channel(group);
                    tokio::task::spawn_local(read(R::new(key.1.clone()), subjects, emit.clone()));
                    readers.insert(key, sender);
                }
            }
        }
        if interest.changed().await.is_err() {
            return;
        }
    }
}

/// Uses the agent's own environment, which may differ from the sidecar's.
async fn home_of(subject: WatchedAgent) -> Option<PathBuf> {
    let find = move || {
        let environment = processes::environment(subject.worker.pid);
        zentry_stores::home(&subject.manifest, |name| environment.get(name).map(Into::into))
    };
    spawn_blocking(find).await.ok()?
}

/// Polls the reader until the home has no agents left.
async fn read<R: Reader>(mut reader: R, mut subjects: watch::Receiver<Group>, emit: Emit) {
    let mut changes = Changes::new();
    loop {
        let group = subjects.borrow_and_update().clone();
        let polling = spawn_blocking(move || {
            let facts = reader.poll(group);
            changes.watch(reader.folders());
            (facts, reader, changes)
        });
        let Ok(polled) = polling.await else { return };
        let facts;
        (facts, reader, changes) = polled;
        if !facts.is_empty() {
            emit(facts);
        }
        let interval = reader.interval(&changes);
        tokio::select! {
            () = changes.wait(interval) => {}
            changed = subjects.changed() => if changed.is_err() { return },
        }
    }
}

/// A built-in agent, with no conversation, in a pane that has its pid for a number.
#[cfg(test)]
pub fn subject(agent: &str, pid: u32) -> WatchedAgent {
    use zentry_engine::fact::{PaneKey, ProcessId};

    let process = ProcessId { pid, start: 0 };
    WatchedAgent {
        pane: PaneKey { server: 1, pane: pid },
        process,
        worker: process,
        manifest: zentry_engine::manifest::Catalog::built_in().get(agent).unwrap().clone(),
        started: 0,
        cwd: None,
        conversation: None,
        transcript: None,
        active: true,
        wants_recent: false,
    }
}
