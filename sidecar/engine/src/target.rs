//! Resolves a target, as a person types it, to one pane.

use std::collections::BTreeMap;

use zentry_wire::request::Origin;
use zentry_wire::{Code, Entry, EntryId, Error, LocalId, State};

use crate::session::Session;

type Sessions = BTreeMap<u32, Session>;

/// Ancestry first: after a rename, a pane's environment still has the session's old name.
pub(crate) fn caller_session(sessions: &Sessions, origin: &Origin) -> Option<u32> {
    let named = || sessions.iter().find(|(_, session)| Some(&session.name) == origin.session.as_ref());
    origin.ancestors.iter().copied().find(|pid| sessions.contains_key(pid)).or_else(|| named().map(|(pid, _)| *pid))
}

/// Whether a name would be read as a pane or a tab.
pub(crate) fn is_reserved(name: &str) -> bool {
    name.contains(':') || name.starts_with(['%', '@', '-']) || pane_id(name).is_some()
}

fn pane_id(text: &str) -> Option<u32> {
    text.strip_prefix('%').or(text.strip_prefix("terminal_")).unwrap_or(text).parse().ok()
}

/// The entry of a pane, or of a tab's bell.
pub(crate) fn entry(sessions: &Sessions, id: &EntryId) -> Option<Entry> {
    let session = sessions.get(&id.server()?)?;
    match id.local {
        LocalId::Pane(key) => session.pane_entry(key.server, key.pane),
        LocalId::Tab { server, tab } => session.bell_entry(server, tab),
        LocalId::Task(_) | LocalId::Job(_) => None,
    }
}

pub(crate) fn resolve(sessions: &Sessions, target: &str, origin: &Origin) -> Result<Entry, Error> {
    let target = target.trim();
    let or_remote = if target.contains('/') { ", and `zentry remote ls` lists the hosts" } else { "" };
    let all = || sessions.iter().flat_map(|(server, session)| session.entries(*server));
    let mut found: Vec<Entry> = if let Some(id) = target.parse().ok().filter(|id: &EntryId| id.server().is_some()) {
        entry(sessions, &id).into_iter().collect()
    } else if let Some(id) = pane_id(target) {
        let own = caller_session(sessions, origin);
        let searched = sessions.iter().filter(|(server, _)| own.is_none_or(|own| own == **server));
        searched.filter_map(|(server, session)| session.pane_entry(*server, id)).collect()
    } else if let Some((name, within)) = target.rsplit_once(':') {
        let Some((server, session)) = sessions.iter().find(|(_, session)| session.name == name) else {
            let running: Vec<&str> = sessions.values().map(|session| session.name.as_str()).collect();
            let running =
                if running.is_empty() { "none is running".into() } else { format!("use {}", running.join(", ")) };
            return Err(Error::new(
                Code::TargetNotFound,
                format!("there is no session `{name}`; {running}{or_remote}"),
            ));
        };
        let pane = if within.starts_with('%') { pane_id(within) } else { pane_in_tab(session, within) };
        pane.and_then(|pane| session.pane_entry(*server, pane)).into_iter().collect()
    } else {
        let is_target =
            |name: &Option<String>| name.as_ref().is_some_and(|name| name.to_lowercase() == target.to_lowercase());
        let named: Vec<Entry> = all().filter(|entry| is_target(&entry.name)).collect();
        if named.is_empty() { all().filter(|entry| is_target(&entry.agent)).collect() } else { named }
    };
    if found.len() > 1 {
        let candidates: Vec<&str> = found.iter().map(|entry| entry.target.as_str()).collect();
        let message = format!("`{target}` could be any of {}; name one of them", candidates.join(", "));
        return Err(Error::new(Code::TargetAmbiguous, message));
    }
    let missing = || format!("no pane or agent is `{target}`; `zentry status --all` lists the targets{or_remote}");
    found.pop().ok_or_else(|| Error::new(Code::TargetNotFound, missing()))
}

/// `2` is the selected pane of the second tab, and `2.0` its first pane.
fn pane_in_tab(session: &Session, spec: &str) -> Option<u32> {
    let (number, index) = match spec.split_once('.') {
        Some((number, index)) => (number, Some(index.parse::<usize>().ok()?)),
        None => (spec, None),
    };
    let position = number.parse::<u32>().ok()?.checked_sub(1)?;
    let tab = session.tabs.iter().find(|tab| tab.position == position)?;
    let mut panes = session.panes.values().map(|pane| &pane.listing).filter(|listing| listing.tab == tab.id);
    let listing = match index {
        Some(index) => panes.nth(index),
        None => panes.min_by_key(|listing| !listing.selected),
    };
    listing.map(|listing| listing.id)
}

/// Returns the first entry of the inbox. From one that still waits, the first unseen one, or else the one after it.
pub fn next_waiting(entries: impl IntoIterator<Item = Entry>, current: Option<&EntryId>) -> Option<Entry> {
    let mut waiting: Vec<Entry> = entries.into_iter().filter(|entry| entry.attention).collect();
    waiting.sort_by_key(|entry| (State::inbox_rank(entry.state, entry.exit_code), entry.since));
    let here = waiting.iter().position(|entry| Some(&entry.id) == current);
    let unseen = |here: usize| (0..waiting.len()).find(|index| waiting[*index].unseen && *index != here);
    let next = here.map_or(0, |here| unseen(here).unwrap_or((here + 1) % waiting.len()));
    waiting.into_iter().nth(next)
}
