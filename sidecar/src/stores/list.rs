//! Lists a store that keeps a file for each conversation.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use zentry_engine::transcript::{Lines, thread_title};
use zentry_wire::Millis;

use super::cache::{Cache, Entry};
use super::log::{self, CHUNK, Stamp};
use super::skim::skim;
use super::{Conversation, Listing, Store, cannot_read, forks, parallel, pattern};

enum Look {
    Cached,
    Skimmed(Option<Box<Entry>>, Option<String>),
    PassedOver,
}

pub fn logs(store: &Store, id: Option<&str>, since: Millis, cache: &mut Cache) -> Listing {
    let mut warnings = Vec::new();
    let paths = store.files.find(id, &mut warnings);
    let looks = parallel::map(&paths, |path| look_at(store, path, since, cache));
    let (mut found, mut faulty) = (Vec::new(), HashSet::new());
    for (path, look) in paths.into_iter().zip(looks) {
        match look {
            Look::Cached => found.push(path),
            Look::Skimmed(entry, warning) => {
                if let Some(entry) = entry {
                    cache.entries.insert(key(&path), *entry);
                    cache.changed = true;
                    faulty.extend(warning.is_some().then(|| key(&path)));
                    found.push(path);
                }
                warnings.extend(warning);
            }
            Look::PassedOver => {}
        }
    }
    if since == 0 && id.is_none() && cache.entries.len() > found.len() {
        let present: HashSet<String> = found.iter().map(|path| key(path)).collect();
        cache.entries.retain(|path, _| present.contains(path));
        cache.changed = true;
    }
    let mut conversations: Vec<_> = found.into_iter().filter_map(|path| conversation(store, path, cache)).collect();
    if store.layout.format.hides_forks {
        forks::find_parents(store.layout.format, &mut conversations, cache);
    }
    if let Some(titles) = store.layout.titles.as_ref().filter(|_| !conversations.is_empty()) {
        warnings.extend(add_titles(&store.home.join(titles), &mut conversations).err());
    }
    // They are read again next time, so that their warnings come again.
    cache.entries.retain(|path, _| !faulty.contains(path));
    Listing { conversations, warnings }
}

pub fn key(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

fn look_at(store: &Store, path: &Path, since: Millis, cache: &Cache) -> Look {
    let format = store.layout.format;
    let own = match Stamp::of(path) {
        Ok(stamp) => stamp,
        Err(error) if pattern::is_absent(&error) => return Look::PassedOver,
        Err(error) => return Look::Skimmed(None, Some(cannot_read(path, error))),
    };
    let companion =
        format.companions.first().and_then(|companion| Stamp::of(&path.with_file_name(companion.path)).ok());
    if own.modified().max(companion.map_or(0, Stamp::modified)) < since {
        return Look::PassedOver;
    }
    let stamps = (own, companion);
    if cache.entries.get(&*path.to_string_lossy()).is_some_and(|entry| entry.stamps == stamps) {
        return Look::Cached;
    }
    let (about, warning) = skim(format, path);
    Look::Skimmed(about.map(|about| Box::new(Entry { stamps, about, named: None })), warning)
}

fn conversation(store: &Store, path: PathBuf, cache: &Cache) -> Option<Conversation> {
    let mut about = cache.entries.get(&*path.to_string_lossy())?.about.clone();
    let id = store.files.id_in(&path).or(about.id.take())?;
    if let Some(parent) = about.parent.as_deref().map(Path::new).filter(|parent| parent.extension().is_some()) {
        // The store may have moved since the fork, and then its parent is found by its name.
        let beside = parent.file_name().map(|name| path.with_file_name(name));
        let id_of = |path: &Path| {
            let cached = cache.entries.get(&*path.to_string_lossy()).map(|entry| entry.about.clone());
            cached.or_else(|| skim(store.layout.format, path).0)?.id
        };
        about.parent = beside.and_then(|beside| id_of(&beside)).or_else(|| id_of(parent));
    }
    Some(store.conversation(id, about, path))
}

/// The last line for an id wins. A fork shows its parent's title until it has one.
fn add_titles(path: &Path, conversations: &mut [Conversation]) -> Result<(), String> {
    let (mut lines, mut titles) = (Lines::default(), HashMap::new());
    let read = log::open(path).and_then(|file| {
        log::read_chunks(file, CHUNK, |chunk| {
            lines.push(chunk, |line| titles.extend(line.and_then(thread_title)));
            true
        })
    });
    for conversation in conversations {
        let title = titles.get(&conversation.id).or_else(|| titles.get(conversation.parent.as_ref()?));
        conversation.title = title.cloned();
    }
    read.or_else(|error| if pattern::is_absent(&error) { Ok(()) } else { Err(cannot_read(path, error)) })
}
