//! What is known of each account's quota: from its transcripts, and from a file that its status lines keep up.
//!
//! An account is an agent's home. Nothing here reads a credential.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use anyhow::Result;
use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};
use zentry_engine::manifest::{Catalog, Manifest};
use zentry_engine::quota::{Reading, StatusLine, Windows};
use zentry_engine::transcript::{Digest, Lines, QuotaFormat, Record};
use zentry_platform::{files, paths};
use zentry_wire::Millis;
use zentry_wire::quota::Window;

use super::log::{self, CHUNK, Stamp};
use super::{Store, packed, parallel, patterns};

const FORMAT: u32 = 1;
const MAX_FILE: usize = 1 << 20;
const MOST_CONTEXTS: usize = 200;
/// Of the transcripts that changed last, this many are read whole, and this many at all.
const READ_WHOLE: usize = 3;
const MOST_TRANSCRIPTS: usize = 200;
/// A reading that still counts is near its transcript's end.
const TAIL: u64 = 256 << 10;

/// Zentry's own file for an account.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Saved {
    format: u32,
    agent: String,
    home: PathBuf,
    windows: Windows,
    /// The oldest first.
    contexts: Vec<Context>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Context {
    conversation: String,
    model: String,
    window: u64,
}

fn folder() -> PathBuf {
    paths::state_dir().join("quota")
}

/// A damaged file counts as none, since the next status line has it all again.
fn load(file: &Path) -> Option<Saved> {
    let saved: Saved = serde_json::from_slice(&files::read_limited(file, MAX_FILE).ok()?).ok()?;
    (saved.format == FORMAT).then_some(saved)
}

#[derive(Debug, Clone)]
pub struct Account {
    store: Store,
    format: QuotaFormat,
    /// Without links, so that two spellings are one account.
    pub home: PathBuf,
    file: PathBuf,
}

impl Account {
    /// `None` for an agent that records no quota.
    pub fn of(store: Store) -> Option<Self> {
        let (format, home) = (store.layout.format.quota?, store.home.canonicalize().unwrap_or(store.home.clone()));
        let file = folder().join(format!("{:016x}.json", paths::hash(&home.join(&store.agent))));
        Some(Self { store, format, home, file })
    }

    /// The one that a process with this one's environment uses.
    pub fn here(manifest: &Manifest) -> Option<Self> {
        Self::of(Store::of(manifest, |variable| std::env::var_os(variable))?)
    }

    /// Those of this environment, and those that a status line or the sidecar has met.
    pub fn all(catalog: &Catalog) -> Vec<Self> {
        let met = |saved: Saved| {
            let manifest = catalog.get(&saved.agent).ok()?;
            let variable = manifest.home.as_ref()?.env.as_deref()?;
            Self::of(Store::of(manifest, |name| (name == variable).then(|| saved.home.clone().into()))?)
        };
        let files = folder().read_dir().into_iter().flatten().flatten();
        let met = files.filter_map(|file| met(load(&file.path())?)).filter(|account| account.home.is_dir());
        let all = met.chain(catalog.manifests().filter_map(|manifest| Self::here(manifest)));
        let by_name: BTreeMap<_, _> = all.map(|it| ((it.agent().to_owned(), it.home.clone()), it)).collect();
        by_name.into_values().collect()
    }

    pub fn agent(&self) -> &str {
        &self.store.agent
    }

    /// What its status lines have said.
    pub fn saved(&self) -> Windows {
        load(&self.file).map(|saved| saved.windows).unwrap_or_default()
    }

    /// What the transcripts say that changed at `since` or later. One that cannot be read says nothing.
    pub fn scan(&self, since: Millis) -> Windows {
        let Store { files, home, layout, .. } = &self.store;
        let places = files.iter().cloned().chain(patterns(home, &layout.archive));
        let paths: Vec<PathBuf> = places.flat_map(|place| place.find(None, &mut Vec::new())).collect();
        let times = parallel::map(&paths, parallel::cores(), |path| Stamp::of(path).map(Stamp::modified).ok());
        let mut recent: Vec<_> = times.into_iter().zip(&paths).filter(|(time, _)| *time >= Some(since)).collect();
        recent.sort_unstable_by(|a, b| b.cmp(a));
        let mut readings = Vec::new();
        for (rank, (_, path)) in recent.into_iter().take(MOST_TRANSCRIPTS).enumerate() {
            self.read(path, (since > 0 || rank >= READ_WHOLE).then_some(TAIL), &mut readings).ok();
        }
        readings.sort_by_key(|reading| reading.windows.first().map(|window| window.as_of));
        let mut windows = Windows::default();
        readings.into_iter().for_each(|reading| windows.add(reading));
        windows
    }

    fn read(&self, path: &Path, tail: Option<u64>, readings: &mut Vec<Reading>) -> io::Result<()> {
        let (mut file, mut lines, mark) = (log::open(path)?, Lines::default(), Finder::new(self.format.mark));
        match tail {
            Some(_) if packed::is_packed(path) => return Ok(()),
            Some(tail) => drop(file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(tail)))?),
            None => {}
        }
        let parse = |line: &[u8]| (self.format.read)(&Record::parse(str::from_utf8(line).ok()?)?);
        let mut push = |chunk: &[u8]| {
            lines.push(chunk, |line| readings.extend(line.filter(|line| mark.find(line).is_some()).and_then(parse)));
            true
        };
        packed::read_lines(path, &file, CHUNK, &mut push)?;
        push(b"\n");
        Ok(())
    }

    /// Lets [`Self::all`] find it from any environment.
    pub fn remember(&self) -> Result<()> {
        self.change(|_| {})
    }

    /// Takes in the input of a status line's command.
    pub fn note_status_line(&self, input: &str, now: Millis) -> Result<()> {
        let Some((read, input)) = self.format.status_line.zip(Record::parse(input)) else { return Ok(()) };
        let StatusLine { conversation, transcript, uptime, model, context_window, windows } = read(&input);
        // An idle session repeats what it learned with its last answer, or else as it started.
        let written = transcript.and_then(|path| Stamp::of(path.as_ref()).ok()).map(Stamp::modified);
        let as_of = written.max(uptime.map(|uptime| now.saturating_sub(uptime))).unwrap_or(now).min(now);
        let windows = windows.into_iter().map(|window| Window { as_of, ..window }).collect();
        let context = (|| Some(Context { conversation: conversation?, model: model?, window: context_window? }))();
        self.change(|saved| {
            saved.windows.add(Reading { windows, is_complete: false });
            if let Some(context) = context.filter(|context| !saved.contexts.contains(context)) {
                saved.contexts.retain(|known| known.conversation != context.conversation);
                saved.contexts.push(context);
                saved.contexts.drain(..saved.contexts.len().saturating_sub(MOST_CONTEXTS));
            }
        })
    }

    /// For when no status line will tell of a change any more.
    pub fn forget_contexts(&self) -> Result<()> {
        if self.file.exists() { self.change(|saved| saved.contexts.clear()) } else { Ok(()) }
    }

    fn change(&self, change: impl FnOnce(&mut Saved)) -> Result<()> {
        paths::make_private(&paths::state_dir())?;
        std::fs::create_dir_all(folder())?;
        // Each session has a status line of its own. Some network file systems have no locks, and then go without.
        let lock = File::create(self.file.with_extension("lock"))?;
        lock.lock().ok();
        let before = load(&self.file);
        let new = || Saved { format: FORMAT, agent: self.agent().into(), home: self.home.clone(), ..Saved::default() };
        let mut saved = before.clone().unwrap_or_else(new);
        change(&mut saved);
        if before.as_ref() != Some(&saved) {
            files::write_volatile(&self.file, &serde_json::to_vec(&saved)?)?;
        }
        Ok(())
    }
}

/// The context window that a conversation's status line has told of.
#[derive(Debug, Clone)]
pub(super) struct ToldWindow {
    file: PathBuf,
    conversation: String,
    stamp: Option<Stamp>,
    context: Option<Context>,
}

impl ToldWindow {
    pub fn of(store: &Store, conversation: &str) -> Option<Self> {
        store.layout.format.quota?.status_line?;
        let file = Account::of(store.clone())?.file;
        Some(Self { file, conversation: conversation.into(), stamp: None, context: None })
    }

    pub fn apply(&mut self, digest: &mut Digest) {
        let stamp = Stamp::of(&self.file).ok();
        if stamp != std::mem::replace(&mut self.stamp, stamp) {
            let contexts = load(&self.file).map(|saved| saved.contexts).unwrap_or_default();
            self.context = contexts.into_iter().find(|context| context.conversation == self.conversation);
        }
        // The told name may have a suffix for its size, and the transcript's one for its date.
        let is_told_of = |told: &str, used: &String| used.starts_with(told.split('[').next().unwrap_or(told));
        let told = self.context.as_ref().filter(|it| digest.model.id.iter().any(|used| is_told_of(&it.model, used)));
        digest.configured_window = told.map(|context| context.window).or(digest.configured_window);
    }
}
