//! Parks many agents: all that are idle now, and each that has been idle for long.

use std::collections::HashMap;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::sleep;
use zentry_wire::parking::{Park, ParkIdle, ParkedIdle};
use zentry_wire::{Code, Entry, EntryId, Error, Millis};

use crate::runtime::{Call, Handle, Handler};

const AT_ONCE: usize = 4;
/// A resume breaks the model's cache of a conversation, which lasts at most this long.
const CACHE_LIFE: Millis = 3_600_000;
const LONGEST_INTERVAL: Duration = Duration::from_secs(60);

fn is_idle(entry: &Entry) -> bool {
    entry.agent.is_some() && !entry.parked && entry.is_at_rest()
}

impl Handler for ParkIdle {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<ParkedIdle, Error> {
        if let Some(target) = self.target.filter(|target| !target.is_empty()) {
            let message = format!("`{target}` is no remote; leave it out, or name one as HOST/");
            return Err(Error::new(Code::RemoteNotFound, message));
        }
        let idle = handle.view().entries.iter().filter(|entry| is_idle(entry)).map(|it| it.id.clone()).collect();
        Ok(park_each(handle, call, idle).await)
    }
}

async fn park_each(handle: &Handle, call: &Call, ids: Vec<EntryId>) -> ParkedIdle {
    let mut all = ParkedIdle::default();
    for some in ids.chunks(AT_ONCE) {
        let mut parking = JoinSet::new();
        for id in some {
            let (handle, call, target) = (handle.clone(), call.clone(), id.to_string());
            parking.spawn_local(async move { handle.call(&call, Park { target }).await });
        }
        for outcome in parking.join_all().await {
            outcome.map_or_else(|error| all.refused.push(error), |entry| all.parked.push(entry));
        }
    }
    all
}

pub async fn park_unasked(handle: &Handle) {
    // When each idle agent was first seen so, last had a visitor, or was last refused.
    let mut calm_since: HashMap<EntryId, Millis> = HashMap::new();
    loop {
        let Some(after) = handle.read(|state| state.preferences.config.parking.after) else {
            calm_since.clear();
            handle.until(|state| state.preferences.config.parking.after.is_some()).await;
            continue;
        };
        let (view, now) = (handle.view(), handle.now().millis);
        let is_attended = |entry: &Entry| entry.watched || entry.controller.as_ref().is_some_and(|it| it.controlling);
        let calm: Vec<&Entry> = view.entries.iter().filter(|entry| is_idle(entry) && !is_attended(entry)).collect();
        calm_since = calm.iter().map(|it| (it.id.clone(), calm_since.get(&it.id).copied().unwrap_or(now))).collect();
        let due = calm.into_iter().filter(|entry| due_at(entry, calm_since[&entry.id], after) <= now);
        let due: Vec<EntryId> = due.map(|entry| entry.id.clone()).collect();
        calm_since.retain(|id, _| !due.contains(id));
        park_each(handle, &Call::on_behalf_of(None), due).await;
        sleep((after / 4).clamp(Duration::from_millis(250), LONGEST_INTERVAL)).await;
    }
}

pub(super) fn due_at(entry: &Entry, calm_since: Millis, after: Duration) -> Millis {
    let last_turn = entry.turn.and_then(|turn| turn.ended).or(entry.since).unwrap_or(calm_since);
    let may_be_cached = entry.usage.tokens.is_none_or(|tokens| tokens.cache_read + tokens.cache_write > 0);
    let idle_enough = calm_since.max(last_turn).saturating_add(after.as_millis().try_into().unwrap_or(Millis::MAX));
    idle_enough.max(if may_be_cached { last_turn + CACHE_LIFE } else { 0 })
}
