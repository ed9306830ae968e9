//! The file in which an agent keeps its own process's state.

pub mod jobs;

use std::path::{Path, PathBuf};

use serde_json::Value;
use zentry_engine::fact::ProcessId;
use zentry_engine::manifest::StatusFile;
use zentry_engine::witness::StateReport;
use zentry_engine::{text, user_file};
use zentry_platform::changes::{self, Stamp};
use zentry_platform::{clock, files, os};

/// A small JSON file, which is read again only when it has changed.
#[derive(Debug)]
pub struct JsonFile {
    pub path: PathBuf,
    stamp: Option<Stamp>,
    value: Option<Value>,
}

impl JsonFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, stamp: None, value: None }
    }

    pub fn read(&mut self) -> Option<&Value> {
        let stamp = changes::stamp(&self.path);
        if stamp != std::mem::replace(&mut self.stamp, stamp) {
            self.value = match files::read_limited(&self.path, user_file::MAX_SIZE) {
                // A file that is half written will change again.
                Ok(bytes) => serde_json::from_slice(&bytes).ok().or(self.value.take()),
                Err(_) => None,
            };
        }
        self.value.as_ref()
    }
}

pub fn path(spec: &StatusFile, home: &Path, pid: u32) -> PathBuf {
    home.join(spec.path.replace("{pid}", &pid.to_string()))
}

/// False for a file that a killed process left under the same pid.
pub fn is_of(spec: &StatusFile, file: &Value, process: ProcessId) -> bool {
    let noted = spec.started.as_ref().and_then(|name| file.get(name));
    let noted = noted.map(|start| start.as_str().map_or_else(|| start.to_string(), str::to_owned));
    noted.and_then(|noted| os::system().is_same_start(&noted, process.start)) != Some(false)
}

pub fn state_report(spec: &StatusFile, file: &Value) -> Option<StateReport> {
    let field = |name: &Option<String>| file.get(name.as_ref()?);
    let verdict = *spec.states.get(&user_file::plain_key(file.get(&spec.state)?.as_str()?))?;
    let at = field(&spec.time).and_then(Value::as_u64).unwrap_or(u64::MAX).min(clock::now());
    let detail = field(&spec.detail).and_then(Value::as_str).map(|detail| text::one_line(detail, 300));
    Some(StateReport { verdict, at, detail })
}
