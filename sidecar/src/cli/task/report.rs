//! A task's status, as it is printed.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use zentry_engine::text;
use zentry_platform::clock;
use zentry_tasks::{Exit, State, Task, Text};
use zentry_wire::Millis;

use crate::sources::tasks::command_line;

#[derive(Debug, Serialize)]
pub struct TaskReport {
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub state: &'static str,
    pub command: Vec<String>,
    cwd: PathBuf,
    started: Millis,
    /// In seconds.
    pub elapsed: f64,
    pub truncated: bool,
    pub consumed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pid: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    holder_pid: Option<u32>,
    /// What it has gone quiet at, if that is a question.
    #[serde(skip_serializing_if = "Option::is_none")]
    question: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wait_signal: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    warning: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    #[serde(skip)]
    pub fate: State,
}

impl TaskReport {
    pub fn of(task: &Task) -> Result<Self> {
        let ((fate, progress), record) = (task.look()?, task.record.clone());
        let (state, ended, exit) = match fate {
            State::Running => ("running", None, None),
            State::Completed { at, exit } => ("completed", Some(at), Some(exit)),
            State::Lost => ("lost", Some(task.last_heard()), None),
        };
        // Both pids are 0 just after the start, and a signal to 0 would reach the sender's own group.
        let live = |pid: u32| (ended.is_none() && pid != 0).then_some(pid);
        Ok(Self {
            name: crate::project::registry().name_of(&record.id),
            id: record.id,
            state,
            command: record.command,
            cwd: record.cwd,
            started: record.started,
            elapsed: ended.unwrap_or_else(clock::now).saturating_sub(record.started) as f64 / 1000.0,
            truncated: progress.fault.is_some(),
            consumed: false,
            pid: live(progress.pid),
            holder_pid: live(progress.holder),
            question: progress.question.filter(|_| ended.is_none()).map(|(_, text)| text),
            reason: None,
            wait_signal: None,
            exit_code: if let Some(Exit::Code(code)) = exit { Some(code) } else { None },
            signal: if let Some(Exit::Signal(signal)) = exit { Some(signal) } else { None },
            warning: progress.fault.map(|cause| format!("some output was not stored: {cause}; make room on its disk")),
            output: None,
            fate,
        })
    }

    pub fn with_output(self, Text { text, truncated }: Text) -> Self {
        Self { output: Some(text), truncated: self.truncated || truncated, ..self }
    }

    /// `key=value` words, with the command last.
    pub fn line(&self) -> String {
        let number = |name: &str, value: Option<i32>| value.map(|value| format!("{name}={value}"));
        let words = [
            Some(format!("id={} state={}", self.id, self.state)),
            self.reason.map(|reason| format!("reason={reason}")),
            number("wait_signal", self.wait_signal),
            number("exit_code", self.exit_code),
            number("signal", self.signal),
            Some(format!("elapsed={:.1}s", self.elapsed)),
            self.truncated.then(|| "truncated=true".into()),
            self.consumed.then(|| "consumed=true".into()),
            Some(format!("command={}", command_line(&self.command))),
        ];
        words.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    /// Prints the task's output if the report has it, or else its status line.
    pub fn print(&self, output: super::Output) -> Result<()> {
        use std::io::Write;
        match &self.output {
            Some(text) if !output.json => std::io::stdout().write_all(text.as_bytes())?,
            _ => output.print(self, || self.line())?,
        }
        match &self.warning {
            _ if output.json => {}
            Some(warning) => eprintln!("zentry: {}", text::one_line(warning, 300)),
            None if self.truncated => eprintln!("zentry: the output is truncated; .zentry.toml sets the limits"),
            None => {}
        }
        Ok(())
    }
}
