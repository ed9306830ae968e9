//! Follows agents' status files. They are small and urgent, so they do not wait behind transcripts.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;
use tokio::sync::watch;
use zentry_engine::binding::{Claim, JobFiles, Method};
use zentry_engine::fact::{Fact, Interest, Subject, Trace};
use zentry_engine::manifest::{Manifest, StatusFile};
use zentry_engine::witness::Source;
use zentry_wire::status::Certainty;

use super::changes::Changes;
use super::homes::{self, Reader};
use super::status_file::jobs::{Jobs, Showing};
use super::status_file::{self, JsonFile};
use crate::clock;

#[cfg(test)]
#[path = "status_file/tests.rs"]
mod tests;

const WHILE_WATCHED: Duration = Duration::from_secs(3);
const WHILE_UNWATCHED: Duration = Duration::from_millis(500);

/// The status file that speaks for a pane, and the conversation that it names.
#[derive(Debug, Default, PartialEq)]
struct Status {
    file: Option<Value>,
    conversation: Option<(String, Certainty, &'static str)>,
}

struct Followed {
    subject: Subject,
    spec: StatusFile,
    own: JsonFile,
    told: Status,
}

impl Followed {
    fn new(subject: Subject, home: &Path) -> Option<Self> {
        let spec = subject.manifest.status_file.clone()?;
        let own = JsonFile::new(status_file::path(&spec, home, subject.worker.pid));
        Some(Self { subject, spec, own, told: Status::default() })
    }

    fn status(&mut self, jobs: &Jobs, home: &Path) -> Status {
        let field = self.subject.manifest.binding.iter().find_map(|method| match method {
            Method::StatusFile { field } => Some(field),
            _ => None,
        });
        let of = |file: Option<&Value>, certainty, evidence| {
            let id = file.zip(field).and_then(|(file, field)| file[field].as_str());
            Status { file: file.cloned(), conversation: id.map(|id| (id.into(), certainty, evidence)) }
        };
        let worker = self.subject.worker;
        let showing = JobFiles::of(&self.subject.manifest).map(|keys| jobs.shown_by(worker.pid, keys, home));
        match showing.unwrap_or(Showing::Own) {
            Showing::Own => {
                let own = self.own.read().filter(|file| status_file::is_of(&self.spec, file, worker));
                of(own, Certainty::Exact, "its status file names it")
            }
            Showing::Job(job, certainty) => {
                of(Some(&job.file), certainty, "the status file of the background session that it shows names it")
            }
            Showing::Stopped(id) => Status {
                file: None,
                conversation: Some((id, Certainty::Exact, "the record of its stopped background session names it")),
            },
            Showing::Unknown => Status::default(),
        }
    }

    fn poll(&mut self, jobs: &Jobs, home: &Path, facts: &mut Vec<Fact>) {
        let status = self.status(jobs, home);
        if status == self.told {
            return;
        }
        let Subject { pane, process, .. } = self.subject;
        let testimony = status.file.as_ref().and_then(|file| status_file::testimony(&self.spec, file));
        facts.push(Fact::Testimony { pane, process, source: Source::StatusFile, testimony });
        let claim = |(id, certainty, evidence): (String, Certainty, &str)| Claim {
            id,
            certainty,
            evidence: evidence.into(),
            at: clock::now(),
        };
        facts.push(self.subject.tells(Trace::Standing(status.conversation.clone().map(claim))));
        self.told = status;
    }
}

struct Traces {
    home: PathBuf,
    followed: Vec<Followed>,
    jobs: Jobs,
    watched: BTreeSet<PathBuf>,
    /// A file may have changed between the last poll and the start of its folder's watch.
    has_new_folder: bool,
}

impl Reader for Traces {
    fn reads(manifest: &Manifest) -> bool {
        manifest.status_file.is_some() && manifest.home.is_some()
    }

    fn new(home: Option<PathBuf>) -> Self {
        let (followed, watched) = (Vec::new(), BTreeSet::new());
        Self { home: home.unwrap_or_default(), followed, jobs: Jobs::default(), watched, has_new_folder: false }
    }

    fn poll(&mut self, subjects: Vec<Subject>) -> Vec<Fact> {
        self.followed.retain(|known| subjects.iter().any(|subject| subject.is_same_run(&known.subject)));
        for subject in subjects {
            if !self.followed.iter().any(|known| known.subject.is_same_run(&subject)) {
                self.followed.extend(Followed::new(subject, &self.home));
            }
        }
        let mut folders: BTreeSet<PathBuf> =
            self.followed.iter().filter_map(|known| Some(known.own.path.parent()?.to_owned())).collect();
        if let Some((spec, keys)) =
            self.followed.iter().find_map(|it| Some((&it.spec, JobFiles::of(&it.subject.manifest)?)))
        {
            self.jobs.read(spec, keys, &self.home);
            // An agent makes that folder only when it first attaches, which also changes a status file.
            folders.extend(Some(self.home.join(&keys.viewers)).filter(|folder| folder.is_dir()));
        }
        self.has_new_folder = folders != self.watched;
        self.watched = folders;
        let mut facts = Vec::new();
        self.followed.iter_mut().for_each(|known| known.poll(&self.jobs, &self.home, &mut facts));
        facts
    }

    fn folders(&self) -> BTreeSet<PathBuf> {
        self.watched.clone()
    }

    fn interval(&self, changes: &Changes) -> Duration {
        if changes.is_complete() && !self.has_new_folder { WHILE_WATCHED } else { WHILE_UNWATCHED }
    }
}

pub async fn run(interest: watch::Receiver<Interest>, tell: impl Fn(Vec<Fact>) + Send + Sync + 'static) {
    homes::run::<Traces>(interest, tell).await;
}
