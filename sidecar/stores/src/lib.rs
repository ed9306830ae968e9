//! Reads agents' own stores of conversations, and never writes to them. Everything here blocks.

mod cache;
mod database;
mod forks;
mod list;
mod log;
mod messages;
mod packed;
mod parallel;
mod pattern;
pub mod quota;
#[cfg(test)]
#[path = "../../../tests/stores/scratch.rs"]
mod scratch;
pub mod search;
mod skim;
mod tail;
pub mod tally;
#[cfg(test)]
mod tests;
mod titles;
pub mod totals;
mod transcript;
mod windows;

use std::collections::HashSet;
use std::ffi::OsString;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use anyhow::{Context, Result, anyhow, ensure};
pub use cache::Cache;
use pattern::PathPattern;
use serde::Serialize;
pub use tail::Tail;
use windows::Windows;
use zentry_engine::manifest::{Catalog, Manifest};
use zentry_engine::text;
use zentry_engine::transcript::{About, Answers, Brief, Depth, Reader, Speaker, Storage, StoreLayout};
use zentry_platform::{paths, processes};
use zentry_wire::{Entry, Millis};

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
    #[serde(skip)]
    pub has_messages: bool,
    /// The id of the copy in which it went on.
    #[serde(skip)]
    pub continued_in: Option<String>,
}

impl Conversation {
    pub fn label(&self) -> Option<&str> {
        self.title.as_deref().or(self.first_prompt.as_deref())
    }

    /// Some agents record a conversation at launch, before anything has been said.
    pub fn is_resumable(&self) -> bool {
        !self.is_subagent && (self.has_messages || self.label().is_some() || self.parent.is_some())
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

/// A path in the agent's home, or from `~`, where `.config` and `.cache` follow their XDG variables.
fn resolve(path: &str, home: &Path, env: &impl Fn(&str) -> Option<OsString>) -> PathBuf {
    let moved = [("~/.config/", "XDG_CONFIG_HOME"), ("~/.cache/", "XDG_CACHE_HOME")]
        .into_iter()
        .find_map(|(start, variable)| Some(path_in(env, variable)?.join(path.strip_prefix(start)?)));
    moved.unwrap_or_else(|| home.join(paths::expand_home(path, &user_home(env))))
}

fn patterns<'a>(home: &'a Path, paths: &'a [String]) -> impl Iterator<Item = PathPattern> {
    paths.iter().map(|path| PathPattern::new(home.into(), path))
}

/// One agent's conversations in one home.
#[derive(Debug, Clone)]
pub struct Store {
    pub agent: String,
    home: PathBuf,
    layout: StoreLayout,
    files: Vec<PathPattern>,
    windows: Windows,
    /// For each other agent that keeps its transcripts in the same place, how those begin.
    neighbours: Vec<Option<String>>,
}

impl Store {
    /// The store of a process with this environment. `None` if the manifest describes none.
    pub fn of(manifest: &Manifest, env: impl Fn(&str) -> Option<OsString>) -> Option<Self> {
        let (layout, home) = (manifest.store.clone()?, home(manifest, &env)?);
        let moved = layout.moved.as_ref().and_then(|moved| {
            let root = match layout.format.storage {
                Storage::Log => path_in(&env, &moved.env)?,
                // A database's name is taken from the agent's home.
                Storage::Database => home.join(env(&moved.env).filter(|name| !name.is_empty())?),
            };
            Some(vec![PathPattern::new(root, &moved.path)])
        });
        let files = moved.unwrap_or_else(|| patterns(&home, &layout.path).collect());
        let windows = Windows::new(&layout.window_files, |path| resolve(path, &home, &env));
        Some(Self { agent: manifest.agent.clone(), home, layout, files, windows, neighbours: Vec::new() })
    }

    /// The store of a running agent.
    pub fn of_agent(manifest: &Manifest, entry: &Entry) -> Option<Self> {
        let mut environment = entry.pid.map(processes::environment).unwrap_or_default();
        environment.extend(entry.cwd.clone().map(|cwd| ("PWD".to_owned(), cwd)));
        Self::of(manifest, |name| environment.get(name).map(Into::into))
    }

    /// The stores of this process's environment, or only the one of `agent`.
    pub fn all(catalog: &Catalog, agent: Option<&str>) -> Result<Vec<Self>> {
        let here = |manifest: &Manifest| Self::of(manifest, |variable| std::env::var_os(variable));
        let stores: Vec<Self> = catalog.manifests().filter_map(|manifest| here(manifest)).collect();
        let with_neighbours = |store: Self| {
            let others = stores.iter().filter(|other| other.agent != store.agent && other.files == store.files);
            Self { neighbours: others.map(|other| other.layout.starts_with.clone()).collect(), ..store }
        };
        let Some(agent) = agent else { return Ok(stores.iter().cloned().map(with_neighbours).collect()) };
        let store = here(catalog.get(agent)?).map(with_neighbours);
        Ok(vec![store.with_context(|| format!("the manifest of {agent} has no [home] and [store]; add them"))?])
    }

    fn is_own(&self, transcript: &std::path::Path) -> bool {
        let begins = |start: &String| {
            zentry_platform::files::read_limited(transcript, start.len())
                .is_ok_and(|head| head.starts_with(start.as_bytes()))
        };
        self.neighbours.is_empty()
            || self.layout.starts_with.as_ref().map_or_else(|| !self.neighbours.iter().flatten().any(begins), begins)
    }

    /// Those whose files changed at `since` or later: older files are not opened.
    pub fn list(&self, since: Millis, cache: &mut Cache) -> Listing {
        let mut listing = self.find(&self.files, None, since, cache);
        list::merge_copies(&mut listing.conversations);
        list::drop_continued(&mut listing.conversations);
        listing.warnings.extend(list::unreadable(self, &listing.conversations, since));
        listing
    }

    /// As [`Self::list`], for counting tokens: with the archive, and with each file of a conversation that has several.
    pub fn transcripts(&self, since: Millis, cache: &mut Cache) -> Listing {
        let mut listing = self.find(&self.files, None, since, cache);
        let ids: HashSet<String> = listing.conversations.iter().map(|it| it.id.clone()).collect();
        let archive = patterns(&self.home, &self.layout.archive).map(|pattern| pattern.without(ids.clone()));
        let mut archived = self.find(&archive.collect::<Vec<_>>(), None, since, &mut Cache::default());
        // A subagent whose parent's transcript is gone counts under that one's id, which its prompt does not describe.
        archived.conversations.iter_mut().filter(|it| it.is_subagent).for_each(|it| it.first_prompt = None);
        listing.conversations.extend(archived.conversations);
        listing.warnings.extend(archived.warnings);
        if self.layout.format.storage == Storage::Database {
            list::merge_copies(&mut listing.conversations);
        }
        listing.warnings.extend(list::unreadable(self, &listing.conversations, since));
        listing
    }

    /// As [`Self::list`], for repeated calls: the cache drops conversations that have grown too old.
    pub fn recent(&self, since: Millis, cache: &mut Cache) -> Vec<Conversation> {
        cache.entries.retain(|_, entry| list::modified(entry.stamps) >= since);
        let mut conversations = self.find(&self.files, None, since, cache).conversations;
        list::merge_copies(&mut conversations);
        conversations
    }

    fn find(&self, patterns: &[PathPattern], id: Option<&str>, since: Millis, cache: &mut Cache) -> Listing {
        let mut listing = match self.layout.format.storage {
            Storage::Log => list::logs(self, patterns, id, since, cache),
            Storage::Database => database::list(self, patterns, id, since),
        };
        listing.conversations.retain(|conversation| self.is_own(&conversation.path));
        listing.conversations.sort_by_key(|conversation| std::cmp::Reverse(conversation.updated));
        listing
    }

    /// The error says why it cannot be read yet.
    pub fn locate(&self, id: &str) -> Result<Conversation> {
        ensure!(pattern::is_plain(id), "`{}` is not a conversation's id; see `zentry history`", text::title(id));
        let Listing { mut conversations, warnings } = self.find(&self.files, Some(id), 0, &mut Cache::default());
        list::merge_copies(&mut conversations);
        conversations.into_iter().find(|found| found.id == id).with_context(|| {
            let root = self.files.first().map_or(&*self.home, PathPattern::root);
            let absent = || format!("no transcript in {} until the first prompt", shown(root));
            warnings.into_iter().next().unwrap_or_else(absent)
        })
    }

    /// Nothing is read until the first poll.
    pub fn tail(&self, conversation: &Conversation) -> Tail {
        let windows = self.windows.clone().with_told(quota::ToldWindow::of(self, &conversation.id));
        Tail::new(self.layout.clone(), windows, conversation)
    }

    /// Reads the whole conversation to find the wanted answer.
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
                let wanted = reader.digest.answers;
                reader = database::query(path, |connection| {
                    let mut reader = Reader::new(format, Depth::Everything);
                    reader.digest.answers = wanted.clone();
                    database::feed(connection, &mut reader, conversation).map(|()| reader)
                })
                .map_err(|error| anyhow!(database::explain(path, &error)))?;
            }
        }
        Ok(reader.digest.answers)
    }

    /// What the user has said from this time on.
    pub fn prompts_since(&self, conversation: &Conversation, since: Millis) -> Result<Vec<String>> {
        let (mut prompts, cancelled) = (Vec::new(), &AtomicBool::new(false));
        let reading = messages::Reading { format: self.layout.format, conversation, word: None, cancelled };
        let read = reading.for_each(&mut |message| {
            if message.speaker == Speaker::User && message.at.is_some_and(|at| at >= since) {
                prompts.push(message.text);
            }
            ControlFlow::Continue(())
        });
        read.map(|()| prompts).map_err(|cause| anyhow!(cause))
    }

    /// What another agent needs to take over this conversation in the folder `cwd`.
    pub fn brief(&self, conversation: &Conversation, cwd: &str) -> Result<String> {
        let (mut brief, cancelled) = (Brief::default(), &AtomicBool::new(false));
        let reading = messages::Reading { format: self.layout.format, conversation, word: None, cancelled };
        let read = reading.for_each(&mut |message| {
            brief.add(message);
            ControlFlow::Continue(())
        });
        read.map_err(|cause| anyhow!(cause))?;
        let observed = self.tail(conversation).finish()?;
        let brief = brief.write(&self.agent, cwd, observed.latest_answer.as_deref(), &observed.edited);
        brief.context("its transcript holds no prompt")
    }

    fn conversation(&self, id: String, about: About, path: PathBuf) -> Conversation {
        let About {
            title, first_prompt, cwd, created, updated, parent, is_subagent, has_messages, continued_in, ..
        } = about;
        let (agent, updated) = (self.agent.clone(), updated.max(created));
        Conversation {
            id,
            agent,
            title,
            first_prompt,
            cwd,
            created,
            updated,
            parent,
            path,
            is_subagent,
            has_messages,
            continued_in,
        }
    }
}

/// A path that is safe to put in a message.
fn shown(path: &Path) -> String {
    text::path(&paths::short(path))
}

fn cannot_read(path: &Path, cause: impl std::fmt::Display) -> String {
    format!("cannot read {}: {}", shown(path), text::title(&cause.to_string()))
}
