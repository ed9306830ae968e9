//! `zentry task`

mod clean;
mod control;
mod inspect;
mod report;
mod start;
mod wait;

use std::time::Duration;

use anyhow::Result;
use zentry_wire::{Code, Error};

use super::output::Output;
use crate::project::{Project, settings};

#[derive(Debug, clap::Subcommand)]
pub enum Verb {
    /// Run a command, and wait up to the interval for its output and exit status
    Run {
        #[command(flatten)]
        options: WaitOptions,
        #[command(flatten)]
        command: start::Args,
    },
    /// Start a command, and print its id
    Start(start::Args),
    /// Start an ended task's command again, in its folder and with its name
    Rerun { id: String },
    /// List this project's tasks
    Ls,
    /// Show whether a task runs, or how it ended
    Status { id: String },
    /// Print the last lines of a task's output
    Tail {
        #[arg(short = 'n', long, default_value_t = 50)]
        lines: usize,
        id: String,
    },
    /// Print a task's screen
    Screen { id: String },
    /// Print a task's raw output, escape sequences included
    Transcript { id: String },
    /// Wait for a task again; one that has finished is printed and removed
    Resume {
        #[command(flatten)]
        options: WaitOptions,
        id: String,
    },
    /// Type into a task; no Enter is added
    Send(control::Send),
    /// Connect this terminal to a task; Ctrl-] detaches
    Attach {
        /// Wait for Enter once the task has ended, and exit with 0, so that the sidebar can close its pane
        #[arg(long, hide = true)]
        in_pane: bool,
        id: String,
    },
    /// Stop a task with Ctrl-C, then with signals, and keep its output
    Cancel { id: String },
    /// Kill a task and remove it
    Clean { id: String },
    /// Remove the tasks that ended longer ago than completed_ttl
    Gc,
    #[command(hide = true)]
    Hold {
        #[arg(long)]
        detach: bool,
    },
}

#[derive(Debug, clap::Args)]
pub struct WaitOptions {
    /// How long to wait, as in 30s or 5m [default: `interval` in .zentry.toml, or 3m]
    #[arg(long, value_name = "TIME", value_parser = settings::duration)]
    interval: Option<Duration>,
}

pub fn run(verb: Verb, output: Output) -> Result<()> {
    if let Verb::Hold { detach } = verb {
        return start::hold(detach);
    }
    let project = &Project::find()?;
    project.warnings.iter().for_each(|warning| eprintln!("zentry: {warning}"));
    if matches!(verb, Verb::Run { .. } | Verb::Start(_) | Verb::Ls) {
        project.sweep();
    }
    let find = |id: &str| {
        project.store.find(id).map_err(|error| match error.downcast_ref::<zentry_tasks::NoSuchTask>() {
            Some(miss) if miss.ambiguous => Error::new(Code::TaskAmbiguous, miss.to_string()).into(),
            Some(miss) => Error::new(Code::TaskNotFound, miss.to_string()).into(),
            None => error,
        })
    };
    match verb {
        Verb::Run { options, command } => wait::run(project, || start::task(project, command), options, output),
        Verb::Resume { options, id } => wait::run(project, || find(&id), options, output),
        Verb::Start(command) => start::run(project, command, output),
        Verb::Rerun { id } => start::again(project, &find(&id)?, output),
        Verb::Ls => inspect::list(project, output),
        Verb::Status { id } => inspect::status(&find(&id)?, output),
        Verb::Tail { lines, id } => inspect::text(&find(&id)?, |task| task.history().last(lines), output),
        Verb::Screen { id } => inspect::text(&find(&id)?, |task| task.screen(), output),
        Verb::Transcript { id } => inspect::transcript(&find(&id)?, output),
        Verb::Send(send) => control::send(&find(&send.id)?, send, output),
        Verb::Attach { id, in_pane: false } => control::attach(project, find(&id)?, output),
        Verb::Attach { id, in_pane: true } => control::attach_in_pane(project, find(&id)?, output),
        Verb::Cancel { id } => control::cancel(project, &find(&id)?, output),
        Verb::Clean { id } => clean::clean(project, &find(&id)?, output),
        Verb::Gc => clean::collect(project, output),
        Verb::Hold { .. } => Ok(()),
    }
}
