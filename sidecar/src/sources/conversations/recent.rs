//! The recent conversations of one store, for panes whose agent names no pid.

use std::collections::HashMap;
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
    tails: HashMap<String, Tail>,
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
        self.tails.retain(|id, _| recent.iter().any(|found| found.id == *id));
        let lead = |found: Conversation| {
            let read = self.tails.entry(found.id.clone()).or_insert_with(|| store.tail(&found)).poll();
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
