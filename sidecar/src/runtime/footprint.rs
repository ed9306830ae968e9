//! Measures agents' memory when somebody asks. It is no part of the view, which would change with every figure.

use std::cell::RefCell;
use std::collections::HashMap;
use std::time::Duration;

use tokio::time::Instant;
use zentry_engine::fact::ProcessId;
use zentry_platform::processes;
use zentry_wire::Entry;

use super::{Handle, blocking};

/// Finer figures would differ at each look.
const STEP: u64 = 1_000_000;
const FRESH_FOR: Duration = Duration::from_secs(5);

/// The outermost process stays the same as a parked agent wakes, so the innermost counts too.
type Key = (ProcessId, Option<u32>);

#[derive(Default)]
struct Measured(RefCell<HashMap<Key, (Instant, Option<u64>)>>);

/// Sets `memory_bytes` for those that are agents of this machine.
pub async fn measure<'a>(handle: &Handle, entries: impl IntoIterator<Item = &'a mut Entry>) {
    let keyed = |entry: &'a mut Entry| {
        let is_in_sight = entry.host.is_none() && (entry.pid.is_some() || entry.parked);
        Some(((handle.read(|state| state.agent_root(entry)).filter(|_| is_in_sight)?, entry.pid), entry))
    };
    let (entries, measured): (Vec<_>, _) =
        (entries.into_iter().filter_map(keyed).collect(), handle.resource::<Measured>());
    measured.0.borrow_mut().retain(|_, (at, _)| at.elapsed() < FRESH_FOR);
    let due: Vec<_> =
        entries.iter().map(|(key, _)| *key).filter(|key| !measured.0.borrow().contains_key(key)).collect();
    if !due.is_empty() {
        let now = Instant::now();
        let read = move || Ok(due.into_iter().map(|key| (key, (now, processes::tree_memory(key.0)))).collect());
        let figures: Vec<_> = blocking(read).await.unwrap_or_default();
        measured.0.borrow_mut().extend(figures);
    }
    for (key, entry) in entries {
        entry.memory_bytes =
            measured.0.borrow().get(&key).and_then(|(_, bytes)| *bytes).map(|bytes| bytes.next_multiple_of(STEP));
    }
}
