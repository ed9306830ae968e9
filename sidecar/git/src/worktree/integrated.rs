//! Whether a worktree's commits have reached its base, also under other ids after a squash or a rebase.

use anyhow::Result;

use super::list::Listed;
use super::{path_from, with_parent};
use crate::run::fields;
use crate::{Base, Checkout, Shadow};

/// How many of the base's commits are tried as the one that brought the branch in.
const MAX_CANDIDATES: usize = 100;
/// How many of the branch's last commits are tried as the last that the base got.
const MAX_STEPS: &str = "--max-count=30";

/// `None` if it has no base, unless the branch of the repository's own checkout has it all.
pub(super) fn check(shadow: &Shadow, listed: &Listed, base: Option<&Base>) -> Result<Option<bool>> {
    let Some(tip) = &listed.commit else { return Ok(Some(true)) };
    let Some(base) = base else {
        let Some(main) = shadow.checkout.resolve("main-worktree/HEAD")? else { return Ok(None) };
        return Ok((!listed.is_own(&main) && is_in(shadow, tip, &main.commit)?).then_some(true));
    };
    // A pull request lands upstream, and a local merge on the local branch.
    let mut commits = vec![base.commit.clone()];
    for name in [format!("refs/heads/{}", base.branch()), format!("{}@{{upstream}}", base.branch())] {
        let other = shadow.checkout.resolve(&name)?.filter(|other| !listed.is_own(other));
        commits.extend(other.map(|other| other.commit).filter(|commit| *commit != base.commit));
    }
    for commit in commits {
        if is_in(shadow, tip, &commit)? {
            return Ok(Some(true));
        }
    }
    Ok(Some(false))
}

/// Its own copy on a remote does not count.
pub(super) fn is_on_another_branch(checkout: &Checkout, listed: &Listed) -> Result<bool> {
    let containing = checkout.git(["for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes", "--contains"]);
    let is_own = |name: &str| listed.branch.as_ref().is_some_and(|own| name.ends_with(&format!("/{own}")));
    Ok(containing.args(&listed.commit).text()?.lines().any(|name| !is_own(name)))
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
    let Some(merge) = shadow.merge(commit, other)? else { return Ok(false) };
    Ok(merge.clean && merge.tree == tree_of(shadow, commit)?)
}

/// A commit made after the squash may only take something back, which a merge from the fork point cannot see.
/// `found` is the commit of the base that seems to hold the whole branch.
fn has_later_work(shadow: &Shadow, tip: &str, found: &str, base: &str) -> Result<bool> {
    let own = ["rev-list", "--first-parent", "--skip=1", MAX_STEPS, &format!("{found}..{tip}"), "--"];
    for step in shadow.checkout.git(own).text()?.lines() {
        let changes = |commit: &str| -> Result<bool> {
            let ours = with_parent(|arguments| shadow.git(arguments), commit, step)?;
            let Some(merge) = shadow.merge(&ours, tip)? else { return Ok(true) };
            Ok(merge.clean && merge.tree != tree_of(shadow, commit)?)
        };
        // After a rebase, what was taken back may have reached the base later than `found`.
        if changes(found)? || found != base && changes(base)? && !contains(shadow, found, step)? {
            return Ok(true);
        }
    }
    Ok(false)
}
