//! The crate against real repositories.

mod branches;
mod harmless;
mod new_worktrees;
mod snapshots;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use zentry_git::{Checkout, Diff, Shadow, Snapshot};

struct Repo {
    folder: TempDir,
    root: PathBuf,
}

impl Repo {
    /// On the branch `trunk`, with no commit. The colon in its path would split a list of folders.
    fn empty(options: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let root = folder.path().canonicalize().unwrap().join("the: shop");
        fs::create_dir(&root).unwrap();
        let repo = Self { folder, root };
        repo.sh(&format!("git init -q -b trunk {options}"));
        repo
    }

    fn new() -> Self {
        let repo = Self::empty("");
        repo.sh("seq 20 > a; seq 100 120 > b; mkdir src; echo c > src/c; git add .; git commit -qm first");
        repo
    }

    fn sh(&self, script: &str) -> String {
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(&self.root).env("GIT_CONFIG_GLOBAL", "/dev/null");
        for role in ["AUTHOR", "COMMITTER"] {
            shell.env(format!("GIT_{role}_NAME"), "A").env(format!("GIT_{role}_EMAIL"), "a@example.com");
        }
        let output = shell.output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    fn store(&self) -> PathBuf {
        self.folder.path().join("store")
    }

    fn shadow_of(&self, folder: impl AsRef<Path>) -> Shadow {
        Shadow::open(&self.store(), &Checkout::find(&self.root.join(folder)).unwrap().unwrap()).unwrap()
    }

    fn shadow(&self) -> Shadow {
        self.shadow_of(".")
    }

    fn snapshot(&self) -> Snapshot {
        self.shadow().snapshot().unwrap()
    }

    fn since(&self, before: &Snapshot) -> Diff {
        let after = self.snapshot();
        self.shadow().diff(before, &after).unwrap()
    }

    fn diff_of(&self, script: &str) -> Diff {
        let before = self.snapshot();
        self.sh(script);
        self.since(&before)
    }
}

/// Such as `Modified a +1 -0`, with `?` for a count that is not known.
fn files(diff: &Diff) -> Vec<String> {
    let count = |lines: Option<u32>| lines.map_or("?".into(), |lines| lines.to_string());
    let line = |file: &zentry_git::FileChange| {
        format!("{:?} {} +{} -{}", file.status, file.path, count(file.added), count(file.removed))
    };
    diff.files.iter().map(line).collect()
}
