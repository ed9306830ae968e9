//! Starts a task, and the process that holds it.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use zentry_platform::{os, paths};
use zentry_tasks::{Starter, Task};
use zentry_wire::{Code, Error};

use super::report::TaskReport;
use super::{Output, Project};
use crate::{manifests, resume};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The folder to run it in [default: the current one]
    #[arg(long, value_name = "FOLDER")]
    cwd: Option<PathBuf>,
    /// The program and its arguments; no shell reads them
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<String>,
}

pub fn run(project: &Project, args: Args, output: Output) -> Result<()> {
    let report = TaskReport::of(&task(project, args)?)?;
    output.print(&report, || &report.id)
}

pub fn task(Project { settings, store, cwd, .. }: &Project, args: Args) -> Result<Task> {
    let registry = &store.registry;
    for folder in [&paths::runtime_dir(), &registry.sockets, &registry.listed().0, &registry.started().0] {
        paths::make_private(folder)?;
    }
    let mut holder = holder_command()?;
    holder.arg("--detach");
    let ancestors = os::ancestors().into_iter().filter_map(|pid| Some((pid, os::stat(pid)?.start))).collect();
    let mut starter = Starter { ancestors, thread: None };
    let catalog = manifests::catalog();
    for habits in catalog.manifests().filter_map(|manifest| manifest.tasks.as_ref()) {
        let thread = habits.thread_env.as_ref().and_then(|variable| env::var(variable).ok());
        starter.thread = starter.thread.or(thread.filter(|thread| !thread.is_empty()));
    }
    // An agent that found these would take itself for another's child, and might keep no transcript.
    for marker in resume::plan::markers(&catalog) {
        holder.env_remove(marker);
    }
    let cwd = args.cwd.map_or_else(|| cwd.clone(), |folder| cwd.join(folder));
    let started = store.start(holder, args.command, cwd.canonicalize().unwrap_or(cwd), settings.limits, starter);
    Ok(started.map_err(|error| Error::new(Code::TaskNotStarted, format!("{error:#}")))?)
}

fn holder_command() -> Result<Command> {
    let mut command = Command::new(env::current_exe()?);
    command.args(["task", "hold"]);
    Ok(command)
}

/// Detaching leaves the holder an orphan, out of reach of whatever ends its starter's descendants.
pub fn hold(detach: bool) -> Result<()> {
    if detach { Ok(holder_command()?.spawn().map(drop)?) } else { zentry_tasks::holder::run() }
}
