//! Files that two agents of one repository have both changed.

use std::collections::BTreeSet;

use zentry_engine::text;
use zentry_wire::EntryId;
use zentry_wire::git::Overlap;

const MAX_OVERLAPS: usize = 100;

/// `repository` has each agent of the repository, with the files that it has changed.
pub fn of(id: &EntryId, repository: &[(&EntryId, &BTreeSet<String>)]) -> Vec<Overlap> {
    let Some((_, own)) = repository.iter().find(|(agent, _)| *agent == id) else { return Vec::new() };
    let others = || repository.iter().filter(|(agent, _)| *agent != id);
    let overlaps = own.iter().flat_map(|path| {
        let with = others().filter(|(_, theirs)| theirs.contains(path));
        with.map(|(agent, _)| Overlap { path: text::path(path), with: (*agent).clone() })
    });
    overlaps.take(MAX_OVERLAPS).collect()
}
