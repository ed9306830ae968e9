//! `task run` and `task resume`

use std::sync::mpsc;

use anyhow::Result;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;
use zentry_tasks::{State, Task};

use super::report::TaskReport;
use super::{Output, Project, WaitOptions};
use crate::cli::ExitStatus;

const TIMED_OUT: u8 = 124;

pub fn run(project: &Project, task: impl FnOnce() -> Result<Task>, options: WaitOptions, output: Output) -> Result<()> {
    // Signals are caught before the task starts, so that its id is always printed.
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
    let task = task()?;
    let (over, woken) = mpsc::channel();
    let signalled = over.clone();
    task.when_over(move || _ = over.send(None));
    std::thread::spawn(move || {
        for signal in signals.forever() {
            // Once the wait is over, the signal means what it always does.
            if signalled.send(Some(signal)).is_err() {
                signal_hook::low_level::emulate_default_handler(signal).ok();
            }
        }
    });
    let interval = options.interval.unwrap_or_else(|| project.settings_for(&task).interval);
    let wait_signal = woken.recv_timeout(interval).ok().flatten();
    drop(woken);

    let task = project.store.follow(task);
    let mut report = TaskReport::of(&task)?;
    let status = match (wait_signal, report.fate) {
        (None, State::Completed { exit, .. }) => return consume(project, &task, report, exit.status() as u8, output),
        (None, State::Lost) => return consume(project, &task, report, 1, output),
        (None, State::Running) => TIMED_OUT,
        (Some(signal), _) => 128 + signal as u8,
    };
    (report.reason, report.wait_signal) = (Some(if wait_signal.is_some() { "signal" } else { "timeout" }), wait_signal);
    // After a hang-up there may be nowhere to print.
    report.print(output).ok();
    Err(ExitStatus(status).into())
}

fn consume(project: &Project, task: &Task, report: TaskReport, status: u8, output: Output) -> Result<()> {
    let limit = project.settings_for(task).output_limit.map_or(usize::MAX, |bytes| bytes as usize);
    let mut report = report.with_output(task.history().head_and_tail(limit));
    report.consumed = true;
    // Output that reached nobody is kept, and the exit status is still the command's.
    match report.print(output) {
        Ok(()) => {
            task.let_others_finish();
            project.store.registry.remove(task)?;
        }
        Err(error) => eprintln!("zentry: task {} is kept, since its output was not all printed: {error}", report.id),
    }
    match report.signal {
        _ if output.json => {}
        Some(signal) => eprintln!("zentry: task {} was ended by signal {signal}", report.id),
        None if report.fate == State::Lost => {
            eprintln!("zentry: task {} is lost: its holder died, so its exit status is not known", report.id);
        }
        None => {}
    }
    if status == 0 { Ok(()) } else { Err(ExitStatus(status).into()) }
}
