//! Stands in for the platform's module of this name, so that no target touches the user's files.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

thread_local!(static FILES: RefCell<BTreeMap<PathBuf, Vec<u8>>> = RefCell::default());

pub fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    Ok(FILES.with_borrow(|files| files.get(path).cloned()))
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    FILES.with_borrow_mut(|files| files.insert(path.into(), bytes.into()));
    Ok(())
}
