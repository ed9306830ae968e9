//! A private git folder for one checkout.
//!
//! Git reads the working files through it, with a copy of the index and a few harmless settings. It never reads the
//! repository's configuration there, so no filter, driver or hook is defined, whatever is written to `.git` meanwhile.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File};
use std::hash::Hasher;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};

use crate::run::fields;
use crate::snapshot::Object;
use crate::{Checkout, Git, Output};

/// The settings that decide what counts as a change. None names a program.
const COPIED_SETTINGS: [&str; 17] = [
    "core.attributesfile",
    "core.autocrlf",
    "core.checkstat",
    "core.eol",
    "core.excludesfile",
    "core.filemode",
    "core.ignorecase",
    "core.precomposeunicode",
    "core.sparsecheckout",
    "core.sparsecheckoutcone",
    "core.symlinks",
    "core.trustctime",
    "core.untrackedcache",
    "feature.manyfiles",
    "index.sparse",
    "merge.directoryrenames",
    "merge.renames",
];

const OWN_SETTINGS: &str = "[core]\nrepositoryformatversion = 1\nbare = false\nsafecrlf = false\nsplitindex = false\n\
    quotepath = false\nfsync = none\nbigfilethreshold = 16m\n\
    [index]\nskiphash = true\n[status]\nshowuntrackedfiles = all\n";

const USAGE_ERROR: i32 = 129;

/// While one is open, other processes wait to open that of the same checkout. Do not open it twice in one thread.
pub struct Shadow {
    pub(crate) checkout: Checkout,
    pub(crate) folder: PathBuf,
    settings: Vec<(String, Vec<u8>)>,
    in_background: bool,
    _lock: File,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Merge {
    /// The merged tree, which only the shadow holds.
    pub tree: String,
    pub clean: bool,
    pub conflicts: Vec<String>,
}

impl Shadow {
    /// `store` is the private folder that holds every checkout's shadow.
    pub fn open(store: &Path, checkout: &Checkout) -> Result<Self> {
        let folder = Self::folder(store, checkout);
        let lock = (|| {
            for part in ["objects", "refs", "info", "snapshots"] {
                DirBuilder::new().recursive(true).mode(0o700).create(folder.join(part))?;
            }
            let lock = File::create(folder.join("lock"))?;
            lock.lock().map(|()| lock)
        })()
        .with_context(|| format!("cannot write to {}", folder.display()))?;
        let mut shadow =
            Self { checkout: checkout.clone(), folder, settings: Vec::new(), in_background: false, _lock: lock };
        shadow.configure()?;
        Ok(shadow)
    }

    /// For work that nobody waits for: its git gives way to other programs.
    pub fn in_background(self) -> Self {
        Self { in_background: true, ..self }
    }

    fn folder(store: &Path, checkout: &Checkout) -> PathBuf {
        let mut hasher = fnv::FnvHasher::default();
        hasher.write(checkout.root.as_os_str().as_bytes());
        store.join(format!("{:016x}", hasher.finish()))
    }

    /// A place for the caller's own file about this checkout, which goes when the shadow does.
    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    fn configure(&mut self) -> Result<()> {
        let mut config = OWN_SETTINGS.to_owned();
        for setting in fields(&self.checkout.git(["config", "--list", "-z"]).bytes()?) {
            let mut parts = setting.splitn(2, |byte| *byte == b'\n');
            let key = String::from_utf8_lossy(parts.next().unwrap_or_default()).into_owned();
            let value = parts.next().unwrap_or(b"true");
            if key == "extensions.objectformat" && value == b"sha256" {
                config.push_str("[extensions]\nobjectformat = sha256\n");
            } else if COPIED_SETTINGS.contains(&key.as_str()) {
                self.settings.push((key, value.to_vec()));
            }
        }
        fs::write(self.folder.join("config"), config)?;
        self.set_head(None)?;
        // A git that was killed leaves this behind.
        let _ = fs::remove_file(self.folder.join("index.lock"));
        let Checkout { git_dir, common_dir, .. } = &self.checkout;
        let shared = ["info/exclude", "info/attributes", "shallow"].map(|name| (common_dir, name));
        for (folder, name) in shared.into_iter().chain([(git_dir, "info/sparse-checkout")]) {
            let link = self.folder.join(name);
            let _ = fs::remove_file(&link);
            if folder.join(name).is_file() {
                symlink(folder.join(name), link)?;
            }
        }
        Ok(())
    }

    /// Git with the checkout's files and the repository's objects. It has no refs, so name commits by their ids.
    /// What it writes stays in the shadow. Call [`Self::sync`] first if the command needs HEAD or the index.
    pub fn git(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Git {
        // The list is split at colons unless it is quoted.
        let mut quoted = vec![b'"'];
        for byte in self.checkout.common_dir.join("objects").as_os_str().as_bytes() {
            quoted.extend(format!("\\{byte:03o}").bytes());
        }
        quoted.push(b'"');
        self.isolated(arguments).env("GIT_ALTERNATE_OBJECT_DIRECTORIES", OsStr::from_bytes(&quoted))
    }

    /// Git without the repository's objects. Asked to write an object that the repository has, git would only touch
    /// that file, and the repository could later drop it.
    pub(crate) fn isolated(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Git {
        let mut git = Git::read_only(&self.checkout.root)
            .env("GIT_DIR", &self.folder)
            .env("GIT_WORK_TREE", &self.checkout.root)
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_CONFIG_COUNT", self.settings.len().to_string());
        git.in_background = self.in_background;
        for (number, (key, value)) in self.settings.iter().enumerate() {
            git = git.env(&format!("GIT_CONFIG_KEY_{number}"), key);
            git = git.env(&format!("GIT_CONFIG_VALUE_{number}"), OsStr::from_bytes(value));
        }
        git.args(arguments)
    }

    /// An empty index, for building something small.
    pub(crate) fn scratch_index(&self) -> ScratchIndex<'_> {
        for name in ["scratch", "scratch.lock"] {
            let _ = fs::remove_file(self.folder.join(name));
        }
        ScratchIndex(self)
    }

    /// Copies the checkout's HEAD and index, and returns HEAD's commit. A `status` needs `--ignore-submodules=dirty`
    /// besides, or git runs again inside each submodule, with the submodule's configuration.
    pub fn sync(&self) -> Result<Option<String>> {
        let head = self.checkout.commit("HEAD")?;
        self.set_head(head.as_deref())?;
        self.copy_index().with_context(|| format!("cannot copy the index of {}", self.checkout.root.display()))?;
        Ok(head)
    }

    /// For a copy that may be damaged.
    pub(crate) fn copy_index_again(&self) -> Result<()> {
        let _ = fs::remove_file(self.folder.join("index"));
        Ok(self.copy_index()?)
    }

    fn set_head(&self, commit: Option<&str>) -> io::Result<()> {
        fs::write(self.folder.join("HEAD"), format!("{}\n", commit.unwrap_or("ref: refs/heads/unborn")))
    }

    fn copy_index(&self) -> io::Result<()> {
        let (source, copy) = (self.checkout.git_dir.join("index"), self.folder.join("index"));
        let stamp_file = self.folder.join("index-stamp");
        let stamp = match fs::metadata(&source) {
            Ok(file) => format!("{} {} {}.{}", file.ino(), file.len(), file.ctime(), file.ctime_nsec()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
            Err(error) => return Err(error),
        };
        if copy.exists() && fs::read_to_string(&stamp_file).is_ok_and(|old| old == stamp) {
            return Ok(());
        }
        let _ = fs::remove_file(&stamp_file);
        let _ = fs::remove_file(&copy);
        if stamp.is_empty() {
            return Ok(());
        }
        for old in shared_indexes(&self.folder)? {
            fs::remove_file(old.path())?;
        }
        copy_with_time(&source, &copy)?;
        for shared in shared_indexes(&self.checkout.git_dir)? {
            copy_with_time(&shared.path(), &self.folder.join(shared.file_name()))?;
        }
        fs::write(stamp_file, stamp)
    }

    /// Merges two commits without touching any file. `None` if it needs a file that a partial clone has not fetched.
    pub fn merge(&self, ours: &str, theirs: &str) -> Result<Option<Merge>> {
        let output =
            self.git(["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs]).run()?;
        let mut names = fields(&output.stdout).map(|field| String::from_utf8_lossy(field).into_owned());
        match (output.code, names.next()) {
            (Some(code @ (0 | 1)), Some(tree)) => {
                Ok(Some(Merge { tree, clean: code == 0, conflicts: names.collect() }))
            }
            _ if output.stderr.contains("unable to read") => Ok(None),
            _ => Err(merge_failure(&output)),
        }
    }
}

pub(crate) fn merge_failure(output: &Output) -> anyhow::Error {
    match output.code {
        Some(USAGE_ERROR) => anyhow!("this git cannot merge without a checkout; install 2.38 or later"),
        _ => anyhow!("git merge-tree failed: {}", output.stderr),
    }
}

pub(crate) struct ScratchIndex<'a>(&'a Shadow);

impl ScratchIndex<'_> {
    pub(crate) fn git(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Git {
        let git = self.0.isolated(arguments).env("GIT_INDEX_FILE", self.0.folder.join("scratch"));
        git.env("GIT_CONFIG_PARAMETERS", "'core.sparsecheckout=false'")
    }

    pub(crate) fn add<'a>(&self, entries: impl IntoIterator<Item = (&'a [u8], &'a Object)>) -> Result<()> {
        let mut input = Vec::new();
        for (path, Object { mode, id }) in entries {
            input.extend([format!("{mode:o} {id}\t").as_bytes(), path, b"\0"].concat());
        }
        if !input.is_empty() {
            self.git(["update-index", "-z", "--index-info"]).input(input).bytes()?;
        }
        Ok(())
    }
}

/// The files that hold most of a split index.
fn shared_indexes(folder: &Path) -> io::Result<impl Iterator<Item = fs::DirEntry>> {
    Ok(fs::read_dir(folder)?.flatten().filter(|entry| entry.file_name().as_bytes().starts_with(b"sharedindex.")))
}

/// Git trusts only the entries that are older than the index, so the copy must keep the original's time.
fn copy_with_time(source: &Path, target: &Path) -> io::Result<()> {
    if !source.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let (mut source, mut target) = (File::open(source)?, File::create(target)?);
    io::copy(&mut source, &mut target)?;
    target.set_modified(source.metadata()?.modified()?)
}
