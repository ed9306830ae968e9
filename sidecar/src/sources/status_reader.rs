//! Follows agents' status files. They are small and urgent, so they do not wait behind transcripts.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;
use tokio::sync::watch;
use zentry_engine::binding::{Claim, JobFiles, Method};
use zentry_engine::fact::{AgentWithJobs, ConversationUpdate, Fact, Interest, WatchedAgent};
use zentry_engine::jobs::Job;
use zentry_engine::manifest::{Manifest, StatusFile};
use zentry_engine::witness::Source;
use zentry_platform::changes::Changes;
use zentry_platform::clock;
use zentry_wire::status::Certainty;

use super::homes::{self, Group, Reader};
use super::status_file::jobs::{Jobs, Shown};
use super::status_file::{self, JsonFile};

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
    subject: WatchedAgent,
    spec: StatusFile,
    own: JsonFile,
    told: Status,
}

impl Followed {
    fn new(subject: WatchedAgent, home: &Path) -> Option<Self> {
        let spec = subject.manifest.status_file.clone()?;
        let own = JsonFile::new(status_file::path(&spec, home, subject.worker.pid));
        Some(Self { subject, spec, own, told: Status::default() })
    }

    fn status(&mut self, jobs: &Jobs, home: &Path) -> Status {
        let WatchedAgent { manifest, worker, .. } = &self.subject;
        let showing = JobFiles::of(manifest).map(|keys| jobs.shown_by(worker.pid, manifest, keys, home));
        let (file, id, certainty, evidence) = match showing.unwrap_or(Shown::Own) {
            Shown::Own => {
                let own = self.own.read().filter(|file| status_file::is_of(&self.spec, file, *worker));
                let field = manifest.binding.iter().find_map(Method::status_field);
                let id = own.zip(field).and_then(|(file, field)| file[field].as_str()).map(String::from);
                (own, id, Certainty::Exact, "its status file names it")
            }
            Shown::Job(job, certainty) => {
                (Some(&job.file), job.conversation.clone(), certainty, "the background session that it shows has it")
            }
            Shown::Stopped(id) => (None, Some(id), Certainty::Exact, "its stopped background session has it"),
            Shown::Unknown => return Status::default(),
        };
        Status { file: file.cloned(), conversation: id.map(|id| (id, certainty, evidence)) }
    }

    fn poll(&mut self, jobs: &Jobs, home: &Path, facts: &mut Vec<Fact>) {
        let status = self.status(jobs, home);
        if status == self.told {
            return;
        }
        let WatchedAgent { pane, process, .. } = self.subject;
        let state_report = status.file.as_ref().and_then(|file| status_file::state_report(&self.spec, file));
        facts.push(Fact::StateReport { pane, process, source: Source::StatusFile, state_report });
        let claim = |(id, certainty, evidence): (String, Certainty, &str)| Claim {
            id,
            certainty,
            evidence: evidence.into(),
            at: clock::now(),
        };
        facts.push(self.subject.fact_of(ConversationUpdate::Standing(status.conversation.clone().map(claim))));
        self.told = status;
    }
}

struct StatusReader {
    home: PathBuf,
    followed: Vec<Followed>,
    jobs: Jobs,
    listed: Option<Vec<Job>>,
    watched: BTreeSet<PathBuf>,
    /// A file may have changed between the last poll and the start of its folder's watch.
    has_new_folder: bool,
    /// Some agent's screen has changed lately.
    has_active: bool,
}

impl Reader for StatusReader {
    fn reads(manifest: &Manifest) -> bool {
        manifest.status_file.is_some() && manifest.home.is_some()
    }

    fn always(interest: &Interest) -> &[AgentWithJobs] {
        &interest.with_jobs
    }

    fn new(home: Option<PathBuf>) -> Self {
        let (followed, watched) = (Vec::new(), BTreeSet::new());
        Self {
            home: home.unwrap_or_default(),
            followed,
            jobs: Jobs::default(),
            listed: None,
            watched,
            has_new_folder: false,
            has_active: false,
        }
    }

    fn poll(&mut self, Group { subjects, agent_with_jobs }: Group) -> Vec<Fact> {
        self.has_active = subjects.iter().any(|subject| subject.active);
        self.followed.retain(|known| subjects.iter().any(|subject| subject.is_same_run(&known.subject)));
        for subject in subjects {
            if !self.followed.iter().any(|known| known.subject.is_same_run(&subject)) {
                self.followed.extend(Followed::new(subject, &self.home));
            }
        }
        let mut folders: BTreeSet<PathBuf> =
            self.followed.iter().filter_map(|known| Some(known.own.path.parent()?.to_owned())).collect();
        let mut facts = Vec::new();
        if let Some(AgentWithJobs(manifest)) = &agent_with_jobs
            && let Some((spec, keys)) = manifest.status_file.as_ref().zip(JobFiles::of(manifest))
        {
            self.jobs.read(manifest, spec, keys, &self.home);
            // An agent that was never run has neither folder, and makes the viewers' one when it first attaches.
            folders.extend(Jobs::folders(spec, keys, &self.home).into_iter().filter(|folder| folder.is_dir()));
            let jobs = self.jobs.listed(manifest, spec, keys, &self.home);
            if self.listed.as_ref() != Some(&jobs) {
                facts.push(Fact::Jobs {
                    home: self.home.to_string_lossy().into(),
                    jobs: self.listed.insert(jobs).clone(),
                });
            }
        }
        self.has_new_folder = folders != self.watched;
        self.watched = folders;
        self.followed.iter_mut().for_each(|known| known.poll(&self.jobs, &self.home, &mut facts));
        facts
    }

    fn folders(&self) -> BTreeSet<PathBuf> {
        self.watched.clone()
    }

    fn interval(&self, changes: &Changes) -> Duration {
        // A background session's death changes no file.
        let is_quiet = !self.has_active && self.listed.iter().all(Vec::is_empty);
        match changes.is_complete() && !self.has_new_folder {
            true if is_quiet => changes.interval(WHILE_WATCHED),
            true => WHILE_WATCHED,
            false => WHILE_UNWATCHED,
        }
    }
}

pub async fn run(interest: watch::Receiver<Interest>, emit: impl Fn(Vec<Fact>) + 'static) {
    homes::run::<StatusReader>(interest, emit).await;
}
