//! Finds the checkout that a folder is in.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use crate::Git;

/// The first release that can be told to skip the user's configuration file.
const OLDEST_GIT: [u32; 2] = [2, 32];

/// A working tree: a repository's main one, a linked worktree, or a submodule's. Its paths hold no symbolic link.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Checkout {
    pub root: PathBuf,
    /// Holds this checkout's HEAD and index.
    pub git_dir: PathBuf,
    /// Holds objects and refs. Two checkouts are of one repository if this is equal.
    pub common_dir: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Head {
    /// `None` when HEAD is detached.
    pub branch: Option<String>,
    /// `None` on a branch with no commit yet.
    pub commit: Option<String>,
}

impl Checkout {
    /// `None` if the folder is in no working tree.
    pub fn find(folder: &Path) -> Result<Option<Self>> {
        let Ok(folder) = folder.canonicalize() else { return Ok(None) };
        // Looking first saves a process, and on a Mac with no git a dialog that offers to install it.
        let has_git = |parent: &&Path| parent.join(".git").is_file() || parent.join(".git/HEAD").exists();
        let Some(nearest) = folder.ancestors().find(has_git) else { return Ok(None) };
        check_version()?;
        let ask = |option| Git::read_only(&folder).args(["rev-parse", "--path-format=absolute", option]);
        let inside = ask("--is-inside-work-tree").answer()?;
        if inside.code != Some(0) && !inside.stderr.contains("not a git repository") {
            bail!("git cannot read {}: {}", folder.display(), inside.stderr);
        }
        if inside.stdout != b"true\n" {
            return Ok(None);
        }
        // One call for each, because a path may hold a newline.
        let path = |option| -> Result<PathBuf> {
            let output = ask(option).bytes()?;
            Ok(Path::new(OsStr::from_bytes(output.strip_suffix(b"\n").unwrap_or(&output))).canonicalize()?)
        };
        let (root, git_dir) = (path("--show-toplevel")?, path("--git-dir")?);
        if root != nearest {
            bail!("core.worktree in {} names another folder, which is not read; unset it", git_dir.display());
        }
        Ok(Some(Self { root, git_dir, common_dir: path("--git-common-dir")? }))
    }

    /// Whether `git worktree add` made this checkout.
    pub fn is_linked(&self) -> bool {
        self.git_dir != self.common_dir
    }

    /// The folder that the repository goes by: the main checkout, or else the git folder of a bare repository or a
    /// submodule.
    pub fn repository(&self) -> &Path {
        match self.common_dir.parent() {
            _ if !self.is_linked() => &self.root,
            Some(parent) if self.common_dir.ends_with(".git") || self.common_dir.ends_with(".bare") => parent,
            _ => &self.common_dir,
        }
    }

    /// Asks about refs, commits and settings. A command that reads working files, compares contents or merges would
    /// run the repository's filters and drivers: use [`crate::Shadow::git`] for those.
    pub fn git(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Git {
        Git::read_only(&self.root).env("GIT_DIR", &self.git_dir).args(arguments)
    }

    /// Runs git with the repository's hooks and filters. This is only for a change that the user has asked for.
    pub fn git_as_user(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Git {
        Git::plain(&self.root).args(arguments)
    }

    pub fn head(&self) -> Result<Head> {
        let reference = self.git(["symbolic-ref", "--quiet", "HEAD"]).optional()?;
        let branch = reference.and_then(|name| name.strip_prefix("refs/heads/").map(str::to_owned));
        Ok(Head { branch, commit: self.commit("HEAD")? })
    }

    /// The id of the commit that a revision names.
    pub fn commit(&self, revision: &str) -> Result<Option<String>> {
        self.git(["rev-parse", "--quiet", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")]).optional()
    }

    /// `None` if the two commits share no history.
    pub fn merge_base(&self, one: &str, other: &str) -> Result<Option<String>> {
        self.git(["merge-base", "--end-of-options", one, other]).optional()
    }

    /// How many commits `tip` has that `other` lacks.
    pub fn commits_ahead(&self, tip: &str, other: &str) -> Result<u32> {
        Ok(self.git(["rev-list", "--count", "--end-of-options", &format!("{other}..{tip}"), "--"]).text()?.parse()?)
    }
}

fn check_version() -> Result<()> {
    static CHECKED: OnceLock<()> = OnceLock::new();
    if CHECKED.get().is_none() {
        let text = Git::plain(Path::new("/")).arg("version").text()?;
        let version: Vec<u32> = text.split([' ', '.']).filter_map(|part| part.parse().ok()).take(2).collect();
        if version[..] < OLDEST_GIT[..] {
            bail!("{text} is too old; install {}.{} or later", OLDEST_GIT[0], OLDEST_GIT[1]);
        }
        let _ = CHECKED.set(());
    }
    Ok(())
}
