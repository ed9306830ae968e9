//! A scratch home that holds the recorded stores.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

pub const DATABASE: &str = ".local/share/opencode/opencode.db";

pub fn fixtures() -> PathBuf {
    zentry_test_support::checkout().join("tests/stores")
}

pub struct Scratch(TempDir);

impl Scratch {
    pub fn empty() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn with_stores() -> Self {
        let home = Self::empty();
        let recorded = fixtures().join("home");
        for file in files_under(&recorded) {
            home.write(file.strip_prefix(&recorded).unwrap(), fs::read(&file).unwrap());
        }
        let database = rusqlite::Connection::open(home.write(DATABASE, "")).unwrap();
        database.execute_batch("PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL").unwrap();
        database.execute_batch(&fs::read_to_string(fixtures().join("opencode.sql")).unwrap()).unwrap();
        home
    }

    pub fn path(&self, inside: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(inside)
    }

    pub fn write(&self, inside: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(inside);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    /// The one file whose path holds all of these.
    pub fn find(&self, parts: &[&str]) -> PathBuf {
        let mut files = files_under(self.0.path());
        files.retain(|file| parts.iter().all(|part| file.to_string_lossy().contains(part)));
        assert_eq!(files.len(), 1, "{parts:?}: {files:?}");
        files.remove(0)
    }
}

pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> =
        paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect();
    files.sort();
    files
}
