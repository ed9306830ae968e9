//! Saves the roster as it changes, and starts a restore when a session comes back.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::Mutex;
use zentry_engine::fact::PaneKey;
use zentry_platform::background::Background;
use zentry_wire::{Entry, State};

use super::layouts::escape_saved_layouts;
use super::newcomers::enrol_newcomers;
use super::{key_of, restore};
use crate::daemon::core::{Core, Handle};
use crate::daemon::session::{Command, Link};
use crate::resume::roster::Roster;

const INTERVAL: Duration = Duration::from_millis(500);
const WHILE_UNCHANGED: Duration = Duration::from_secs(10);
const SLOW_DISK: Duration = Duration::from_secs(2);
/// Panes can trade places with no change that the cheap listings show.
const SEATS: Duration = Duration::from_secs(60);

struct Watched {
    server: u32,
    name: String,
    link: Link,
    /// Changes when Zellij should save the session anew. `None` for a session without agents.
    arrangement: Option<u64>,
}

/// The roster's file, as the sidecar last left it.
#[derive(Default)]
pub struct RosterFile {
    content: Roster,
    /// False for one that could be neither read nor set aside.
    is_writable: bool,
}

/// Loads the roster at once, so that no request finds it empty.
pub fn run(handle: Handle) -> impl Future<Output = ()> {
    let taken = Roster::take();
    let is_writable = taken.is_ok();
    let (mut roster, warning) = taken.unwrap_or_else(|error| (Roster::default(), Some(format!("{error:#}"))));
    warning.iter().for_each(|warning| log::warn!("{warning}"));
    handle.post(move |core| {
        core.launches.file = Arc::new(Mutex::new(RosterFile { content: roster.clone(), is_writable }));
        roster.remove_secrets(core.engine.catalog());
        (core.launches.roster, core.launches.warning) = (roster, warning);
        core.note_agents(&[]);
    });
    tokio::spawn(escape_saved_layouts(handle.clone()));
    tokio::spawn(save_states(handle.clone()));
    keep(handle)
}

/// Returns when the roster is on disk, unless the disk is slow.
pub async fn save_now(handle: &Handle) {
    tokio::time::timeout(SLOW_DISK, tokio::spawn(save(handle.clone()))).await.ok();
}

async fn save(handle: Handle) {
    let file = handle.call(|core| core.launches.file.clone()).await.lock_owned().await;
    let compare = move |core: &mut Core| {
        let changed = (core.launches.roster != file.content).then(|| core.launches.roster.clone());
        if changed.is_some() {
            core.refresh();
        }
        (changed, file)
    };
    let (changed, mut file) = handle.call(compare).await;
    let Some(roster) = changed else { return };
    let write = move || match file.is_writable.then(|| roster.write()) {
        Some(Err(error)) => log::warn!("{error:#}"),
        _ => file.content = roster,
    };
    tokio::task::spawn_blocking(write).await.ok();
}

async fn keep(mut handle: Handle) {
    let (mut greeted, mut seated, mut captures) = (HashSet::new(), HashMap::new(), Background::default());
    loop {
        let view = handle.view.borrow_and_update().clone();
        enrol_newcomers(&handle, view.clone(), &mut captures).await;
        let surveyed = view.clone();
        let sessions = handle.call(move |core| survey(core, &surveyed.entries)).await;
        greeted.retain(|server| sessions.iter().any(|session| session.server == *server));
        seated.retain(|server, _| greeted.contains(server));
        for Watched { server, name, link, arrangement } in sessions {
            if greeted.insert(server) {
                tokio::spawn(restore::welcome(handle.clone(), server, name));
            }
            let Some(arrangement) = arrangement else { continue };
            let last: Option<&(u64, Instant)> = seated.get(&server);
            let save = last.is_none_or(|(known, _)| *known != arrangement);
            if (save || last.is_some_and(|(_, at)| at.elapsed() >= SEATS))
                && let Ok(details) = link.ask(|reply| Command::Details { save, reply }).await
            {
                seated.insert(server, (arrangement, Instant::now()));
                handle.post(move |core| core.launches.note_seats(server, &details));
            }
        }
        save_now(&handle).await;
        let is_timing = handle.call(|core| core.launches.gone.len() + core.launches.unbound.len() > 0).await;
        // A session's panes are shown a moment before it can be asked, and the view does not change again for that.
        let is_awaited = |key: PaneKey| captures.is_overdue(&key) || !greeted.contains(&key.server);
        let is_timing = is_timing || view.entries.iter().filter_map(key_of).any(is_awaited);
        tokio::time::sleep(INTERVAL).await;
        if !is_timing {
            tokio::time::timeout(WHILE_UNCHANGED, handle.view.changed()).await.ok();
        }
    }
}

/// Notes each change of state at once, since the session may end the next moment. It waits for no disk or session.
async fn save_states(mut handle: Handle) {
    let mut noted = handle.view.borrow().clone();
    loop {
        let has_changed = handle.view.wait_for(|now| !agent_states(&now.entries).eq(agent_states(&noted.entries)));
        let Ok(view) = has_changed.await.map(|view| view.clone()) else { return };
        noted = view.clone();
        handle.post(move |core| core.note_agents(&view.entries));
        tokio::spawn(save(handle.clone()));
    }
}

fn agent_states(entries: &[Entry]) -> impl Iterator<Item = (Option<State>, bool)> {
    entries.iter().filter(|entry| entry.agent.is_some()).map(|entry| (entry.state, entry.attention))
}

fn survey(core: &mut Core, entries: &[Entry]) -> Vec<Watched> {
    core.note_agents(entries);
    let arrangement = |server: u32| {
        let mut records = core.launches.running().filter(|record| record.server.pid == server).peekable();
        records.peek()?;
        let mut hasher = DefaultHasher::new();
        for record in records {
            (record.key(), &record.conversation, core.launches.was_quit(record)).hash(&mut hasher);
        }
        for entry in entries.iter().filter(|entry| key_of(entry).is_some_and(|key| key.server == server)) {
            (&entry.kind, &entry.agent, entry.agent.as_ref().and(entry.pid)).hash(&mut hasher);
        }
        Some(hasher.finish())
    };
    let watched = core.sessions.iter().map(|(server, session)| Watched {
        server: *server,
        name: session.health.name.clone(),
        link: session.link.clone(),
        arrangement: arrangement(*server),
    });
    watched.collect()
}
