//! Makes, lists, finishes and removes worktrees, whoever made them. Git's own list is the only record of them.

mod checks;
mod create;
mod finish;
mod integrated;
mod keep;
mod list;
mod remove;
mod trash;

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
pub use checks::Occupants;
pub use create::{NewWorktree, Uncommitted};
pub use list::{checkout_at, list};
pub use remove::{remove, summary};
pub use trash::{KEEP_DAYS, Trash};
use zentry_platform::paths;
use zentry_wire::{Code, Error};

use crate::run::fields;
use crate::{Checkout, Git};

/// Hooks and filters may do real work, such as a download.
const USER_TIMEOUT: Duration = Duration::from_secs(15 * 60);

/// Zentry's own folders.
pub struct Folders {
    /// Holds the shadows.
    pub store: PathBuf,
    pub trash: Trash,
}

impl Folders {
    pub fn standard() -> Self {
        Self { store: paths::state_dir().join("git"), trash: Trash(paths::state_dir().join("removed-worktrees")) }
    }
}

fn refusal(message: impl Into<String>) -> anyhow::Error {
    Error::new(Code::WorktreeRefused, message).into()
}

fn as_user(checkout: &Checkout, arguments: &[&str]) -> Git {
    // A clone can hold a bare repository as a plain folder, whose settings name programs for git to run.
    let settings = "'safe.bareRepository=explicit' 'core.fsmonitor=' 'status.showUntrackedFiles=all'";
    let git = checkout.git_as_user(arguments).env("GIT_CONFIG_PARAMETERS", settings);
    git.env("GIT_OPTIONAL_LOCKS", "0").timeout(USER_TIMEOUT)
}

/// For refs and settings, when no working tree can be counted on.
fn bare(git_dir: &Path) -> Checkout {
    Checkout { root: git_dir.into(), git_dir: git_dir.into(), common_dir: git_dir.into() }
}

/// Keeps two of Zentry's changes to one repository apart. `None` on a file system with no locks.
fn lock_repository(common_dir: &Path) -> Option<File> {
    File::open(common_dir).ok().filter(|folder| folder.lock().is_ok())
}

/// Runs a `commit-tree` whose commit no branch will have, so it needs no name of the user's.
fn commit_as_zentry(git: Git) -> Result<String> {
    let identity = ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"];
    identity.into_iter().fold(git, |git, name| git.env(name, "zentry")).text()
}

/// The files of `commit` on top of `parent`, so that a merge starts there. `merge-tree --merge-base` needs git 2.40.
fn with_parent(git: impl FnOnce(&[&str]) -> Git, commit: &str, parent: &str) -> Result<String> {
    commit_as_zentry(git(&["commit-tree", "-m", "For a merge", "-p", parent, &format!("{commit}^{{tree}}")]))
}

fn path_from(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// Paths that differ from HEAD or are untracked, whatever the repository's settings would hide.
fn uncommitted(status: impl FnOnce(&[&str]) -> Git) -> Result<Vec<PathBuf>> {
    let options = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none"];
    Ok(fields(&status(&options).bytes()?).filter_map(|line| line.get(3..)).map(path_from).collect())
}

/// A folder that is ignored as a whole stands for its files.
fn ignored(checkout: &Checkout) -> Result<Vec<PathBuf>> {
    let list = checkout.git(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]);
    Ok(fields(&list.bytes()?).map(path_from).collect())
}

/// Edited files that `git status` does not look at, being marked assume-unchanged or skip-worktree.
fn hidden_edits(checkout: &Checkout, git: impl Fn(&[&str]) -> Git) -> Result<Vec<PathBuf>> {
    let (mut edited, mut files) = (Vec::new(), Vec::new());
    for entry in fields(&checkout.git(["ls-files", "--stage", "-v", "-z"]).bytes()?) {
        let parts: Vec<&[u8]> = entry.splitn(5, |byte| b" \t".contains(byte)).collect();
        let [b"h" | b"s" | b"S", mode, id, _, path] = parts[..] else { continue };
        let (id, path) = (String::from_utf8_lossy(id).into_owned(), path_from(path));
        let place = checkout.root.join(&path);
        if let Ok(target) = fs::read_link(&place) {
            if mode != b"120000" || path_from(&checkout.git(["cat-file", "blob", &id]).bytes()?) != target {
                edited.push(path);
            }
        } else if place.is_file() {
            files.push((path, id));
        }
    }
    for batch in files.chunks(200) {
        let ids = git(&["hash-object", "--"]).args(batch.iter().map(|(path, _)| path)).text()?;
        let changed = batch.iter().zip(ids.lines()).filter(|((_, staged), now)| staged.as_str() != *now);
        edited.extend(changed.map(|((path, _), _)| path.clone()));
    }
    Ok(edited)
}

/// Names the first few.
fn some_of(topic: &str, paths: &[PathBuf]) -> Option<String> {
    crate::note(topic, &paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>())
}
