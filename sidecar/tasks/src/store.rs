//! Where tasks are kept: a folder of them for each project, and two indexes across projects.

use std::fs::{self, DirBuilder, File};
use std::io::{self, BufReader};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow};

use crate::record::{self, FORMAT, RECORD, ids_in};
use crate::{Index, Limits, Origin, Record, Starter, Task, files, holder, now, protocol};

/// The user's own folders, which the tasks of all projects share.
#[derive(Debug, Clone)]
pub struct Registry {
    /// Holds the indexes, and the root of each project that sets none.
    pub state: PathBuf,
    /// A short path, which a project's need not be.
    pub sockets: PathBuf,
}

/// One project's tasks.
#[derive(Debug, Clone)]
pub struct Store {
    pub root: PathBuf,
    pub origin: Origin,
    pub registry: Registry,
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct NoSuchTask {
    pub ambiguous: bool,
    message: String,
}

impl Registry {
    /// The tasks that run, or have ended unseen.
    pub fn listed(&self) -> Index {
        Index(self.state.join("index"))
    }

    /// Every task that this user has started, until it is removed.
    pub fn started(&self) -> Index {
        Index(self.state.join("started"))
    }

    /// The tasks that are this user's by where they lie or are listed, but that [`Self::started`] lacks.
    pub fn unregistered(&self) -> Vec<Task> {
        let roots = self.state.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let (listed, started) = (self.listed(), self.started());
        let folders_in = |root: PathBuf| {
            let new = ids_in(&root).filter(|id| started.folder_of(id).is_none());
            new.filter_map(|id| if root == listed.0 { listed.folder_of(&id) } else { Some(root.join(id)) }).collect()
        };
        roots.flat_map::<Vec<_>, _>(folders_in).flat_map(Task::open).collect()
    }

    /// A name is kept beside the task's link, since only its holder writes in its folder.
    pub fn name_of(&self, id: &str) -> Option<String> {
        fs::read_to_string(self.started().name_file(id)).ok().filter(|name| !name.is_empty())
    }

    /// An empty name removes it. A task of the same project that had the name before loses it.
    pub fn set_name(&self, id: &str, name: &str) -> io::Result<()> {
        let started = self.started();
        let project = |task: &Task| task.record.origin.as_ref().map(|origin| origin.folder_id);
        let own = started.get(id).as_ref().and_then(project);
        for earlier in self.named(name).iter().filter(|task| project(task) == own) {
            fs::remove_file(started.name_file(&earlier.record.id))?;
        }
        fs::write(started.name_file(id), name)
    }

    /// The tasks of all projects that have this name, in any case.
    pub fn named(&self, name: &str) -> Vec<Task> {
        let (wanted, started) = (Some(name.trim().to_lowercase()), self.started());
        let has_it = |id: &String| self.name_of(id).map(|name| name.to_lowercase()) == wanted;
        started.ids().into_iter().filter(has_it).filter_map(|id| started.get(&id)).collect()
    }

    /// Keeps others from choosing a name while the result lives.
    pub fn lock_names(&self) -> io::Result<File> {
        let folder = File::open(self.started().0)?;
        folder.lock().map(|()| folder)
    }

    fn socket(&self, id: &str) -> PathBuf {
        self.sockets.join(record::socket_name(id))
    }

    /// Removes a task that no longer runs.
    pub fn remove(&self, task: &Task) -> Result<()> {
        self.erase(&task.folder, &task.record.id).with_context(|| format!("cannot remove {}", task.folder.display()))
    }

    /// Removes only what a holder writes, and the folder if that empties it.
    fn erase(&self, folder: &Path, id: &str) -> io::Result<()> {
        // A folder that came with a repository may bear the id of another project's task.
        for index in [self.listed(), self.started()] {
            if files::is_same(&index.0.join(id), folder) {
                index.remove(id);
                fs::remove_file(self.socket(id)).ok();
            }
        }
        let unless_gone = |error: io::Error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) };
        // The record goes first, so that nobody takes the remaining files for a task.
        fs::remove_file(folder.join(RECORD)).or_else(unless_gone)?;
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            if entry.file_name().to_str().is_some_and(record::is_task_file) && !entry.file_type()?.is_dir() {
                fs::remove_file(entry.path()).or_else(unless_gone)?;
            }
        }
        fs::remove_dir(folder).ok();
        Ok(())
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
        let (folder, socket, origin) = (self.root.join(&id), self.registry.socket(&id), Some(self.origin.clone()));
        let record = Record { format: FORMAT, id, command, cwd, started: now(), socket, limits, starter, origin };
        let task = Task::new(folder, record).in_use();
        let mut launch = || {
            let indexes = vec![self.registry.listed(), self.registry.started()];
            indexes.iter().try_for_each(|index| index.add(&task))?;
            let mut child = holder.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
            let (order, answer) = child.stdin.take().zip(child.stdout.take()).context("the holder has no pipes")?;
            protocol::send(
                order,
                &holder::Launch { folder: task.folder.clone(), record: task.record.clone(), indexes },
            )?;
            let outcome = protocol::receive::<Result<(), String>>(&mut BufReader::new(answer));
            child.wait()?;
            outcome.context("the task's holder ended as it started")?.map_err(|cause| anyhow!(cause))
        };
        if let Err(error) = launch() {
            self.registry.remove(&task).ok();
            return Err(error);
        }
        Ok(task)
    }

    fn claim_id(&self) -> io::Result<String> {
        let mut private = DirBuilder::new();
        let is_new_in_project = !self.root.exists() && !self.root.starts_with(&self.registry.state);
        private.mode(0o700).recursive(true).create(&self.root)?;
        if is_new_in_project {
            // Or `git add .` would commit what the tasks printed.
            fs::write(self.root.join(".gitignore"), "*\n")?;
        }
        private.recursive(false);
        loop {
            let id = record::new_id();
            match private.create(self.root.join(&id)) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                created => return created.map(|()| id),
            }
        }
    }

    /// Whether it was started in this project, under whatever name that had.
    pub fn has_started(&self, task: &Task) -> bool {
        task.record.origin.as_ref().is_some_and(|origin| origin.folder_id == self.origin.folder_id)
    }

    fn is_in_root(&self, task: &Task) -> bool {
        task.folder.parent().is_some_and(|root| files::is_same(root, &self.root))
    }

    pub fn has(&self, task: &Task) -> bool {
        self.has_started(task) || self.is_in_root(task)
    }

    /// Each task's id and folder.
    fn folders(&self) -> Vec<(String, PathBuf)> {
        let has_record = |folder: &Path| {
            folder.symlink_metadata().is_ok_and(|found| found.is_dir())
                && folder.join(RECORD).symlink_metadata().is_ok()
        };
        let in_root = ids_in(&self.root).map(|id| (id.clone(), self.root.join(id))).filter(|(_, at)| has_record(at));
        // The usual root is named after the project's path, so a project that was renamed has tasks in another.
        let mut elsewhere = self.registry.started().tasks_under(&self.registry.state);
        elsewhere.retain(|task| self.has_started(task) && !self.is_in_root(task));
        in_root.chain(elsewhere.into_iter().map(|task| (task.record.id, task.folder))).collect()
    }

    /// Lists the tasks that cannot be read, and then the others with the oldest first.
    pub fn tasks(&self) -> Vec<Result<Task>> {
        let mut tasks: Vec<_> = self.folders().into_iter().map(|(_, folder)| Task::open(folder)).collect();
        tasks.sort_by_key(|task| task.as_ref().ok().map(|task| task.record.started));
        tasks
    }

    pub fn named(&self, name: &str) -> Option<Task> {
        self.registry.named(name).into_iter().find(|task| self.has(task))
    }

    /// Finds a task by its whole id in any project, or by its name or the start of its id in this one.
    pub fn find(&self, typed: &str) -> Result<Task> {
        let typed = typed.trim().to_lowercase();
        let is_id = self.registry.started().folder_of(&typed).is_some();
        let named = self.registry.named(&typed);
        if let Some(task) = named.iter().find(|task| !is_id && self.has(task)) {
            return Ok(task.clone().in_use());
        }
        if let Some(task) = self.registry.listed().get(&typed) {
            return Ok(task.in_use());
        }
        let mut all = self.folders();
        all.sort_by_key(|(id, _)| (strsim::damerau_levenshtein(id, &typed), id.clone()));
        let matching: Vec<_> = all.iter().filter(|(id, _)| !typed.is_empty() && id.starts_with(&typed)).collect();
        let ids = |tasks: &[&(String, PathBuf)]| tasks.iter().map(|(id, _)| &**id).collect::<Vec<_>>().join(", ");
        let message = match &matching[..] {
            [(_, folder)] => return Task::open(folder.clone()).map(Task::in_use),
            [] if let Some(other) = named.first() => {
                format!(
                    "`{typed}` is not a task of this project; for another project's, use its id {}",
                    other.record.id
                )
            }
            [] if all.is_empty() => format!("there is no task `{typed}`, and this project has no others"),
            [] => {
                format!("there is no task `{typed}`; the nearest are {}", ids(&all.iter().take(5).collect::<Vec<_>>()))
            }
            _ => format!("`{typed}` fits several tasks; use one of {}", ids(&matching)),
        };
        Err(NoSuchTask { ambiguous: matching.len() > 1, message }.into())
    }

    /// The same task, even if its folder has moved with its project since it was found.
    pub fn follow(&self, task: Task) -> Task {
        let moved = self.registry.started().folder_of(&task.record.id).filter(|_| !task.folder.exists());
        Task { folder: moved.unwrap_or(task.folder), ..task }
    }
}
