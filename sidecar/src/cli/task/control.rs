//! `task send`, `task attach` and `task cancel`

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use anyhow::Result;
use zentry_tasks::{AttachEnd, State, Task};
use zentry_wire::{Code, Error};

use super::report::TaskReport;
use super::{Output, Project};
use crate::cli::ExitStatus;

/// How much of a finished task `attach` shows.
const LAST_LINES: usize = 1000;

#[derive(Debug, clap::Args)]
pub struct Send {
    /// Read INPUT as names of keys, such as Enter, C-c or Up
    #[arg(long)]
    key: bool,
    pub id: String,
    /// One text, or any number of keys; put `--` before a text that starts with a dash
    #[arg(required = true, allow_negative_numbers = true)]
    input: Vec<OsString>,
}

pub fn send(task: &Task, Send { key, input, .. }: Send, output: Output) -> Result<()> {
    let parse = |name: &OsString| {
        let name = name.to_string_lossy();
        name.parse().map_err(|remedy| Error::new(Code::Usage, format!("`{name}` is not a key; {remedy}")))
    };
    match &input[..] {
        _ if key => task.press(input.iter().map(parse).collect::<Result<_, _>>()?)?,
        [text] => task.type_text(text.as_bytes())?,
        _ => return Err(Error::new(Code::Usage, "send takes one text; quote it, or add --key").into()),
    }
    if output.json { TaskReport::of(task)?.print(output) } else { Ok(()) }
}

fn stay_attached(task: &Task) -> Result<AttachEnd> {
    if task.look()?.0 == State::Running { task.attach() } else { Ok(AttachEnd::Ended) }
}

pub fn attach(project: &Project, task: Task, output: Output) -> Result<()> {
    let attach_end = stay_attached(&task)?;
    report_end(project, task, attach_end, output)
}

pub fn attach_in_pane(project: &Project, task: Task, output: Output) -> Result<()> {
    if stay_attached(&task)? != AttachEnd::Ended {
        return Ok(());
    }
    // A command that waited for the task may have removed it by now.
    if let Some(error) = report_end(project, task, AttachEnd::Ended, output).err().filter(|it| !it.is::<ExitStatus>()) {
        eprintln!("zentry: {error:#}");
    }
    zentry_tasks::wait_for_closing_key()
}

fn report_end(project: &Project, task: Task, attach_end: AttachEnd, output: Output) -> Result<()> {
    if let AttachEnd::Signal(signal) = attach_end {
        return Err(ExitStatus(128 + signal as u8).into());
    }
    let task = &project.store.follow(task);
    let report = TaskReport::of(task)?;
    if report.fate != State::Running {
        project.store.registry.listed().forget(task);
        if !output.json {
            print!("{}", task.history().last(LAST_LINES).text);
        }
    }
    report.print(output)?;
    match report.fate {
        State::Completed { exit, .. } if exit.status() != 0 => Err(ExitStatus(exit.status() as u8).into()),
        State::Lost => Err(ExitStatus(1).into()),
        _ => Ok(()),
    }
}

pub fn cancel(project: &Project, task: &Task, output: Output) -> Result<()> {
    task.cancel(project.settings_for(task).cancel_grace)?;
    // Whoever asked for the end needs no alert about it.
    project.store.registry.listed().forget(task);
    TaskReport::of(task)?.print(output)
}
