//! A repository's set-up command, which runs only once the user has approved its exact text for that repository.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use zentry_git::{Checkout, worktree};
use zentry_platform::{files, paths};
use zentry_wire::worktree::{SetUpWorktree, WorktreeSetup};
use zentry_wire::{Code, Error};

use super::{in_git, locate};
use crate::project::Project;
use crate::runtime::{Call, Handle, Handler, Route, own_binary};

const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
struct Approvals {
    version: u32,
    /// By the repository's git folder.
    commands: BTreeMap<PathBuf, Vec<String>>,
}

impl Handler for SetUpWorktree {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<WorktreeSetup, Error> {
        self.route_remote(handle, call)?;
        let (folder, _) = locate(handle, call, &self.target)?;
        in_git(move || set_up(&worktree::checkout_at(&folder)?, self.approve)).await
    }

    fn route_remote(&self, _: &Handle, call: &Call) -> Result<Route, Error> {
        if self.approve.is_some() && call.found.is_agent {
            let message = "an agent cannot approve a set-up command; ask the user to run `zentry worktree setup`";
            return Err(Error::new(Code::WorktreeRefused, message));
        }
        Ok(Route::Forward)
    }
}

fn set_up(checkout: &Checkout, approve: Option<String>) -> Result<WorktreeSetup> {
    // A settings file that git ignores is only in the main checkout.
    let command_in = |folder: &Path| Project::of(folder).map(|project| project.settings.worktree_setup);
    let command = command_in(&checkout.root)?.map_or_else(|| command_in(checkout.repository()), |it| Ok(Some(it)))?;
    if approve.is_some() && approve != command {
        let message = "the set-up command is no longer the one that was shown; run `zentry worktree setup` again";
        bail!(Error::new(Code::WorktreeRefused, message));
    }
    let mut setup = WorktreeSetup { path: checkout.root.display().to_string(), command, task: None };
    if let Some(command) = &setup.command
        && is_approved(checkout, command, approve.is_some())?
    {
        setup.task = Some(start_task(checkout, command)?);
    }
    Ok(setup)
}

fn is_approved(checkout: &Checkout, command: &str, approves_now: bool) -> Result<bool> {
    static ONE_WRITER: Mutex<()> = Mutex::new(());
    let (_guard, file) = (ONE_WRITER.lock(), paths::state_dir().join("approved-setup.json"));
    let unreadable = || format!("{} cannot be read; remove it, and approve again", paths::short(&file));
    let stored = files::read_if_present(&file)?.map(|bytes| serde_json::from_slice::<Approvals>(&bytes));
    let mut approvals = stored.transpose().with_context(unreadable)?.unwrap_or_default();
    ensure!(approvals.version <= VERSION, unreadable());
    let commands = approvals.commands.entry(checkout.common_dir.clone()).or_default();
    let was_approved = commands.iter().any(|approved| approved == command);
    if approves_now && !was_approved {
        commands.push(command.into());
        paths::make_private(&paths::state_dir())?;
        files::write_private(&file, &serde_json::to_vec_pretty(&Approvals { version: VERSION, ..approvals })?)?;
    }
    Ok(was_approved || approves_now)
}

/// Returns the task's id.
fn start_task(checkout: &Checkout, command: &str) -> Result<String> {
    let mut start = Command::new(own_binary());
    start.args(["task", "start", "--", "sh", "-c", command]).current_dir(&checkout.root).stdin(Stdio::null());
    let output = start.env("ZENTRY_REPOSITORY", checkout.repository()).env_remove("ZENTRY_CONFIG").output()?;
    let cause = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), Error::new(Code::TaskNotStarted, cause.trim()));
    Ok(String::from_utf8_lossy(&output.stdout).trim().into())
}
