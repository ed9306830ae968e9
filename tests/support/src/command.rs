//! Runs `zentry` for its error, or in the background.

use std::process::{Child, Stdio};

use serde_json::Value;

use crate::{Sandbox, until};

#[track_caller]
pub fn code(sandbox: &Sandbox, args: &[&str]) -> String {
    let reply = sandbox.json(args);
    reply["error"]["code"].as_str().unwrap_or_else(|| panic!("{args:?} was no error: {reply}")).into()
}

/// A command that goes on while the test does.
pub struct Running(Child);

impl Running {
    pub fn new(sandbox: &Sandbox, args: &[&str]) -> Self {
        Self(sandbox.command("zentry").arg("--json").args(args).stdout(Stdio::piped()).spawn().unwrap())
    }

    pub fn is_running(&mut self) -> bool {
        self.0.try_wait().unwrap().is_none()
    }

    pub fn result(mut self) -> Value {
        until("it end", || self.is_running(), |running| !running);
        serde_json::from_reader(self.0.stdout.take().unwrap()).unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}
