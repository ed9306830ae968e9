//! The file in which an agent keeps its own process's state.

use std::path::{Path, PathBuf};

use serde_json::Value;
use zentry_engine::fact::ProcessId;
use zentry_engine::manifest::StatusFile;
use zentry_engine::witness::Testimony;
use zentry_engine::{text, user_file};

use super::changes::{self, Stamp};
use crate::{clock, files, os};

#[derive(Debug)]
pub struct StatusWatch {
    pub path: PathBuf,
    spec: StatusFile,
    process: ProcessId,
    stamp: Option<Stamp>,
}

impl StatusWatch {
    pub fn new(spec: &StatusFile, home: &Path, process: ProcessId) -> Self {
        let path = home.join(spec.path.replace("{pid}", &process.pid.to_string()));
        Self { path, spec: spec.clone(), process, stamp: None }
    }

    /// The file, if it may have changed. One that a killed process left counts as none.
    pub fn poll(&mut self) -> Option<Option<Value>> {
        let stamp = changes::stamp(&self.path);
        if stamp == std::mem::replace(&mut self.stamp, stamp) {
            return None;
        }
        let Ok(bytes) = files::read_limited(&self.path, user_file::MAX_SIZE) else { return Some(None) };
        // A file that is half written will change again.
        let file: Value = serde_json::from_slice(&bytes).ok()?;
        let noted = self.spec.started.as_ref().and_then(|name| file.get(name));
        let noted = noted.map(|start| start.as_str().map_or_else(|| start.to_string(), str::to_owned));
        let is_stale = noted.and_then(|noted| os::is_same_start(&noted, self.process.start)) == Some(false);
        Some((!is_stale).then_some(file))
    }

    pub fn testimony(&self, file: &Value) -> Option<Testimony> {
        let field = |name: &Option<String>| file.get(name.as_ref()?);
        let verdict = *self.spec.states.get(&user_file::plain_key(file.get(&self.spec.state)?.as_str()?))?;
        let at = field(&self.spec.time).and_then(Value::as_u64).unwrap_or(u64::MAX).min(clock::now());
        let detail = field(&self.spec.detail).and_then(Value::as_str).map(|detail| text::one_line(detail, 300));
        Some(Testimony { verdict, at, detail })
    }
}
