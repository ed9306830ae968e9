//! Saves the roster as it changes, and starts a restore when a session comes back.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use zentry_wire::Entry;

use super::{key_of, restore};
use crate::daemon::core::{Core, Handle};
use crate::daemon::session::{Command, Link};
use crate::resume::roster::Roster;

const INTERVAL: Duration = Duration::from_millis(500);
const WHILE_UNCHANGED: Duration = Duration::from_secs(10);
/// Panes can trade places with no change that the cheap listings show.
const SEATS: Duration = Duration::from_secs(60);

struct Watched {
    server: u32,
    name: String,
    link: Link,
    /// Changes when Zellij should save the session anew. `None` for a session without agents.
    arrangement: Option<u64>,
}

/// Says whether the roster may be written.
fn load(handle: &Handle) -> bool {
    let taken = Roster::take();
    let writable = taken.is_ok();
    let (roster, warning) = taken.unwrap_or_else(|error| (Roster::default(), Some(format!("{error:#}"))));
    warning.iter().for_each(|warning| log::warn!("{warning}"));
    handle.post(|core| {
        (core.launches.roster, core.launches.warning) = (roster, warning);
        core.note_agents(&[]);
    });
    writable
}

/// Loads the roster at once, so that no request finds it empty.
pub fn run(handle: Handle) -> impl Future<Output = ()> {
    let writable = load(&handle);
    keep(handle, writable)
}

async fn keep(mut handle: Handle, writable: bool) {
    let (mut saved, mut greeted, mut seated) = (Roster::read(), HashSet::new(), HashMap::new());
    let mut is_unwritten = false;
    loop {
        let view = handle.view.borrow_and_update().clone();
        let sessions = handle.call(move |core| survey(core, &view.entries)).await;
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
        let changed = move |core: &mut Core| {
            let changed = core.launches.roster != saved;
            if changed {
                saved.clone_from(&core.launches.roster);
                core.step(Vec::new());
            }
            (changed, saved)
        };
        let (changed, roster) = handle.call(changed).await;
        saved = roster;
        if (changed || is_unwritten) && writable {
            let roster = saved.clone();
            let write = move || roster.write().inspect_err(|error| log::warn!("{error:#}")).is_err();
            is_unwritten = tokio::task::spawn_blocking(write).await.unwrap_or(true);
        }
        let is_timing = handle.call(|core| core.launches.gone.len() + core.launches.unbound.len() > 0).await;
        tokio::time::sleep(INTERVAL).await;
        if !is_timing {
            tokio::time::timeout(WHILE_UNCHANGED, handle.view.changed()).await.ok();
        }
    }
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
            (&entry.session, entry.tab, entry.pane, &entry.agent, entry.agent.as_ref().and(entry.pid))
                .hash(&mut hasher);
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
