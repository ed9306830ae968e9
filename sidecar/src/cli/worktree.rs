//! `zentry worktree`. Given a path, all but `setup` work with no sidecar and no Zellij.

use std::env;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;
use zentry_engine::text;
use zentry_git::worktree::{self, Folders, KEEP_DAYS, Occupants};
use zentry_platform::{clock, paths};
use zentry_wire::request::Status;
use zentry_wire::time::age;
use zentry_wire::worktree::{
    ListWorktrees, RemoveWorktree, RemovedWorktree, SetUpWorktree, Strategy, TrashState, Trashed, UndoWorktree,
    Worktree, Worktrees,
};
use zentry_wire::{Code, Entry, Error, UNKNOWN};

use super::argument;
use super::identity::Flags;
use super::output::{Output, titled_table};
use crate::client::{self, Sidecar};

#[derive(Debug, clap::Subcommand)]
pub enum Verb {
    /// List a repository's worktrees, with their agents and changes
    #[command(visible_alias = "list")]
    Ls {
        /// A folder or an agent in the repository [default: the current folder]
        #[arg(value_name = "PATH|TARGET")]
        place: Option<String>,
    },
    /// Bring a worktree's commits into its base, and move it to the trash
    Finish {
        #[command(flatten)]
        common: Common,
        /// Fast-forward, or else make a merge commit [default]
        #[arg(long, group = "strategy")]
        merge: bool,
        /// Make one commit of them all
        #[arg(long, group = "strategy")]
        squash: bool,
        /// Replay each commit on the base
        #[arg(long, group = "strategy", conflicts_with = "message")]
        rebase: bool,
        /// The message of the merge commit or the squashed one
        #[arg(long, short)]
        message: Option<String>,
    },
    /// Move a worktree to the trash
    #[command(visible_alias = "remove")]
    Rm {
        #[command(flatten)]
        common: Common,
        /// Even with uncommitted or unintegrated work; an unintegrated branch stays
        #[arg(long)]
        force: bool,
    },
    /// Bring back the last worktree removed, with its branch and its ignored files
    Undo {
        /// Where it was [default: the last of this repository, or else of any]
        path: Option<String>,
    },
    /// Run the set-up command of .zentry.toml in a worktree, once you have approved it
    Setup {
        /// The worktree, or an agent in it [default: the current folder]
        #[arg(value_name = "PATH|TARGET")]
        place: Option<String>,
    },
    /// Delete what has been in the trash for 14 days
    Prune {
        /// Empty the trash; this cannot be undone
        #[arg(long)]
        all: bool,
    },
}

#[derive(Debug, clap::Args)]
pub struct Common {
    /// The worktree, or an agent in it
    #[arg(value_name = "PATH|TARGET")]
    place: String,
    /// Its base [default: the branch that it was made from]
    #[arg(long, visible_alias = "into", value_name = "BRANCH")]
    base: Option<String>,
    /// First close the TARGET's agent, if it is idle
    #[arg(long)]
    close: bool,
    /// Close it even if that loses something, such as a draft
    #[arg(long, short, requires = "close")]
    yes: bool,
    /// Only say what would happen
    #[arg(long, short = 'n')]
    dry_run: bool,
    #[command(flatten)]
    caller: Flags,
}

impl Common {
    fn request(&self) -> RemoveWorktree {
        let (target, base, Self { close, yes, dry_run, .. }) = (self.place.clone(), self.base.clone(), self);
        RemoveWorktree { target, base, close: *close, yes: *yes, dry_run: *dry_run, ..RemoveWorktree::default() }
    }
}

pub fn run(verb: Verb, output: Output) -> Result<()> {
    match verb {
        Verb::Ls { place } => {
            let listing = match Place::of(place.as_deref().unwrap_or("."))? {
                Place::Path(path) => worktree::list(&Folders::standard(), &path, &agents())?,
                Place::Target(target) => Flags::default().ask(&ListWorktrees { target })?,
            };
            output.print(&listing, || as_table(&listing))
        }
        Verb::Finish { common, squash, rebase, message, merge: _ } => {
            let strategy = match (squash, rebase) {
                (true, _) => Strategy::Squash,
                (_, true) => Strategy::Rebase,
                _ => Strategy::Merge,
            };
            remove(RemoveWorktree { finish: Some(strategy), message, ..common.request() }, &common.caller, output)
        }
        Verb::Rm { common, force } => remove(RemoveWorktree { force, ..common.request() }, &common.caller, output),
        Verb::Undo { path } => {
            let (trash, near) = (Folders::standard().trash, env::current_dir().ok());
            let restored = match path {
                Some(target) if !target.starts_with(['/', '.']) && target.contains("//") => {
                    Flags::default().ask(&UndoWorktree { target })?
                }
                Some(path) => trash.undo(Some(&std::path::absolute(path)?), near.as_deref())?,
                None => trash.undo(None, near.as_deref())?,
            };
            let branch = restored.branch.as_ref().map(|branch| format!(", on {branch}")).unwrap_or_default();
            output.print(&restored, || lines(format!("{} is back{branch}.", short(&restored.path)), &restored.notes))
        }
        Verb::Setup { place } => set_up(Place::of(place.as_deref().unwrap_or("."))?.into_target(), output),
        Verb::Prune { all } => {
            let remains = Folders::standard().trash.prune(if all { 0 } else { KEEP_DAYS });
            let shown: Vec<String> = remains.iter().map(trash_line).collect();
            output.print(&json!({"remains": remains}), || lines("Pruned.".into(), &shown))
        }
    }
}

/// What a command's argument names. A path is dealt with here, where hooks and signing get the user's environment.
enum Place {
    Path(PathBuf),
    Target(String),
}

impl Place {
    /// A bare word is a folder only if that is a checkout, or no agent has the name.
    fn of(word: &str) -> Result<Self> {
        ensure!(!word.is_empty(), Error::new(Code::Usage, "the worktree's name is empty; give its path, or an agent"));
        let is_path = word.starts_with(['/', '.']) || Path::new(word).join(".git").exists();
        let status = Status { target: Some(word.into()), origin: client::origin(), ..Status::default() };
        let is_target = || {
            let Some(mut sidecar) = Sidecar::running().ok().flatten() else { return word.contains("//") };
            let code = |error: anyhow::Error| error.downcast::<Error>().ok().map(|error| error.code);
            word.contains("//") || sidecar.ask(&status).err().and_then(code) != Some(Code::TargetNotFound)
        };
        if !is_path && is_target() {
            return Ok(Self::Target(word.into()));
        }
        Ok(Self::Path(std::path::absolute(word).context("the current folder has gone; change to another")?))
    }

    fn into_target(self) -> String {
        match self {
            Self::Path(path) => path.display().to_string(),
            Self::Target(target) => target,
        }
    }
}

/// There are none with no sidecar.
fn agents() -> Vec<Entry> {
    let ask = |mut sidecar: Sidecar| sidecar.ask(&Status::default()).ok();
    Sidecar::running().ok().flatten().and_then(ask).map(|snapshot| snapshot.agents).unwrap_or_default()
}

fn remove(request: RemoveWorktree, caller: &Flags, output: Output) -> Result<()> {
    let path = match Place::of(&request.target)? {
        Place::Path(_) if request.close => {
            bail!(Error::new(Code::Usage, "--close needs the agent to close; give its name or pane, not a path"))
        }
        Place::Path(path) => path,
        Place::Target(_) => {
            let removed = caller.ask(&request)?;
            return output.print(&removed, || describe(&removed, &request));
        }
    };
    let (folders, near) = (Folders::standard(), env::current_dir().unwrap_or_else(|_| "/".into()));
    let occupants = Occupants { entries: agents(), closing: None, catalog: crate::manifests::catalog() };
    let removed = worktree::remove(&folders, &path, &near, &request, &occupants)?;
    output.print(&removed, || describe(&removed, &request))?;
    if !request.dry_run {
        folders.trash.prune(KEEP_DAYS);
    }
    Ok(())
}

fn set_up(target: String, output: Output) -> Result<()> {
    let mut request = SetUpWorktree { target, approve: None };
    let mut setup = Flags::default().ask(&request)?;
    if let Some(command) = setup.command.clone().filter(|_| setup.task.is_none() && !output.json) {
        let unasked = "the set-up command is not approved; the user can run this in a terminal to approve it";
        ensure!(io::stdin().is_terminal(), Error::new(Code::WorktreeRefused, unasked));
        let question = "Run this now, and in each new worktree of this repository?";
        if argument::confirm(&format!("{}\n\n{question}", text::path(&command)))? {
            request.approve = Some(command);
            setup = Flags::default().ask(&request)?;
        }
    }
    output.print(&setup, || match (&setup.command, &setup.task) {
        (None, _) => "There is no set-up command: `setup` under [worktree] in .zentry.toml names one.".into(),
        (_, None) => "Not run.".into(),
        (_, Some(task)) => format!("It runs as task {}.", text::path(task)),
    })
}

fn short(path: &str) -> String {
    text::path(&paths::short(Path::new(path)))
}

fn lines(first: String, others: &[String]) -> String {
    [&first].into_iter().chain(others).map(|line| text::path(line)).collect::<Vec<_>>().join("\n")
}

fn describe(removed: &RemovedWorktree, request: &RemoveWorktree) -> String {
    let first = match request.dry_run {
        true => "A dry run; nothing has changed. This would happen:".into(),
        false => format!("Done. For {KEEP_DAYS} days, `zentry worktree undo` brings the worktree back."),
    };
    lines(first, &worktree::summary(removed).iter().map(|line| format!("  {line}")).collect::<Vec<_>>())
}

fn as_table(Worktrees { worktrees, trash }: &Worktrees) -> String {
    let known = |value: Option<String>| value.map_or(UNKNOWN.into(), |value| text::path(&value));
    let row = |it: &Worktree| {
        let states = [
            it.main.then_some("main checkout"),
            it.missing.then_some("missing"),
            it.locked.as_ref().map(|_| "locked"),
            it.integrated.map(|is| if is { "integrated" } else { "not integrated" }),
            (it.conflicts == Some(true)).then_some("conflicts"),
            it.error.as_deref(),
        ];
        [
            short(&it.path),
            known(it.branch.clone()),
            known(it.base.clone()),
            known(it.ahead.zip(it.behind).map(|(ahead, behind)| format!("↑{ahead} ↓{behind}"))),
            known(it.uncommitted.map(|files| files.to_string())),
            text::path(&it.agents.join(" ")),
            text::one_line(&states.into_iter().flatten().collect::<Vec<_>>().join(", "), 200),
        ]
    };
    let header = ["PATH", "BRANCH", "BASE", "COMMITS", "UNCOMMITTED", "AGENTS", "STATE"];
    let table = titled_table(header, worktrees.iter().map(row));
    trash.iter().map(trash_line).fold(table, |all, line| format!("{all}\n{line}"))
}

fn trash_line(it: &Trashed) -> String {
    let (path, files) = (short(&it.path), it.files.as_deref().map_or(UNKNOWN.into(), short));
    match it.state {
        TrashState::Removed => format!("In the trash for {}: {path}", age(Some(it.removed_at), clock::now())),
        TrashState::Interrupted => format!("The removal of {path} was cut short; `zentry worktree undo` puts it back"),
        TrashState::Remains => format!("Some of {path} could not be deleted; delete {files} yourself"),
    }
}
