//! What git has said of each agent's checkout.

use std::collections::{BTreeMap, BTreeSet};

use zentry_engine::text;
use zentry_wire::git::{GitStatus, Overlap};
use zentry_wire::plugin::{RowGit, RowOverlap};
use zentry_wire::{Entry, EntryId};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Checkouts(pub BTreeMap<EntryId, (GitStatus, Vec<Overlap>)>);

impl Checkouts {
    pub(super) fn describe(&self, mut entry: Entry) -> Entry {
        if let Some((status, overlaps)) = self.0.get(&entry.id).filter(|_| entry.agent.is_some()) {
            entry.project = Some(status.repository.clone());
            (entry.git, entry.overlaps) = (Some(status.clone()), overlaps.clone());
        }
        entry
    }
}

pub(super) fn row(entry: &Entry) -> Option<RowGit> {
    let git = entry.git.as_ref()?;
    let [ahead, behind, files, added, removed] =
        [git.ahead, git.behind, git.files, git.added, git.removed].map(Option::unwrap_or_default);
    let overlap = entry.overlaps.first().map(|first| RowOverlap {
        file: text::file_name(&first.path).into(),
        more: BTreeSet::from_iter(entry.overlaps.iter().map(|overlap| &overlap.path)).len() - 1,
        with: first.with.to_string(),
    });
    Some(RowGit {
        branch: git.branch.as_deref().or(git.worktree.as_deref().map(text::file_name)).unwrap_or_default().into(),
        worktree: git.worktree.is_some(),
        ahead,
        behind,
        files,
        added,
        removed,
        conflicts_with: git.base.clone().filter(|_| git.conflicts == Some(true)),
        pr: git.pr.as_ref().map(|pr| pr.number),
        overlap,
    })
}
