//! One alert for a window that is nearly spent, one for a limit, and one for its reset.

use std::path::PathBuf;

use zentry_engine::Engine;
use zentry_engine::fact::Need;
use zentry_engine::quota::is_same_reset;
use zentry_wire::quota::{NEARLY_SPENT, Window, window_name};
use zentry_wire::time::countdown;
use zentry_wire::{Entry, EntryId, Millis};

use super::Accounts;
use crate::state::{Effect, View};

/// A failure that shows on screen is in its transcript by then, which tells whether it is a limit.
const RECORDED_WITHIN: Millis = 2000;

#[derive(Default)]
pub(super) struct Announced {
    /// What happened before the first step was for an earlier sidecar to announce.
    since: Option<Millis>,
    /// By their accounts' homes.
    nearly_spent: Vec<(PathBuf, Window)>,
    stoppages: Vec<Stoppage>,
    /// Failures that may be limits, each with the time when it is announced anyway.
    unexplained: Vec<(EntryId, Millis)>,
}

/// A limit that has not reset, for all the agents that it stops.
struct Stoppage {
    agent: Option<String>,
    home: Option<PathBuf>,
    resets_at: Option<Millis>,
    is_announced: bool,
    /// One that comes again, as after a snooze, goes out.
    covered: Vec<(EntryId, Need)>,
}

impl Stoppage {
    fn stops(&self, entry: &Entry, accounts: &Accounts) -> bool {
        let is_same = |resets_at: Option<Millis>| match resets_at.zip(self.resets_at) {
            Some((a, b)) => is_same_reset(a, b),
            None => resets_at == self.resets_at,
        };
        entry.limit.is_some_and(|limit| is_same(limit.resets_at))
            && entry.agent == self.agent
            && accounts.of(entry).map(|account| &account.home) == self.home.as_ref()
    }
}

impl Announced {
    pub fn deadline(&self) -> Option<Millis> {
        let resets = self.stoppages.iter().filter_map(|stoppage| stoppage.resets_at);
        resets.chain(self.unexplained.iter().map(|(_, due)| *due)).min()
    }

    pub fn update(&mut self, effects: &mut Vec<Effect>, accounts: &Accounts, engine: &Engine, view: &View) {
        let since = *self.since.get_or_insert(accounts.now);
        self.await_transcripts(effects, accounts, engine, view);
        self.end_stoppages(effects, accounts, view);
        self.begin_stoppages(since, accounts, engine, view);
        effects.retain_mut(|effect| self.admits(effect, accounts, view));
        self.warn(effects, since, accounts, view);
    }

    fn await_transcripts(&mut self, effects: &mut Vec<Effect>, accounts: &Accounts, engine: &Engine, view: &View) {
        let is_unexplained = |entry: &Entry| {
            let read = entry.id.pane().and_then(|pane| engine.transcript(pane));
            let is_metered = accounts.of(entry).is_some_and(|account| !account.windows.list().is_empty());
            is_metered && entry.pid.is_some() && read.is_none_or(|read| read.failure.is_none())
        };
        effects.retain(|effect| match effect {
            Effect::Alert { need: Need::Failed, entry } if is_unexplained(entry) => {
                self.unexplained.push((entry.id.clone(), accounts.now + RECORDED_WITHIN));
                false
            }
            _ => true,
        });
        let is_due =
            |(id, due): &mut (EntryId, Millis)| *due <= accounts.now || !view.pane(id).is_some_and(is_unexplained);
        let due = self.unexplained.extract_if(.., is_due).filter_map(|(id, _)| view.pane(&id));
        let unseen = due.filter(|entry| entry.unseen && entry.state == Some(zentry_wire::State::Failed));
        effects.extend(unseen.map(|entry| Effect::Alert { need: Need::Failed, entry: entry.clone().into() }));
    }

    fn end_stoppages(&mut self, effects: &mut Vec<Effect>, accounts: &Accounts, view: &View) {
        self.stoppages.retain_mut(|stoppage| {
            let stopped: Vec<&Entry> = view.entries.iter().filter(|entry| stoppage.stops(entry, accounts)).collect();
            let Some(first) = stopped.first() else { return false };
            stoppage.resets_at = stopped.iter().filter_map(|entry| entry.limit?.resets_at).max();
            let has_reset = stoppage.resets_at.is_some_and(|reset| reset <= accounts.now);
            if has_reset {
                let goes_on = |it: &&&Entry| it.continue_at_reset || it.limit.is_some_and(|it| it.continues_itself);
                let detail = format!("{} stopped, {} to go on", stopped.len(), stopped.iter().filter(goes_on).count());
                effects.push(alert(Need::LimitReset, first, detail));
            }
            !has_reset
        });
    }

    fn begin_stoppages(&mut self, since: Millis, accounts: &Accounts, engine: &Engine, view: &View) {
        for entry in &view.entries {
            let Some(limit) = entry.limit.filter(|it| it.resets_at.is_none_or(|at| accounts.now < at)) else {
                continue;
            };
            if !self.stoppages.iter().any(|stoppage| stoppage.stops(entry, accounts)) {
                let refusal = entry.id.pane().and_then(|pane| engine.transcript(pane)?.refusal);
                self.stoppages.push(Stoppage {
                    agent: entry.agent.clone(),
                    home: accounts.of(entry).map(|account| account.home.clone()),
                    resets_at: limit.resets_at,
                    is_announced: refusal.is_some_and(|refusal| refusal.at < since),
                    covered: Vec::new(),
                });
            }
        }
    }

    fn admits(&mut self, effect: &mut Effect, accounts: &Accounts, view: &View) -> bool {
        let Effect::Alert { need: need @ (Need::Failed | Need::Blocked), entry } = effect else { return true };
        let Some(shown) = view.pane(&entry.id) else { return true };
        let Some(stoppage) = self.stoppages.iter_mut().find(|it| it.stops(shown, accounts)) else { return true };
        entry.limit = shown.limit;
        let key = (entry.id.clone(), *need);
        if stoppage.covered.contains(&key) {
            return true;
        }
        stoppage.covered.push(key);
        !std::mem::replace(&mut stoppage.is_announced, true)
    }

    fn warn(&mut self, effects: &mut Vec<Effect>, since: Millis, accounts: &Accounts, view: &View) {
        self.nearly_spent.retain(|(_, window)| accounts.now < window.resets_at);
        for account in &accounts.list {
            for window in accounts.open(account).filter(|window| window.used_percent >= NEARLY_SPENT.into()) {
                let is_same = |(home, known): &(PathBuf, Window)| {
                    (home, known.minutes) == (&account.home, window.minutes)
                        && is_same_reset(known.resets_at, window.resets_at)
                };
                if self.nearly_spent.iter().any(is_same) {
                    continue;
                }
                let Some(entry) = account.panes.iter().find_map(|pane| view.pane(&(*pane).into())) else { continue };
                self.nearly_spent.push((account.home.clone(), *window));
                // A spent one has the limit's own alert.
                if window.as_of >= since && !window.is_spent() {
                    let (name, left) = (window_name(window.minutes), countdown(window.resets_at, accounts.now));
                    let detail = format!("{}% of {name} used, resets in {left}", window.used_percent as u8);
                    effects.push(alert(Need::NearLimit, entry, detail));
                }
            }
        }
    }
}

fn alert(need: Need, entry: &Entry, detail: String) -> Effect {
    Effect::Alert { need, entry: Entry { detail: Some(detail), ..entry.clone() }.into() }
}
