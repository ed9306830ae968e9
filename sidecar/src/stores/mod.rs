//! Reads agents' own stores of conversations, and never writes to them. Everything here blocks.

mod cache;
mod database;
mod forks;
mod list;
mod log;
mod parallel;
mod pattern;
#[cfg(test)]
#[path = "../../../tests/stores/scratch.rs"]
mod scratch;
mod skim;
mod tail;
pub mod tally;
#[cfg(test)]
mod tests;
pub mod totals;
mod transcript;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
pub use cache::Cache;
use pattern::PathPattern;
use serde::Serialize;
pub use tail::Tail;
use zentry_engine::manifest::{Catalog, Manifest};
use zentry_engine::text;
use zentry_engine::transcript::{About, Answers, Depth, Reader, Storage, StoreLayout};
use zentry_wire::Millis;

use crate::paths;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Conversation {
    pub id: String,
    pub agent: String,
    /// As the agent shows it.
    pub title: Option<String>,
    pub first_prompt: Option<String>,
    pub cwd: Option<String>,
    pub created: Option<Millis>,
    pub updated: Option<Millis>,
    /// The id of the conversation that it was forked from.
    pub parent: Option<String>,
    /// Its transcript, or the database that holds it.
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    #[serde(skip)]
    pub is_subagent: bool,
}

impl Conversation {
    pub fn label(&self) -> Option<&str> {
        self.title.as_deref().or(self.first_prompt.as_deref())
    }

    /// Some agents record a conversation at launch, before anything has been said.
    pub fn is_resumable(&self) -> bool {
        !self.is_subagent && (self.label().is_some() || self.parent.is_some())
    }
}

fn lossy<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&list::key(path))
}

#[derive(Debug, Default)]
pub struct Listing {
    /// The latest first.
    pub conversations: Vec<Conversation>,
    /// One for each file or folder that could not be read.
    pub warnings: Vec<String>,
}

/// The agent's own folder, as a process with this environment would find it.
pub fn home(manifest: &Manifest, env: impl Fn(&str) -> Option<OsString>) -> Option<PathBuf> {
    let home = manifest.home.as_ref()?;
    let named = home.env.as_deref().and_then(|variable| path_in(&env, variable));
    let named = named.map(|folder| home.within_env.iter().fold(folder, |folder, inner| folder.join(inner)));
    Some(named.unwrap_or_else(|| paths::expand_home(&home.default, &user_home(&env))))
}

fn user_home(env: &impl Fn(&str) -> Option<OsString>) -> PathBuf {
    env("HOME").filter(|home| !home.is_empty()).map_or_else(paths::home, PathBuf::from)
}

fn path_in(env: &impl Fn(&str) -> Option<OsString>, variable: &str) -> Option<PathBuf> {
    let path = PathBuf::from(env(variable).filter(|value| !value.is_empty())?);
    let path = path.strip_prefix("~").map_or(path.clone(), |rest| user_home(env).join(rest));
    Some(env("PWD").map_or(path.clone(), |cwd| Path::new(&cwd).join(&path)))
}

/// One agent's conversations in one home.
#[derive(Debug, Clone)]
pub struct Store {
    pub agent: String,
    home: PathBuf,
    layout: StoreLayout,
    files: PathPattern,
}

impl Store {
    /// `None` if the manifest describes no store.
    pub fn new(manifest: &Manifest, home: PathBuf) -> Option<Self> {
        let layout = manifest.store.clone()?;
        Some(Self { agent: manifest.agent.clone(), files: PathPattern::new(home.clone(), &layout.path), home, layout })
    }

    /// The store of a process with this environment, even if a variable has moved it out of its home.
    pub fn of(manifest: &Manifest, env: impl Fn(&str) -> Option<OsString>) -> Option<Self> {
        let mut store = Self::new(manifest, home(manifest, &env)?)?;
        if let Some(moved) = &store.layout.moved
            && let Some(root) = path_in(&env, &moved.env)
        {
            store.files = PathPattern::new(root, &moved.path);
        }
        Some(store)
    }

    /// The stores of this process's environment, or only the one of `agent`.
    pub fn all(catalog: &Catalog, agent: Option<&str>) -> Result<Vec<Self>> {
        let here = |manifest: &Manifest| Self::of(manifest, |variable| std::env::var_os(variable));
        let Some(agent) = agent else { return Ok(catalog.manifests().filter_map(|manifest| here(manifest)).collect()) };
        let store = here(catalog.get(agent)?);
        Ok(vec![store.with_context(|| format!("the manifest of {agent} has no [home] and [store]; add them"))?])
    }

    /// Those whose files changed at `since` or later: older files are not opened.
    pub fn list(&self, since: Millis, cache: &mut Cache) -> Listing {
        let mut listing = match self.layout.format.storage {
            Storage::Log => list::logs(self, None, since, cache),
            Storage::Database => database::list(self, None, since),
        };
        listing.conversations.sort_by_cached_key(|conversation| std::cmp::Reverse(conversation.updated));
        listing
    }

    /// As [`Self::list`], for one who asks again and again: the cache forgets what has grown too old.
    pub fn recent(&self, since: Millis, cache: &mut Cache) -> Vec<Conversation> {
        cache.entries.retain(|_, entry| list::modified(entry.stamps) >= since);
        self.list(since, cache).conversations
    }

    /// The error says why it cannot be read yet.
    pub fn locate(&self, id: &str) -> Result<Conversation> {
        ensure!(pattern::is_plain(id), "`{}` is not a conversation's id; see `zentry history`", text::title(id));
        let Listing { conversations, warnings } = match self.layout.format.storage {
            Storage::Log => list::logs(self, Some(id), 0, &mut Cache::default()),
            Storage::Database => database::list(self, Some(id), 0),
        };
        let found = conversations.into_iter().filter(|found| found.id == id).max_by_key(|found| found.updated);
        found.with_context(|| {
            let absent = || format!("no transcript in {} until the first prompt", shown(self.files.root()));
            warnings.into_iter().next().unwrap_or_else(absent)
        })
    }

    /// Nothing is read until the first poll.
    pub fn tail(&self, conversation: &Conversation) -> Tail {
        Tail::new(self.layout.clone(), conversation)
    }

    /// Reads the whole conversation for these.
    pub fn answers(&self, conversation: &Conversation, wanted: Answers) -> Result<Answers> {
        let (format, path) = (self.layout.format, &conversation.path);
        let mut reader = Reader::new(format, Depth::Everything);
        reader.digest.answers = wanted;
        match format.storage {
            Storage::Log => {
                log::Log::new(path.clone())
                    .read_new(|chunk| reader.push(chunk))
                    .map_err(|error| anyhow!(cannot_read(path, error)))?;
            }
            Storage::Database => {
                let read =
                    database::open(path).and_then(|connection| database::feed(&connection, &mut reader, conversation));
                read.map_err(|error| anyhow!(database::explain(path, &error)))?;
            }
        }
        Ok(reader.digest.answers)
    }

    fn conversation(&self, id: String, about: About, path: PathBuf) -> Conversation {
        let About { title, first_prompt, cwd, created, updated, parent, is_subagent, .. } = about;
        let (agent, updated) = (self.agent.clone(), updated.max(created));
        Conversation { id, agent, title, first_prompt, cwd, created, updated, parent, path, is_subagent }
    }
}

/// A path that is safe to put in a message.
fn shown(path: &Path) -> String {
    text::path(&paths::short(path))
}

fn cannot_read(path: &Path, cause: impl std::fmt::Display) -> String {
    format!("cannot read {}: {}", shown(path), text::title(&cause.to_string()))
}
