//! The accounts that agents in panes use, and their windows.

mod alerts;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use zentry_engine::Engine;
use zentry_engine::quota::Windows;
use zentry_platform::paths;
use zentry_wire::quota::{Meter, Window, WindowTokens};
use zentry_wire::{Entry, Millis, PaneKey, State};

use self::alerts::Announced;
use super::{Effect, View};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Account {
    pub agent: String,
    pub home: PathBuf,
    pub windows: Windows,
    pub panes: BTreeSet<PaneKey>,
}

#[derive(Default)]
pub struct Quota {
    accounts: Accounts,
    announced: Announced,
}

#[derive(Default)]
struct Accounts {
    list: Vec<Account>,
    /// The time of the last step.
    now: Millis,
}

impl Accounts {
    fn of(&self, entry: &Entry) -> Option<&Account> {
        let pane = entry.id.pane()?;
        self.list.iter().find(|it| it.panes.contains(&pane) && entry.agent.as_ref() == Some(&it.agent))
    }

    /// Those that have not reset.
    fn open<'a>(&self, account: &'a Account) -> impl Iterator<Item = &'a Window> {
        account.windows.list().iter().filter(|window| self.now < window.resets_at)
    }
}

impl Quota {
    pub(super) fn update(&mut self, mut accounts: Vec<Account>) {
        for new in &mut accounts {
            let old = self.accounts.list.iter().find(|old| (&old.agent, &old.home) == (&new.agent, &new.home));
            old.inspect(|old| new.windows.merge(&old.windows));
        }
        self.accounts.list = accounts;
    }

    /// Takes in what the panes' transcripts say.
    pub(super) fn advance(&mut self, now: Millis, engine: &Engine) {
        self.accounts.now = now;
        for Account { windows, panes, .. } in &mut self.accounts.list {
            panes.iter().filter_map(|pane| engine.transcript(*pane)).for_each(|read| windows.merge(&read.quota));
        }
    }

    pub(super) fn deadline(&self) -> Option<Millis> {
        let windows = self.accounts.list.iter().flat_map(|account| self.accounts.open(account));
        windows.map(|window| window.resets_at).chain(self.announced.deadline()).min()
    }

    pub(super) fn describe(&self, engine: &Engine, mut entry: Entry) -> Entry {
        let read = entry.id.pane().and_then(|pane| engine.transcript(pane));
        if let Some((account, read)) = self.accounts.of(&entry).zip(read) {
            let used = |window: &Window| {
                let parts = read.spending.iter().map(|spending| spending.since(window.start()));
                WindowTokens { minutes: window.minutes, tokens: parts.fold(0, u64::saturating_add) }
            };
            entry.window_tokens = self.accounts.open(account).map(used).collect();
            // A refusal names one window, and another may be spent for longer.
            if let Some((limit, refusal)) = entry.limit.as_mut().zip(read.refusal) {
                limit.resets_at = limit.resets_at.max(account.windows.spent_until(refusal.at));
            }
        }
        // Being looked at ends its call for attention, but not its failure.
        let is_stopped = entry.limit.is_some_and(|it| it.continues_itself || it.resets_at > Some(self.accounts.now));
        if is_stopped && entry.state == Some(State::Idle) {
            entry.state = Some(State::Failed);
        }
        entry
    }

    /// Whether the entry's account is known to have refused anybody at `time` or later.
    pub fn has_refused_since(&self, engine: &Engine, entry: &Entry, time: Millis) -> bool {
        self.accounts.of(entry).is_some_and(|account| {
            let mut refusals = account.panes.iter().filter_map(|pane| engine.transcript(*pane)?.refusal);
            let is_spent_anew = |window: &Window| window.is_spent() && window.as_of >= time && window.resets_at > time;
            refusals.any(|refusal| refusal.at >= time) || self.accounts.open(account).any(is_spent_anew)
        })
    }

    /// Until its account has been read, another of its windows may be spent too.
    pub fn knows_account_of(&self, entry: &Entry) -> bool {
        self.accounts.of(entry).is_some()
    }

    pub(super) fn meters(&self) -> Vec<Meter> {
        let all = &self.accounts.list;
        let meter = |account: &Account| {
            let has_twin = all.iter().any(|other| other.agent == account.agent && other.home != account.home);
            let label = if has_twin { home_label(&account.home, all) } else { account.agent.clone() };
            Meter { label: zentry_engine::text::path(&label), windows: account.windows.list().into() }
        };
        all.iter().filter(|account| !account.windows.list().is_empty()).map(meter).collect()
    }

    /// Thins out the alerts of limited agents, and adds those about accounts.
    pub(super) fn announce(&mut self, effects: &mut Vec<Effect>, engine: &Engine, view: &View) {
        self.announced.update(effects, &self.accounts, engine, view);
    }
}

/// The folder's name, where that tells it from the others.
fn home_label(home: &Path, all: &[Account]) -> String {
    let is_unique = all.iter().all(|other| other.home == home || other.home.file_name() != home.file_name());
    let name = home.file_name().filter(|_| is_unique).map(|name| name.to_string_lossy());
    name.map_or_else(|| paths::short(home), |name| name.trim_start_matches('.').into())
}
