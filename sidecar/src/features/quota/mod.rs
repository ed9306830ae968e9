//! Finds the account of each agent in a pane, and reads what that agent's own transcript does not tell of it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{sleep, timeout};
use zentry_engine::fact::ProcessId;
use zentry_engine::manifest::Manifest;
use zentry_engine::quota::Windows;
use zentry_stores::{Store, quota};
use zentry_wire::{Entry, Millis, PaneKey};

use crate::runtime::{Handle, blocking};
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

#[derive(Default)]
struct Reader {
    accounts: BTreeMap<ProcessId, quota::Account>,
    /// By agent and home: when its store was last searched, and with what result.
    scans: BTreeMap<(String, std::path::PathBuf), (Millis, Windows)>,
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
            let accounts;
            (accounts, reader) = blocking(move || Ok((reader.read(&members, now), reader))).await.unwrap_or_default();
            if accounts != told {
                told.clone_from(&accounts);
                handle.dispatch(Event::AccountsRead(accounts));
            }
            sleep(SHORTEST_INTERVAL).await;
            timeout(LONGEST_INTERVAL, views.changed()).await.ok();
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
    fn read(&mut self, members: &[Member], now: Millis) -> Vec<Account> {
        self.accounts.retain(|process, _| members.iter().any(|member| member.process == *process));
        let mut groups: BTreeMap<_, (quota::Account, Vec<&Member>)> = BTreeMap::new();
        for member in members {
            let Some(account) = self.account_of(member) else { continue };
            let key = (account.agent().to_owned(), account.home.clone());
            groups.entry(key).or_insert_with(|| (account.clone(), Vec::new())).1.push(member);
        }
        let read = |(key, (account, members)): (_, (quota::Account, Vec<&Member>))| {
            let (scanned_at, windows) = self.scans.entry(key).or_default();
            let unbound = members.iter().filter(|member| member.entry.conversation.is_none());
            let mut unread = unbound.filter_map(|member| Some(member.entry.turn?.ended? + RECORDED_WITHIN));
            if now.abs_diff(*scanned_at) >= SCAN_INTERVAL || unread.any(|recorded| *scanned_at < recorded) {
                windows.merge(&account.scan(scanned_at.saturating_sub(RECORDED_WITHIN)));
                if std::mem::replace(scanned_at, now) == 0 {
                    account.remember().unwrap_or_else(|error| log::warn!("{error:#}"));
                }
            }
            windows.merge(&account.saved());
            let panes = members.iter().map(|member| member.pane).collect();
            Account { agent: account.agent().into(), home: account.home, windows: windows.clone(), panes }
        };
        groups.into_iter().map(read).collect()
    }

    fn account_of(&mut self, Member { process, manifest, entry, .. }: &Member) -> Option<&quota::Account> {
        if !self.accounts.contains_key(process) {
            let account = quota::Account::of(Store::of_agent(manifest, entry)?)?;
            // A process that has just gone shows no environment, and would seem to use the usual home.
            zentry_platform::os::stat(entry.pid?)?;
            self.accounts.insert(*process, account);
        }
        self.accounts.get(process)
    }
}
