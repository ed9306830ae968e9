//! Follows agents' status files. They are small and urgent, so they do not wait behind transcripts.

use std::time::Duration;

use serde_json::Value;
use tokio::sync::watch;
use zentry_engine::binding::{Claim, Method};
use zentry_engine::fact::{Fact, Interest, Subject, Trace};
use zentry_engine::witness::Source;
use zentry_wire::status::Certainty;

use super::changes::Changes;
use super::processes;
use super::status_file::StatusWatch;
use crate::{clock, stores};

const WHILE_WATCHED: Duration = Duration::from_secs(3);
const WHILE_UNWATCHED: Duration = Duration::from_millis(500);

struct Followed {
    subject: Subject,
    status: StatusWatch,
}

impl Followed {
    fn new(subject: &Subject) -> Option<Self> {
        let spec = subject.manifest.status_file.as_ref()?;
        // The agent's own environment, which may differ from the sidecar's.
        let environment = processes::environment(subject.worker.pid);
        let home = stores::home(&subject.manifest, |name| environment.get(name).map(Into::into))?;
        Some(Self { subject: subject.clone(), status: StatusWatch::new(spec, &home, subject.worker) })
    }

    fn poll(&mut self, facts: &mut Vec<Fact>) {
        let Some(file) = self.status.poll() else { return };
        let Subject { pane, process, ref manifest, .. } = self.subject;
        let testimony = file.as_ref().and_then(|file| self.status.testimony(file));
        facts.push(Fact::Testimony { pane, process, source: Source::StatusFile, testimony });
        for method in &manifest.binding {
            if let Method::StatusFile { field } = method {
                let claim = file.as_ref().and_then(|file| file.get(field)).and_then(Value::as_str).map(|id| Claim {
                    id: id.into(),
                    certainty: Certainty::Exact,
                    evidence: "its status file names it".into(),
                    at: clock::now(),
                });
                facts.push(self.subject.tells(Trace::Standing(claim)));
            }
        }
    }
}

pub async fn run(mut interest: watch::Receiver<Interest>, tell: impl Fn(Vec<Fact>)) {
    let mut changes = Changes::new();
    let mut followed: Vec<Followed> = Vec::new();
    loop {
        let subjects = interest.borrow_and_update().subjects.clone();
        followed.retain(|known| subjects.iter().any(|subject| subject.is_same_run(&known.subject)));
        for subject in subjects {
            if !followed.iter().any(|known| known.subject.is_same_run(&subject)) {
                followed.extend(Followed::new(&subject));
            }
        }
        changes.watch(followed.iter().filter_map(|known| Some(known.status.path.parent()?.to_owned())).collect());
        let mut facts = Vec::new();
        followed.iter_mut().for_each(|known| known.poll(&mut facts));
        if !facts.is_empty() {
            tell(facts);
        }
        tokio::select! {
            () = changes.wait(if changes.is_complete() { WHILE_WATCHED } else { WHILE_UNWATCHED }), if !followed.is_empty() => {}
            changed = interest.changed() => if changed.is_err() { return },
        }
    }
}
