//! Saves the roster as it changes, and starts a restore when a session comes back.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use tokio::sync::Mutex;
use tokio::time::{sleep, timeout};
use zentry_platform::background::Background;
use zentry_wire::{Entry, Error, PaneKey};

use super::{census, parking, restore};
use crate::resume::roster::Roster;
use crate::runtime::{Backoff, Handle, blocking, failed};
use crate::state::launches::LaunchEvent;
use crate::state::{Event, Now, State};

const INTERVAL: Duration = Duration::from_millis(500);
const WHILE_UNCHANGED: Duration = Duration::from_secs(10);
const AT_REST: Duration = Duration::from_secs(30);
const SLOW_DISK: Duration = Duration::from_secs(2);
/// Panes can trade places with no change that the cheap listings show.
const SEATS_INTERVAL: Duration = Duration::from_secs(60);

/// What the roster's file holds. `None` for a file that could be neither read nor set aside, and so is never written.
#[derive(Default)]
struct RosterFile(Mutex<Option<Roster>>);

/// Loads the roster before it returns, so that no request finds it empty.
pub fn start(handle: &Handle) {
    let (roster, warning) = match Roster::take() {
        Ok((roster, warning)) => (Some(roster), warning),
        Err(error) => (None, Some(format!("{error:#}"))),
    };
    warning.iter().for_each(|warning| log::warn!("{warning}"));
    handle.dispatch(Event::Warned { source: "the roster", warnings: warning.into_iter().collect() });
    handle.dispatch(LaunchEvent::RosterLoaded(roster.clone().unwrap_or_default()));
    handle.resource::<RosterFile>().0.try_lock().map(|mut file| *file = roster).ok();
    census::take(handle);
    handle.spawn(save_states);
    handle.spawn(keep);
    parking::start(handle);
}

/// Returns when the roster is on disk, unless the disk is slow.
pub async fn save_now(handle: &Handle) {
    timeout(SLOW_DISK, handle.spawn(save)).await.ok();
}

/// For a step that must not be taken unless the roster is on disk.
pub async fn save_or_fail(handle: &Handle) -> Result<(), Error> {
    let is_saved = timeout(SLOW_DISK * 5, handle.spawn(save)).await.is_ok_and(|saved| saved.unwrap_or(false));
    is_saved.then_some(()).ok_or_else(|| failed("its record cannot be saved; run `zentry doctor`"))
}

/// Returns whether the file now holds the roster.
async fn save(handle: &Handle) -> bool {
    let file = handle.resource::<RosterFile>();
    let mut saved = file.0.lock().await;
    let Some(known) = saved.as_ref() else { return false };
    // The file may have been deleted, and it is all that is left of a parked agent.
    if handle.read(|state| *known == state.launches.roster)
        && (known.agents.is_empty() || blocking(|| Ok(Roster::is_unsaved())).await != Ok(true))
    {
        return true;
    }
    let roster = handle.read(|state| state.launches.roster.clone());
    match blocking(move || roster.write().map(|()| roster).map_err(failed)).await {
        Ok(roster) => saved.replace(roster).is_some(),
        Err(error) => {
            log::warn!("{error}");
            false
        }
    }
}

async fn keep(handle: &Handle) {
    let (mut backoff, mut captures) = (Backoff::new(handle, AT_REST), Background::default());
    let (mut welcomed, mut seated) = (HashSet::new(), HashMap::<u32, (u64, Instant)>::new());
    loop {
        census::add_new_agents(handle, &mut captures).await;
        census::take(handle);
        let servers: Vec<u32> = handle.read(|state| state.sessions.keys().copied().collect());
        welcomed.retain(|server| servers.contains(server));
        seated.retain(|server, _| servers.contains(server));
        for server in servers {
            if welcomed.insert(server) {
                handle.spawn(async move |handle| restore::welcome(handle, server).await);
            }
            let arrangement = handle.read(|state| arrangement(state, handle.now(), server));
            let (Some(arrangement), Ok(host)) = (arrangement, handle.host(Some(server))) else { continue };
            match seated.get(&server) {
                Some((known, at)) if *known == arrangement && at.elapsed() < SEATS_INTERVAL => continue,
                Some((known, _)) if *known == arrangement => {}
                _ => host.save_session(),
            }
            if let Ok(panes) = host.seats().await {
                seated.insert(server, (arrangement, Instant::now()));
                handle.dispatch(LaunchEvent::SeatsSeen { server, panes });
            }
        }
        save_now(handle).await;
        // A session's panes are shown a moment before it can be asked, and the view does not change again for that.
        let is_awaited = |key: PaneKey| captures.is_overdue(&key) || !welcomed.contains(&key.server);
        let is_timing = handle.read(|state| state.launches.has_timers())
            || handle.view().entries.iter().filter_map(|entry| entry.id.pane()).any(is_awaited);
        match is_timing {
            true => sleep(INTERVAL).await,
            false => backoff.wait(INTERVAL, WHILE_UNCHANGED).await,
        }
    }
}

/// Notes each change of state at once, since the session may end the next moment. It waits for no disk or session.
async fn save_states(handle: &Handle) {
    fn states(entries: &[Entry]) -> impl Iterator<Item = (Option<zentry_wire::State>, bool)> {
        entries.iter().filter(|entry| entry.agent.is_some()).map(|entry| (entry.state, entry.attention))
    }
    let (mut views, mut noted) = (handle.views(), handle.view());
    while views.wait_for(|now| !states(&now.entries).eq(states(&noted.entries))).await.is_ok() {
        noted = handle.view();
        census::take(handle);
        handle.spawn(save);
    }
}

/// Changes when the session should be saved anew. `None` for a session without agents.
fn arrangement(state: &State, now: Now, server: u32) -> Option<u64> {
    let mut records = state.launches.running().filter(|record| record.server.pid == server).peekable();
    records.peek()?;
    let mut hasher = DefaultHasher::new();
    for record in records {
        (record.key(), record.parked.is_some(), &record.conversation, state.launches.was_quit(now, record))
            .hash(&mut hasher);
    }
    for entry in state.view().entries.iter().filter(|entry| entry.id.pane().is_some_and(|key| key.server == server)) {
        let location = entry.location().map(|at| (&at.session, at.tab, &at.tab_name));
        (location, entry.pane(), &entry.agent, entry.agent.as_ref().and(entry.pid)).hash(&mut hasher);
    }
    Some(hasher.finish())
}
