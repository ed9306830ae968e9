//! The reasons not to remove a worktree, each with its remedy.

use std::fs;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use zentry_engine::manifest::Catalog;
use zentry_platform::{os, paths};
use zentry_wire::Entry;

use super::list::{Listed, agents_in};
use super::{as_user, bare, hidden_edits, path_from, some_of, uncommitted};
use crate::Checkout;
use crate::run::fields;

const UNFINISHED: [(&str, &str); 8] = [
    ("rebase-apply/applying", "`git am` is under way"),
    ("rebase-merge", "a rebase is under way"),
    ("rebase-apply", "a rebase is under way"),
    ("MERGE_HEAD", "a merge is under way"),
    ("CHERRY_PICK_HEAD", "a cherry-pick is under way"),
    ("REVERT_HEAD", "a revert is under way"),
    ("sequencer", "a series of cherry-picks or reverts is under way"),
    ("BISECT_LOG", "a bisection is under way"),
];

/// What the process table cannot tell of who is in a worktree.
pub struct Occupants {
    /// An agent may work in a worktree although its process is elsewhere.
    pub entries: Vec<Entry>,
    /// The processes on this terminal are about to be closed, and do not count. Nor do their descendants.
    pub closing: Option<PathBuf>,
    /// Tells the agents' daemons by their programs' names and their arguments.
    pub catalog: Catalog,
}

impl Occupants {
    fn is_closing(&self, pid: u32) -> bool {
        self.closing.is_some() && os::lineage(pid).any(|pid| os::system().terminal(pid) == self.closing)
    }

    /// An agent locks a worktree that it has made, as in `claude session fix (pid 42 …)`, and may leave the lock behind.
    fn is_lock_over(&self, reason: &str) -> bool {
        let is_agents = reason.split_once(' ').is_some_and(|(first, _)| self.catalog.get(first).is_ok());
        let pid = reason.split_once("(pid ").and_then(|(_, rest)| rest.split([' ', ')']).next()?.parse().ok());
        is_agents && pid.is_some_and(|pid| os::stat(pid).is_none() || self.is_closing(pid))
    }

    /// An agent's daemon, or a helper program of its own. It serves every folder, and only keeps the one that it was
    /// first started in. The commands that it runs do count.
    fn is_daemon(&self, pid: u32) -> bool {
        let name = |pid| os::system().name(pid).unwrap_or_default();
        let is_it = |pid| {
            let (name, argv) = (name(pid), os::system().argv(pid));
            let mut identities = self.catalog.manifests().map(|manifest| &manifest.identity);
            identities.any(|identity| identity.is_daemon(&argv) && identity.names().any(|it| it == name))
        };
        let is_helper_of = |parent| is_it(parent) && name(pid).starts_with(&format!("{}-", name(parent)));
        is_it(pid) || os::stat(pid).is_some_and(|stat| is_helper_of(stat.parent))
    }
}

pub(super) fn unfinished(git_dir: &Path) -> Option<String> {
    let command = UNFINISHED.iter().find(|(name, _)| git_dir.join(name).exists());
    let lock = Some(git_dir.join("index.lock")).filter(|lock| lock.exists());
    let locked =
        lock.map(|lock| format!("git holds {}; wait, or remove that if no git is running", paths::short(&lock)));
    command.map(|(_, what)| format!("{what}; complete or abort that")).or(locked)
}

/// All but those about work that is not saved, which `--force` overrides.
pub(super) fn obstacles(it: &Listed, all: &[Listed], occupants: &Occupants) -> Result<Vec<String>> {
    let Checkout { root, git_dir, .. } = &it.checkout;
    let mut reasons = Vec::new();
    if let Some(reason) = it.locked.as_ref().filter(|reason| !occupants.is_lock_over(reason)) {
        let reason = if reason.is_empty() { String::new() } else { format!(" ({reason})") };
        reasons.push(format!("it is locked{reason}; run `git worktree unlock` on it"));
    }
    if root.to_str().and(git_dir.to_str()).is_none() {
        reasons.push("its path is not UTF-8, so the trash cannot record it; use `git worktree remove`".into());
    }
    reasons.extend(unfinished(git_dir));
    let others = all.iter().map(|other| other.checkout.root.clone());
    let inside: Vec<PathBuf> = others.filter(|other| other != root && other.starts_with(root)).collect();
    reasons.extend(some_of("it holds other worktrees", &inside).map(|it| format!("{it}; remove those first")));
    if !it.is_missing {
        let agents: Vec<String> = agents_in(&occupants.entries, root).map(|it| format!("the agent in {it}")).collect();
        // An agent's own processes would only make the list long.
        let inside = if agents.is_empty() { processes_inside(root, occupants) } else { agents };
        let inside = crate::note("it is in use by", &inside);
        reasons.extend(inside.map(|it| format!("{it}; close them, or change their folder")));
    }
    Ok(reasons)
}

pub(super) fn unsaved_work(it: &Listed) -> Result<Vec<String>> {
    let mut repositories = Vec::new();
    find_git_dirs(&it.checkout.git_dir.join("modules"), &mut repositories);
    let mut reasons = Vec::new();
    if !it.is_missing {
        let files = some_of("it has uncommitted changes", &uncommitted(|status| as_user(&it.checkout, status))?);
        reasons.extend(files.map(|it| format!("{it}; commit or stash them")));
        let hidden = hidden_edits(&it.checkout, |arguments| as_user(&it.checkout, arguments))?;
        let hidden = some_of("it has uncommitted changes that `git status` hides", &hidden);
        let remedy = "run `git update-index` on them with --no-assume-unchanged or --no-skip-worktree";
        reasons.extend(hidden.map(|it| format!("{it}; {remedy}")));
        let staged = it.checkout.git(["ls-files", "--stage", "-z"]).bytes()?;
        let submodules = fields(&staged).filter(|line| line.starts_with(b"160000 "));
        let paths = submodules.filter_map(|line| line.splitn(2, |byte| *byte == b'\t').nth(1));
        repositories
            .extend(paths.map(|path| it.checkout.root.join(path_from(path)).join(".git")).filter(|it| it.is_dir()));
    }
    // A worktree has its own clone of each submodule, which goes when it does.
    for git_dir in repositories {
        let git = |arguments: &[&str]| bare(&git_dir).git(arguments).env("GIT_WORK_TREE", &git_dir);
        let unpushed = || git(&["rev-list", "--all", "--not", "--remotes"]);
        // A tag has come from the remote, unless its commit was made here.
        let made_here = git(&["log", "--walk-reflogs", "--all", "--grep-reflog=^commit", "--format=%H"]).text()?;
        let is_made_here = unpushed().text()?.lines().any(|commit| made_here.contains(commit));
        if is_made_here || !unpushed().arg("--tags").text()?.is_empty() {
            reasons.push(format!("the submodule in {} has commits on no remote; push them", paths::short(&git_dir)));
        }
    }
    Ok(reasons)
}

fn find_git_dirs(folder: &Path, found: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.path().join("HEAD").is_file() {
            found.push(entry.path());
            find_git_dirs(&entry.path().join("modules"), found);
        } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            find_git_dirs(&entry.path(), found);
        }
    }
}

/// The system gives each process's folder with no link in it, however the process got there.
fn processes_inside(root: &Path, occupants: &Occupants) -> Vec<String> {
    let scan = || {
        let table = os::process_table();
        let pids: Vec<u32> = table.iter().flat_map(|table| table.processes().keys()).map(|pid| pid.as_u32()).collect();
        let mut inside: Vec<(u32, String)> = (os::system().describe(&pids).into_iter())
            .filter(|(_, process)| process.cwd.as_ref().is_some_and(|cwd| cwd.starts_with(root)))
            .filter(|(pid, _)| *pid != std::process::id() && os::stat(*pid).is_some() && !occupants.is_closing(*pid))
            .filter(|(pid, _)| !occupants.is_daemon(*pid))
            .map(|(pid, process)| (pid, process.name))
            .collect();
        inside.sort();
        inside
    };
    // A prompt's or the sidebar's look at the status is there for a moment only, and a closed agent is on its way out.
    let mut inside = scan();
    for _ in 0..5 {
        if !inside.is_empty() {
            thread::sleep(Duration::from_millis(100));
            inside = scan();
        }
    }
    inside.into_iter().map(|(pid, name)| format!("{name} (process {pid})")).collect()
}
