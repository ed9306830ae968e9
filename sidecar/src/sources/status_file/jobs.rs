//! Conversations that an agent runs in background processes, and which of them a pane's process shows.
//!
//! A viewer's file names no job, and a job's file names no viewer, so they are paired by time and by elimination.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;
use zentry_engine::binding::{JobFiles, is_plain_id};
use zentry_engine::fact::ProcessId;
use zentry_engine::manifest::StatusFile;
use zentry_wire::Millis;
use zentry_wire::status::Certainty;

use super::JsonFile;
use crate::{clock, os};

/// A job notes that it is watched within this time of its viewer noting that it has attached.
const TOGETHER: Millis = 2000;

#[derive(Debug, Clone, PartialEq)]
pub struct Job {
    pub id: String,
    /// Its status file.
    pub file: Value,
    /// `None` while no terminal shows it.
    pub watched_since: Option<Millis>,
}

#[derive(Debug, Clone, PartialEq)]
struct Viewer {
    pid: u32,
    since: Millis,
}

/// What a pane's process shows.
#[derive(Debug, PartialEq)]
pub enum Showing<'a> {
    /// What its own status file says, if it has one.
    Own,
    Job(&'a Job, Certainty),
    /// Its job's process has been stopped, and this conversation goes on when the job is opened.
    Stopped(String),
    Unknown,
}

/// The jobs of one home.
#[derive(Debug, Default)]
pub struct Jobs {
    pub running: Vec<Job>,
    viewers: Vec<Viewer>,
    /// The job to which each process moved its own conversation.
    moved: HashMap<u32, String>,
    files: HashMap<PathBuf, JsonFile>,
}

impl Jobs {
    pub fn read(&mut self, spec: &StatusFile, keys: &JobFiles, home: &Path) {
        let mut known = std::mem::take(&mut self.files);
        let folders = [super::path(spec, home, 0).with_file_name(""), home.join(&keys.viewers)];
        let [statuses, viewers] = folders.map(|folder| {
            let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
            let live = |path: PathBuf| {
                let file = known.remove(&path).unwrap_or_else(|| JsonFile::new(path.clone()));
                let value = self.files.entry(path).or_insert(file).read()?;
                let pid = u32::try_from(value[&keys.pid].as_u64()?).ok()?;
                let is_wanted = [&keys.id, &keys.moved_to, &keys.attached].iter().any(|key| !value[key].is_null());
                let start = is_wanted.then(|| os::stat(pid))??.start;
                super::is_of(spec, value, ProcessId { pid, start }).then(|| (pid, value.clone()))
            };
            paths.filter(|path| path.extension().is_some_and(|it| it == "json")).filter_map(live).collect::<Vec<_>>()
        });
        let moved = |(pid, file): &(u32, Value)| Some((*pid, file[&keys.moved_to].as_str()?.to_owned()));
        self.moved = statuses.iter().filter_map(moved).collect();
        let viewer = |(pid, file): (u32, Value)| Some(Viewer { pid, since: file[&keys.attached].as_u64()? });
        self.viewers = viewers.into_iter().filter_map(viewer).collect();
        let before = std::mem::take(&mut self.running);
        let job = |(_, file): (u32, Value)| {
            let id = file[&keys.id].as_str().filter(|id| is_plain_id(id))?.to_owned();
            let known = before.iter().find(|job| job.id == id).and_then(|job| job.watched_since);
            let since = known.or(file[&keys.changed].as_u64()).unwrap_or(0);
            Some(Job { id, watched_since: (file[&keys.unwatched] != true).then_some(since), file })
        };
        self.running = statuses.into_iter().filter_map(job).collect();
        self.running.sort_by(|a, b| a.id.cmp(&b.id));
    }

    pub fn shown_by(&self, pid: u32, keys: &JobFiles, home: &Path) -> Showing<'_> {
        let viewer = self.viewers.iter().filter(|viewer| viewer.pid == pid).max_by_key(|viewer| viewer.since);
        if let Some(viewer) = viewer {
            return self.attached_to(viewer).map_or(Showing::Unknown, |(job, certainty)| Showing::Job(job, certainty));
        }
        // It shows the list of jobs, from which Esc leads back to its own.
        let Some(own) = self.moved.get(&pid) else { return Showing::Own };
        if let Some(job) = self.job(own) {
            return Showing::Job(job, Certainty::Exact);
        }
        let mut record = JsonFile::new(home.join(keys.record.replace("{job}", own)));
        let id = is_plain_id(own).then(|| record.read()?[&keys.resumes].as_str().map(str::to_owned)).flatten();
        id.map_or(Showing::Unknown, Showing::Stopped)
    }

    fn job(&self, id: &str) -> Option<&Job> {
        self.running.iter().find(|job| job.id == id)
    }

    fn attached_to(&self, viewer: &Viewer) -> Option<(&Job, Certainty)> {
        let watched: Vec<&Job> = self.running.iter().filter(|job| job.watched_since.is_some()).collect();
        if let [only] = watched[..]
            && (self.viewers.len() == 1 || viewer.since + TOGETHER < clock::now())
        {
            return Some((only, Certainty::Exact));
        }
        let fits =
            |viewer: &Viewer, job: &Job| job.watched_since.is_some_and(|at| at.abs_diff(viewer.since) <= TOGETHER);
        let fitting: Vec<&Job> = watched.iter().copied().filter(|job| fits(viewer, job)).collect();
        if let [only] = fitting[..]
            && self.viewers.iter().filter(|other| fits(other, only)).count() == 1
        {
            return Some((only, Certainty::Inferred));
        }
        // The times say nothing after the sidecar has restarted, but each viewer may be back in its own job.
        let own = |viewer: &Viewer| self.job(self.moved.get(&viewer.pid)?).filter(|job| job.watched_since.is_some());
        let all_at_home = self.viewers.len() == watched.len() && self.viewers.iter().all(|other| own(other).is_some());
        Some((own(viewer).filter(|_| all_at_home)?, Certainty::Inferred))
    }
}
