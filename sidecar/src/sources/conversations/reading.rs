//! Reads the transcript of the conversation that a pane is bound to.

use std::path::PathBuf;
use std::time::Duration;

use zentry_engine::fact::{ConversationUpdate, WatchedAgent};
use zentry_engine::text;
use zentry_engine::transcript::Observation;
use zentry_platform::changes::{self, Stamp};
use zentry_stores::{Conversation, Store, Tail};

use super::Throttle;

#[derive(Default)]
pub struct TranscriptReader {
    id: Option<String>,
    tail: Option<(Tail, PathBuf)>,
    locating: Throttle,
    stamp: Option<Stamp>,
    told: Option<Result<Box<Observation>, String>>,
}

impl TranscriptReader {
    pub fn folder(&self) -> Option<PathBuf> {
        Some(self.tail.as_ref()?.1.parent()?.to_owned())
    }

    /// Returns an update if the file or its summary has changed. Any write shows that the conversation is in use.
    pub fn poll(&mut self, subject: &WatchedAgent, store: &Store) -> Option<ConversationUpdate> {
        if self.id != subject.transcript {
            *self = Self { id: subject.transcript.clone(), ..Self::default() };
        }
        let id = self.id.clone()?;
        let pace = Duration::from_millis(if subject.active { 400 } else { 10_000 });
        let open = |found: Conversation| (store.tail(&found).since_process_start(subject.started), found.path);
        // A transcript moves with an agent that enters a worktree.
        if self.tail.as_ref().is_some_and(|(_, path)| !path.exists()) && self.locating.is_due(pace) {
            self.tail = store.locate(&id).ok().map(open).or(self.tail.take());
        }
        let read = match &mut self.tail {
            Some((tail, _)) => tail.poll(),
            None if self.locating.is_due(pace) => {
                store.locate(&id).and_then(|found| self.tail.insert(open(found)).0.poll())
            }
            None => return None,
        };
        let read = read.map(Box::new).map_err(|error| text::one_line(&format!("{error:#}"), 200));
        let stamp = self.tail.as_ref().and_then(|(_, path)| changes::stamp(path));
        let was_written = stamp != std::mem::replace(&mut self.stamp, stamp);
        (was_written || self.told.as_ref() != Some(&read))
            .then(|| ConversationUpdate::Transcript { id, read: self.told.insert(read).clone() })
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;
    use crate::sources::homes::subject;

    #[test]
    fn a_write_that_tells_nothing_new_is_still_told_once_and_a_moved_file_is_followed() {
        let home = tempfile::TempDir::new().unwrap();
        let subject = WatchedAgent { transcript: Some("one".into()), ..subject("claude", 1) };
        let store = Store::of(&subject.manifest, |name| (name == "HOME").then(|| home.path().into())).unwrap();
        std::fs::create_dir_all(home.path().join(".claude/projects/shop")).unwrap();
        let mut file = std::fs::File::create(home.path().join(".claude/projects/shop/one.jsonl")).unwrap();
        let mut reading = TranscriptReader::default();
        for line in [r#"{"type":"user","cwd":"/shop","message":{"content":"go"}}"#, r#"{"type":"mode"}"#] {
            writeln!(file, "{line}").unwrap();
            assert!(matches!(reading.poll(&subject, &store), Some(ConversationUpdate::Transcript { read: Ok(_), .. })));
            assert!(reading.poll(&subject, &store).is_none());
        }

        let moved = home.path().join(".claude/projects/spike");
        std::fs::rename(home.path().join(".claude/projects/shop"), &moved).unwrap();
        reading.locating = Default::default();
        assert!(!matches!(reading.poll(&subject, &store), Some(ConversationUpdate::Transcript { read: Err(_), .. })));
        assert_eq!(reading.folder(), Some(moved));
    }
}
