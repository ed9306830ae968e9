//! Worktrees by their agents, also on other machines. The work itself is in `zentry_git::worktree`.

mod setup;

use std::path::{Path, PathBuf};

use zentry_git::worktree::{self, Folders, KEEP_DAYS, Occupants};
use zentry_platform::os;
use zentry_wire::stop::Close;
use zentry_wire::worktree::{
    ListWorktrees, RemoveWorktree, RemovedWorktree, RestoredWorktree, UndoWorktree, Worktrees,
};
use zentry_wire::{Code, Entry, Error};

use crate::runtime::{Call, Handle, Handler, blocking, failed};

/// The folder that a target stands for, and its entry unless it is a path.
fn locate(handle: &Handle, call: &Call, target: &str) -> Result<(PathBuf, Option<Entry>), Error> {
    if target.starts_with('/') {
        return Ok((target.into(), None));
    }
    let entry = handle.read(|state| state.find(target, &call.origin()))?;
    let folder = entry.git.as_ref().map(|git| &git.root).or(entry.cwd.as_ref()).map(PathBuf::from);
    let unknown = || Error::new(Code::WorktreeNotFound, format!("the folder of {target} is not known; give its path"));
    Ok((folder.ok_or_else(unknown)?, Some(entry)))
}

async fn in_git<T: Send + 'static>(work: impl FnOnce() -> anyhow::Result<T> + Send + 'static) -> Result<T, Error> {
    blocking(move || work().map_err(|error| error.downcast::<Error>().unwrap_or_else(failed))).await
}

impl Handler for ListWorktrees {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Worktrees, Error> {
        let ((folder, _), view) = (locate(handle, call, &self.target)?, handle.view());
        in_git(move || worktree::list(&Folders::standard(), &folder, &view.entries)).await
    }
}

impl Handler for UndoWorktree {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<RestoredWorktree, Error> {
        let (path, _) = locate(handle, call, &self.target)?;
        in_git(move || Folders::standard().trash.undo(Some(&path), None)).await
    }
}

impl Handler for RemoveWorktree {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<RemovedWorktree, Error> {
        let (folder, entry) = locate(handle, call, &self.target)?;
        // A pane may be anywhere in its worktree, but a path must be the top.
        let path = match entry {
            Some(_) => in_git(move || Ok(worktree::checkout_at(&folder)?.root)).await?,
            None => folder,
        };
        let agent = entry.filter(|entry| self.close && entry.agent.is_some());
        if self.close && agent.is_none() {
            return Err(Error::new(Code::NoAgent, format!("{} is no agent to close; leave out --close", self.target)));
        }
        if let Some(agent) = &agent {
            // Nothing is closed for a removal that would be refused anyway.
            check_idle(agent)?;
            let planned = remove(handle, &path, Self { dry_run: true, ..self.clone() }, Some(agent)).await?;
            if self.dry_run {
                return Ok(planned);
            }
            let closed = handle.call(call, Close { target: agent.id.to_string(), yes: self.yes }).await?;
            return remove(handle, &path, self, Some(agent)).await.map_err(|Error { code, message }| {
                let kept = closed.notes.first().filter(|_| !closed.pane_closed).map(|note| format!(" ({note})"));
                Error::new(code, format!("{} is closed{}, but {message}", closed.agent, kept.unwrap_or_default()))
            });
        }
        remove(handle, &path, self, None).await
    }
}

fn check_idle(agent: &Entry) -> Result<(), Error> {
    if !agent.is_at_rest() {
        let message = format!("the agent in {} is not idle; wait for its turn to end, or interrupt it", agent.target);
        return Err(Error::new(Code::WorktreeRefused, message));
    }
    Ok(())
}

/// `closing` does not count as being inside. Once it has been closed, what it left running does.
async fn remove(
    handle: &Handle,
    path: &Path,
    request: RemoveWorktree,
    closing: Option<&Entry>,
) -> Result<RemovedWorktree, Error> {
    let (mut entries, catalog) = (handle.view().entries.clone(), handle.catalog());
    entries.retain(|entry| closing.is_none_or(|closing| closing.id != entry.id));
    let waiting = |agent: &Entry| handle.read(|state| Some(state.launches.parked_in(agent.id.pane()?)?.process?.pid));
    let pid = closing.and_then(|agent| agent.pid.or_else(|| waiting(agent))).filter(|_| request.dry_run);
    let path = path.to_owned();
    in_git(move || {
        let (folders, occupants) = (
            Folders::standard(),
            Occupants { entries, catalog, closing: pid.and_then(|pid| os::system().terminal(pid)) },
        );
        let removed = worktree::remove(&folders, &path, &path, &request, &occupants)?;
        if !request.dry_run {
            std::thread::spawn(move || folders.trash.prune(KEEP_DAYS));
        }
        Ok(removed)
    })
    .await
}
