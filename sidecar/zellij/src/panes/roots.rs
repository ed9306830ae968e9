//! Finds each pane's first process.
//!
//! Zellij tells it to a plugin, and not over its socket. Where no plugin of Zentry's answers, the only other trace is
//! `ZELLIJ_PANE_ID`, which macOS hides for its own shells; such a pane is found once it runs another program.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use zentry_platform::processes;

use crate::variables::PaneVariables;

/// How long the plugin has to name a pane's process. It may still be loading.
const ANSWER: Duration = Duration::from_secs(3);
/// With no answer to wait for, a pane that is not found for this long has its processes out of sight.
const OUT_OF_SIGHT: Duration = Duration::from_secs(1);
const ASK_AGAIN: Duration = Duration::from_millis(250);
/// The pause between searches for panes that were not found in time.
const SEARCH_AGAIN: Duration = Duration::from_secs(1);

#[derive(Debug)]
struct Missing {
    since: Instant,
    is_reported: bool,
}

#[derive(Debug, Default)]
pub struct Search {
    /// Panes and their first processes.
    pub found: Vec<(u32, u32)>,
    /// The panes that have now been missing for too long.
    pub out_of_sight: Vec<u32>,
}

#[derive(Debug, Default)]
pub struct RootFinder {
    server: u32,
    missing: BTreeMap<u32, Missing>,
    /// What the plugin has said since the last search.
    answers: BTreeMap<u32, u32>,
    /// Some process of the server's has a terminal and no pane yet. A pane that waits for Enter has no process.
    has_unclaimed: bool,
    searched: Option<Instant>,
    asked: Option<Instant>,
}

impl RootFinder {
    pub fn new(server: u32) -> Self {
        Self { server, ..Self::default() }
    }

    pub fn has_found_all(&self) -> bool {
        self.missing.is_empty()
    }

    /// Whether the plugin's answer for some pane is still expected.
    pub fn is_waiting(&self) -> bool {
        self.has_unclaimed && self.has_new()
    }

    fn has_new(&self) -> bool {
        self.missing.values().any(|missing| !missing.is_reported)
    }

    pub fn search_again(&mut self) {
        self.searched = None;
    }

    /// The panes to ask the plugin about now.
    pub fn question(&mut self, now: Instant) -> Option<Vec<u32>> {
        let pause = if self.has_new() { ASK_AGAIN } else { SEARCH_AGAIN };
        let is_due = self.has_unclaimed && !self.has_found_all() && self.asked.is_none_or(|at| now >= at + pause);
        is_due.then(|| {
            self.asked = Some(now);
            self.missing.keys().copied().collect()
        })
    }

    pub fn add_answers(&mut self, answers: &[(u32, u32)]) {
        self.answers.extend(answers.iter().copied());
    }

    /// `wanted` are the running panes with no known process, and `known` the other panes' first processes.
    pub fn search(&mut self, now: Instant, wanted: &BTreeSet<u32>, known: &BTreeSet<u32>, has_plugin: bool) -> Search {
        self.missing.retain(|pane, _| wanted.contains(pane));
        for pane in wanted {
            self.missing.entry(*pane).or_insert_with(|| {
                self.asked = None;
                Missing { since: now, is_reported: false }
            });
        }
        let answers = std::mem::take(&mut self.answers);
        let is_due = self.has_new() || !answers.is_empty() || self.searched.is_none_or(|at| now >= at + SEARCH_AGAIN);
        if self.has_found_all() || !is_due {
            return Search::default();
        }
        self.searched = Some(now);
        let mut unclaimed = processes::children_with_terminal(self.server);
        unclaimed.retain(|pid| !known.contains(pid));

        let is_unanswered = |missing: &Missing| !has_plugin || now >= missing.since + ANSWER;
        let mut search = Search::default();
        for pid in &unclaimed {
            let answered = answers.iter().find(|(_, answer)| *answer == pid).map(|(pane, _)| *pane);
            let by_variable = || {
                self.missing
                    .values()
                    .any(is_unanswered)
                    .then(|| pane_by_variable(*pid))?
                    .filter(|pane| !answers.contains_key(pane) && self.missing.get(pane).is_some_and(is_unanswered))
            };
            let pane = answered.or_else(by_variable).filter(|pane| self.missing.remove(pane).is_some());
            search.found.extend(pane.map(|pane| (pane, *pid)));
        }
        self.has_unclaimed = search.found.len() < unclaimed.len();
        let patience = if has_plugin && self.has_unclaimed { ANSWER } else { OUT_OF_SIGHT };
        for (pane, missing) in &mut self.missing {
            if now >= missing.since + patience && !std::mem::replace(&mut missing.is_reported, true) {
                search.out_of_sight.push(*pane);
            }
        }
        search
    }
}

fn pane_by_variable(first: u32) -> Option<u32> {
    let pids = processes::descendants(first).into_iter().map(|(pid, _)| pid);
    PaneVariables::of(&processes::first_environment(pids)).pane
}
