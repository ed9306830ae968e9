//! Remembers what each transcript was found to be, so that a list opens only the files that changed.

use std::collections::HashMap;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use zentry_engine::transcript::About;

use super::Store;
use super::log::Stamp;
use crate::{files, paths};

/// Another release may read the same files differently. Raise the first part when a fold changes within one.
const VERSION: &str = concat!("1 ", env!("CARGO_PKG_VERSION"));
const MAX_SIZE: usize = 256 << 20;

/// For one store. The default one is empty, and lives only in memory.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Cache {
    version: String,
    /// By the transcript's path.
    pub(super) entries: HashMap<String, Entry>,
    #[serde(skip)]
    pub(super) changed: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    /// Of the transcript and its first companion.
    pub stamps: (Stamp, Option<Stamp>),
    pub about: About,
    /// The conversations that its first calls name, once that has been needed.
    pub named: Option<Vec<String>>,
}

impl Cache {
    /// One that is missing, damaged or of another version is empty.
    pub fn load(store: &Store) -> Self {
        let bytes = files::read_limited(&file(store), MAX_SIZE).unwrap_or_default();
        let saved = str::from_utf8(&bytes).ok().and_then(|json| serde_json::from_str::<Self>(json).ok());
        saved.filter(|cache| cache.version == version(store)).unwrap_or_default()
    }

    /// It holds prompts, so it is the user's alone.
    pub fn save(&mut self, store: &Store) -> Result<()> {
        if !std::mem::take(&mut self.changed) {
            return Ok(());
        }
        self.version = version(store);
        paths::make_private(&folder())?;
        let draft = tempfile::NamedTempFile::new_in(folder())?;
        let mut writer = BufWriter::new(draft.as_file());
        serde_json::to_writer(&mut writer, self)?;
        writer.flush()?;
        drop(writer);
        draft.persist(file(store))?;
        Ok(())
    }
}

fn version(store: &Store) -> String {
    format!("{VERSION} {}", store.layout.format.name)
}

fn folder() -> PathBuf {
    paths::xdg("XDG_CACHE_HOME", ".cache").join("zentry/history")
}

fn file(store: &Store) -> PathBuf {
    folder().join(format!("{}.json", store.agent.replace('/', "_")))
}
