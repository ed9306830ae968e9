//! Reads the transcript of the conversation that a pane is bound to.

use std::path::PathBuf;
use std::time::Duration;

use zentry_engine::fact::{Subject, Trace};
use zentry_engine::text;
use zentry_engine::transcript::Observation;

use super::Pace;
use crate::stores::{Store, Tail};

#[derive(Default)]
pub struct Reading {
    id: Option<String>,
    tail: Option<(Tail, PathBuf)>,
    locating: Pace,
    told: Option<Result<Box<Observation>, String>>,
}

impl Reading {
    pub fn folder(&self) -> Option<PathBuf> {
        Some(self.tail.as_ref()?.1.parent()?.to_owned())
    }

    /// What it says, if that has changed.
    pub fn poll(&mut self, subject: &Subject, store: &Store) -> Option<Trace> {
        if self.id != subject.transcript {
            *self = Self { id: subject.transcript.clone(), ..Self::default() };
        }
        let id = self.id.clone()?;
        let read = match &mut self.tail {
            Some((tail, _)) => tail.poll(),
            None if self.locating.is_due(Duration::from_millis(if subject.active { 400 } else { 10_000 })) => {
                store.locate(&id).and_then(|found| {
                    self.tail.insert((store.tail(&found).since_process_start(subject.started), found.path)).0.poll()
                })
            }
            None => return None,
        };
        let read = read.map(Box::new).map_err(|error| text::one_line(&format!("{error:#}"), 200));
        (self.told.as_ref() != Some(&read)).then(|| Trace::Transcript { id, read: self.told.insert(read).clone() })
    }
}
