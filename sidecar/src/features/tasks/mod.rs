//! Runs a task again.

use std::path::Path;

use zentry_wire::request::Rerun;
use zentry_wire::{Code, Entry, EntryId, Error, LocalId};

use crate::runtime::{Call, Handle, Handler, own_command, subject};

impl Handler for Rerun {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Entry, Error> {
        handle.tasks_read().await;
        let old = handle.read(|state| state.find(&self.target, &call.origin()))?;
        let no_task = || Error::new(Code::TaskNotFound, format!("{} is no task; see `zentry task ls`", old.target));
        // Its folder decides which project the new task belongs to.
        let folder = old.cwd.as_deref().map(Path::new);
        let report = own_command::run(&["task", "rerun", old.id.task().ok_or_else(no_task)?], folder).await?;
        let id = EntryId::from(LocalId::Task(report["id"].as_str().unwrap_or_default().into())).to_string();
        subject::await_new_tasks(handle, &id, &call.origin()).await;
        handle.read(|state| state.find(&id, &call.origin()))
    }
}
