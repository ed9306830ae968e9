//! What a conversation has set running: tools, subagents and background work.

use zentry_wire::Millis;
use zentry_wire::status::{Subagent, Tokens};

#[derive(Debug, Clone, Default)]
pub struct Activity {
    tools: Vec<Running<String>>,
    subagents: Vec<Running<Subagent>>,
    shells: Vec<Running<()>>,
    workflows: Vec<Running<String>>,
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
