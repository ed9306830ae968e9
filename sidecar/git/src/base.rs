//! Finds the branch that another was made from, by what git has recorded. No name is assumed.

use std::fs;

use anyhow::Result;

use crate::Checkout;

/// Keys under `branch.NAME` in which a tool or the user names the base.
const BASE_KEYS: [&str; 2] = ["zentry-base", "gh-merge-base"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Base {
    /// Such as `develop` or `origin/develop`.
    pub name: String,
    /// Such as `refs/heads/develop`.
    pub reference: String,
    pub commit: String,
}

impl Base {
    /// The name without its remote: `develop` for `origin/develop`.
    pub fn branch(&self) -> &str {
        match self.name.split_once('/') {
            Some((_, branch)) if self.reference.starts_with("refs/remotes/") => branch,
            _ => &self.name,
        }
    }
}

pub(crate) struct ReflogEntry {
    pub commit: String,
    pub time: u64,
    pub message: String,
}

impl ReflogEntry {
    /// The branches left and entered, if this entry is a switch.
    pub fn switch(&self) -> Option<(&str, &str)> {
        self.message.strip_prefix("checkout: moving from ")?.split_once(" to ")
    }
}

impl Checkout {
    /// The first of: the base named in the configuration, the branch it was created from, the remote's default
    /// branch, and its upstream. The default branch itself has only its upstream.
    pub fn base(&self, branch: &str) -> Result<Option<Base>> {
        let setting = |key| self.git(["config", "--get", &format!("branch.{branch}.{key}")]).optional();
        let other = |base: &Base| base.branch() != branch;
        for key in BASE_KEYS {
            if let Some(name) = setting(key)?
                && let Some(base) = self.resolve(&name)?.filter(other)
            {
                return Ok(Some(base));
            }
        }
        let remote = setting("remote")?.filter(|remote| remote != ".");
        let mut default = self.resolve(&format!("refs/remotes/{}/HEAD", remote.as_deref().unwrap_or("origin")))?;
        // A bare clone logs no branch's creation, and its own HEAD names the remote's default branch.
        if default.is_none() && self.git(["config", "--type=bool", "core.bare"]).optional()?.as_deref() == Some("true")
        {
            default = self.resolve("main-worktree/HEAD")?;
        }
        if default.as_ref().is_none_or(other)
            && let Some(base) = self.created_from(branch)?.filter(other).or(default)
        {
            return Ok(Some(base));
        }
        self.resolve(&format!("{branch}@{{upstream}}"))
    }

    /// The commit that a linked worktree was made at, and when, in seconds since 1970.
    pub fn created(&self) -> Result<Option<(String, u64)>> {
        let first = self.reflog("HEAD")?.into_iter().next().filter(|_| self.is_linked());
        Ok(first.map(|entry| (entry.commit, entry.time)))
    }

    /// `None` unless the name is that of a local or remote branch.
    pub(crate) fn resolve(&self, name: &str) -> Result<Option<Base>> {
        let found = self.git(["rev-parse", "--quiet", "--verify", "--symbolic-full-name", "--end-of-options", name]);
        let found = found.answer()?;
        // Git gives no full name for one that a tag has too.
        if found.code == Some(0) && found.stdout.is_empty() && !name.starts_with("refs/") {
            return self.resolve(&format!("refs/heads/{name}"));
        }
        let reference = String::from_utf8_lossy(&found.stdout).trim_end().to_owned();
        let Some(name) = reference.strip_prefix("refs/heads/").or(reference.strip_prefix("refs/remotes/")) else {
            return Ok(None);
        };
        let name = name.to_owned();
        Ok(self.commit(&reference)?.map(|commit| Base { name, reference, commit }))
    }

    fn created_from(&self, branch: &str) -> Result<Option<Base>> {
        let log = self.reflog(&format!("refs/heads/{branch}"))?;
        let Some(first) = log.first() else { return Ok(None) };
        let start = first.message.strip_prefix("branch: Created from ");
        match start.map(|start| start.trim_end_matches("^{commit}").trim_end_matches("^0")) {
            None => Ok(None),
            Some("HEAD" | "@") => self.checked_out_at(first, branch),
            Some(id) if first.commit.starts_with(id) => self.checked_out_at(first, branch),
            Some(name) => self.resolve(name),
        }
    }

    /// Git notes only "HEAD" as the start of most branches. The checkouts' own logs tell which branch that was.
    fn checked_out_at(&self, creation: &ReflogEntry, branch: &str) -> Result<Option<Base>> {
        let linked = fs::read_dir(self.common_dir.join("worktrees")).into_iter().flatten().flatten();
        let linked = linked.map(|entry| format!("worktrees/{}/HEAD", entry.file_name().to_string_lossy()));
        let mut logs = Vec::new();
        for head in ["main-worktree/HEAD".to_owned()].into_iter().chain(linked) {
            logs.push((self.reflog(&head)?, head));
        }
        // Worktrees made from one commit are all at that commit, and the oldest is the one that they came from.
        logs[1..].sort_by_key(|(log, _)| log.first().map(|entry| entry.time));
        let switches = logs.iter().flat_map(|(log, _)| log).filter(|entry| entry.time.abs_diff(creation.time) <= 1);
        if let Some((from, _)) = switches.filter_map(ReflogEntry::switch).find(|(_, to)| *to == branch) {
            return self.resolve(&format!("refs/heads/{from}"));
        }
        for (log, head) in &logs {
            // Logs count whole seconds, so any entry of the same second may have been the latest.
            let earliest = log.iter().rposition(|entry| entry.time < creation.time).unwrap_or(0);
            let latest = |entry: &ReflogEntry| entry.time <= creation.time && entry.commit == creation.commit;
            let Some(at) = log.iter().rposition(latest).filter(|at| *at >= earliest) else { continue };
            let name = match log[at + 1..].iter().find_map(ReflogEntry::switch) {
                Some((from, _)) => format!("refs/heads/{from}"),
                None => head.clone(),
            };
            if let Some(base) = self.resolve(&name)?
                && base.name != branch
                && !self.made_alongside(&base, creation, head)?
            {
                return Ok(Some(base));
            }
        }
        Ok(None)
    }

    /// Whether a worktree's branch was itself made at that commit, and so is a sibling and not the base.
    fn made_alongside(&self, candidate: &Base, creation: &ReflogEntry, head: &str) -> Result<bool> {
        Ok(head.starts_with("worktrees/")
            && self.reflog(&candidate.reference)?.first().is_some_and(|first| first.commit == creation.commit))
    }

    /// Oldest first. A ref that does not exist has an empty log.
    pub(crate) fn reflog(&self, reference: &str) -> Result<Vec<ReflogEntry>> {
        let format = ["--date=unix", "--format=%H %gd %gs", "--end-of-options", reference, "--"];
        let output = self.git(["log", "--walk-reflogs", "--no-patch"]).args(format).answer()?;
        let entry = |line: &str| {
            let (commit, rest) = line.split_once(' ')?;
            let (time, message) = rest.split_once("@{")?.1.split_once('}')?;
            Some(ReflogEntry { commit: commit.into(), time: time.parse().ok()?, message: message.trim().into() })
        };
        Ok(String::from_utf8_lossy(&output.stdout).lines().rev().filter_map(entry).collect())
    }
}
