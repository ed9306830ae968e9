//! `task clean` and `task gc`

use anyhow::Result;
use serde_json::json;
use zentry_tasks::Task;

use super::report::Report;
use super::{Output, Project};
use crate::clock;

pub fn clean(project: &Project, task: &Task, output: Output) -> Result<()> {
    task.kill()?;
    let mut report = Report::of(task)?;
    project.store.remove(task)?;
    report.consumed = true;
    report.print(output)
}

pub fn collect(project: &Project, output: Output) -> Result<()> {
    let is_old =
        |ended: u64| u128::from(clock::now().saturating_sub(ended)) >= project.settings.completed_ttl.as_millis();
    let mut removed = Vec::new();
    for task in project.tasks().filter(|task| Report::of(task).is_ok_and(|report| report.ended.is_some_and(is_old))) {
        project.store.remove(&task)?;
        removed.push(task.record.id);
    }
    output.print(&json!({"removed": removed}), || match removed.is_empty() {
        true => "No task has expired.".into(),
        false => format!("Removed {}.", removed.join(", ")),
    })
}
