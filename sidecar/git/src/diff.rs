//! What differs between two states of a checkout.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use crate::run::fields;
use crate::snapshot::{Content, MAX_FILE_SIZE, MAX_FILES, MAX_TOTAL_SIZE, Object, RawPath, SkipReason};
use crate::{Git, Shadow, Snapshot};

const MAX_PATCH: usize = 4 << 20;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diff {
    pub files: Vec<FileChange>,
    /// In git's unified format. It is outside text, and may hold control characters.
    pub patch: String,
    /// What the patch leaves out, and why.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileChange {
    /// From the checkout's root.
    pub path: String,
    pub status: FileStatus,
    /// The path before a rename.
    pub from: Option<String>,
    /// Lines. `None` for a binary file, or one whose content was not kept.
    pub added: Option<u32>,
    pub removed: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileStatus {
    Added,
    Modified,
    Deleted,
    Renamed,
}

/// One path's content in two snapshots.
pub(crate) struct Change {
    pub old: Content,
    pub new: Content,
}

impl Change {
    fn skipped(&self) -> Option<SkipReason> {
        match (&self.old, &self.new) {
            (_, Content::Skipped(reason)) | (Content::Skipped(reason), _) => Some(*reason),
            _ => None,
        }
    }
}

type Changes = BTreeMap<RawPath, Change>;

impl Shadow {
    /// The paths whose content differs. This seldom runs git unless HEAD has moved.
    pub fn changed_paths(&self, from: &Snapshot, to: &Snapshot) -> Result<Vec<String>> {
        Ok(self.changes(from, to)?.keys().map(|path| text(path)).collect())
    }

    /// A diff's files, without its patch and notes.
    pub fn summary(&self, from: &Snapshot, to: &Snapshot) -> Result<Vec<FileChange>> {
        let changes = self.changes(from, to)?;
        self.files(&changes, self.trees(&changes)?.as_ref())
    }

    pub fn diff(&self, from: &Snapshot, to: &Snapshot) -> Result<Diff> {
        let changes = self.changes(from, to)?;
        let trees = self.trees(&changes)?;
        let mut diff = Diff { files: self.files(&changes, trees.as_ref())?, ..Diff::default() };
        if let Some(trees) = &trees {
            let mut output = self.diff_trees(trees).args(["--find-renames", "--patch"]).max_output(MAX_PATCH).run()?;
            if output.truncated {
                output.stdout.truncate(output.stdout.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1));
                diff.notes.push(format!("The patch is cut at {} MB. The list of files is whole.", MAX_PATCH >> 20));
            } else if output.code != Some(0) {
                bail!("git diff-tree failed: {}", output.stderr);
            }
            diff.patch = text(&output.stdout);
        }
        diff.notes.extend(self.notes(&changes, to)?);
        Ok(diff)
    }

    pub(crate) fn changes(&self, from: &Snapshot, to: &Snapshot) -> Result<Changes> {
        let mut changes = self.committed_changes(from, to)?;
        for (path, file) in from.dirty.iter().chain(&to.dirty) {
            let committed = || Content::from(file.committed.clone());
            let change = changes.entry(path.clone()).or_insert_with(|| Change { old: committed(), new: committed() });
            if let Some(file) = from.dirty.get(path) {
                change.old = file.working.clone();
            }
            if let Some(file) = to.dirty.get(path) {
                change.new = file.working.clone();
            }
        }
        changes.retain(|path, change| {
            let stamp = |snapshot: &Snapshot| snapshot.dirty.get(path).and_then(|file| file.stamp);
            // A file that has only been committed since has its old stamp on disk.
            let is_rewritten =
                || stamp(from) != stamp(to) && (stamp(to).is_some() || stamp(from) != self.stamp_now(path));
            if change.skipped().is_some() { is_rewritten() } else { change.old != change.new }
        });
        let was_untracked = |path: &RawPath| from.dirty.get(path).is_some_and(|file| file.committed.is_none());
        let unlisted = changes.iter().filter(|(path, change)| change.new == Content::Absent && was_untracked(path));
        for path in self.out_of_sight(unlisted.map(|(path, _)| path), to)? {
            changes.remove(&path);
        }
        Ok(changes)
    }

    /// Those of the paths that are still there, but now ignored or inside another repository. They are not deleted,
    /// and a patch must not print a secret because it was put in `.gitignore`.
    fn out_of_sight<'a>(&self, paths: impl Iterator<Item = &'a RawPath>, now: &Snapshot) -> Result<Vec<RawPath>> {
        let is_file = |path: &&RawPath| self.working_path(path).symlink_metadata().is_ok_and(|file| !file.is_dir());
        let is_nested =
            |path: &RawPath| now.nested.iter().any(|folder| path.starts_with(&[folder, &b"/"[..]].concat()));
        let (mut found, others): (Vec<RawPath>, Vec<_>) = paths.filter(is_file).cloned().partition(is_nested);
        if !others.is_empty() {
            // This command refuses literal paths, so `./` keeps a name from being taken for a pattern.
            let input: Vec<u8> = others.iter().flat_map(|path| [b"./", &path[..], b"\0"].concat()).collect();
            let check =
                self.isolated(["check-ignore", "--no-index", "-z", "--stdin"]).env("GIT_LITERAL_PATHSPECS", "0");
            let ignored = check.input(input).run()?.stdout;
            found.extend(fields(&ignored).filter_map(|path| Some(path.strip_prefix(b"./")?.to_vec())));
        }
        Ok(found)
    }

    fn committed_changes(&self, from: &Snapshot, to: &Snapshot) -> Result<Changes> {
        if from.head == to.head {
            return Ok(Changes::new());
        }
        let tree = |snapshot: &Snapshot| match &snapshot.head {
            Some(commit) if self.checkout.commit(commit)?.is_some() => Ok(commit.clone()),
            Some(commit) => bail!("commit {commit:.10} is no longer in the repository"),
            None => self.isolated(["mktree"]).text(),
        };
        let output = self.diff_trees(&[tree(from)?, tree(to)?]).args(["--raw", "-z"]).bytes()?;
        let (mut changes, mut records) = (Changes::new(), fields(&output));
        while let (Some(record), Some(path)) = (records.next(), records.next()) {
            if let [old_mode, new_mode, old, new, _] = record[1..].split(|byte| *byte == b' ').collect::<Vec<_>>()[..] {
                let (old, new) = (Object::parse(old_mode, old).into(), Object::parse(new_mode, new).into());
                changes.insert(path.to_vec(), Change { old, new });
            }
        }
        Ok(changes)
    }

    fn diff_trees(&self, trees: &[String; 2]) -> Git {
        self.git(["diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"]).args(trees)
    }

    /// Two trees that hold only the changed files, so that a diff costs the same in a repository of any size.
    fn trees(&self, changes: &Changes) -> Result<Option<[String; 2]>> {
        let stored = || changes.iter().filter(|(_, change)| change.skipped().is_none());
        if stored().next().is_none() {
            return Ok(None);
        }
        let tree = |side: fn(&Change) -> &Content| {
            let index = self.scratch_index();
            index.add(stored().filter_map(|(path, change)| match side(change) {
                Content::Stored(object) => Some((path.as_slice(), object)),
                _ => None,
            }))?;
            index.git(["write-tree", "--missing-ok"]).text()
        };
        Ok(Some([tree(|change| &change.old)?, tree(|change| &change.new)?]))
    }

    fn files(&self, changes: &Changes, trees: Option<&[String; 2]>) -> Result<Vec<FileChange>> {
        let status = |change: Option<&Change>| match change {
            Some(Change { old: Content::Absent, .. }) => FileStatus::Added,
            Some(Change { new: Content::Absent, .. }) => FileStatus::Deleted,
            _ => FileStatus::Modified,
        };
        let unchanged_name = |path: &[u8], added, removed| FileChange {
            path: text(path),
            status: status(changes.get(path)),
            from: None,
            added,
            removed,
        };
        let skipped = changes.iter().filter(|(_, change)| change.skipped().is_some());
        let mut files: Vec<_> = skipped.map(|(path, _)| unchanged_name(path, None, None)).collect();
        if let Some(trees) = trees {
            let output = self.diff_trees(trees).args(["--find-renames", "--numstat", "-z"]).bytes()?;
            let mut records = fields(&output);
            while let Some(record) = records.next() {
                let [added, removed, path] = record.splitn(3, |byte| *byte == b'\t').collect::<Vec<_>>()[..] else {
                    bail!("git diff-tree printed an unknown line: {}", text(record));
                };
                let (added, removed) = (text(added).parse().ok(), text(removed).parse().ok());
                // A rename has no path here, and two in the next fields.
                files.push(if path.is_empty() {
                    let (from, path) = (records.next().map(text), records.next().map(text).unwrap_or_default());
                    FileChange { path, status: FileStatus::Renamed, from, added, removed }
                } else {
                    unchanged_name(path, added, removed)
                });
            }
        }
        files.sort_by(|one, other| one.path.cmp(&other.path));
        Ok(files)
    }

    fn notes(&self, changes: &Changes, to: &Snapshot) -> Result<Vec<String>> {
        let skipped = |reason| {
            let paths = changes.iter().filter(move |(_, change)| change.skipped() == Some(reason));
            paths.map(|(path, _)| text(path)).collect::<Vec<_>>()
        };
        let too_large = format!("Not compared, being over {} MB", MAX_FILE_SIZE >> 20);
        let too_many = format!("Not compared, being past {MAX_FILES} uncommitted files or {} MB", MAX_TOTAL_SIZE >> 20);
        let topics = [
            (too_large.as_str(), skipped(SkipReason::TooLarge)),
            (too_many.as_str(), skipped(SkipReason::TooMany)),
            ("Not compared, being unreadable", skipped(SkipReason::Unreadable)),
            ("Compared without their filter, such as Git LFS", self.filtered(changes.keys())?),
            ("Only the commit is compared, not the files inside, for the submodules", self.submodules()?),
            ("Left out, being repositories of their own", to.nested.iter().map(|path| text(path)).collect()),
        ];
        Ok(topics.into_iter().filter_map(|(topic, paths)| note(topic, &paths)).collect())
    }

    pub(crate) fn filtered<'a>(&self, paths: impl Iterator<Item = &'a RawPath>) -> Result<Vec<String>> {
        let paths: Vec<u8> = paths.flat_map(|path| path.iter().copied().chain([0])).collect();
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let output = self.scratch_index().git(["check-attr", "-z", "--stdin", "filter"]).input(paths).bytes()?;
        let records: Vec<_> = fields(&output).collect();
        let filtered = records.chunks_exact(3).filter(|record| !matches!(record[2], b"unspecified" | b"unset"));
        Ok(filtered.map(|record| text(record[0])).collect())
    }

    /// Those that are checked out.
    pub(crate) fn submodules(&self) -> Result<Vec<String>> {
        let root = &self.checkout.root;
        if !root.join(".gitmodules").is_file() {
            return Ok(Vec::new());
        }
        let list = self.isolated(["config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$"]);
        let output = list.run()?.stdout;
        let paths = fields(&output).filter_map(|setting| Some(text(setting).split_once('\n')?.1.to_owned()));
        Ok(paths.filter(|path| root.join(path).join(".git").exists()).collect())
    }
}

/// A sentence that names the first few paths. `None` if there are none.
pub fn note(topic: &str, paths: &[String]) -> Option<String> {
    let (named, rest) = paths.split_at(paths.len().min(5));
    let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
    (!paths.is_empty()).then(|| format!("{topic}: {}{more}", named.join(", ")))
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
