//! The state of a checkout at one moment: HEAD's commit, and the files that differ from it.
//!
//! Taking one costs a `git status`, and a copy of each such file that has changed since the last.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::run::fields;
use crate::{Git, Output, Shadow};

pub(crate) const MAX_FILE_SIZE: u64 = 8 << 20;
pub(crate) const MAX_TOTAL_SIZE: u64 = 256 << 20;
pub(crate) const MAX_FILES: usize = 5000;
/// Some file systems count time in steps this long, so a file this young can change and keep its stamp.
const CLOCK_STEP: Duration = Duration::from_secs(2);
const SUBMODULE: u32 = 0o160000;

/// A path as git spells it, which need not be UTF-8.
pub(crate) type RawPath = Vec<u8>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    /// `None` on a branch with no commit yet.
    pub head: Option<String>,
    pub(crate) dirty: BTreeMap<RawPath, DirtyFile>,
    /// Untracked folders that are repositories of their own.
    pub(crate) nested: Vec<RawPath>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct DirtyFile {
    pub committed: Option<Object>,
    pub working: Content,
    pub stamp: Option<Stamp>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Object {
    pub mode: u32,
    pub id: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Content {
    Absent,
    Stored(Object),
    Skipped(SkipReason),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum SkipReason {
    TooLarge,
    TooMany,
    Unreadable,
}

/// What changes whenever a file does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    size: u64,
    inode: u64,
    modified: (i64, i64),
    changed: SystemTime,
}

/// The files that the last snapshot stored, which need no second copy while their stamps hold.
pub(crate) type Stored = BTreeMap<RawPath, (Stamp, Object)>;

impl Stamp {
    fn of(file: &Metadata) -> Self {
        let changed = UNIX_EPOCH + Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32);
        Self { size: file.len(), inode: file.ino(), modified: (file.mtime(), file.mtime_nsec()), changed }
    }
}

impl Object {
    /// From the mode and id that git prints. Mode 0 stands for no file.
    pub(crate) fn parse(mode: &[u8], id: &[u8]) -> Option<Self> {
        let mode = u32::from_str_radix(str::from_utf8(mode).ok()?, 8).ok().filter(|mode| *mode != 0)?;
        Some(Self { mode, id: str::from_utf8(id).ok()?.to_owned() })
    }
}

impl From<Option<Object>> for Content {
    fn from(object: Option<Object>) -> Self {
        object.map_or(Self::Absent, Self::Stored)
    }
}

impl Snapshot {
    /// A clean checkout of a commit.
    pub fn of_commit(commit: Option<String>) -> Self {
        Self { head: commit, ..Self::default() }
    }

    /// Whether every file is as HEAD has it, with nothing untracked. The insides of submodules do not count.
    pub fn is_clean(&self) -> bool {
        self.dirty.is_empty() && self.nested.is_empty()
    }
}

/// One line of `git status --porcelain=v2`.
#[derive(Default)]
struct StatusLine {
    committed: Option<Object>,
    staged: Option<Object>,
    /// Git compared the working file with the index, and found no difference.
    same_as_staged: bool,
    deleted: bool,
    submodule: bool,
    untracked: bool,
}

impl Shadow {
    pub fn snapshot(&self) -> Result<Snapshot> {
        let started = SystemTime::now();
        let mut snapshot = Snapshot::of_commit(self.sync()?);
        let mut lines: Vec<_> = self.status()?.into_iter().collect();
        // The limits fall on deep untracked folders first, such as packages that nobody has ignored yet.
        lines.sort_by_cached_key(|(path, line)| (line.untracked, path.iter().filter(|byte| **byte == b'/').count()));

        let known = self.read_stored();
        let (mut files, mut bytes, mut to_store) = (0, 0, Vec::new());
        for (path, line) in lines {
            if let Some(folder) = path.strip_suffix(b"/") {
                snapshot.nested.push(folder.to_vec());
                continue;
            }
            let place = self.working_path(&path);
            // A checkout may hold the store, whose snapshots must not be of themselves.
            if self.folder.parent().is_some_and(|store| place.starts_with(store)) {
                continue;
            }
            let file = fs::symlink_metadata(&place).ok().filter(|file| !line.deleted && !file.is_dir());
            let stamp = file.as_ref().map(Stamp::of);
            let working = match &file {
                _ if line.submodule => submodule_head(place).or(line.staged).into(),
                // A sparse checkout leaves out files that are nonetheless staged.
                None => line.staged.filter(|_| line.same_as_staged).into(),
                Some(file) if file.len() > MAX_FILE_SIZE => Content::Skipped(SkipReason::TooLarge),
                Some(file) if files == MAX_FILES || bytes + file.len() > MAX_TOTAL_SIZE => {
                    Content::Skipped(SkipReason::TooMany)
                }
                Some(file) => {
                    files += 1;
                    bytes += file.len();
                    match known.get(&path).filter(|(old, _)| Some(*old) == stamp) {
                        Some((_, object)) => Content::Stored(object.clone()),
                        None => {
                            if file.is_symlink() || file.is_file() && File::open(&place).is_ok() {
                                to_store.push(path.clone());
                            }
                            Content::Skipped(SkipReason::Unreadable)
                        }
                    }
                }
            };
            snapshot.dirty.insert(path, DirtyFile { committed: line.committed, working, stamp });
        }

        self.store_files(&to_store, &mut snapshot)?;
        let settled = snapshot.dirty.iter().filter_map(|(path, file)| match (&file.working, file.stamp) {
            (Content::Stored(object), Some(stamp)) if stamp.changed + CLOCK_STEP < started => {
                Some((path.clone(), (stamp, object.clone())))
            }
            _ => None,
        });
        let settled: Stored = settled.collect();
        if settled != known {
            self.write_stored(&settled)?;
        }
        snapshot.dirty.retain(|_, file| file.working != file.committed.clone().into());
        Ok(snapshot)
    }

    /// Takes out of a snapshot the changes made since `time`, by going back to an earlier snapshot for those files.
    /// A snapshot that was taken late then stands for the moment that it was meant for.
    pub fn rewind(&self, snapshot: &Snapshot, earlier: &Snapshot, time: SystemTime) -> Result<Snapshot> {
        self.revert(snapshot, earlier, |path| {
            // The folder of a deleted file has the time of the deletion, or a later one.
            let nearest = || self.working_path(path).ancestors().find_map(|place| fs::symlink_metadata(place).ok());
            let stamp = snapshot.dirty.get(path).and_then(|file| file.stamp).or_else(|| Some(Stamp::of(&nearest()?)));
            stamp.is_some_and(|stamp| stamp.changed >= time)
        })
    }

    /// A snapshot in which the files that differ between `earlier` and `later` are as in `earlier`.
    pub fn without_changes(&self, snapshot: &Snapshot, earlier: &Snapshot, later: &Snapshot) -> Result<Snapshot> {
        let changes = self.changes(earlier, later)?;
        self.revert(snapshot, earlier, |path| changes.contains_key(path))
    }

    fn revert(
        &self,
        snapshot: &Snapshot,
        earlier: &Snapshot,
        is_chosen: impl Fn(&RawPath) -> bool,
    ) -> Result<Snapshot> {
        let mut reverted = snapshot.clone();
        for (path, change) in self.changes(earlier, snapshot)?.into_iter().filter(|(path, _)| is_chosen(path)) {
            let committed = match (snapshot.dirty.get(&path), change.new) {
                (Some(file), _) => file.committed.clone(),
                (None, Content::Stored(object)) => Some(object),
                (None, _) => None,
            };
            let stamp = earlier.dirty.get(&path).and_then(|file| file.stamp);
            reverted.dirty.insert(path, DirtyFile { committed, working: change.old, stamp });
        }
        Ok(reverted)
    }

    pub(crate) fn stamp_now(&self, path: &[u8]) -> Option<Stamp> {
        self.working_path(path).symlink_metadata().ok().as_ref().map(Stamp::of)
    }

    pub(crate) fn working_path(&self, path: &[u8]) -> PathBuf {
        self.checkout.root.join(OsStr::from_bytes(path))
    }

    fn status(&self) -> Result<BTreeMap<RawPath, StatusLine>> {
        let options = ["--porcelain=v2", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=dirty"];
        // Git may refresh our copy of the index, so that a file which was only touched is not read again.
        let status = || self.git(["status"]).args(options).env("GIT_OPTIONAL_LOCKS", "1");
        let output = match status().answer()? {
            Output { code: Some(0), truncated: false, stdout, .. } => stdout,
            // A loss of power may have damaged the shadow's own files.
            _ => {
                self.remove_empty_objects()?;
                self.copy_index_again()?;
                status().bytes()?
            }
        };
        let mut lines = BTreeMap::<RawPath, StatusLine>::new();
        for record in fields(&output) {
            let split = |count| record.splitn(count, |byte| *byte == b' ').collect::<Vec<_>>();
            let parts = match record.first() {
                Some(b'1') => split(9),
                Some(b'u') => split(11),
                _ => split(2),
            };
            let (path, committed, staged, codes, mode) = match parts[..] {
                [b"1", codes, _, head_mode, index_mode, mode, head, index, path] => {
                    (path, Object::parse(head_mode, head), Object::parse(index_mode, index), codes, mode)
                }
                [b"u", codes, _, _, our_mode, _, mode, _, ours, _, path] => {
                    (path, Object::parse(our_mode, ours), None, codes, mode)
                }
                // A file that was taken out of the index but kept is listed twice.
                [b"?", path] => {
                    let line = lines.entry(path.to_vec()).or_default();
                    *line = StatusLine { committed: line.committed.take(), untracked: true, ..StatusLine::default() };
                    continue;
                }
                _ => continue,
            };
            let (same_as_staged, deleted, submodule) = (codes.ends_with(b"."), mode == b"000000", mode == b"160000");
            let line = StatusLine { committed, staged, same_as_staged, deleted, submodule, untracked: false };
            lines.insert(path.to_vec(), line);
        }
        Ok(lines)
    }

    /// Copies files into the shadow, and notes their objects in the snapshot.
    fn store_files(&self, paths: &[RawPath], snapshot: &mut Snapshot) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        // Git needs a file's committed version to decide on its line ends and, on some file systems, its mode.
        let committed = |path| Some((path as &[u8], snapshot.dirty.get(path)?.committed.as_ref()?));
        let committed: Vec<_> = paths.iter().filter_map(|path| committed(path.as_slice())).collect();
        // A partial clone may lack some, which matters only for files committed with CRLF.
        let _ = self.copy_objects(committed.iter().map(|(_, object)| *object));
        let index = self.scratch_index();
        index.add(committed.into_iter().filter(|(_, object)| object.mode != SUBMODULE))?;

        let mut unreadable = Vec::new();
        let mut batches = vec![paths];
        while let Some(batch) = batches.pop() {
            let add = index.git(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"]);
            if add.input([batch.join(&0), vec![0]].concat()).run()?.code == Some(0) {
                continue;
            }
            // One file fails its whole batch, as by shrinking while git reads it.
            match batch {
                [_, _, ..] if unreadable.len() < 8 => batches.extend(batch.chunks(batch.len().div_ceil(2))),
                _ => unreadable.extend(batch),
            }
        }

        let listing = index.git(["ls-files", "--stage", "-z"]).bytes()?;
        let mut stored = BTreeMap::new();
        for record in fields(&listing) {
            let tab = record.iter().position(|byte| *byte == b'\t').context("git ls-files printed no path")?;
            if let [mode, id, _] = record[..tab].split(|byte| *byte == b' ').collect::<Vec<_>>()[..] {
                stored.insert(&record[tab + 1..], Object::parse(mode, id));
            }
        }
        for path in paths.iter().filter(|path| !unreadable.contains(path)) {
            if let Some(file) = snapshot.dirty.get_mut(path) {
                file.working = stored.remove(path.as_slice()).flatten().into();
            }
        }
        Ok(())
    }

    fn copy_objects<'a>(&self, objects: impl Iterator<Item = &'a Object>) -> Result<()> {
        let missing = objects.filter(|object| object.mode != SUBMODULE && !self.object_path(&object.id).exists());
        let ids: String = missing.map(|object| format!("{}\n", object.id)).collect();
        if !ids.is_empty() {
            let pack = self.git(["pack-objects", "--stdout", "--quiet", "--window=0"]).input(ids).bytes()?;
            self.isolated(["unpack-objects", "-q"]).input(pack).bytes()?;
        }
        Ok(())
    }
}

fn submodule_head(folder: PathBuf) -> Option<Object> {
    let head = Git::read_only(&folder).env("GIT_DIR", ".git").args(["rev-parse", "--verify", "HEAD"]);
    Some(Object { mode: SUBMODULE, id: head.text().ok()? })
}
