//! Finds the account of each agent in a pane, and reads what that agent's own transcript does not tell of it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{sleep, timeout};
use zentry_engine::fact::ProcessId;
use zentry_engine::manifest::Manifest;
use zentry_engine::quota::Windows;
use zentry_platform::background::Background;
use zentry_stores::{Store, quota};
use zentry_wire::{Entry, Millis, PaneKey};

use crate::runtime::Handle;
use crate::state::quota::Account;
use crate::state::{Event, State};

const SHORTEST_INTERVAL: Duration = Duration::from_secs(1);
const LONGEST_INTERVAL: Duration = Duration::from_secs(10);
/// The whole store is searched this often, for conversations that run elsewhere.
const SCAN_INTERVAL: Millis = 120_000;
/// A turn is in its transcript by this long after its end, and file times are no coarser.
const RECORDED_WITHIN: Millis = 2000;

struct Member {
    pane: PaneKey,
    process: ProcessId,
    manifest: Arc<Manifest>,
    entry: Entry,
}

/// An agent and its home.
type AccountKey = (String, PathBuf);

#[derive(Clone, Default)]
struct Scan {
    /// When the store was last searched.
    at: Millis,
    windows: Windows,
}

/// Each account is read by itself, because one home may be on a hung mount.
#[derive(Default)]
struct Reader {
    accounts: BTreeMap<ProcessId, quota::Account>,
    scans: BTreeMap<AccountKey, Scan>,
    finding: Background<ProcessId, Option<quota::Account>>,
    scanning: Background<AccountKey, Scan>,
    /// Something that the last reading asked for has not come yet.
    is_waiting: bool,
}

pub fn start(handle: &Handle) {
    handle.spawn(async |handle| {
        let (mut views, mut reader, mut told) = (handle.views(), Reader::default(), Vec::new());
        loop {
            views.mark_unchanged();
            let (members, now) = (handle.read(members), handle.now().millis);
            if members.is_empty() && told.is_empty() {
                views.changed().await.ok();
                continue;
            }
            let accounts = reader.read(&members, now).await;
            if accounts != told {
                told.clone_from(&accounts);
                handle.dispatch(Event::AccountsRead(accounts));
            }
            sleep(SHORTEST_INTERVAL).await;
            if !reader.is_waiting {
                timeout(LONGEST_INTERVAL, views.changed()).await.ok();
            }
        }
    });
}

/// An agent behind ssh has no pid, and its account is on another machine.
fn members(state: &State) -> Vec<Member> {
    let member = |entry: &Entry| {
        let manifest = state.engine.catalog().get(entry.agent.as_ref()?).ok().filter(|it| it.quota().is_some())?;
        let (pane, process) = (entry.id.pane()?, entry.pid.and(state.engine.agent_process(entry))?);
        Some(Member { pane, process, manifest: manifest.clone(), entry: entry.clone() })
    };
    state.view().entries.iter().filter_map(member).collect()
}

impl Reader {
    /// An account is left out until it has been read once.
    async fn read(&mut self, members: &[Member], now: Millis) -> Vec<Account> {
        self.is_waiting = false;
        let found = self.finding.late().await;
        self.accounts.extend(found.into_iter().filter_map(|(process, account)| Some((process, account?))));
        self.accounts.retain(|process, _| members.iter().any(|member| member.process == *process));
        self.scans.extend(self.scanning.late().await);

        let mut groups: BTreeMap<AccountKey, (quota::Account, Vec<&Member>)> = BTreeMap::new();
        for member in members {
            let Some(account) = self.account_of(member).await else { continue };
            let key = (account.agent().to_owned(), account.home.clone());
            groups.entry(key).or_insert_with(|| (account.clone(), Vec::new())).1.push(member);
        }
        let mut accounts = Vec::new();
        for (key, (account, members)) in groups {
            let last = self.scans.get(&key).cloned().unwrap_or_default();
            let unbound = members.iter().filter(|member| member.entry.conversation.is_none());
            let mut unread = unbound.filter_map(|member| Some(member.entry.turn?.ended? + RECORDED_WITHIN));
            let is_due = now.abs_diff(last.at) >= SCAN_INTERVAL || unread.any(|recorded| last.at < recorded);
            match self.scanning.run(key.clone(), move || scan(&account, last, is_due.then_some(now))).await {
                Some(scan) => drop(self.scans.insert(key.clone(), scan)),
                None => self.is_waiting = true,
            }
            let Some(Scan { windows, .. }) = self.scans.get(&key).cloned() else { continue };
            let ((agent, home), panes) = (key, members.iter().map(|member| member.pane).collect());
            accounts.push(Account { agent, home, windows, panes });
        }
        accounts
    }

    async fn account_of(&mut self, Member { process, manifest, entry, .. }: &Member) -> Option<&quota::Account> {
        if !self.accounts.contains_key(process) {
            let (manifest, entry) = (manifest.clone(), entry.clone());
            let find = move || {
                let account = quota::Account::of(Store::of_agent(&manifest, &entry)?)?;
                // A process that has just gone shows no environment, and would seem to use the usual home.
                zentry_platform::os::stat(entry.pid?).map(|_| account)
            };
            let found = self.finding.run(*process, find).await;
            self.is_waiting |= found.is_none();
            self.accounts.insert(*process, found??);
        }
        self.accounts.get(process)
    }
}

/// Adds what the status lines have said, and searches the store too if `search_at` is set. This blocks.
fn scan(account: &quota::Account, Scan { at, mut windows }: Scan, search_at: Option<Millis>) -> Scan {
    if search_at.is_some() {
        windows.merge(&account.scan(at.saturating_sub(RECORDED_WITHIN)));
        if at == 0 {
            account.remember().unwrap_or_else(|error| log::warn!("{error:#}"));
        }
    }
    windows.merge(&account.saved());
    Scan { at: search_at.unwrap_or(at), windows }
}
