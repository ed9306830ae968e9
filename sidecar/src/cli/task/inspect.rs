//! The `task` verbs that change nothing.

use std::io::Write;

use anyhow::Result;
use serde_json::json;
use zentry_engine::text::one_line;
use zentry_tasks::{RawOutput, Task, Text};
use zentry_wire::time::age;

use super::report::TaskReport;
use super::{Output, Project};
use crate::cli::output::titled_table;
use crate::sources::tasks::command_line;

pub fn list(project: &Project, output: Output) -> Result<()> {
    let reports: Vec<TaskReport> = project.tasks().flat_map(|task| TaskReport::of(&task)).collect();
    let row = |report: &TaskReport| {
        let exit = report.exit_code.map(|code| code.to_string()).or(report.signal.map(|n| format!("signal {n}")));
        let (elapsed, command) = (age(Some(0), (report.elapsed * 1000.0) as u64), command_line(&report.command));
        let command = report.name.as_ref().map_or_else(|| command.clone(), |name| format!("{name}: {command}"));
        [report.id.clone(), report.state.into(), exit.unwrap_or_default(), elapsed, one_line(&command, 80)]
    };
    output.print(&json!({"tasks": reports}), || match reports.is_empty() {
        true => "This project has no tasks.".into(),
        false => titled_table(["ID", "STATE", "EXIT", "TIME", "COMMAND"], reports.iter().map(row)),
    })
}

pub fn status(task: &Task, output: Output) -> Result<()> {
    TaskReport::of(task)?.print(output)
}

pub fn text(task: &Task, read: impl FnOnce(&Task) -> Text, output: Output) -> Result<()> {
    TaskReport::of(task)?.with_output(read(task)).print(output)
}

pub fn transcript(task: &Task, output: Output) -> Result<()> {
    let (report, RawOutput { bytes, truncated }) = (TaskReport::of(task)?, task.transcript());
    if !output.json {
        std::io::stdout().write_all(&bytes)?;
    }
    let text = if output.json { String::from_utf8_lossy(&bytes).into_owned() } else { String::new() };
    report.with_output(Text { text, truncated }).print(output)
}
