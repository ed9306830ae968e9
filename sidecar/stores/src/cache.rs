//! Remembers what each transcript was found to be, so that a list opens only the files that changed.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use zentry_atomic::{Durability, PRIVATE};
use zentry_engine::transcript::About;
use zentry_platform::{files, paths};
use zentry_wire::Millis;

use super::Store;
use super::log::Stamp;

/// Another release may read the same files differently. Raise the first part when a parser or [`Entry`] changes.
const VERSION: &str = concat!("2 ", env!("CARGO_PKG_VERSION"));
const MAX_SIZE: usize = 256 << 20;

/// The cache of one store. The default cache is empty, and lives only in memory.
#[derive(Debug, Default)]
pub struct Cache {
    /// By the transcript's path.
    pub(super) entries: HashMap<String, Entry>,
    pub(super) changed: bool,
    unread: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    /// The stamps of the transcript and of its first companion.
    pub stamps: (Stamp, Option<Stamp>),
    pub about: About,
    /// This is read only when it is first needed.
    pub origin: Option<Origin>,
}

/// What tells an unmarked fork from its parent.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Origin {
    /// The conversations that its first calls name.
    pub named: Vec<String>,
    pub first_own_call: Option<Millis>,
}

impl Cache {
    /// Starts from the saved one, which the first list reads while it walks the store.
    pub fn from_disk() -> Self {
        Self { unread: true, ..Self::default() }
    }

    /// A cache that is missing, damaged or of another version loads as empty.
    pub(super) fn load(&mut self, store: &Store) {
        if std::mem::take(&mut self.unread) {
            let bytes = files::read_limited(&file(store), MAX_SIZE).unwrap_or_default();
            let entries = bytes.strip_prefix(header(store).as_bytes());
            self.entries = entries.and_then(|entries| postcard::from_bytes(entries).ok()).unwrap_or_default();
        }
    }

    /// The cache holds prompts, so only the user may read it.
    pub fn save(&mut self, store: &Store) -> Result<()> {
        if !std::mem::take(&mut self.changed) {
            return Ok(());
        }
        paths::make_private(&folder())?;
        let bytes = postcard::to_extend(&self.entries, header(store).into_bytes())?;
        Ok(zentry_atomic::write(&file(store), &bytes, PRIVATE, Durability::Volatile)?)
    }
}

fn header(store: &Store) -> String {
    format!("{VERSION} {}\n", store.layout.format.name)
}

fn folder() -> PathBuf {
    paths::xdg("XDG_CACHE_HOME", ".cache").join("zentry/history")
}

fn file(store: &Store) -> PathBuf {
    folder().join(format!("{}.cache", store.agent.replace('/', "_")))
}
