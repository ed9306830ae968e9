//! Brings a worktree's commits into its base.
//!
//! The new commits are made without touching a file or a ref, and the base then moves to them in one fast-forward.
//! So a conflict or a crash leaves no merge or rebase half done.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use zentry_engine::text;
use zentry_platform::paths;
use zentry_wire::worktree::{Integration, RemoveWorktree, Strategy};

use super::checks::unfinished;
use super::list::Listed;
use super::{as_user, hidden_edits, ignored, path_from, refusal, some_of, uncommitted, with_parent};
use crate::run::fields;
use crate::shadow::merge_failure;
use crate::{Checkout, Git};

pub(super) struct Finish<'a> {
    pub worktree: &'a Listed,
    pub all: &'a [Listed],
    /// A local branch.
    pub base: &'a str,
    /// The commit of the base as it was found, which may be a remote's branch.
    pub found_at: &'a str,
    pub tip: &'a str,
    pub request: &'a RemoveWorktree,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum FastForward {
    IfPossible,
    Never,
    Only,
}

impl Finish<'_> {
    pub fn run(&self, strategy: Strategy, notes: &mut Vec<String>) -> Result<Integration> {
        let (checkout, base) = (&self.worktree.checkout, self.base);
        if self.request.message.as_ref().is_some_and(|message| message.trim().is_empty()) {
            bail!(refusal("the message is empty; write one, or leave out --message"));
        }
        let from = checkout.commit(&format!("refs/heads/{base}"))?;
        let from = from.ok_or_else(|| refusal(format!("there is no local branch {base}; make it, or pass --base")))?;
        let Some(fork_point) = checkout.merge_base(self.tip, &from)? else {
            let is_shallow = checkout.common_dir.join("shallow").exists();
            let remedy = if is_shallow { "run `git fetch --unshallow`" } else { "pass another --base" };
            bail!(refusal(format!("it shares no history with {base}; {remedy}")));
        };
        let base_checkout = self.base_checkout()?;
        if strategy == Strategy::Squash || strategy == Strategy::Rebase && fork_point != from {
            self.check_upstream(&from)?;
        }
        let fast_forward = self.fast_forward()?;
        let to = match strategy {
            Strategy::Rebase if fork_point == from => self.tip.into(),
            Strategy::Merge if fork_point == from && fast_forward != FastForward::Never => self.tip.into(),
            Strategy::Merge if fast_forward == FastForward::Only => {
                let cause = format!("{base} has moved, and git's settings allow only fast-forwards");
                bail!(refusal(format!("{cause}; pass --rebase or --squash")));
            }
            Strategy::Merge => {
                let title = format!("Merge {} into {base}", self.name());
                let message = self.request.message.clone().unwrap_or(title);
                self.commit(&self.merge(&from, self.tip)?, &[&from, self.tip], message.into())?.text()?
            }
            Strategy::Squash => {
                let message = self.request.message.clone().map_or_else(|| self.squash_message(&from), Ok)?;
                self.commit(&self.merge(&from, self.tip)?, &[&from], message.into())?.text()?
            }
            Strategy::Rebase => self.rebase(&from)?,
        };
        if let Some(base_checkout) = base_checkout {
            self.check_local_changes(base_checkout, &from, &to)?;
        }
        let integration = Integration { strategy, commits: checkout.commits_ahead(self.tip, &from)?, from, to };
        if !self.request.dry_run {
            let advanced = self.advance(base_checkout, &integration).map(|said| {
                notes.extend((!said.is_empty()).then(|| format!("Git or a hook said: {}", text::one_line(&said, 400))));
            });
            // Git may have been killed after the move, in a hook.
            if advanced.is_err() && checkout.commit(&format!("refs/heads/{base}"))?.as_ref() != Some(&integration.to) {
                advanced?;
            }
        }
        Ok(integration)
    }

    fn name(&self) -> String {
        self.worktree.branch.clone().unwrap_or_else(|| format!("{:.10}", self.tip))
    }

    fn git(&self, arguments: &[&str]) -> Git {
        as_user(&self.worktree.checkout, arguments)
    }

    fn setting(&self, key: &str) -> Result<Option<String>> {
        self.worktree.checkout.git(["config", "--type=bool-or-str", "--get", key]).optional()
    }

    /// The base's own options outrank `merge.ff`.
    fn fast_forward(&self) -> Result<FastForward> {
        let general = self.setting("merge.ff")?.unwrap_or_default();
        let own = self.setting(&format!("branch.{}.mergeOptions", self.base))?.unwrap_or_default();
        let chosen = own.split_whitespace().rev().chain([general.as_str()]).find_map(|word| match word {
            "--ff" => Some(FastForward::IfPossible),
            "--no-ff" | "false" => Some(FastForward::Never),
            "--ff-only" | "only" => Some(FastForward::Only),
            _ => None,
        });
        Ok(chosen.unwrap_or(FastForward::IfPossible))
    }

    fn base_checkout(&self) -> Result<Option<&Checkout>> {
        let base = self.base;
        for Listed { checkout, branch, is_missing, .. } in self.all {
            let path = paths::short(&checkout.root);
            // Git lists such a checkout as detached, but it goes back to the branch afterwards.
            let returns_to_base =
                ["rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"].iter().any(|name| {
                    let head = fs::read_to_string(checkout.git_dir.join(name)).unwrap_or_default();
                    head.trim().trim_start_matches("refs/heads/") == base
                });
            if returns_to_base {
                bail!(refusal(format!("{base} is being rebased or bisected in {path}; complete or abort that")));
            }
            match branch.as_deref() == Some(base) {
                true if *is_missing => {
                    let remedy = match checkout.is_linked() {
                        true => "bring it back, or run `zentry worktree rm` on it",
                        false => "name the main checkout with `git config core.worktree PATH`",
                    };
                    bail!(refusal(format!("{base} is checked out in {path}, which is missing; {remedy}")))
                }
                true => {
                    let refuse = |what| Err(refusal(format!("in {path}, {what}")));
                    return unfinished(&checkout.git_dir).map_or(Ok(Some(checkout)), refuse);
                }
                false => {}
            }
        }
        Ok(None)
    }

    /// Commits that the worktree got from upstream must not be rewritten as its own.
    fn check_upstream(&self, from: &str) -> Result<()> {
        let (checkout, base) = (&self.worktree.checkout, self.base);
        let upstream = checkout.resolve(&format!("{base}@{{upstream}}"))?.map(|upstream| upstream.commit);
        for upstream in upstream.as_deref().into_iter().chain([self.found_at]) {
            if let Some(shared) = checkout.merge_base(self.tip, upstream)?
                && checkout.commits_ahead(&shared, from)? > 0
            {
                bail!(refusal(format!("it has commits from upstream that {base} lacks; pull {base} first")));
            }
        }
        Ok(())
    }

    /// Returns the merged tree.
    fn merge(&self, ours: &str, theirs: &str) -> Result<String> {
        let merge = self.git(&["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages"]);
        let output = merge.args([ours, theirs]).answer()?;
        let mut names = fields(&output.stdout);
        match (output.code, names.next()) {
            (Some(0), Some(tree)) => Ok(String::from_utf8_lossy(tree).into()),
            (Some(1), Some(_)) => {
                let (base, paths) = (self.base, names.map(path_from).collect::<Vec<_>>());
                let topic = format!("it conflicts with {base}");
                bail!(refusal(format!("{}; merge {base} into it first", some_of(&topic, &paths).unwrap_or(topic))))
            }
            _ => Err(merge_failure(&output)),
        }
    }

    fn commit(&self, tree: &str, parents: &[&str], message: Vec<u8>) -> Result<Git> {
        if self.git(&["var", "GIT_COMMITTER_IDENT"]).answer()?.code != Some(0) {
            bail!(refusal("it needs a new commit, and git does not know who you are; set user.name and user.email"));
        }
        let is_signed = !self.request.dry_run && self.setting("commit.gpgSign")?.as_deref() == Some("true");
        let parents = parents.iter().flat_map(|parent| ["-p", *parent]);
        let message = [message.trim_ascii_end(), b"\n"].concat();
        Ok(self.git(&["commit-tree", tree]).args(parents).args(is_signed.then_some("-S")).input(message))
    }

    fn squash_message(&self, from: &str) -> Result<String> {
        let range = format!("{from}..{}", self.tip);
        let log = self.worktree.checkout.git(["log", "--reverse", "--no-merges", "-z", "--format=%B", &range, "--"]);
        let log = log.text()?;
        Ok(match log.split_terminator('\0').map(str::trim).collect::<Vec<_>>()[..] {
            [only] => only.into(),
            ref several => several.iter().fold(format!("Squash {}", self.name()), |all, it| format!("{all}\n\n* {it}")),
        })
    }

    fn rebase(&self, from: &str) -> Result<String> {
        let checkout = &self.worktree.checkout;
        let tree_of = |commit: &str| checkout.git(["rev-parse", &format!("{commit}^{{tree}}")]).text();
        let merged = self.merge(from, self.tip)?;
        let range = format!("{from}..{}", self.tip);
        let mut head = from.to_owned();
        for commit in
            checkout.git(["rev-list", "--reverse", "--topo-order", "--no-merges", &range, "--"]).text()?.lines()
        {
            let parent = format!("{commit}^");
            let tree = self.merge(&with_parent(|arguments| checkout.git(arguments), &head, &parent)?, commit)?;
            // As git does, drop one whose change the base has, and keep one that was empty to begin with.
            if tree == tree_of(&head)? && tree_of(commit)? != tree_of(&parent)? {
                continue;
            }
            let details =
                checkout.git(["log", "-1", "--date=raw", "--format=%an%n%ae%n%ad%n%B", commit, "--"]).bytes()?;
            let mut details = details.splitn(4, |byte| *byte == b'\n');
            let author: Vec<PathBuf> = details.by_ref().take(3).map(path_from).collect();
            let copy = self.commit(&tree, &[&head], details.next().context("git log printed too little")?.into())?;
            let variables = ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE"].into_iter().zip(author);
            head = variables.fold(copy, |git, (name, value)| git.env(name, value)).text()?;
        }
        if tree_of(&head)? != merged {
            bail!(refusal("a rebase would drop changes made in its merge commits; merge or squash instead"));
        }
        Ok(head)
    }

    fn check_local_changes(&self, base_checkout: &Checkout, from: &str, to: &str) -> Result<()> {
        let changed = base_checkout.git(["diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to]).bytes()?;
        let changed: HashSet<PathBuf> = fields(&changed).map(path_from).collect();
        let mut local = uncommitted(|status| as_user(base_checkout, status))?;
        local.extend(hidden_edits(base_checkout, |arguments| as_user(base_checkout, arguments))?);
        // A folder may take a file's place, or a file a folder's.
        let folders: HashSet<&Path> = changed.iter().flat_map(|path| path.ancestors()).collect();
        local.retain(|path| folders.contains(&**path) || path.ancestors().any(|it| changed.contains(it)));
        let ignored: HashSet<PathBuf> = ignored(base_checkout)?.into_iter().collect();
        let is_ignored = |path: &&PathBuf| path.ancestors().any(|it| ignored.contains(it));
        local.extend(changed.iter().filter(is_ignored).filter(|path| base_checkout.root.join(path).exists()).cloned());
        let topic = format!("it would overwrite uncommitted changes in {}", paths::short(&base_checkout.root));
        some_of(&topic, &local).map_or(Ok(()), |it| Err(refusal(format!("{it}; commit, stash or move those"))))
    }

    /// Returns what was printed as an error although the base has moved, as by a `post-merge` hook.
    fn advance(&self, base_checkout: Option<&Checkout>, Integration { from, to, .. }: &Integration) -> Result<String> {
        let (base, reason) = (self.base, format!("zentry: finish {}", self.name()));
        let Some(checkout) = base_checkout else {
            return self.git(&["update-ref", "-m", &reason, &format!("refs/heads/{base}"), to, from]).text();
        };
        if checkout.head()?.branch.as_deref() != Some(base) {
            bail!(refusal(format!("{} has just left {base}; try again", paths::short(&checkout.root))));
        }
        let merge = ["merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", to];
        let path = paths::short(&checkout.root);
        let output = as_user(checkout, &merge).env("GIT_REFLOG_ACTION", reason).answer().map_err(|error| {
            let remedy = "remove its index.lock, stash those, and finish again";
            anyhow!("{error:#}. No commit is lost, but some of the files may have reached {path}; {remedy}")
        })?;
        ensure!(output.code == Some(0), refusal(format!("git cannot update {path}: {}", output.stderr)));
        Ok(output.stderr)
    }
}
