//! The files in a task's folder. A repository can commit such a folder, so no link in it is followed.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Context, Result};
use rustix::fs::{Mode, OFlags};
use serde::Serialize;
use serde::de::DeserializeOwned;
use zentry_atomic::{Durability, PRIVATE};

/// More than the largest screen or the longest command line takes.
const LARGEST_JSON: u64 = 64 << 20;

/// Opens a regular file for reading, and refuses anything else.
pub fn open(path: &Path) -> io::Result<File> {
    open_in(rustix::fs::CWD, path)
}

pub fn open_in(folder: impl AsFd, path: &Path) -> io::Result<File> {
    // Opening a named pipe would otherwise wait for its writer.
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let refusal = || io::Error::other("it is not a regular file");
    match rustix::fs::openat(folder, path, flags, Mode::empty()).map(File::from) {
        Ok(file) if file.metadata()?.is_file() => Ok(file),
        Ok(_) | Err(rustix::io::Errno::LOOP) => Err(refusal()),
        Err(error) => Err(error.into()),
    }
}

/// Makes a new file in place of whatever has that name.
pub fn create(path: &Path) -> io::Result<File> {
    fs::remove_file(path).ok();
    File::create_new(path)
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let parse = || {
        let mut bytes = Vec::new();
        open(path)?.take(LARGEST_JSON).read_to_end(&mut bytes)?;
        anyhow::Ok(serde_json::from_slice(&bytes)?)
    };
    parse().with_context(|| format!("cannot read {}", path.display()))
}

pub fn write_json(path: &Path, value: &impl Serialize) -> io::Result<()> {
    zentry_atomic::write(path, &serde_json::to_vec(value)?, PRIVATE, Durability::Volatile)
}

/// Whether both paths lead to one file or folder.
pub fn is_same(one: &Path, other: &Path) -> bool {
    let inode = |path: &Path| path.metadata().ok().map(|found| (found.dev(), found.ino()));
    inode(one).is_some_and(|found| Some(found) == inode(other))
}

/// Whether it is a folder that only this user can enter.
pub fn is_private(folder: &Path) -> bool {
    let user = rustix::process::geteuid().as_raw();
    folder.symlink_metadata().is_ok_and(|found| found.is_dir() && found.uid() == user && found.mode() & 0o077 == 0)
}
