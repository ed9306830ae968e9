//! What a conversation has set running: tools, subagents and background work.

use zentry_wire::Millis;
use zentry_wire::status::{Subagent, Tokens};

/// The longest delay of a wake-up, with some slack.
const LONGEST_WAKE_UP: Millis = 65 * 60_000;
/// Agents let a schedule expire after this.
const LONGEST_SCHEDULE: Millis = 7 * 24 * 3_600_000;

#[derive(Debug, Clone, Default)]
pub struct Activity {
    tools: Vec<Running<String>>,
    subagents: Vec<Running<Subagent>>,
    shells: Vec<Running<()>>,
    workflows: Vec<Running<String>>,
    /// When each schedule that has not been deleted was made.
    schedules: Vec<Millis>,
    /// When it last asked to be woken.
    wake_up: Option<Millis>,
    pub(super) skill: Option<String>,
}

#[derive(Debug, Clone)]
struct Running<T> {
    /// The tool call that started it.
    call: String,
    /// Its own id, once the agent has named it.
    task: Option<String>,
    /// What a teammate is called in messages.
    name: Option<String>,
    at: Option<Millis>,
    what: T,
}

impl<T> Running<T> {
    fn new(call: &str, task: Option<String>, at: Option<Millis>, what: T) -> Self {
        Self { call: call.into(), task, name: None, at, what }
    }

    fn is(&self, id: &str) -> bool {
        !id.is_empty() && (self.call == id || [&self.task, &self.name].iter().any(|known| known.as_deref() == Some(id)))
    }

    /// Work dies with the process that started it, and a kill leaves no record of that.
    fn outlives(&self, process_start: Millis) -> bool {
        self.at.is_none_or(|at| at >= process_start)
    }
}

impl Activity {
    pub(super) fn start_tool(&mut self, call: &str, at: Option<Millis>, name: Option<String>) {
        match name.as_deref() {
            Some("CronCreate" | "cron_create") => self.schedules.extend(at),
            Some("CronDelete" | "cron_delete") if !self.schedules.is_empty() => drop(self.schedules.remove(0)),
            Some("ScheduleWakeup" | "loop_wakeup") => self.wake_up = at,
            _ => {}
        }
        self.tools.extend(name.map(|name| Running::new(call, None, at, name)));
    }

    pub(super) fn end_tool(&mut self, call: &str) {
        if let Some(place) = self.tools.iter().position(|tool| tool.call == call) {
            self.tools.remove(place);
        }
    }

    pub(super) fn end_tools(&mut self) {
        self.tools.clear();
    }

    pub(super) fn start_subagent(&mut self, call: &str, at: Option<Millis>, subagent: Subagent) {
        if !self.has_subagent(call) {
            self.subagents.push(Running::new(call, None, at, subagent));
        }
    }

    pub(super) fn start_shell(&mut self, call: &str, task: String, at: Option<Millis>) {
        self.shells.push(Running::new(call, Some(task), at, ()));
    }

    pub(super) fn start_workflow(&mut self, call: &str, at: Option<Millis>, name: String) {
        self.workflows.retain(|workflow| !workflow.is(call));
        self.workflows.push(Running::new(call, None, at, name));
    }

    /// Gives the subagent or workflow that `call` started its own id.
    pub fn name_task(&mut self, call: &str, task: &str) {
        self.subagents.iter_mut().filter(|job| job.is(call)).for_each(|job| job.task = Some(task.into()));
        self.workflows.iter_mut().filter(|job| job.is(call)).for_each(|job| job.task = Some(task.into()));
    }

    pub fn has_subagent(&self, call: &str) -> bool {
        self.subagents.iter().any(|job| job.is(call))
    }

    pub(super) fn name_teammate(&mut self, call: &str, name: String) {
        if let Some(job) = self.subagents.iter_mut().find(|job| job.is(call)) {
            (job.what.kind, job.name) = (Some(format!("teammate {name}")), Some(name));
        }
    }

    /// A teammate that is sent a message goes back to work.
    pub(super) fn wake(&mut self, name: &str) {
        if let Some(job) = self.subagents.iter_mut().rfind(|job| job.name.as_deref() == Some(name)) {
            job.what.done = false;
        }
    }

    /// Ends whatever has this call id or task id.
    pub(super) fn end(&mut self, id: &str) {
        self.subagents.iter_mut().filter(|job| job.is(id)).for_each(|job| job.what.done = true);
        self.shells.retain(|job| !job.is(id));
        self.workflows.retain(|job| !job.is(id));
    }

    pub fn has_unnamed_subagent(&self) -> bool {
        self.subagents.iter().any(|job| job.task.is_none())
    }

    /// Asks for the tokens of each subagent by its own id.
    pub fn count_subagents(&mut self, mut tokens_of: impl FnMut(&str) -> Option<Tokens>) {
        for job in &mut self.subagents {
            job.what.tokens = job.task.as_deref().and_then(&mut tokens_of);
        }
    }

    pub(super) fn tool(&self, process_start: Millis) -> Option<String> {
        self.tools.iter().find(|job| job.outlives(process_start)).map(|job| job.what.clone())
    }

    pub(super) fn workflow(&self, process_start: Millis) -> Option<String> {
        self.workflows.iter().rfind(|job| job.outlives(process_start)).map(|job| job.what.clone())
    }

    /// A resumed agent may take up its schedules again, but not a wake-up.
    pub(super) fn timer_until(&self, process_start: Millis) -> Option<Millis> {
        let wake_up = self.wake_up.filter(|at| *at >= process_start).map(|at| at + LONGEST_WAKE_UP);
        wake_up.max(self.schedules.last().map(|at| at + LONGEST_SCHEDULE))
    }

    pub(super) fn shells(&self, process_start: Millis) -> usize {
        self.shells.iter().filter(|job| job.outlives(process_start)).count()
    }

    pub(super) fn subagents(&self, process_start: Millis) -> Vec<Subagent> {
        let seen = |job: &Running<Subagent>| Subagent {
            done: job.what.done || !job.outlives(process_start),
            ..job.what.clone()
        };
        self.subagents.iter().map(seen).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_timer_is_pending_until_it_is_deleted_or_must_have_fired() {
        let after = |tools: &[&str], process_start| {
            let mut activity = Activity::default();
            tools.iter().for_each(|tool| activity.start_tool("call", Some(10), Some(tool.to_string())));
            activity.timer_until(process_start)
        };
        assert_eq!(after(&["CronCreate", "CronCreate", "CronDelete"], 20), Some(10 + LONGEST_SCHEDULE));
        assert_eq!(after(&["CronDelete", "Bash", "CronCreate", "CronDelete"], 0), None);
        assert_eq!([after(&["ScheduleWakeup"], 0), after(&["ScheduleWakeup"], 20)], [Some(10 + LONGEST_WAKE_UP), None]);
    }
}
