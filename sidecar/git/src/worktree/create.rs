//! A new worktree for an agent, beside its repository.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use zentry_engine::user_file;
use zentry_platform::{files, paths};
use zentry_wire::{Code, Error};

use super::{as_user, hidden_edits, lock_repository, path_from, some_of, uncommitted};
use crate::Checkout;
use crate::run::fields;

/// Patterns, as in `.gitignore`, of untracked files that every new worktree gets.
const INCLUDE_FILE: &str = ".worktreeinclude";

/// What becomes of the uncommitted changes in the checkout that a worktree is made from. It keeps them either way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Uncommitted {
    Copy,
    Leave,
}

#[derive(Debug)]
pub struct NewWorktree {
    pub root: PathBuf,
    /// The folder in it that corresponds to the one that it was made from.
    pub cwd: String,
    /// What it did not get.
    pub notes: Vec<String>,
    origin: Checkout,
    /// Set if the branch was made for it.
    new_branch: Option<String>,
}

impl NewWorktree {
    /// An empty `branch` is the first free `fork-N`.
    pub fn add(cwd: &str, branch: &str, changes: Uncommitted) -> Result<Self, Error> {
        Self::try_add(Path::new(cwd), branch, changes).map_err(|error| {
            let cause = format!("{error:#}").split_whitespace().collect::<Vec<_>>().join(" ");
            let cwd = paths::short(Path::new(cwd));
            let message = format!("no worktree of {cwd}: {cause:.400}; mend that, or do without a new worktree");
            Error::new(Code::WorktreeFailed, message.replace(char::is_control, "\u{fffd}"))
        })
    }

    fn try_add(cwd: &Path, branch: &str, changes: Uncommitted) -> Result<Self> {
        let origin = Checkout::find(cwd)?.context("it is in no git checkout")?;
        let _lock = lock_repository(&origin.common_dir);
        // A bare repository has no checkout of its own to stand beside.
        let main = Some(origin.repository()).filter(|main| main.join(".git/index").exists()).unwrap_or(&origin.root);
        let folder_of = |branch: &str| PathBuf::from(format!("{}-{}", main.display(), branch.replace('/', "-")));
        let exists = |branch: &str| origin.commit(&format!("refs/heads/{branch}")).is_ok_and(|it| it.is_some());
        let is_free = |branch: &String| {
            !exists(branch) && !folder_of(branch).exists() && !on_remote(&origin, branch).is_ok_and(|it| it.is_some())
        };
        let branch = match branch {
            "" => (1..).map(|number: u32| format!("fork-{number}")).find(is_free).unwrap_or_default(),
            named => named.into(),
        };
        if branch.starts_with('-') || origin.git(["check-ref-format", &format!("refs/heads/{branch}")]).bytes().is_err()
        {
            bail!("`{branch}` cannot name a git branch");
        }
        let (root, is_new) = (folder_of(&branch), !exists(&branch));
        let was_there = root.exists();
        // Named, so that git's log of the new branch tells its base.
        let start = origin.head()?;
        let has_commit = start.commit.is_some();
        let start = start.branch.map(|name| format!("refs/heads/{name}"));
        let upstream = if is_new { on_remote(&origin, &branch)? } else { None };
        let add_new = |tracking: &str| as_user(&origin, &["worktree", "add", tracking, "-b", &branch, "--"]).arg(&root);
        let added = match &upstream {
            Some(upstream) => add_new("--track").arg(format!("refs/remotes/{upstream}")),
            None if is_new && !has_commit => bail!("the repository has no commit yet"),
            None if is_new => add_new("--no-track").args(start),
            None => as_user(&origin, &["worktree", "add", "--"]).arg(&root).arg(&branch),
        };
        let notes =
            Vec::from_iter(upstream.map(|upstream| format!("its branch starts at {upstream}, and tracks that")));
        let within = cwd.canonicalize()?.strip_prefix(&origin.root).map(PathBuf::from).unwrap_or_default();
        let new_branch = is_new.then_some(branch);
        let mut worktree = Self { root, cwd: String::new(), notes, origin, new_branch };
        if let Err(error) = added.bytes().and_then(|_| worktree.fill(changes)) {
            // git makes the branch before it looks at the folder, and keeps both if a hook fails.
            if !was_there {
                worktree.remove_folder();
            }
            worktree.remove_branch();
            return Err(error);
        }
        let inner: PathBuf = worktree.root.join(within).components().collect();
        worktree.cwd = if inner.is_dir() { &inner } else { &worktree.root }.display().to_string();
        Ok(worktree)
    }

    fn fill(&mut self, changes: Uncommitted) -> Result<()> {
        let new = Checkout::find(&self.root)?.context("git made no worktree")?;
        let mut skipped = Vec::new();
        if changes == Uncommitted::Copy {
            let paths = uncommitted(|status| as_user(&self.origin, status))?;
            let head = self.origin.commit("HEAD")?;
            if new.commit("HEAD")? == head {
                head.map(|head| self.copy_staged(&new, &head)).transpose()?;
                // First all go, since a folder may have taken a file's place, or a file a folder's.
                paths.iter().for_each(|path| self.clear(path));
                skipped.extend(self.copy(paths)?);
                skipped.extend(hidden_edits(&self.origin, |arguments| as_user(&self.origin, arguments))?);
            } else {
                let topic = "its branch is at another commit, so these uncommitted changes stayed behind";
                self.notes.extend(some_of(topic, &paths));
            }
        }
        match self.included() {
            Ok(paths) => skipped.extend(self.copy(paths)?),
            Err(error) => self.notes.push(format!("{error:#}")),
        }
        self.notes.extend(some_of("not copied into the worktree", &skipped));
        Ok(())
    }

    fn included(&self) -> Result<Vec<PathBuf>> {
        let Some(bytes) = files::read_if_present(&self.origin.root.join(INCLUDE_FILE))? else { return Ok(Vec::new()) };
        // Git would match nothing, in silence, with other line ends or another encoding.
        let patterns = user_file::decode(&bytes).map_err(|fault| anyhow!(fault.in_file(INCLUDE_FILE)))?;
        let plain = tempfile::NamedTempFile::new()?;
        fs::write(&plain, patterns)?;
        let list = self.origin.git(["ls-files", "-z", "--others", "--ignored", "--exclude-from"]).arg(plain.path());
        Ok(fields(&list.bytes()?).map(path_from).collect())
    }

    fn copy_staged(&self, new: &Checkout, head: &str) -> Result<()> {
        let staged = ["diff-index", "--cached", "--raw", "-z", "--no-renames", "--ita-invisible-in-index", head, "--"];
        let (staged, mut entries) = (self.origin.git(staged).bytes()?, Vec::new());
        let mut records = fields(&staged);
        while let (Some(record), Some(path)) = (records.next(), records.next()) {
            if let [_, mode, _, id, status] = record.split(|byte| *byte == b' ').collect::<Vec<_>>()[..]
                && status != b"U"
            {
                entries.extend([mode, b" ", id, b"\t", path, b"\0"].concat());
            }
        }
        new.git(["update-index", "-z", "--index-info"]).input(entries).bytes().map(drop)
    }

    /// A link among a path's folders could lead out of the checkout.
    fn is_behind_link(root: &Path, path: &Path) -> bool {
        path.ancestors().skip(1).any(|folder| !folder.as_os_str().is_empty() && root.join(folder).is_symlink())
    }

    fn clear(&self, path: &Path) {
        if !Self::is_behind_link(&self.root, path) && fs::remove_file(self.root.join(path)).is_ok() {
            let folders = path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
            folders.map_while(|folder| fs::remove_dir(self.root.join(folder)).ok()).for_each(drop);
        }
    }

    /// Overwrites nothing. Returns what it cannot copy, such as a repository inside the checkout.
    fn copy(&self, paths: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
        let mut skipped = Vec::new();
        for path in paths.into_iter().filter(|path| !Self::is_behind_link(&self.origin.root, path)) {
            let (from, to) = (self.origin.root.join(&path), self.root.join(&path));
            let Ok(kind) = from.symlink_metadata() else { continue };
            if from.join(".git").exists() && kind.is_dir() || Self::is_behind_link(&self.root, &path) {
                skipped.push(path);
            } else if (kind.is_file() || kind.is_symlink()) && to.symlink_metadata().is_err() {
                let copy = || match kind.is_symlink() {
                    true => symlink(fs::read_link(&from)?, &to),
                    false => fs::copy(&from, &to).map(drop),
                };
                let copied = self.make_folders(&path).and_then(|()| copy());
                copied.with_context(|| format!("cannot copy {}", path.display()))?;
            }
        }
        Ok(skipped)
    }

    /// Each new one is as private as its original.
    fn make_folders(&self, file: &Path) -> io::Result<()> {
        let missing: Vec<&Path> = file.ancestors().skip(1).take_while(|it| !self.root.join(it).exists()).collect();
        missing.into_iter().rev().try_for_each(|folder| {
            let mode = self.origin.root.join(folder).metadata()?.mode();
            DirBuilder::new().mode(mode | 0o700).create(self.root.join(folder))
        })
    }

    /// For one that nothing has run in: all that it holds is a copy.
    pub fn remove(self) {
        let _lock = lock_repository(&self.origin.common_dir);
        self.remove_folder();
        self.remove_branch();
    }

    fn remove_folder(&self) {
        as_user(&self.origin, &["worktree", "remove", "--force", "--"]).arg(&self.root).run().ok();
    }

    fn remove_branch(&self) {
        if let Some(branch) = &self.new_branch {
            as_user(&self.origin, &["branch", "-d", "--", branch]).run().ok();
        }
    }
}

/// A remote's branch of this name, such as `origin/fix`. Of several, only `origin`'s is taken.
fn on_remote(checkout: &Checkout, branch: &str) -> Result<Option<String>> {
    let list = checkout.git(["for-each-ref", "--format=%(refname:lstrip=2)", &format!("refs/remotes/*/{branch}")]);
    let (list, usual) = (list.text()?, format!("origin/{branch}"));
    match list.lines().collect::<Vec<_>>()[..] {
        [] => Ok(None),
        [only] => Ok(Some(only.into())),
        ref several if several.contains(&usual.as_str()) => Ok(Some(usual)),
        ref several => bail!("{branch} could be {}, and has no local branch yet", several.join(" or ")),
    }
}
