//! Where tasks are kept: a folder of them for each project, and one index across projects.

use std::fs::{self, DirBuilder};
use std::io::{self, BufReader};
use std::os::unix::fs::{DirBuilderExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow};

use crate::record::{FORMAT, RECORD};
use crate::{Limits, Record, Starter, Task, holder, now, protocol};

const ID_LETTERS: &[u8] = b"abcdefghjkmnpqrstuvwxyz23456789";
const ID_LENGTH: usize = 6;

#[derive(Debug, Clone)]
pub struct Store {
    pub root: PathBuf,
    /// A short path, which a project's need not be.
    pub sockets: PathBuf,
    pub index: Index,
}

/// Links to the tasks of every project that run, or have ended unseen.
#[derive(Debug, Clone)]
pub struct Index(pub PathBuf);

#[derive(Debug)]
pub struct NoSuchTask {
    pub ambiguous: bool,
    message: String,
}

impl std::fmt::Display for NoSuchTask {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for NoSuchTask {}

fn is_id(name: &str) -> bool {
    name.len() == ID_LENGTH && name.bytes().all(|letter| ID_LETTERS.contains(&letter))
}

fn ids_in(folder: &Path) -> impl Iterator<Item = String> {
    let names = folder.read_dir().into_iter().flatten().flatten().flat_map(|entry| entry.file_name().into_string());
    names.filter(|name| is_id(name))
}

impl Index {
    /// Also forgets those whose folder has gone.
    pub fn tasks(&self) -> Vec<Task> {
        let open = |id: String| {
            if !self.0.join(&id).exists() {
                self.remove(&id);
            }
            self.get(&id)
        };
        ids_in(&self.0).filter_map(open).collect()
    }

    pub fn get(&self, id: &str) -> Option<Task> {
        Task::open(fs::read_link(self.0.join(id)).ok().filter(|_| is_id(id))?).ok()
    }

    pub fn remove(&self, id: &str) {
        fs::remove_file(self.0.join(id)).ok();
    }
}

impl Store {
    /// Returns once the command runs. `holder` must lead to [`holder::run`], and gives the task its environment.
    pub fn start(
        &self,
        mut holder: Command,
        command: Vec<String>,
        cwd: PathBuf,
        limits: Limits,
        starter: Starter,
    ) -> Result<Task> {
        let id = self.claim_id().with_context(|| {
            format!("cannot keep a task in {}; make room there, or set another `root`", self.root.display())
        })?;
        let (folder, socket) = (self.root.join(&id), self.sockets.join(format!("{id}.sock")));
        let record = Record { format: FORMAT, id, command, cwd, started: now(), socket, limits, starter };
        let mut launch = || {
            symlink(&folder, self.index.0.join(&record.id))?;
            let mut child = holder.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
            let (order, answer) = child.stdin.take().zip(child.stdout.take()).context("the holder has no pipes")?;
            protocol::send(order, &holder::Launch { folder: folder.clone(), record: record.clone() })?;
            let outcome = protocol::receive::<Result<(), String>>(&mut BufReader::new(answer));
            child.wait()?;
            outcome.context("the task's holder ended as it started")?.map_err(|cause| anyhow!(cause))
        };
        if let Err(error) = launch() {
            self.erase(&folder, &record).ok();
            return Err(error);
        }
        Ok(Task { folder, record })
    }

    fn claim_id(&self) -> io::Result<String> {
        let mut private = DirBuilder::new();
        private.mode(0o700).recursive(true).create(&self.root)?;
        private.recursive(false);
        loop {
            let id: String =
                (0..ID_LENGTH).flat_map(|_| fastrand::choice(ID_LETTERS)).map(|c| char::from(*c)).collect();
            match private.create(self.root.join(&id)) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                created => return created.map(|()| id),
            }
        }
    }

    fn ids(&self) -> Vec<String> {
        ids_in(&self.root).filter(|id| self.root.join(id).join(RECORD).exists()).collect()
    }

    /// The oldest first, after those that cannot be read.
    pub fn tasks(&self) -> Vec<Result<Task>> {
        let mut tasks: Vec<_> = self.ids().iter().map(|id| Task::open(self.root.join(id))).collect();
        tasks.sort_by_key(|task| task.as_ref().ok().map(|task| task.record.started));
        tasks
    }

    /// By the start of its id in this project, or by its whole id in the index.
    pub fn find(&self, typed: &str) -> Result<Task> {
        let typed = typed.trim().to_lowercase();
        let mut ids = self.ids();
        ids.sort_by_key(|id| (strsim::damerau_levenshtein(id, &typed), id.clone()));
        let matching: Vec<&str> =
            ids.iter().filter(|id| !typed.is_empty() && id.starts_with(&typed)).map(String::as_str).collect();
        let message = match (&matching[..], self.index.get(&typed)) {
            ([id], _) => return Task::open(self.root.join(id)),
            ([], Some(task)) => return Ok(task),
            ([], None) if ids.is_empty() => format!("there is no task `{typed}`, and this project has no others"),
            ([], None) => format!("there is no task `{typed}`; the nearest are {}", ids[..ids.len().min(5)].join(", ")),
            _ => format!("`{typed}` fits several tasks; use one of {}", matching.join(", ")),
        };
        Err(NoSuchTask { ambiguous: matching.len() > 1, message }.into())
    }

    /// For a task that no longer runs.
    pub fn remove(&self, task: &Task) -> Result<()> {
        self.erase(&task.folder, &task.record).with_context(|| format!("cannot remove {}", task.folder.display()))
    }

    fn erase(&self, folder: &Path, record: &Record) -> io::Result<()> {
        self.index.remove(&record.id);
        fs::remove_file(self.sockets.join(format!("{}.sock", record.id))).ok();
        match fs::remove_dir_all(folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed,
        }
    }
}
