//! A repository's worktrees, as git lists them.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use zentry_platform::paths;
use zentry_wire::worktree::{Worktree, Worktrees};
use zentry_wire::{Code, Entry, Error};

use super::{Folders, bare, hidden_edits, integrated, path_from};
use crate::run::fields;
use crate::{Base, Checkout, Git, Shadow};

pub(super) struct Listed {
    pub checkout: Checkout,
    pub branch: Option<String>,
    pub commit: Option<String>,
    pub locked: Option<String>,
    pub is_missing: bool,
}

impl Listed {
    /// A branch's copy on a remote is nothing to integrate it into.
    pub fn is_own(&self, base: &Base) -> bool {
        self.branch.as_deref() == Some(base.branch())
    }
}

pub(super) fn listed(common_dir: &Path) -> Result<Vec<Listed>> {
    let output = bare(common_dir).git(["worktree", "list", "--porcelain", "-z"]).bytes()?;
    let records: Vec<&[u8]> = fields(&output).collect();
    let mut all = Vec::new();
    for (index, record) in records.split(|field| field.is_empty()).enumerate() {
        let field = |name: &str| record.iter().find_map(|field| field.strip_prefix(name.as_bytes()));
        let text = |name| field(name).map(|value| String::from_utf8_lossy(value).trim().to_owned());
        let Some(path) = field("worktree ").map(path_from).filter(|_| field("bare").is_none()) else { continue };
        let (root, git_dir) = match index {
            0 => (main_root(&path, common_dir), Some(common_dir.to_owned())),
            _ => (real(&path), git_dir_of(&path, common_dir)),
        };
        let Some(git_dir) = git_dir else { continue };
        all.push(Listed {
            is_missing: root.join(".git").symlink_metadata().is_err(),
            checkout: Checkout { root, git_dir, common_dir: common_dir.into() },
            branch: text("branch refs/heads/"),
            commit: text("HEAD ").filter(|id| id.bytes().any(|digit| digit != b'0')),
            locked: text("locked"),
        });
    }
    Ok(all)
}

/// With no link in it, as far as it exists.
pub(super) fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match path.parent().zip(path.file_name()) {
        Some((parent, name)) => {
            let (folder, target) = (real(parent), fs::read_link(path).ok());
            // A link to a worktree is left dangling when that is removed.
            let followed = target.filter(|_| path.try_exists().is_ok()).map(|target| real(&folder.join(target)));
            followed.unwrap_or_else(|| folder.join(name))
        }
        None => path.into(),
    })
}

/// For a submodule, git lists its git folder in place of its checkout.
fn main_root(listed: &Path, common_dir: &Path) -> PathBuf {
    let top = || Git::read_only(common_dir).args(["rev-parse", "--show-toplevel"]).text().ok().map(PathBuf::from);
    real(&(real(listed) == common_dir).then(top).flatten().unwrap_or_else(|| listed.into()))
}

fn git_dir_of(root: &Path, common_dir: &Path) -> Option<PathBuf> {
    let leads_to_root = |folder: &PathBuf| {
        let Ok(link) = fs::read(folder.join("gitdir")) else { return false };
        folder.join(path_from(link.trim_ascii_end())).parent().is_some_and(|it| real(it) == real(root))
    };
    fs::read_dir(common_dir.join("worktrees")).ok()?.flatten().map(|entry| entry.path()).find(leads_to_root)
}

fn no_repository(folder: &Path) -> Error {
    let shown = paths::short(folder);
    let message = match folder.is_dir() {
        true => format!("{shown} is in no git checkout; name a folder or an agent in one"),
        false => format!("there is no folder {shown}; see `zentry worktree ls`, and name a worktree by its path"),
    };
    Error::new(Code::NoRepository, message)
}

pub fn checkout_at(folder: &Path) -> Result<Checkout> {
    Ok(Checkout::find(folder)?.ok_or_else(|| no_repository(folder))?)
}

/// The git folder of the repository that a folder is in, which may be bare.
pub(super) fn repository_at(folder: &Path) -> Result<Option<PathBuf>> {
    if !folder.is_dir() {
        return Ok(None);
    }
    if let Some(checkout) = Checkout::find(folder)? {
        return Ok(Some(checkout.common_dir));
    }
    let found = Git::read_only(folder).args(["rev-parse", "--path-format=absolute", "--git-common-dir"]).bytes();
    Ok(found.ok().map(|line| real(&path_from(line.strip_suffix(b"\n").unwrap_or(&line)))))
}

/// The targets of this machine's running or parked agents that work in a checkout.
pub(super) fn agents_in<'a>(entries: &'a [Entry], root: &'a Path) -> impl Iterator<Item = String> + 'a {
    let is_inside = move |entry: &&Entry| match (&entry.git, &entry.cwd) {
        (Some(git), _) => Path::new(&git.root) == root,
        (None, Some(cwd)) => real(Path::new(cwd)).ancestors().find(|it| it.join(".git").exists()) == Some(root),
        (None, None) => false,
    };
    let running =
        entries.iter().filter(|it| it.agent.is_some() && (it.pid.is_some() || it.parked) && it.id.host.is_none());
    running.filter(is_inside).map(|entry| entry.target.clone())
}

/// Changes nothing, and runs nothing that the repository configures.
pub fn list(folders: &Folders, folder: &Path, entries: &[Entry]) -> Result<Worktrees> {
    let common_dir = repository_at(folder)?.ok_or_else(|| no_repository(folder))?;
    let describe = |listed: Listed| {
        let mut worktree = Worktree {
            path: listed.checkout.root.display().to_string(),
            main: !listed.checkout.is_linked(),
            branch: listed.branch.clone(),
            locked: listed.locked.clone(),
            missing: listed.is_missing,
            agents: agents_in(entries, &listed.checkout.root).collect(),
            ..Worktree::default()
        };
        if !listed.is_missing {
            worktree.error = inspect(&folders.store, &listed, &mut worktree).err().map(|error| format!("{error:#}"));
        }
        worktree
    };
    let worktrees = listed(&common_dir)?.into_iter().map(describe).collect();
    Ok(Worktrees { worktrees, trash: folders.trash.list(&common_dir) })
}

fn inspect(store: &Path, listed: &Listed, worktree: &mut Worktree) -> Result<()> {
    let shadow = Shadow::open(store, &listed.checkout)?;
    worktree.uncommitted = count_uncommitted(store, &shadow)?;
    let status = shadow.branch_status(None)?;
    if !worktree.main {
        worktree.integrated =
            integrated::check(&shadow, listed, status.base.as_ref().filter(|base| !listed.is_own(base)))?;
    }
    (worktree.ahead, worktree.behind) = (status.ahead, status.behind);
    worktree.conflicts = status.conflicts.map(|conflicts| conflicts && worktree.integrated != Some(true));
    worktree.base = status.base.map(|base| base.name);
    Ok(())
}

/// A submodule with work inside counts as one, as in `git status`.
fn count_uncommitted(store: &Path, shadow: &Shadow) -> Result<Option<usize>> {
    let (snapshot, root) = (shadow.snapshot()?, &shadow.checkout.root);
    let is_counted = |path: &Path| snapshot.dirty.contains_key(path.as_os_str().as_encoded_bytes());
    // Only its filter, which is not run, could tell whether such a file has changed.
    let committed = snapshot.dirty.iter().filter(|(_, file)| file.committed.is_some() && file.stamp.is_some());
    if !shadow.filtered(committed.map(|(path, _)| path))?.is_empty() {
        return Ok(None);
    }
    let hidden = hidden_edits(&shadow.checkout, |arguments| shadow.git(arguments))?;
    let mut count =
        snapshot.dirty.len() + snapshot.nested.len() + hidden.iter().filter(|path| !is_counted(path)).count();
    for path in shadow.submodules()?.iter().map(Path::new).filter(|path| !is_counted(path)) {
        // `.gitmodules` may name any folder, this one too.
        let is_below = |inner: &Checkout| inner.root != *root && inner.root.starts_with(root);
        let Ok(found) = Checkout::find(&root.join(path)) else { return Ok(None) };
        let Some(inner) = found.filter(is_below) else { continue };
        let Some(inside) = count_uncommitted(store, &Shadow::open(store, &inner)?)? else { return Ok(None) };
        count += inside.min(1);
    }
    Ok(Some(count))
}
