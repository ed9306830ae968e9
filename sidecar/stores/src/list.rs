//! Lists a store that keeps a file for each conversation.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::io;
use std::path::Path;

use zentry_engine::transcript::{About, Format, Lines, thread_title};
use zentry_wire::Millis;

use super::cache::{Cache, Entry};
use super::log::{self, CHUNK, Stamp};
use super::pattern::PathPattern;
use super::skim::{head, skim};
use super::{Conversation, Listing, Store, cannot_read, forks, packed, parallel, pattern};

pub fn logs(store: &Store, patterns: &[PathPattern], id: Option<&str>, since: Millis, cache: &mut Cache) -> Listing {
    let (format, mut warnings) = (store.layout.format, Vec::new());
    let (paths, stamps) = std::thread::scope(|scope| {
        scope.spawn(|| cache.load(store));
        let mut paths = Vec::new();
        for pattern in patterns {
            paths.extend(pattern.find(id, &mut warnings).into_iter().map(|path| (pattern, path)));
        }
        let stamps = parallel::map(&paths, parallel::cores(), |(_, path)| stamps_of(format, path));
        (paths, stamps)
    });
    let (mut conversations, mut changed) = (Vec::with_capacity(paths.len()), Vec::new());
    let mut cached = 0;
    for (&(pattern, ref path), stamps) in paths.iter().zip(stamps) {
        match stamps {
            Ok(stamps) if modified(stamps) < since => {}
            Ok(stamps) => match cache.entries.get(&*key(path)).filter(|entry| entry.stamps == stamps) {
                Some(entry) => {
                    conversations.extend(conversation(store, pattern, path, entry.about.clone(), cache));
                    cached += 1;
                }
                None => changed.push((pattern, path, stamps)),
            },
            Err(error) => warnings.extend((!pattern::is_absent(&error)).then(|| cannot_read(path, error))),
        }
    }
    if since == 0 && id.is_none() && cache.entries.len() > cached {
        let present: HashSet<_> = paths.iter().map(|(_, path)| key(path)).collect();
        cache.entries.retain(|path, _| present.contains(path.as_str()));
        cache.changed = true;
    }
    // A packed file is read whole, which takes memory and the processor.
    let is_heavy = changed.iter().any(|(_, path, _)| packed::is_packed(path));
    let threads = if is_heavy { parallel::cores() } else { parallel::READERS };
    let skimmed = parallel::map(&changed, threads, |(_, path, _)| skim(format, path, cache.entries.get(&*key(path))));
    for ((pattern, path, stamps), (about, warning)) in changed.into_iter().zip(skimmed) {
        // A file with a fault is not cached, so that its warning comes again.
        if let (Some(about), None) = (&about, &warning) {
            cache.entries.insert(key(path).into(), Entry { stamps, about: about.clone(), origin: None });
            cache.changed = true;
        }
        conversations.extend(about.and_then(|about| conversation(store, pattern, path, about, cache)));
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

/// Agents leave a conversation in two files when they compress, move or convert it. The latest stands for all.
pub fn merge_copies(latest_first: &mut Vec<Conversation>) {
    let mut places = HashMap::with_capacity(latest_first.len());
    let firsts: Vec<usize> =
        latest_first.iter().enumerate().map(|(place, it)| *places.entry(&it.id).or_insert(place)).collect();
    for (place, &first) in firsts.iter().enumerate().filter(|(place, first)| place != *first) {
        let (older, kept) = (latest_first[place].clone(), &mut latest_first[first]);
        if older.created < kept.created || kept.first_prompt.is_none() {
            kept.created = older.created.or(kept.created);
            kept.first_prompt = older.first_prompt.or(kept.first_prompt.take());
        }
        (kept.title, kept.cwd) = (kept.title.take().or(older.title), kept.cwd.take().or(older.cwd));
    }
    let mut is_first = firsts.iter().enumerate().map(|(place, first)| place == *first);
    latest_first.retain(|_| is_first.next().unwrap_or(true));
}

/// A conversation that went on in a copy is listed as that copy, which is then no fork of it.
pub fn drop_continued(conversations: &mut Vec<Conversation>) {
    // Until its first prompt the copy holds only a title, and not even a folder.
    let copies: HashSet<String> = conversations.iter().filter_map(|it| it.continued_in.clone()).collect();
    conversations.retain(|it| it.cwd.is_some() || !copies.contains(&it.id));
    let mut continued: Vec<Conversation> =
        conversations.iter().filter(|it| it.continued_in.is_some()).cloned().collect();
    continued.retain(|old| conversations.iter().any(|it| it.id != old.id && old.continued_in.as_ref() == Some(&it.id)));
    // The latest come first, so a chain of copies is followed back to its start.
    for old in &continued {
        conversations.retain(|it| it.id != old.id);
        for it in conversations.iter_mut() {
            if it.parent.as_ref() == Some(&old.id)
                && continued.iter().any(|any| any.continued_in.as_ref() == Some(&it.id))
            {
                (it.parent, it.created) = (old.parent.clone(), old.created);
            }
        }
    }
}

/// A warning for each place that holds conversations in a form that cannot be read, unless they are listed anyway.
pub fn unreadable(store: &Store, listed: &[Conversation], since: Millis) -> Vec<String> {
    let mut warnings = Vec::new();
    for place in &store.layout.unreadable {
        let pattern = PathPattern::new(store.home.clone(), place);
        let mut paths = pattern.find(None, &mut warnings);
        let ids: HashSet<&str> = listed.iter().take_while(|_| !paths.is_empty()).map(|it| it.id.as_str()).collect();
        paths.retain(|path| {
            let is_converted = pattern.id_in(path).is_some_and(|id| ids.contains(id.as_str()));
            !is_converted && Stamp::of(path).is_ok_and(|stamp| stamp.modified() >= since)
        });
        if let Some(first) = paths.iter().min() {
            let more = if paths.len() > 1 { format!(", as are {} more", paths.len() - 1) } else { String::new() };
            let cause = format!("it is in an older format of {}{more}", store.agent);
            warnings.push(format!("{}; move such files away to end this warning", cannot_read(first, cause)));
        }
    }
    warnings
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

fn conversation(
    store: &Store,
    pattern: &PathPattern,
    path: &Path,
    mut about: About,
    cache: &Cache,
) -> Option<Conversation> {
    let id = pattern.id_in(path).or(about.id.take())?;
    if let Some(parent) = about.parent.as_deref().map(Path::new).filter(|parent| parent.extension().is_some()) {
        // The store may have moved since the fork, and then its parent is found by its name.
        let beside = parent.file_name().map(|name| path.with_file_name(name));
        let id_of = |path: &Path| {
            let cached = cache.entries.get(&*key(path)).map(|entry| entry.about.clone());
            cached.or_else(|| head(store.layout.format, path))?.id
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
