//! The recent conversations of one store, for panes whose agent names no pid.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use zentry_engine::binding::{Exchange, RecentConversation};
use zentry_engine::fact::WatchedAgent;
use zentry_platform::clock;
use zentry_stores::{Cache, Conversation, Store, Tail};
use zentry_wire::Millis;

use super::Throttle;

const RECENT: Millis = 60_000;
const INTERVAL: Duration = Duration::from_millis(900);
/// A large store is searched less often, so that it takes no more than this share of the time.
const DUTY_CYCLE: u32 = 40;

#[derive(Default)]
pub struct RecentSearch {
    cache: Cache,
    /// By id and path, since a conversation can move to another file.
    tails: HashMap<(String, PathBuf), Tail>,
    pace: Throttle,
    took: Duration,
}

impl RecentSearch {
    pub fn is_stale(&self) -> bool {
        self.pace.0.is_none_or(|last| last.elapsed() > Duration::from_millis(RECENT))
    }

    /// `None` if it is too soon to search again.
    pub fn poll(&mut self, store: &Store, subjects: &[&WatchedAgent]) -> Option<Vec<RecentConversation>> {
        if !self.pace.is_due((self.took * DUTY_CYCLE).clamp(INTERVAL, INTERVAL * 3)) {
            return None;
        }
        let start = Instant::now();
        let mut recent = store.recent(clock::now().saturating_sub(RECENT), &mut self.cache);
        self.took = start.elapsed();
        recent.retain(|found| !found.is_subagent && subjects.iter().any(|subject| subject.cwd == found.cwd));
        log::debug!("found {} recent conversations of {} in {:?}", recent.len(), store.agent, self.took);
        self.tails.retain(|(id, path), _| recent.iter().any(|found| found.id == *id && found.path == *path));
        let lead = |found: Conversation| {
            let key = (found.id.clone(), found.path.clone());
            let read = self.tails.entry(key).or_insert_with(|| store.tail(&found)).poll();
            let Conversation { id, cwd, title, first_prompt, created, .. } = found;
            let read = read.unwrap_or_default();
            RecentConversation {
                id,
                cwd,
                title,
                first_prompt,
                created,
                turn_started: read.turn_started,
                exchange: Exchange::of(&read),
            }
        };
        Some(recent.into_iter().map(lead).collect())
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use serde_json::json;

    use super::*;
    use crate::sources::homes::subject;

    #[test]
    fn a_gemini_fork_is_followed_from_the_empty_file_that_it_starts_with_to_its_own() {
        let home = tempfile::TempDir::new().unwrap();
        let subject = WatchedAgent { cwd: Some("/shop".into()), ..subject("gemini", 1) };
        let store = Store::of(&subject.manifest, |name| (name == "HOME").then(|| home.path().into())).unwrap();
        let chats = home.path().join(".gemini/tmp/shop/chats");
        fs::create_dir_all(&chats).unwrap();
        fs::write(chats.join("../.project_root"), "/shop").unwrap();
        let header = json!({"sessionId": "b9c03f13-eef5-49c2-9f76-ad5b0c3b9c38", "projectHash": "0"});
        let prompt = json!({"id": "1", "timestamp": "2027-01-01T00:00:00Z", "type": "user", "content": "go"});
        let mut search = RecentSearch::default();
        let mut turns = || {
            search.pace = Throttle::default();
            search.poll(&store, &[&subject]).unwrap().iter().map(|found| found.turn_started).collect::<Vec<_>>()
        };

        let first = chats.join("session-2027-01-01T00-00-b9c03f13.jsonl");
        fs::write(&first, format!("{header}\n")).unwrap();
        assert_eq!(turns(), [None]);
        fs::remove_file(first).unwrap();
        fs::write(chats.join("session-1798761600000-b9c03f13.jsonl"), format!("{header}\n{prompt}\n")).unwrap();
        assert_eq!(turns(), [Some(1_798_761_600_000)]);
    }
}
