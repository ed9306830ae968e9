//! Keeps from `git gc` what only a worktree holds, while git does not list it.

use std::collections::BTreeSet;

use anyhow::Result;

use super::commit_as_zentry;
use crate::Checkout;

/// A commit that leads to its HEAD, the commits in its logs and its own refs, and what it has staged.
pub(super) fn commit(worktree: &Checkout, branch: Option<&str>, head: Option<&str>) -> Result<Option<String>> {
    let own_refs = worktree.git(["for-each-ref", "--format=%(objecttype) %(objectname)", "refs/worktree"]).text()?;
    let own_refs = own_refs.lines().filter_map(|line| line.strip_prefix("commit "));
    let mut commits: BTreeSet<String> = own_refs.chain(head).map(String::from).collect();
    for reference in branch.map(|name| format!("refs/heads/{name}")).into_iter().chain(["HEAD".into()]) {
        commits.extend(worktree.reflog(&reference)?.into_iter().map(|entry| entry.commit));
    }
    if commits.len() > 1 {
        let tips = worktree.git(["merge-base", "--independent"]).args(&commits).text()?;
        commits = tips.lines().map(String::from).collect();
    }
    let staged = ["rev-list", "--objects", "--no-object-names", "--single-worktree", "--indexed-objects"];
    let staged = worktree.git(staged).args(head.map(|head| format!("^{head}^{{tree}}"))).bytes()?;
    if staged.is_empty() && commits.len() <= 1 {
        return Ok(commits.pop_first());
    }
    let objects = worktree.git(["cat-file", "--batch-check=%(objecttype) %(objectname)"]).input(staged).text()?;
    let entry = |(kind, id): (&str, &str)| {
        let mode = if kind == "tree" { "040000" } else { "100644" };
        format!("{mode} {kind} {id}\t{id}\n")
    };
    let entries: String = objects.lines().filter_map(|line| line.split_once(' ')).map(entry).collect();
    let tree = worktree.git(["mktree"]).input(entries).text()?;
    let commit = worktree.git(["commit-tree", "-m", "What a worktree in Zentry's trash needs", &tree]);
    commit_as_zentry(commit.args(commits.iter().flat_map(|parent| ["-p", parent.as_str()]))).map(Some)
}
