//! Removes the tasks that ended longer ago than their project's `completed_ttl`.

use std::time::Duration;

use anyhow::Result;
use zentry_platform::background::Background;
use zentry_platform::{clock, paths};
use zentry_tasks::{FolderId, Registry, State, Task};
use zentry_wire::Millis;

use super::settings::Settings;
use super::{Project, registry};

const SWEEP_EVERY: Duration = Duration::from_secs(10);

fn is_older(time: Millis, ttl: Duration) -> bool {
    u128::from(clock::now().saturating_sub(time)) >= ttl.as_millis()
}

/// Returns false for a task that somebody waits for or reads, which is kept.
fn remove_if_unused(registry: &Registry, task: &Task) -> Result<bool> {
    task.reserve().map_or(Ok(false), |_reserved| registry.remove(task).map(|()| true))
}

impl Project {
    /// For `task gc`. Returns true if the task was removed.
    pub fn remove_if_expired(&self, task: &Task) -> Result<bool> {
        let ended = match task.look() {
            Ok((State::Completed { at, .. }, _)) => at,
            Ok((State::Lost, _)) => task.last_heard(),
            _ => return Ok(false),
        };
        Ok(is_older(ended, self.settings.completed_ttl) && remove_if_unused(&self.store.registry, task)?)
    }

    /// This runs unasked, so it removes only tasks that this user started.
    pub fn sweep(&self) {
        let (registry, started) = (&self.store.registry, self.store.registry.started());
        for task in self.store.tasks().into_iter().flatten() {
            // The link to a task breaks when its folder moves with the project.
            if self.store.has_started(&task) || self.store.root.starts_with(&registry.state) {
                register(registry, &task);
            }
            if started.has(&task) {
                expire(registry, &task, || Some(self.settings.completed_ttl));
            }
        }
    }
}

fn register(registry: &Registry, task: &Task) {
    if paths::make_private(&registry.started().0).is_ok() {
        registry.started().add(task).ok();
    }
}

fn expire(registry: &Registry, task: &Task, ttl: impl FnOnce() -> Option<Duration>) {
    let since = match task.look() {
        Ok((State::Running, _)) | Err(_) => None,
        Ok((State::Completed { at, .. }, _)) if task.record.origin.is_some() => Some(at),
        // Nobody knows when a lost task ended, and the first release promised to keep a task until `gc`.
        Ok(_) => registry.started().first_noticed(task).map(|noticed| noticed.max(task.last_heard())),
    };
    if since.is_some_and(|since| ttl().is_some_and(|ttl| is_older(since, ttl)))
        && let Err(error) = remove_if_unused(registry, task)
    {
        log::debug!("{error:#}");
    }
}

/// The task's `completed_ttl` as its project now sets it. `None` while those settings cannot be read.
fn ttl_of(task: &Task) -> Option<Duration> {
    let set_in = |folder, named| Project::at(folder, named).ok().map(|project| project.settings.completed_ttl);
    let usual = Settings::default().completed_ttl;
    match &task.record.origin {
        Some(origin) => {
            let is_there = FolderId::of(&origin.folder).is_ok_and(|id| id == origin.folder_id)
                && origin.config.as_ref().is_none_or(|file| file.exists());
            if is_there { set_in(origin.folder.clone(), origin.config.clone()) } else { Some(origin.completed_ttl) }
        }
        // It may have run in another project than its own, whose settings must not shorten its life.
        None if task.record.cwd.exists() => set_in(task.record.cwd.clone(), None).map(|ttl| ttl.max(usual)),
        None => Some(usual),
    }
}

/// The sidecar does this for all projects, also those that have been deleted.
pub async fn run() {
    let register_old = || {
        let registry = registry();
        registry.unregistered().iter().for_each(|task| register(&registry, task));
    };
    tokio::task::spawn_blocking(register_old);
    let mut sweeps = Background::default();
    loop {
        sweeps.late().await;
        for id in tokio::task::spawn_blocking(|| registry().started().ids()).await.unwrap_or_default() {
            let sweep = move |id: String| {
                let registry = registry();
                registry.started().open(&id).iter().for_each(|task| expire(&registry, task, || ttl_of(task)));
            };
            sweeps.run(id.clone(), move || sweep(id)).await;
        }
        tokio::time::sleep(SWEEP_EVERY).await;
    }
}
