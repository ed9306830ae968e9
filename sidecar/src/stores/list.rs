//! Lists a store that keeps a file for each conversation.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::io;
use std::path::Path;

use zentry_engine::transcript::{About, Format, Lines, thread_title};
use zentry_wire::Millis;

use super::cache::{Cache, Entry};
use super::log::{self, CHUNK, Stamp};
use super::skim::skim;
use super::{Conversation, Listing, Store, cannot_read, forks, parallel, pattern};

pub fn logs(store: &Store, id: Option<&str>, since: Millis, cache: &mut Cache) -> Listing {
    let (format, mut warnings) = (store.layout.format, Vec::new());
    let (paths, stamps) = std::thread::scope(|scope| {
        scope.spawn(|| cache.load(store));
        let paths = store.files.find(id, &mut warnings);
        let stamps = parallel::map(&paths, parallel::cores(), |path| stamps_of(format, path));
        (paths, stamps)
    });
    let (mut conversations, mut changed) = (Vec::with_capacity(paths.len()), Vec::new());
    let mut cached = 0;
    for (path, stamps) in paths.iter().zip(stamps) {
        match stamps {
            Ok(stamps) if modified(stamps) < since => {}
            Ok(stamps) => match cache.entries.get(&*key(path)).filter(|entry| entry.stamps == stamps) {
                Some(entry) => {
                    conversations.extend(conversation(store, path, entry.about.clone(), cache));
                    cached += 1;
                }
                None => changed.push((path, stamps)),
            },
            Err(error) => warnings.extend((!pattern::is_absent(&error)).then(|| cannot_read(path, error))),
        }
    }
    if since == 0 && id.is_none() && cache.entries.len() > cached {
        let present: HashSet<_> = paths.iter().map(|path| key(path)).collect();
        cache.entries.retain(|path, _| present.contains(path.as_str()));
        cache.changed = true;
    }
    let skimmed = parallel::map(&changed, parallel::READERS, |(path, _)| skim(format, path));
    for ((path, stamps), (about, warning)) in changed.into_iter().zip(skimmed) {
        // One with a fault is read again next time, so that its warning comes again.
        if let (Some(about), None) = (&about, &warning) {
            cache.entries.insert(key(path).into(), Entry { stamps, about: about.clone(), named: None });
            cache.changed = true;
        }
        conversations.extend(about.and_then(|about| conversation(store, path, about, cache)));
        warnings.extend(warning);
    }
    if format.hides_forks {
        forks::find_parents(format, &mut conversations, cache);
    }
    if let Some(titles) = store.layout.titles.as_ref().filter(|_| !conversations.is_empty()) {
        warnings.extend(add_titles(&store.home.join(titles), &mut conversations).err());
    }
    Listing { conversations, warnings }
}

pub fn key(path: &Path) -> Cow<'_, str> {
    path.to_str().map_or_else(|| path.to_string_lossy(), Cow::Borrowed)
}

pub fn modified((own, companion): (Stamp, Option<Stamp>)) -> Millis {
    own.modified().max(companion.map_or(0, Stamp::modified))
}

fn stamps_of(format: &Format, path: &Path) -> io::Result<(Stamp, Option<Stamp>)> {
    let companion = format.companions.first().map(|companion| path.with_file_name(companion.path));
    Ok((Stamp::of(path)?, companion.and_then(|companion| Stamp::of(&companion).ok())))
}

fn conversation(store: &Store, path: &Path, mut about: About, cache: &Cache) -> Option<Conversation> {
    let id = store.files.id_in(path).or(about.id.take())?;
    if let Some(parent) = about.parent.as_deref().map(Path::new).filter(|parent| parent.extension().is_some()) {
        // The store may have moved since the fork, and then its parent is found by its name.
        let beside = parent.file_name().map(|name| path.with_file_name(name));
        let id_of = |path: &Path| {
            let cached = cache.entries.get(&*key(path)).map(|entry| entry.about.clone());
            cached.or_else(|| skim(store.layout.format, path).0)?.id
        };
        about.parent = beside.and_then(|beside| id_of(&beside)).or_else(|| id_of(parent));
    }
    Some(store.conversation(id, about, path.into()))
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
