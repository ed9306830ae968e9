//! Keeps the engine's memory for the next sidecar. It is about live processes, so it goes with the runtime folder.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use log::Level::{Debug, Warn};
use zentry_engine::memory::{FORMAT, Memory};
use zentry_platform::{files, os, paths};

const MAX_SIZE: usize = 16 << 20;
/// The file is padded by this much, so that it can be written over on a full disk.
const SPARE: usize = 16 << 10;

fn path() -> PathBuf {
    paths::runtime_dir().join("memory.json")
}

pub fn load() -> Memory {
    let Ok(bytes) = files::read_limited(&path(), MAX_SIZE) else { return Memory::default() };
    match serde_json::from_slice::<Memory>(&bytes) {
        Ok(mut memory) if memory.format == FORMAT => {
            memory.panes.retain(|known| os::stat(known.pane.server).is_some());
            memory.bells.retain(|bell| os::stat(bell.server).is_some());
            memory
        }
        _ => {
            let aside = path().with_extension(format!("unreadable-{}", zentry_platform::clock::now()));
            log::warn!("cannot read {}; setting it aside as {}", path().display(), aside.display());
            std::fs::rename(path(), aside).ok();
            Memory::default()
        }
    }
}

#[derive(Default)]
pub struct MemorySaver {
    memory: Option<Memory>,
    is_saved: bool,
}

impl MemorySaver {
    /// Also tries again after a failure.
    pub fn save(&mut self, memory: Memory) {
        let is_new = self.memory.as_ref() != Some(&memory);
        if is_new || !self.is_saved {
            let saved = write(self.memory.insert(memory));
            self.is_saved =
                saved.inspect_err(|error| log::log!(if is_new { Warn } else { Debug }, "{error:#}")).is_ok();
        }
    }

    pub fn save_again(&mut self) {
        self.memory.take().into_iter().for_each(|memory| self.save(memory));
    }
}

fn write(memory: &Memory) -> Result<()> {
    let mut bytes = serde_json::to_vec(memory)?;
    let length = bytes.len();
    bytes.resize(length + SPARE, b' ');
    files::write_volatile(&path(), &bytes).or_else(|error| {
        let mut file = std::fs::File::options().write(true).open(path()).map_err(|_| error)?;
        bytes.resize(length.max(file.metadata()?.len() as usize), b' ');
        Ok(file.write_all(&bytes)?)
    })
}
