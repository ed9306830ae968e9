//! A new git worktree for a fork, beside its repository.

use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};

use zentry_engine::text;
use zentry_wire::{Code, Error};

#[derive(Debug)]
pub struct Worktree {
    /// The folder in it that corresponds to the one that it was made from.
    pub cwd: String,
    origin: String,
    folder: String,
    /// Set if the branch was made for it.
    new_branch: Option<String>,
}

impl Worktree {
    /// An empty `branch` is the first free `fork-N`.
    pub fn add(cwd: &str, branch: &str) -> Result<Self, Error> {
        let root = git(cwd, &["rev-parse", "--show-toplevel"])?;
        let within = git(cwd, &["rev-parse", "--show-prefix"])?;
        let _lock = lock_repository(cwd);
        let folder_of = |branch: &str| format!("{root}-{}", branch.replace('/', "-"));
        let exists = |branch: &str| git(cwd, &["show-ref", "--verify", &format!("refs/heads/{branch}")]).is_ok();
        let is_free = |branch: &String| !exists(branch) && !Path::new(&folder_of(branch)).exists();
        let branch = match branch {
            "" => (1..).map(|number: u32| format!("fork-{number}")).find(is_free).unwrap_or_default(),
            named => named.into(),
        };
        if branch.starts_with('-') || git(cwd, &["check-ref-format", &format!("refs/heads/{branch}")]).is_err() {
            let message = format!("`{}` cannot name a git branch; choose another name", text::title(&branch));
            return Err(Error::new(Code::WorktreeFailed, message));
        }
        let (folder, is_new) = (folder_of(&branch), !exists(&branch));
        let was_there = Path::new(&folder).exists();
        let added = match is_new {
            true => git(cwd, &["worktree", "add", "-b", &branch, "--", &folder]),
            false => git(cwd, &["worktree", "add", "--", &folder, &branch]),
        };
        let inner = format!("{folder}/{within}").trim_end_matches('/').to_owned();
        let inner = if Path::new(&inner).is_dir() { inner } else { folder.clone() };
        let worktree = Self { cwd: inner, origin: cwd.into(), folder, new_branch: is_new.then_some(branch) };
        if let Err(error) = added {
            // git makes the branch before it looks at the folder, and keeps both if a hook fails.
            if !was_there {
                worktree.remove_folder();
            }
            worktree.remove_branch();
            return Err(error);
        }
        Ok(worktree)
    }

    /// Removes a worktree that nothing has run in.
    pub fn remove(self) {
        let _lock = lock_repository(&self.origin);
        self.remove_folder();
        self.remove_branch();
    }

    fn remove_folder(&self) {
        git(&self.origin, &["worktree", "remove", "--force", "--", &self.folder]).ok();
    }

    fn remove_branch(&self) {
        if let Some(branch) = &self.new_branch {
            git(&self.origin, &["branch", "-d", "--", branch]).ok();
        }
    }
}

/// Keeps two forks from choosing one name. `None` on a file system with no locks.
fn lock_repository(cwd: &str) -> Option<File> {
    let folder = File::open(Path::new(cwd).join(git(cwd, &["rev-parse", "--git-common-dir"]).ok()?)).ok()?;
    folder.lock().ok().map(|()| folder)
}

fn git(cwd: &str, args: &[&str]) -> Result<String, Error> {
    let failed = |cause: &str| {
        let (cwd, cause) = (text::path(cwd), text::one_line(cause, 300));
        Error::new(Code::WorktreeFailed, format!("no worktree of {cwd}: {cause}; mend that, or leave out --worktree"))
    };
    let mut command = Command::new("git");
    // A clone can hold a bare repository as a plain folder, whose settings name programs for git to run.
    command.args(["-c", "safe.bareRepository=explicit"]).args(args).current_dir(cwd).stdin(Stdio::null());
    let output = command.output().map_err(|error| failed(&format!("cannot run git: {error}")))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').into()),
        false => Err(failed(&String::from_utf8_lossy(&output.stderr))),
    }
}
