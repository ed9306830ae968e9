//! A folder of links to tasks, across projects. It is in the user's state, so no repository can add to it.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::record::{self, ids_in, is_id};
use crate::{Millis, Task, files};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Index(pub PathBuf);

impl Index {
    pub fn ids(&self) -> Vec<String> {
        ids_in(&self.0).collect()
    }

    /// Forgets the task if its folder has gone.
    pub fn open(&self, id: &str) -> Option<Task> {
        if self.0.join(id).try_exists().is_ok_and(|exists| !exists) {
            self.remove(id);
        }
        self.get(id)
    }

    pub fn tasks(&self) -> Vec<Task> {
        ids_in(&self.0).filter_map(|id| self.open(&id)).collect()
    }

    /// Opens only those that are kept under this folder, and so touches no project's disk.
    pub(crate) fn tasks_under(&self, folder: &Path) -> Vec<Task> {
        let real = folder.canonicalize().unwrap_or_else(|_| folder.into());
        let folders = ids_in(&self.0).filter_map(|id| self.folder_of(&id));
        folders.filter(|task| task.starts_with(folder) || task.starts_with(&real)).flat_map(Task::open).collect()
    }

    /// Reads only the link.
    pub fn folder_of(&self, id: &str) -> Option<PathBuf> {
        is_id(id).then(|| fs::read_link(self.0.join(id)).ok())?
    }

    pub fn get(&self, id: &str) -> Option<Task> {
        Task::open(self.folder_of(id)?).ok()
    }

    /// True only for this very task, not for another with the same id.
    pub fn has(&self, task: &Task) -> bool {
        self.leads_to(&task.record.id, &task.folder)
    }

    fn leads_to(&self, id: &str, folder: &Path) -> bool {
        files::is_same(&self.0.join(id), folder)
    }

    /// Fails if another task has the id. A link to a folder that has moved is replaced.
    pub(crate) fn link(&self, id: &str, folder: &Path) -> io::Result<()> {
        if self.leads_to(id, folder) {
            return Ok(());
        }
        if !self.0.join(id).exists() {
            fs::remove_file(self.0.join(id)).ok();
        }
        symlink(folder, self.0.join(id))
    }

    pub fn add(&self, task: &Task) -> io::Result<()> {
        self.link(&task.record.id, &task.folder)
    }

    pub fn forget(&self, task: &Task) {
        if self.has(task) {
            self.remove(&task.record.id);
        }
    }

    pub fn remove(&self, id: &str) {
        if is_id(id) {
            fs::remove_file(self.0.join(id)).ok();
            fs::remove_file(self.mark_of(id)).ok();
            fs::remove_file(self.name_file(id)).ok();
        }
    }

    /// Returns the time of the first call of this function for the task.
    pub fn first_noticed(&self, task: &Task) -> Option<Millis> {
        let mark = self.mark_of(&task.record.id);
        File::create_new(&mark).ok();
        record::millis(mark.metadata().ok()?.modified().ok()?)
    }

    pub(crate) fn name_file(&self, id: &str) -> PathBuf {
        self.0.join(format!("{id}.name"))
    }

    fn mark_of(&self, id: &str) -> PathBuf {
        self.0.join(format!("{id}.noticed"))
    }
}
