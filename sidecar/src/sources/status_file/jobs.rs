//! Conversations that an agent runs in background processes, and which of them a pane's process shows.
//!
//! A viewer's file names no job, and a job's file names no viewer, so they are paired by time and by elimination.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;
use zentry_engine::binding::{JobFiles, Method, is_plain_id};
use zentry_engine::fact::ProcessId;
use zentry_engine::manifest::{Manifest, StatusFile};
use zentry_engine::{jobs, text};
use zentry_platform::{clock, os, processes};
use zentry_stores::Store;
use zentry_wire::Millis;
use zentry_wire::status::Certainty;

use super::JsonFile;

/// A job notes that it is watched within this time of its viewer noting that it has attached.
const ATTACH_SKEW: Millis = 2000;

#[derive(Debug, Clone, PartialEq)]
pub struct Job {
    id: String,
    pid: u32,
    /// Its status file.
    pub file: Value,
    pub conversation: Option<String>,
    /// The id in its status file, once that is known to be the one to use.
    settled: Option<String>,
    /// `None` while no terminal shows it.
    watched_since: Option<Millis>,
}

#[derive(Debug, Clone, PartialEq)]
struct Viewer {
    pid: u32,
    since: Millis,
}

/// What a pane's process shows.
#[derive(Debug, PartialEq)]
pub enum Shown<'a> {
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
    running: Vec<Job>,
    viewers: Vec<Viewer>,
    /// The job to which each process moved its own conversation.
    moved: HashMap<u32, String>,
    files: HashMap<PathBuf, JsonFile>,
}

impl Jobs {
    /// The folder of the status files, and that of the viewers.
    pub fn folders(spec: &StatusFile, keys: &JobFiles, home: &Path) -> [PathBuf; 2] {
        [super::path(spec, home, 0).with_file_name(""), home.join(&keys.viewers)]
    }

    pub fn read(&mut self, manifest: &Manifest, spec: &StatusFile, keys: &JobFiles, home: &Path) {
        let mut known = std::mem::take(&mut self.files);
        let [statuses, viewers] = Self::folders(spec, keys, home).map(|folder| {
            let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
            let live = |path: PathBuf| {
                let file = known.remove(&path).unwrap_or_else(|| JsonFile::new(path.clone()));
                let file = self.files.entry(path).or_insert(file);
                let is_wanted =
                    |value: &Value| [&keys.id, &keys.moved_to, &keys.attached].iter().any(|key| !value[key].is_null());
                let value = file.read().filter(|value| is_wanted(value))?;
                let pid = u32::try_from(value[&keys.pid].as_u64()?).ok()?;
                let start = os::stat(pid)?.start;
                super::is_of(spec, value, ProcessId { pid, start }).then(|| (pid, value.clone()))
            };
            let paths = paths.filter(|path| path.extension().is_some_and(|it| it == "json"));
            paths.filter(|path| !is_left_behind(path, spec, home)).filter_map(live).collect::<Vec<_>>()
        });
        let moved = |(pid, file): &(u32, Value)| Some((*pid, file[&keys.moved_to].as_str()?.to_owned()));
        self.moved = statuses.iter().filter_map(moved).collect();
        let viewer = |(pid, file): (u32, Value)| Some(Viewer { pid, since: file[&keys.attached].as_u64()? });
        self.viewers = viewers.into_iter().filter_map(viewer).collect();
        let before = std::mem::take(&mut self.running);
        let job = |(pid, file): (u32, Value)| {
            let id = file[&keys.id].as_str().filter(|id| is_plain_id(id))?.to_owned();
            let known = before.iter().find(|job| job.id == id);
            // No field tells when it came to be watched.
            let written = || super::path(spec, home, pid).metadata().and_then(|file| file.modified()).ok();
            let since = known.and_then(|job| job.watched_since).or_else(|| written().map(clock::millis)).unwrap_or(0);
            let named = status_field(manifest).and_then(|field| file[field].as_str()).filter(|id| is_plain_id(id));
            let is_settled = known.is_some_and(|job| job.settled.as_deref() == named);
            let origin = named
                .filter(|_| !is_settled)
                .and_then(|named| origin(named, &record(&id, keys, home)?, manifest, keys, home));
            let settled = named.filter(|_| origin.is_none()).map(String::from);
            let conversation = origin.or(settled.clone());
            Some(Job {
                id,
                pid,
                conversation,
                settled,
                watched_since: (file[&keys.unwatched] != true).then_some(since),
                file,
            })
        };
        self.running = statuses.into_iter().filter_map(job).collect();
        self.running.sort_by(|a, b| a.id.cmp(&b.id));
    }

    pub fn shown_by(&self, pid: u32, manifest: &Manifest, keys: &JobFiles, home: &Path) -> Shown<'_> {
        let viewer = self.viewers.iter().filter(|viewer| viewer.pid == pid).max_by_key(|viewer| viewer.since);
        if let Some(viewer) = viewer {
            return self.attached_to(viewer).map_or(Shown::Unknown, |(job, certainty)| Shown::Job(job, certainty));
        }
        // The process shows the list of jobs, from which Esc leads back to its own job.
        let Some(own) = self.moved.get(&pid) else { return Shown::Own };
        if let Some(job) = self.job(own) {
            return Shown::Job(job, Certainty::Exact);
        }
        let resumed = |record: Value| {
            let id = record[&keys.resumes].as_str()?;
            Some(origin(id, &record, manifest, keys, home).unwrap_or_else(|| id.into()))
        };
        record(own, keys, home).and_then(resumed).map_or(Shown::Unknown, Shown::Stopped)
    }

    /// Lists the jobs, without the spare processes that wait for work.
    pub fn listed(&self, manifest: &Manifest, spec: &StatusFile, keys: &JobFiles, home: &Path) -> Vec<jobs::Job> {
        let describe = |Job { id, pid, file, conversation, watched_since, .. }: &Job| {
            let record = record(id, keys, home).unwrap_or_default();
            let topic = keys.title.iter().filter_map(|key| record[key].as_str()).find(|title| !title.is_empty());
            let cwd = file[&keys.folder].as_str();
            let program = manifest.launch.as_ref().map_or(&manifest.agent, |launch| &launch.command);
            let command = [program.clone()].into_iter().chain(keys.attach_to(id));
            jobs::Job {
                id: id.clone(),
                agent: manifest.agent.clone(),
                pid: *pid,
                conversation: conversation.clone(),
                topic: topic.map(|topic| text::one_line(topic, 120)),
                cwd: cwd.map(text::path),
                project: cwd.map(text::path),
                state_report: super::state_report(spec, file),
                is_watched: watched_since.is_some(),
                attach: moved_home(manifest, home).into_iter().flatten().chain(command).collect(),
            }
        };
        self.running.iter().filter(|job| job.file[&keys.spare] != true).map(describe).collect()
    }

    fn job(&self, id: &str) -> Option<&Job> {
        self.running.iter().find(|job| job.id == id)
    }

    fn attached_to(&self, viewer: &Viewer) -> Option<(&Job, Certainty)> {
        let watched: Vec<&Job> = self.running.iter().filter(|job| job.watched_since.is_some()).collect();
        if let [job] = watched[..]
            && (self.viewers.len() == 1 || viewer.since + ATTACH_SKEW < clock::now())
        {
            return Some((job, Certainty::Exact));
        }
        let fits =
            |viewer: &Viewer, job: &Job| job.watched_since.is_some_and(|at| at.abs_diff(viewer.since) <= ATTACH_SKEW);
        let by_time = |viewer: &Viewer| {
            let job = only(watched.iter().copied().filter(|job| fits(viewer, job)))?;
            only(self.viewers.iter().filter(|other| fits(other, job))).map(|_| job)
        };
        let left_over = || {
            let taken: Vec<&Job> = self.viewers.iter().filter_map(by_time).collect();
            let job = only(watched.iter().copied().filter(|job| !taken.contains(job)));
            job.filter(|_| self.viewers.len() == watched.len())
        };
        if let Some(job) = by_time(viewer).or_else(left_over) {
            return Some((job, Certainty::Inferred));
        }
        // The times say nothing after the sidecar has restarted, but each viewer may be back in its own job.
        let own = |viewer: &Viewer| self.job(self.moved.get(&viewer.pid)?).filter(|job| job.watched_since.is_some());
        let all_at_home = self.viewers.len() == watched.len() && self.viewers.iter().all(|other| own(other).is_some());
        Some((own(viewer).filter(|_| all_at_home)?, Certainty::Inferred))
    }
}

/// The arguments that show a conversation which is running in the background, where the agent refuses to resume it.
pub fn attach_to_running(manifest: &Manifest, home: &Path, conversation: &str) -> Option<Vec<String>> {
    let (keys, mut jobs) = (JobFiles::of(manifest)?, Jobs::default());
    jobs.read(manifest, manifest.status_file.as_ref()?, keys, home);
    let job = jobs.running.iter().find(|job| job.settled.as_deref() == Some(conversation))?;
    Some(keys.attach_to(&job.id))
}

/// Killed agents leave their status files by the hundred, and those must cost no memory.
fn is_left_behind(path: &Path, spec: &StatusFile, home: &Path) -> bool {
    let pid = path.file_stem().and_then(|stem| stem.to_str()?.parse().ok());
    pid.is_some_and(|pid| !processes::exists(pid) && path == super::path(spec, home, pid))
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

fn status_field(manifest: &Manifest) -> Option<&String> {
    manifest.binding.iter().find_map(Method::status_field)
}

/// A moved conversation gets its new id at once, but its messages only with the next prompt. Until then it is the old one.
fn origin(id: &str, record: &Value, manifest: &Manifest, keys: &JobFiles, home: &Path) -> Option<String> {
    let origin = record[&keys.moved_from].as_str().filter(|origin| is_plain_id(origin))?;
    let is_first = record[status_field(manifest)?] == id;
    let variable = manifest.home.as_ref()?.env.as_deref();
    let store = Store::of(manifest, |name| (Some(name) == variable).then(|| home.into()))?;
    // It may have a file that holds only its title.
    (is_first && !store.locate(id).is_ok_and(|found| found.cwd.is_some())).then(|| origin.into())
}

fn record(job: &str, keys: &JobFiles, home: &Path) -> Option<Value> {
    JsonFile::new(home.join(keys.record.replace("{job}", is_plain_id(job).then_some(job)?))).read().cloned()
}

/// The words that run a command in this home, unless it is the agent's default.
fn moved_home(manifest: &Manifest, home: &Path) -> Option<[String; 2]> {
    let variable = manifest
        .home
        .as_ref()?
        .env
        .as_ref()
        .filter(|_| zentry_stores::home(manifest, |_| None).as_deref() != Some(home))?;
    Some(["env".into(), format!("{variable}={}", home.display())])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sources::homes;

    #[test]
    fn nothing_is_kept_of_a_status_file_whose_process_has_ended() {
        let (home, manifest) = (tempfile::tempdir().unwrap(), homes::subject("claude", std::process::id()).manifest);
        let spec = manifest.status_file.as_ref().unwrap();
        let mut ended = std::process::Command::new("true").spawn().unwrap();
        ended.wait().unwrap();
        let [live, left] = [std::process::id(), ended.id()].map(|pid| super::super::path(spec, home.path(), pid));
        std::fs::create_dir(live.parent().unwrap()).unwrap();
        [&live, &left].iter().for_each(|path| std::fs::write(path, "{}").unwrap());
        let mut jobs = Jobs::default();
        jobs.read(&manifest, spec, JobFiles::of(&manifest).unwrap(), home.path());
        assert_eq!(Vec::from_iter(jobs.files.keys()), [&live]);
    }
}
