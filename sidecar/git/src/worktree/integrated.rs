//! Whether a worktree's commits have reached its base, also under other ids after a squash or a rebase.

use anyhow::Result;

use super::list::Listed;
use super::path_from;
use crate::run::fields;
use crate::{Base, Shadow};

/// How many of the base's commits are tried as the one that brought the branch in.
const MAX_CANDIDATES: usize = 100;
/// How many of the branch's last commits are tried as the last that the base got.
const MAX_STEPS: &str = "--max-count=30";

/// `None` if it has no base, and commits that no other branch has.
pub(super) fn check(shadow: &Shadow, listed: &Listed, base: Option<&Base>) -> Result<Option<bool>> {
    let Some(tip) = &listed.commit else { return Ok(Some(true)) };
    let Some(base) = base else {
        let containing = ["for-each-ref", "--format=%(refname)", "--contains", tip, "refs/heads", "refs/remotes"];
        let is_own = |name: &str| listed.branch.as_ref().is_some_and(|own| name.ends_with(&format!("/{own}")));
        return Ok(shadow.checkout.git(containing).text()?.lines().any(|name| !is_own(name)).then_some(true));
    };
    // A pull request lands upstream, and a local merge on the local branch.
    let mut commits = vec![base.commit.clone()];
    for name in [format!("refs/heads/{}", base.branch()), format!("{}@{{upstream}}", base.branch())] {
        let is_own = listed.branch.as_deref() == Some(base.branch());
        let commit = shadow.checkout.commit(&name).ok().flatten();
        commits.extend(commit.filter(|commit| !is_own && *commit != base.commit));
    }
    for commit in commits {
        if is_in(shadow, tip, &commit)? {
            return Ok(Some(true));
        }
    }
    Ok(Some(false))
}

fn is_in(shadow: &Shadow, tip: &str, base: &str) -> Result<bool> {
    let Some(fork_point) = shadow.checkout.merge_base(tip, base)? else { return Ok(false) };
    if fork_point == tip {
        return Ok(true);
    }
    let changed = shadow.git(["diff-tree", "-r", "-z", "--name-only", &fork_point, tip]).bytes()?;
    // Commits that cancel out would pass for integrated anywhere.
    if changed.is_empty() {
        return Ok(false);
    }
    // The base may have changed the same lines again since, so its earlier commits are tried too.
    let touching = shadow.checkout.git(["rev-list", "--reverse", &format!("{fork_point}..{base}"), "--"]);
    let touching = touching.args(fields(&changed).take(500).map(path_from)).text()?;
    for commit in [base].into_iter().chain(touching.lines().take(MAX_CANDIDATES)) {
        if contains(shadow, commit, tip)? && !has_later_work(shadow, tip, commit, base)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn tree_of(shadow: &Shadow, commit: &str) -> Result<String> {
    shadow.git(["rev-parse", &format!("{commit}^{{tree}}")]).text()
}

/// Merging `other` into `commit` would change nothing.
fn contains(shadow: &Shadow, commit: &str, other: &str) -> Result<bool> {
    let merge = shadow.merge(commit, other)?;
    Ok(merge.clean && merge.tree == tree_of(shadow, commit)?)
}

/// A commit made after the squash may only take something back, which a merge from the fork point cannot see.
/// `found` is the commit of the base that seems to hold the whole branch.
fn has_later_work(shadow: &Shadow, tip: &str, found: &str, base: &str) -> Result<bool> {
    let own = ["rev-list", "--first-parent", "--skip=1", MAX_STEPS, &format!("{found}..{tip}"), "--"];
    for step in shadow.checkout.git(own).text()?.lines() {
        let changes = |commit: &str| -> Result<bool> {
            let merge =
                shadow.git(["merge-tree", "--write-tree", &format!("--merge-base={step}"), commit, tip]).run()?;
            Ok(merge.code == Some(0) && merge.stdout.trim_ascii_end() != tree_of(shadow, commit)?.as_bytes())
        };
        // After a rebase, what was taken back may have reached the base later than `found`.
        if changes(found)? || found != base && changes(base)? && !contains(shadow, found, step)? {
            return Ok(true);
        }
    }
    Ok(false)
}
