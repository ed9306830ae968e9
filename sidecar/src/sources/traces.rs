//! Follows the files that running agents keep about themselves.

use std::path::PathBuf;
use std::time::Duration;

use tokio::sync::watch;
use zentry_engine::fact::{Fact, Interest, Subject};
use zentry_engine::manifest::Home;
use zentry_engine::witness::Source;

use super::changes::Changes;
use super::processes;
use super::status_file::StatusWatch;
use crate::paths;

struct Trace {
    subject: Subject,
    status: Option<StatusWatch>,
}

impl Trace {
    fn new(subject: Subject) -> Self {
        let home = subject.manifest.home.as_ref().map(|home| home_of(home, subject.worker.pid));
        let status = subject
            .manifest
            .status_file
            .as_ref()
            .zip(home)
            .map(|(spec, home)| StatusWatch::new(spec, &home, subject.worker));
        Self { subject, status }
    }

    fn poll(&mut self) -> Option<Fact> {
        let Subject { pane, process, .. } = self.subject;
        Some(Fact::Testimony { pane, process, source: Source::StatusFile, testimony: self.status.as_mut()?.poll()? })
    }
}

/// By the agent's own environment, which may differ from the sidecar's.
fn home_of(home: &Home, pid: u32) -> PathBuf {
    let environment = processes::environment(pid);
    let user_home = environment.get("HOME").map_or_else(paths::home, PathBuf::from);
    let chosen = home.env.as_ref().and_then(|name| environment.get(name)).filter(|folder| !folder.is_empty());
    paths::expand_home(chosen.unwrap_or(&home.default), &user_home)
}

pub async fn run(mut interest: watch::Receiver<Interest>, tell: impl Fn(Vec<Fact>)) {
    let mut changes = Changes::new();
    let mut traces: Vec<Trace> = Vec::new();
    loop {
        let subjects = interest.borrow_and_update().subjects.clone();
        traces.retain(|trace| subjects.contains(&trace.subject));
        for subject in subjects {
            if !traces.iter().any(|trace| trace.subject == subject) {
                traces.push(Trace::new(subject));
            }
        }
        changes
            .watch(traces.iter().filter_map(|trace| Some(trace.status.as_ref()?.path.parent()?.to_owned())).collect());
        let facts: Vec<Fact> = traces.iter_mut().filter_map(Trace::poll).collect();
        if !facts.is_empty() {
            tell(facts);
        }
        tokio::select! {
            () = changes.wait(Duration::from_millis(500)), if !traces.is_empty() => {}
            changed = interest.changed() => if changed.is_err() { return },
        }
    }
}
