//! The other machines that this one watches, and the alerts that those who watch this one are told of.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use zentry_wire::remote::MAX_ITEMS;
use zentry_wire::{Code, Entry, EntryId, Error, Millis};

use super::Effect;
use super::mirror::{self, Mirror, Mirrors, RemoteEvent};

#[derive(Default)]
pub struct Remotes {
    by_host: BTreeMap<String, Arc<Mirror>>,
    /// When each of this machine's entries last raised an alert. No two times are the same.
    pub alerted: HashMap<EntryId, Millis>,
    latest_alert: Millis,
}

impl Remotes {
    pub(super) fn apply(&mut self, now: Millis, event: RemoteEvent) -> Vec<Effect> {
        match event {
            RemoteEvent::HostsListed(hosts) => {
                self.by_host.retain(|host, _| hosts.contains(host));
                for host in hosts {
                    self.by_host.entry(host.clone()).or_insert_with(|| Arc::new(Mirror::new(host, now)));
                }
            }
            RemoteEvent::Retrying(host) => {
                self.by_host.entry(host).and_modify(|mirror| *mirror = Arc::new(mirror.trying_again(now)));
            }
            RemoteEvent::Updated { mirror, alerts } => {
                if let Some(known) = self.by_host.get_mut(&mirror.host) {
                    *known = mirror;
                    let alert = |entry: Entry| Effect::Alert { need: mirror::need(&entry), entry: entry.into() };
                    return alerts.into_iter().map(alert).collect();
                }
            }
        }
        Vec::new()
    }

    pub(super) fn note_alert(&mut self, now: Millis, entry: &Entry) {
        if entry.host.is_some() {
            return;
        }
        self.latest_alert = now.max(self.latest_alert + 1);
        self.alerted.insert(entry.id.clone(), self.latest_alert);
        if self.alerted.len() > MAX_ITEMS {
            let oldest = self.alerted.values().min().copied();
            self.alerted.retain(|_, at| Some(*at) != oldest);
        }
    }

    pub(super) fn mirrors(&self) -> Mirrors {
        Mirrors(self.by_host.values().cloned().collect())
    }

    /// The machine that a target's prefix names, and the rest of the target.
    pub fn route<'a>(&self, target: &'a str) -> Option<(&Mirror, &'a str)> {
        let (host, rest) = target.trim().split_once('/')?;
        Some((self.by_host.get(host)?, rest))
    }

    /// `None` if the target is this machine's.
    pub fn find(&self, target: &str) -> Option<Result<Entry, Error>> {
        let (mirror, rest) = self.route(target)?;
        let missing =
            || Error::new(Code::TargetNotFound, format!("{} lists no `{rest}`; see `zentry status`", mirror.host));
        Some(mirror.find(rest).cloned().ok_or_else(missing))
    }
}
