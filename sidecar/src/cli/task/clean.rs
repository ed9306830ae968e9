//! `task clean` and `task gc`

use anyhow::Result;
use serde_json::json;
use zentry_tasks::Task;

use super::report::TaskReport;
use super::{Output, Project};

pub fn clean(project: &Project, task: &Task, output: Output) -> Result<()> {
    task.kill()?;
    let mut report = TaskReport::of(task)?;
    project.store.registry.remove(task)?;
    report.consumed = true;
    report.print(output)
}

pub fn collect(project: &Project, output: Output) -> Result<()> {
    let mut removed = Vec::new();
    for task in project.tasks() {
        if project.remove_if_expired(&task)? {
            removed.push(task.record.id);
        }
    }
    output.print(&json!({"removed": removed}), || match removed.is_empty() {
        true => "No task has expired.".into(),
        false => format!("Removed {}.", removed.join(", ")),
    })
}
