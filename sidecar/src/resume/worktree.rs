//! A new git worktree for a fork, beside its repository.

use std::path::Path;
use std::process::{Command, Stdio};

use zentry_engine::text;
use zentry_wire::{Code, Error};

/// Returns the folder in it that corresponds to `cwd`. An empty `branch` is the first free `fork-N`.
pub fn add(cwd: &str, branch: &str) -> Result<String, Error> {
    let (root, within) = (git(cwd, &["rev-parse", "--show-toplevel"])?, git(cwd, &["rev-parse", "--show-prefix"])?);
    let folder_of = |branch: &str| format!("{root}-{}", branch.replace('/', "-"));
    let exists = |branch: &str| git(cwd, &["show-ref", "--verify", &format!("refs/heads/{branch}")]).is_ok();
    let is_free = |branch: &String| !exists(branch) && !Path::new(&folder_of(branch)).exists();
    let branch = match branch {
        "" => (1..).map(|number: u32| format!("fork-{number}")).find(is_free).unwrap_or_default(),
        named => named.into(),
    };
    if branch.starts_with('-') || git(cwd, &["check-ref-format", &format!("refs/heads/{branch}")]).is_err() {
        let message = format!("`{}` cannot name a git branch; choose another name", text::title(&branch));
        return Err(Error::new(Code::WorktreeFailed, message));
    }
    let folder = folder_of(&branch);
    match exists(&branch) {
        true => git(cwd, &["worktree", "add", "--", &folder, &branch])?,
        false => git(cwd, &["worktree", "add", "-b", &branch, "--", &folder])?,
    };
    let inner = format!("{folder}/{within}").trim_end_matches('/').to_owned();
    Ok(if Path::new(&inner).is_dir() { inner } else { folder })
}

fn git(cwd: &str, args: &[&str]) -> Result<String, Error> {
    let failed = |cause: &str| {
        let (cwd, cause) = (text::path(cwd), text::one_line(cause, 300));
        Error::new(Code::WorktreeFailed, format!("no worktree of {cwd}: {cause}; mend that, or leave out --worktree"))
    };
    let output = Command::new("git").args(args).current_dir(cwd).stdin(Stdio::null()).output();
    let output = output.map_err(|error| failed(&format!("cannot run git: {error}")))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').into()),
        false => Err(failed(&String::from_utf8_lossy(&output.stderr))),
    }
}
