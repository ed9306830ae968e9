//! Keeps the engine's memory for the next sidecar. It is about live processes, so it goes with the runtime folder.

use std::path::PathBuf;

use zentry_engine::memory::{FORMAT, Memory};

use crate::{files, paths};

const MAX_SIZE: usize = 16 << 20;

fn path() -> PathBuf {
    paths::runtime_dir().join("memory.json")
}

pub fn load() -> Memory {
    let Ok(bytes) = files::read_limited(&path(), MAX_SIZE) else { return Memory::default() };
    match serde_json::from_slice::<Memory>(&bytes) {
        Ok(memory) if memory.format == FORMAT => memory,
        _ => {
            let aside = path().with_extension(format!("unreadable-{}", crate::clock::now()));
            log::warn!("cannot read {}; setting it aside as {}", path().display(), aside.display());
            std::fs::rename(path(), aside).ok();
            Memory::default()
        }
    }
}

pub fn save(memory: &Memory) {
    let saved = serde_json::to_vec(memory)
        .map_err(anyhow::Error::from)
        .and_then(|bytes| files::write_volatile(&path(), &bytes));
    saved.unwrap_or_else(|error| log::warn!("{error:#}"));
}
