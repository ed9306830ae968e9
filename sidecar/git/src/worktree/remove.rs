//! Checks a worktree, finishes it if asked to, checks it again, and moves it to the trash.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use zentry_platform::paths;
use zentry_wire::worktree::{RemoveWorktree, RemovedWorktree, Strategy};
use zentry_wire::{Code, Error};

use super::checks::{self, Occupants};
use super::finish::Finish;
use super::list::{Listed, listed, real, repository_at};
use super::trash::Removal;
use super::{Folders, ignored, integrated, lock_repository, refusal};
use crate::{Base, Checkout, Shadow};

/// Git makes a new worktree's branch just before the worktree.
const SECONDS_APART: u64 = 5;

/// `near` is a folder in the same repository, by which a worktree that has gone from `path` is still found.
pub fn remove(
    folders: &Folders,
    path: &Path,
    near: &Path,
    request: &RemoveWorktree,
    occupants: &Occupants,
) -> Result<RemovedWorktree> {
    let path = real(path);
    let shown = paths::short(&path);
    if !request.dry_run {
        folders.trash.mend(&path);
    }
    let existing = path.ancestors().find(|folder| folder.exists()).unwrap_or(near);
    let own = if path.join(".git").exists() { repository_at(&path)? } else { None };
    let nearby = [near, existing].into_iter().filter_map(|folder| repository_at(folder).ok()?);
    let lists_it = |it: &PathBuf| listed(it).is_ok_and(|all| all.iter().any(|it| it.checkout.root == path));
    let Some(common_dir) = own.into_iter().chain(nearby).find(lists_it) else {
        let is_unlisted = path.join(".git").is_file();
        let remedy =
            if is_unlisted { "if it was moved, run `git worktree repair` in it" } else { "see `zentry worktree ls`" };
        let message = format!("{shown} is not the top of a worktree that git lists; {remedy}");
        bail!(Error::new(Code::WorktreeNotFound, message));
    };
    let _lock = lock_repository(&common_dir);
    let mut removed = RemovedWorktree { path: path.display().to_string(), ..RemovedWorktree::default() };
    let job = Job { folders, path: &path, common_dir: &common_dir, request, occupants };
    job.run(&mut removed).map_err(|error| {
        let code = error.downcast_ref::<Error>().map_or(Code::WorktreeFailed, |error| error.code);
        let outcome = match (&removed.integration, &removed.base) {
            (Some(_), Some(base)) if !request.dry_run => format!("{shown} is now in {base}, but is not removed"),
            _ if request.finish.is_some() => format!("{shown} is not finished"),
            _ => format!("{shown} is not removed"),
        };
        Error::new(code, format!("{outcome}: {error:#}"))
    })?;
    Ok(removed)
}

struct Job<'a> {
    folders: &'a Folders,
    path: &'a Path,
    common_dir: &'a Path,
    request: &'a RemoveWorktree,
    occupants: &'a Occupants,
}

impl Job<'_> {
    fn run(&self, removed: &mut RemovedWorktree) -> Result<()> {
        let (request, all) = (self.request, listed(self.common_dir)?);
        let it = self.find(&all)?;
        // Refs can be asked about even when the folder has gone.
        let checkout =
            Checkout { root: if it.is_missing { self.common_dir } else { self.path }.into(), ..it.checkout.clone() };
        let mut reasons = self.reasons(it, &all)?;
        let base = self.base(&checkout, it)?;
        removed.branch.clone_from(&it.branch);
        removed.missing = it.is_missing;
        removed.base =
            base.as_ref().map(|base| if request.finish.is_some() { base.branch() } else { &base.name }.into());
        let mut is_integrated = {
            let shadow = Shadow::open(&self.folders.store, &checkout)?;
            integrated::check(&shadow, it, base.as_ref())? == Some(true)
        };
        match (&base, request.finish) {
            (_, Some(_)) if is_integrated => removed.notes.push("Nothing is merged: it is integrated already.".into()),
            _ if is_integrated => {}
            (_, Some(_)) if it.is_missing => reasons.push("its folder is missing; merge its branch with git".into()),
            (Some(base), Some(_)) if !it.is_own(base) => {}
            (_, Some(_)) => reasons.push("the branch that it was made from is not known; pass --base".into()),
            // Nothing is lost with a folder that has gone already, as long as its branch stays.
            (_, None) if request.force || it.is_missing && it.branch.is_some() => {}
            (Some(base), None) => {
                reasons.push(format!(
                    "it has commits that are not integrated into {}; finish it, or pass --force",
                    base.name
                ));
            }
            (None, None) if integrated::is_on_another_branch(&checkout, it)? => {}
            (None, None) => reasons.push(
                "it has commits that no other branch has, and its base is not known; pass --base or --force".into(),
            ),
        }
        refuse_for(reasons)?;
        let dependants = it.branch.as_ref().map_or(Ok(Vec::new()), |branch| dependants(&checkout, branch, &all))?;

        if let (false, Some(strategy), Some(base), Some(tip)) = (is_integrated, request.finish, &base, &it.commit) {
            let finish = Finish { worktree: it, all: &all, base: base.branch(), found_at: &base.commit, tip, request };
            removed.integration = Some(finish.run(strategy, &mut removed.notes)?);
            is_integrated = true;
            if !request.dry_run {
                // Hooks have run, and time has passed.
                let all = listed(self.common_dir)?;
                refuse_for(self.reasons(self.find(&all)?, &all)?)?;
            }
        }
        if let Some(branch) = &it.branch {
            // This worktree's log may be all that tells their base.
            for other in dependants.iter().filter(|other| **other != branch.as_str() && !request.dry_run) {
                checkout.git(["config", "--local", "--", &format!("branch.{other}.zentry-base"), branch]).bytes()?;
            }
            let kept = match (is_integrated, &base) {
                (false, Some(_)) => Some("it is not integrated"),
                (false, None) => Some("its base is not known"),
                _ if !dependants.is_empty() => Some("another worktree is on it, or was made from it"),
                _ if !is_made_together(&checkout, branch)? => {
                    Some("git's logs do not show that it was made with this worktree")
                }
                _ => None,
            };
            removed.branch_deleted = kept.is_none();
            removed.notes.extend(kept.map(|reason| format!("The branch {branch} stays: {reason}.")));
        }
        if !it.is_missing {
            removed.ignored = ignored(&checkout)?.iter().map(|path| path.display().to_string()).collect();
        }
        if !request.dry_run {
            let base = base.map(|base| base.name);
            let removal =
                Removal { worktree: it, base, deletes_branch: removed.branch_deleted, must_be_clean: !request.force };
            removed.trash = self.folders.trash.put(removal)?.map(|files| files.display().to_string());
        }
        Ok(())
    }

    fn find<'a>(&self, all: &'a [Listed]) -> Result<&'a Listed> {
        let it = all.iter().find(|it| it.checkout.root == self.path).context("git no longer lists it")?;
        if !it.checkout.is_linked() {
            bail!(refusal("it is a repository's own checkout, not a linked worktree"));
        }
        if !it.is_missing && Checkout::find(self.path)?.as_ref() != Some(&it.checkout) {
            bail!(refusal("its .git no longer leads to this repository; run `git worktree repair`"));
        }
        Ok(it)
    }

    fn reasons(&self, it: &Listed, all: &[Listed]) -> Result<Vec<String>> {
        let unsaved = if self.request.force { Vec::new() } else { checks::unsaved_work(it)? };
        Ok([unsaved, checks::obstacles(it, all, self.occupants)?].concat())
    }

    fn base(&self, checkout: &Checkout, it: &Listed) -> Result<Option<Base>> {
        let Some(name) = &self.request.base else {
            let base = it.branch.as_deref().map(|branch| checkout.base(branch)).transpose()?.flatten();
            return Ok(base.filter(|base| !it.is_own(base)));
        };
        let base = checkout.resolve(name)?.filter(|base| it.branch.as_ref() != Some(&base.name));
        base.map(Some).ok_or_else(|| refusal(format!("`{name}` is not another branch; see `git branch --all`")))
    }
}

fn refuse_for(reasons: Vec<String>) -> Result<()> {
    match &reasons[..] {
        [] => Ok(()),
        [only] => Err(refusal(only)),
        _ => {
            Err(refusal(reasons.iter().fold(format!("{} reasons", reasons.len()), |all, it| format!("{all}\n- {it}"))))
        }
    }
}

/// Only a branch that was made for the worktree goes with it.
fn is_made_together(checkout: &Checkout, branch: &str) -> Result<bool> {
    let (head, own) = (checkout.reflog("HEAD")?, checkout.reflog(&format!("refs/heads/{branch}"))?);
    let began_on_it = head.iter().find_map(|entry| entry.switch()).is_none_or(|(first, _)| first == branch);
    let made_together = head.first().zip(own.first()).is_some_and(|(worktree, made)| {
        let is_creation = made.message.starts_with("branch: Created from");
        is_creation && made.commit == worktree.commit && made.time.abs_diff(worktree.time) <= SECONDS_APART
    });
    Ok(began_on_it && made_together)
}

/// The other worktrees' branches that are this one, or were made from it.
fn dependants<'a>(checkout: &Checkout, branch: &str, all: &'a [Listed]) -> Result<Vec<&'a str>> {
    let mut found = Vec::new();
    for other in all.iter().filter(|other| other.checkout.git_dir != checkout.git_dir) {
        let Some(other) = other.branch.as_deref() else { continue };
        if other == branch || checkout.base(other)?.is_some_and(|base| base.name == branch) {
            found.push(other);
        }
    }
    Ok(found)
}

/// What a removal does, a sentence to a line.
pub fn summary(removed: &RemovedWorktree) -> Vec<String> {
    let integration = removed.integration.as_ref().zip(removed.base.as_ref()).map(|(it, base)| {
        let verb = match it.strategy {
            Strategy::Merge => "Merge",
            Strategy::Squash => "Squash",
            Strategy::Rebase => "Rebase",
        };
        let plural = if it.commits == 1 { "" } else { "s" };
        format!("{verb} {} commit{plural} into {base}, from {:.10}.", it.commits, it.from)
    });
    let path = paths::short(Path::new(&removed.path));
    let moved = match removed.missing {
        true => format!(
            "Have git forget {path}, which is missing. If you moved it, keep it: run `git worktree repair` in it."
        ),
        false => format!("Move {path} to the trash."),
    };
    let ignored = crate::note("Its ignored files go with it", &removed.ignored);
    let branch =
        removed.branch.as_ref().filter(|_| removed.branch_deleted).map(|it| format!("Delete the branch {it}."));
    [integration, Some(moved), ignored, branch].into_iter().flatten().chain(removed.notes.iter().cloned()).collect()
}
