//! Starts a task, and the process that holds it.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, bail};
use zentry_platform::{os, paths};
use zentry_tasks::{Record, Starter, State, Store, Task};
use zentry_wire::{Code, Error};

use super::report::TaskReport;
use super::{Output, Project};
use crate::{manifests, resume};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The folder to run it in [default: the current one]
    #[arg(long, value_name = "FOLDER")]
    cwd: Option<PathBuf>,
    /// A name to show, and to use in place of its id
    #[arg(long)]
    name: Option<String>,
    /// The program and its arguments; no shell reads them
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<String>,
}

pub fn run(project: &Project, args: Args, output: Output) -> Result<()> {
    let report = TaskReport::of(&task(project, args)?)?;
    output.print(&report, || &report.id)
}

/// The environment is the caller's, since a task's own is never stored.
pub fn again(project: &Project, old: &Task, output: Output) -> Result<()> {
    let (registry, Record { id, command, cwd, .. }) = (&project.store.registry, old.record.clone());
    // A task's folder can come with a repository.
    if !registry.started().has(old) {
        bail!(Error::new(Code::TaskNotStarted, format!("you did not start task {id}; use `zentry task start`")));
    }
    if old.look()?.0 == State::Running {
        bail!(Error::new(Code::TaskNotStarted, format!("task {id} still runs; end it with `zentry task cancel {id}`")));
    }
    let report = TaskReport::of(&task(project, Args { cwd: Some(cwd), name: registry.name_of(&id), command })?)?;
    registry.listed().forget(old);
    output.print(&report, || &report.id)
}

/// A task that has ended gives its name up to a new one.
fn free_name(store: &Store, name: &str) -> Result<String> {
    let name = zentry_engine::checked_name(name)?;
    let runs = |task: &Task| task.look().is_ok_and(|(state, _)| state == State::Running);
    if let Some(other) = store.named(&name).filter(runs) {
        bail!(Error::new(Code::NameTaken, format!("task:{} has that name; choose another", other.record.id)));
    }
    Ok(name)
}

pub fn task(Project { settings, store, cwd, .. }: &Project, args: Args) -> Result<Task> {
    let registry = &store.registry;
    for folder in [&paths::runtime_dir(), &registry.sockets, &registry.listed().0, &registry.started().0] {
        paths::make_private(folder)?;
    }
    let _names = args.name.as_ref().map(|_| registry.lock_names()).transpose()?;
    let name = args.name.map(|name| free_name(store, &name)).transpose()?;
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
    let task = started.map_err(|error| Error::new(Code::TaskNotStarted, format!("{error:#}")))?;
    if let Some(Err(error)) = name.map(|name| registry.set_name(&task.record.id, &name)) {
        eprintln!("zentry: the task runs, but its name was not saved: {error}");
    }
    Ok(task)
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
