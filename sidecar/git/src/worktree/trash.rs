//! Where removed worktrees wait to be brought back.
//!
//! A removal is a record, a ref that keeps its commits, and two renames: of git's folder for the worktree, and of
//! the worktree. Nothing is copied and no link is followed. Each step of a return is skipped if it is not needed, so
//! `undo` also mends a removal or a return that was cut short at any point.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use zentry_platform::{clock, files, paths};
use zentry_wire::worktree::{RestoredWorktree, TrashState, Trashed};
use zentry_wire::{Code, Error, Millis};

use super::list::{Listed, listed, real, repository_at};
use super::{as_user, bare, keep, lock_repository, path_from, refusal};
use crate::Checkout;
use crate::run::fields;

const VERSION: u32 = 1;
pub const KEEP_DAYS: u64 = 14;
/// The branch's reflog, which tells what it was made from, is kept in the worktree's git folder under this name.
const BRANCH_LOG: &str = "zentry-branch-log";
/// A copy of the record is kept there too, while the worktree is whole and in the trash.
const RECORD_COPY: &str = "zentry-record.json";

/// The private folder of the records.
pub struct Trash(pub PathBuf);

pub(super) struct Removal<'a> {
    pub worktree: &'a Listed,
    pub base: Option<String>,
    pub deletes_branch: bool,
    pub must_be_clean: bool,
}

#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    id: String,
    state: TrashState,
    removed_at: Millis,
    checkout: Checkout,
    branch: Option<String>,
    commit: Option<String>,
    base: Option<String>,
    /// The keys under `branch.NAME`, with their values.
    settings: Vec<(String, String)>,
}

impl Record {
    fn repository(&self) -> Checkout {
        bare(&self.checkout.common_dir)
    }

    fn reference(&self) -> String {
        format!("refs/zentry/trash/{}", self.id)
    }

    /// As deep as git's own, so that its relative path to the repository still holds.
    fn git_dir(&self) -> PathBuf {
        self.checkout.common_dir.join(format!("zentry-trash/{}.git", self.id))
    }

    /// The second is for a worktree on another file system than its repository.
    fn places(&self) -> [PathBuf; 2] {
        let beside = self.checkout.root.with_file_name(format!(".zentry-trash-{}", self.id));
        [self.checkout.common_dir.join("zentry-trash").join(&self.id), beside]
    }

    fn files(&self) -> Option<PathBuf> {
        self.places().into_iter().find(|place| place.symlink_metadata().is_ok())
    }

    fn branch_log(&self) -> Option<PathBuf> {
        Some(self.checkout.common_dir.join("logs/refs/heads").join(self.branch.as_ref()?))
    }
}

impl Trash {
    fn file(&self, record: &Record) -> PathBuf {
        self.0.join(format!("{}.json", record.id))
    }

    fn save(&self, record: &mut Record, state: TrashState) -> Result<()> {
        record.state = state;
        let (bytes, copy) = (serde_json::to_vec(record)?, record.git_dir().join(RECORD_COPY));
        paths::make_private(&self.0)?;
        files::write_private(&self.file(record), &bytes)?;
        if state == TrashState::Removed {
            files::write_private(&copy, &bytes).ok();
        } else {
            fs::remove_file(copy).ok();
        }
        Ok(())
    }

    /// The newest first. One that this release cannot read is left alone.
    fn records(&self) -> Vec<Record> {
        let read = |entry: fs::DirEntry| serde_json::from_slice::<Record>(&fs::read(entry.path()).ok()?).ok();
        let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
        let named = entries.filter(|entry| entry.path().extension().is_some_and(|it| it == "json"));
        let mut records: Vec<Record> = named.filter_map(read).filter(|record| record.version == VERSION).collect();
        records.sort_by_key(|record| std::cmp::Reverse(record.removed_at));
        records
    }

    pub(super) fn list(&self, common_dir: &Path) -> Vec<Trashed> {
        self.adopt(common_dir);
        let all = self.records().into_iter().filter(|record| record.checkout.common_dir == common_dir);
        // The user may have deleted the remains since.
        all.map(|record| describe(&record)).filter(|it| it.state != TrashState::Remains || it.files.is_some()).collect()
    }

    /// Returns where its files are now.
    pub(super) fn put(&self, removal: Removal<'_>) -> Result<Option<PathBuf>> {
        let (it, now) = (removal.worktree, clock::now());
        self.adopt(&it.checkout.common_dir);
        let mut record = Record {
            version: VERSION,
            id: format!("{now}-{}", paths::short_hash(&it.checkout.root)),
            state: TrashState::Interrupted,
            removed_at: now,
            checkout: it.checkout.clone(),
            branch: it.branch.clone(),
            commit: it.commit.clone(),
            base: removal.base.clone(),
            settings: it
                .branch
                .as_ref()
                .map_or(Ok(Vec::new()), |name| branch_settings(&bare(&it.checkout.common_dir), name))?,
        };
        self.save(&mut record, TrashState::Interrupted)?;
        if let Err(error) = take(&record, &removal) {
            self.restore(&record).with_context(|| format!("{error:#}; run `zentry worktree undo`, because"))?;
            return Err(error);
        }
        self.save(&mut record, TrashState::Removed)?;
        Ok(record.files())
    }

    /// Brings back the last one removed from `path`. With no path it is the last of the repository that `near` is
    /// in, or of any if that has none.
    pub fn undo(&self, path: Option<&Path>, near: Option<&Path>) -> Result<RestoredWorktree> {
        let repository = near.and_then(|near| repository_at(near).ok()?);
        repository.iter().for_each(|common_dir| self.adopt(common_dir));
        let is_whole = |record: &Record| record.state != TrashState::Remains;
        let is_near = |record: &Record| Some(&record.checkout.common_dir) == repository.as_ref();
        let has_near = self.records().iter().any(|record| is_whole(record) && is_near(record));
        self.bring_back(|record| {
            is_whole(record) && path.map_or(!has_near || is_near(record), |path| real(path) == record.checkout.root)
        })
    }

    /// Takes back a removal that was cut short, if it can, so that it can be run again.
    pub(super) fn mend(&self, root: &Path) {
        self.bring_back(|record| record.state == TrashState::Interrupted && record.checkout.root == root).ok();
    }

    /// Puts back the records that were deleted or damaged, from their copies in the repository.
    fn recover_records(&self, common_dir: &Path) {
        for entry in fs::read_dir(common_dir.join("zentry-trash")).into_iter().flatten().flatten() {
            let name = entry.file_name();
            let Some(id) = name.to_str().and_then(|name| name.strip_suffix(".git")) else { continue };
            let own = fs::read(self.0.join(format!("{id}.json")));
            if own.is_ok_and(|bytes| serde_json::from_slice::<IgnoredAny>(&bytes).is_ok()) {
                continue;
            }
            let copy = fs::read(entry.path().join(RECORD_COPY)).unwrap_or_default();
            let Ok(mut record) = serde_json::from_slice::<Record>(&copy) else { continue };
            // The id names what is later deleted, so a copy counts only for the folder that it lies in.
            let is_its_own = record.id == id && !id.starts_with('.') && !id.is_empty();
            if is_its_own && record.version == VERSION && record.checkout.common_dir == common_dir {
                self.save(&mut record, TrashState::Removed).ok();
            }
        }
    }

    /// A repository that has been moved has taken its trash along.
    fn adopt(&self, common_dir: &Path) {
        self.recover_records(common_dir);
        for mut record in self.records() {
            let (old, has_gone) = (record.checkout.clone(), !record.git_dir().exists());
            record.checkout.common_dir = common_dir.into();
            if has_gone && record.git_dir().exists() {
                record.checkout.git_dir =
                    common_dir.join("worktrees").join(old.git_dir.file_name().unwrap_or_default());
                if let Ok(within) = old.root.strip_prefix(old.repository()) {
                    record.checkout.root = record.checkout.repository().join(within);
                }
                let state = record.state;
                self.save(&mut record, state).ok();
            }
        }
    }

    fn bring_back(&self, is_wanted: impl Fn(&Record) -> bool) -> Result<RestoredWorktree> {
        let nothing = || {
            let message = format!("no such worktree is in the trash, which keeps them for {KEEP_DAYS} days");
            Error::new(Code::WorktreeNotFound, format!("{message}; see `zentry worktree ls` in its repository"))
        };
        let record = self.records().into_iter().find(&is_wanted).ok_or_else(nothing)?;
        let _lock = lock_repository(&record.checkout.common_dir);
        // Another process may have got there first.
        let mut record =
            self.records().into_iter().find(|it| it.id == record.id && is_wanted(it)).ok_or_else(nothing)?;
        let (root, repository) = (&record.checkout.root, &record.checkout.common_dir);
        if !repository.is_dir() {
            bail!(refusal(format!("its repository is no longer at {}; move that back", paths::short(repository))));
        }
        let is_filled =
            fs::read_dir(root).map_or_else(|_| root.symlink_metadata().is_ok(), |mut it| it.next().is_some());
        let is_listed = record.git_dir().exists() && listed(repository)?.iter().any(|it| it.checkout.root == *root);
        if is_listed || is_filled && record.files().is_some() {
            bail!(refusal(format!("something else is at {} now; move it away first", paths::short(root))));
        }
        self.save(&mut record, TrashState::Interrupted)?;
        self.restore(&record)
    }

    fn restore(&self, record: &Record) -> Result<RestoredWorktree> {
        let Checkout { root, git_dir: old_git_dir, .. } = &record.checkout;
        let path = root.display().to_string();
        let mut restored = RestoredWorktree { path, branch: record.branch.clone(), notes: Vec::new() };
        if record.git_dir().exists() {
            if let Some(reason) = restore_branch(record)? {
                let detach = ["update-ref", "--no-deref", "HEAD", record.commit.as_deref().unwrap_or_default()];
                bare(&record.git_dir()).git(detach).bytes()?;
                restored.notes.extend(restored.branch.take().map(|it| format!("It is on no branch: {it} {reason}.")));
            }
            if let Some(files) = record.files() {
                fs::create_dir_all(root.parent().unwrap_or(root))?;
                rename(&files, root)?;
            }
            // A newer worktree may have taken its name.
            let numbered = (1..).map(|number| PathBuf::from(format!("{}{number}", old_git_dir.display())));
            let git_dir = [old_git_dir.clone()].into_iter().chain(numbered).find(|it| !it.exists()).unwrap_or_default();
            fs::create_dir_all(git_dir.parent().unwrap_or(&git_dir))?;
            relink(&root.join(".git"), b"gitdir: ", &git_dir)?;
            relink(&record.git_dir().join("gitdir"), b"", &root.join(".git"))?;
            rename(&record.git_dir(), &git_dir)?;
        } else if let Some(files) = record.files() {
            bail!("git's own folder for it has gone from the trash; its files are in {}", files.display());
        }
        if !root.exists() {
            restored.notes.push("Git lists it again, but its folder had gone before it was removed.".into());
        }
        record.repository().git(["update-ref", "-d", &record.reference()]).bytes()?;
        fs::remove_file(self.file(record))?;
        fs::remove_dir(record.checkout.common_dir.join("zentry-trash")).ok();
        Ok(restored)
    }

    /// Deletes those removed at least `days` ago, in every repository, and returns what could not be deleted.
    pub fn prune(&self, days: u64) -> Vec<Trashed> {
        let is_due = |record: &Record| match record.state {
            TrashState::Interrupted => false,
            TrashState::Removed => record.removed_at.saturating_add(days.saturating_mul(86_400_000)) <= clock::now(),
            TrashState::Remains => true,
        };
        let mut remains = Vec::new();
        for due in self.records().into_iter().filter(is_due) {
            let lock = lock_repository(&due.checkout.common_dir);
            let Some(mut record) = self.records().into_iter().find(|it| it.id == due.id && is_due(it)) else {
                continue;
            };
            // From here on undo leaves it alone, so half a worktree never comes back.
            let marked = self.save(&mut record, TrashState::Remains);
            drop(lock);
            if marked.and_then(|()| self.delete(&record)).is_err() {
                remains.push(describe(&record));
            }
        }
        remains
    }

    fn delete(&self, record: &Record) -> Result<()> {
        for folder in record.places().into_iter().chain([record.git_dir()]).filter(|it| it.symlink_metadata().is_ok()) {
            fs::remove_dir_all(&folder).or_else(|_| {
                make_writable(&folder);
                fs::remove_dir_all(&folder)
            })?;
        }
        if record.checkout.common_dir.is_dir() {
            record.repository().git(["update-ref", "-d", &record.reference()]).bytes()?;
        }
        Ok(fs::remove_file(self.file(record))?)
    }
}

fn describe(record: &Record) -> Trashed {
    Trashed {
        path: record.checkout.root.display().to_string(),
        branch: record.branch.clone(),
        removed_at: record.removed_at,
        state: record.state,
        files: record.files().map(|files| files.display().to_string()),
    }
}

fn branch_settings(repository: &Checkout, branch: &str) -> Result<Vec<(String, String)>> {
    let listing = repository.git(["config", "--local", "--list", "-z"]).bytes()?;
    let own = |setting: &[u8]| {
        let (key, value) = str::from_utf8(setting).ok()?.split_once('\n')?;
        (key.rsplit_once('.')?.0 == format!("branch.{branch}")).then(|| (key.to_owned(), value.to_owned()))
    };
    Ok(fields(&listing).filter_map(own).collect())
}

fn take(record: &Record, removal: &Removal<'_>) -> Result<()> {
    let (repository, git_dir) = (record.repository(), record.git_dir());
    let root = &record.checkout.root;
    let worktree = bare(&record.checkout.git_dir);
    if let Some(commit) = keep::commit(&worktree, record.branch.as_deref(), record.commit.as_deref())? {
        repository.git(["update-ref", &record.reference(), &commit]).bytes()?;
    }
    fs::create_dir_all(git_dir.parent().unwrap_or(&git_dir))?;
    // This one first: git would prune the folder of a worktree that had gone, and now nothing can commit there.
    rename(&record.checkout.git_dir, &git_dir)?;
    let head = bare(&git_dir).head()?;
    if (&head.branch, &head.commit) != (&record.branch, &record.commit) {
        bail!(refusal("its HEAD moved just now; try again"));
    }
    if !removal.worktree.is_missing {
        let [inside, beside] = record.places();
        match fs::rename(root, &inside) {
            Err(error) if error.kind() == ErrorKind::CrossesDevices => rename(root, &beside)?,
            moved => moved.with_context(|| format!("cannot move {}", root.display()))?,
        }
        // Only now can nothing more be written to it by its path.
        if let Some(files) = record.files().filter(|_| removal.must_be_clean) {
            let moved = Checkout { root: files.clone(), ..record.checkout.clone() };
            let status = as_user(&moved, &["status", "--porcelain", "--ignore-submodules=all"]);
            if !status.env("GIT_DIR", &git_dir).env("GIT_WORK_TREE", files).bytes()?.is_empty() {
                bail!(refusal("a file in it changed just now; look at `git status` there"));
            }
        }
    }
    if let (true, Some(branch), Some(commit)) = (removal.deletes_branch, &record.branch, &record.commit) {
        record.branch_log().and_then(|log| fs::copy(log, git_dir.join(BRANCH_LOG)).ok());
        repository.git(["update-ref", "-d", &format!("refs/heads/{branch}"), commit]).bytes()?;
        if !record.settings.is_empty() {
            repository.git(["config", "--local", "--remove-section", &format!("branch.{branch}")]).bytes()?;
        }
    }
    Ok(())
}

/// Returns why the worktree cannot have its branch back, if it cannot.
fn restore_branch(record: &Record) -> Result<Option<&'static str>> {
    let (Some(branch), Some(commit)) = (&record.branch, &record.commit) else { return Ok(None) };
    let (repository, reference) = (record.repository(), format!("refs/heads/{branch}"));
    let saved_log = record.git_dir().join(BRANCH_LOG);
    if listed(&repository.common_dir)?.iter().any(|it| it.branch == record.branch) {
        return Ok(Some("is checked out elsewhere"));
    }
    match repository.commit(&reference)? {
        // While the worktree is in place, a later commit is its own.
        Some(now) if now != *commit => return Ok(record.files().map(|_| "has moved on")),
        Some(_) => {}
        None => {
            if repository.git(["update-ref", "-m", "zentry: undo", &reference, commit, ""]).answer()?.code != Some(0) {
                return Ok(Some("cannot be made again"));
            }
        }
    }
    if let Some(log) = record.branch_log().filter(|log| log.exists() && saved_log.exists()) {
        rename(&saved_log, &log)?;
    }
    let present = branch_settings(&repository, branch)?;
    for (key, value) in record.settings.iter().filter(|(key, _)| present.iter().all(|(other, _)| other != key)) {
        repository.git(["config", "--local", "--add", "--", key, value]).bytes()?;
    }
    // Where the reflog could not be kept, the base would be forgotten.
    if let Some(base) = record.base.as_ref().filter(|_| repository.base(branch).is_ok_and(|base| base.is_none())) {
        repository.git(["config", "--local", "--", &format!("branch.{branch}.zentry-base"), base]).bytes()?;
    }
    Ok(None)
}

/// For the two files by which a worktree and git's folder for it name each other. One that is right stays as it is.
fn relink(file: &Path, prefix: &[u8], target: &Path) -> Result<()> {
    let Ok(text) = fs::read(file) else { return Ok(()) };
    let named = path_from(text.strip_prefix(prefix).unwrap_or(&text).trim_ascii_end());
    if real(&file.parent().unwrap_or(file).join(named)) != target {
        files::write(file, &[prefix, target.as_os_str().as_bytes(), b"\n"].concat())?;
    }
    Ok(())
}

fn rename(from: &Path, to: &Path) -> Result<()> {
    fs::rename(from, to).with_context(|| format!("cannot move {} to {}", from.display(), to.display()))
}

/// Some tools leave folders read-only, as Go does in its module cache.
fn make_writable(folder: &Path) {
    if folder.symlink_metadata().is_ok_and(|it| it.is_dir()) {
        fs::set_permissions(folder, PermissionsExt::from_mode(0o700)).ok();
        let entries = fs::read_dir(folder).into_iter().flatten().filter_map(io::Result::ok);
        entries.for_each(|entry| make_writable(&entry.path()));
    }
}
