//! Tells forks from their parents, in a format where a fork is an unmarked copy.
//!
//! A copied call names the conversation that made it. But so does a conversation's own call after `/clear`, so a name
//! proves nothing until the other transcript has been seen to hold the same call.

use std::path::{Path, PathBuf};

use zentry_engine::transcript::{Digest, Format};
use zentry_wire::Millis;

use super::cache::{Cache, Origin};
use super::pattern::{self, PathPattern};
use super::skim::{head, read_tokens};
use super::{Conversation, list, log};

/// Only conversations that begin at the same moment are read whole.
pub fn find_parents(format: &Format, conversations: &mut [Conversation], cache: &mut Cache) {
    let dated = conversations.iter().enumerate().filter_map(|(place, it)| Some((it.created?, place)));
    let mut starts: Vec<(Millis, usize)> = dated.collect();
    starts.sort_unstable();
    for family in starts.chunk_by(|a, b| a.0 == b.0).filter(|family| family.len() > 1) {
        for &(_, member) in family {
            let path = &conversations[member].path;
            let Some(entry) = cache.entries.get_mut(&*list::key(path)) else { continue };
            let origin = entry.origin.get_or_insert_with(|| {
                cache.changed = true;
                let Digest { named, first_own_call, .. } = read_tokens(format, path, |_| {}).unwrap_or_default();
                Origin { named, first_own_call }
            });
            let is_kin = |id: &&String| family.iter().any(|(_, kin)| conversations[*kin].id == **id);
            if let Some(parent) = origin.named.iter().rfind(is_kin).cloned() {
                // Its first lines are its parent's, and so are their times.
                let fork = &mut conversations[member];
                fork.created = origin.first_own_call.or(Some(entry.stamps.0.modified()));
                (fork.parent, fork.updated) = (Some(parent), fork.updated.max(fork.created));
            }
        }
    }
}

/// Takes the calls that came from the conversation `named` out of the digest of the transcript at `path`.
pub fn disown(format: &Format, path: &Path, named: &str, digest: &mut Digest) {
    let created = digest.about.created;
    let mut disown_those_in = |other: &Path| {
        let held = read_tokens(format, other, |_| {}).is_ok_and(|other| digest.calls.disown(&other.calls) > 0);
        if held {
            digest.about.parent = other.file_stem().map(|id| id.to_string_lossy().into_owned());
        }
        held
    };
    if transcripts_of(named, path).iter().any(|other| disown_those_in(other)) {
        return;
    }
    // A fork of a conversation that began with `/clear` names the one before that, and not its parent.
    let Some((folder, born)) = path.parent().zip(log::born(path)) else { return };
    for other in PathPattern::new(folder.into(), "*.jsonl").find(None, &mut Vec::new()) {
        let is_elder = log::born(&other).is_some_and(|other| other < born);
        if is_elder && created.is_some() && head(format, &other).is_some_and(|other| other.created == created) {
            disown_those_in(&other);
        }
    }
}

/// Beside `path`, or else in another project's folder.
fn transcripts_of(id: &str, path: &Path) -> Vec<PathBuf> {
    if !pattern::is_plain(id) || path.file_stem().is_some_and(|own| own == id) {
        return Vec::new();
    }
    let beside = path.with_file_name(format!("{id}.jsonl"));
    match path.ancestors().nth(2).filter(|_| !beside.exists()) {
        Some(projects) => PathPattern::new(projects.into(), "*/{id}.jsonl").find(Some(id), &mut Vec::new()),
        None => vec![beside],
    }
}
