//! What one machine last told of itself.

use std::collections::BTreeMap;
use std::sync::Arc;

use zentry_engine::fact::Need;
use zentry_host::Rows;
use zentry_wire::plugin::{Row, TaskOf};
use zentry_wire::remote::{Item, LinkState, Remote};
use zentry_wire::{Code, Entry, Error, Millis, State};

use super::view;

pub enum RemoteEvent {
    /// The hosts that are linked to.
    HostsListed(Vec<String>),
    Retrying(String),
    Updated {
        mirror: Arc<Mirror>,
        alerts: Vec<Entry>,
    },
}

/// Made once for each change, and then only shared.
#[derive(Debug)]
pub struct Listed {
    pub entry: Entry,
    pub row: Arc<Row>,
}

impl Listed {
    pub fn of(host: &str, Item { entry, group, forkable, parent, owner, started, .. }: Item) -> Self {
        let task = entry.is_task().then_some(TaskOf { owner, started });
        let session = if entry.is_task() {
            host.into()
        } else {
            format!("{host}/{}", entry.location().cloned().unwrap_or_default().session)
        };
        Self { row: Row { session, forkable, parent, task, ..view::row(&entry, group) }.into(), entry }
    }

    /// Its row claims no state, and nothing calls the user to it.
    fn stale(&self, since: Millis) -> Self {
        let was = self.entry.state.filter(|_| !self.entry.is_task());
        let detail = Some(was.map_or("stale".into(), |state| format!("stale, was {}", state.name())));
        let (attention, unseen, since) = (false, false, Some(since));
        let row = Row {
            state: None,
            since,
            detail,
            attention,
            unseen,
            snoozed: false,
            forkable: false,
            controller: None,
            ..Row::clone(&self.row)
        };
        Self { entry: Entry { stale: true, attention, unseen, watched: false, ..self.entry.clone() }, row: row.into() }
    }
}

/// By their ids on this machine.
pub type Items = BTreeMap<Arc<str>, Arc<Listed>>;

#[derive(Debug, Clone)]
pub struct Mirror {
    pub host: String,
    pub state: LinkState,
    pub since: Millis,
    pub version: Option<String>,
    pub error: Option<Error>,
    pub items: Items,
    /// Those of the items.
    pub rows: Rows,
    /// It has more than it may list.
    pub is_cut: bool,
}

impl Mirror {
    pub fn new(host: String, now: Millis) -> Self {
        let (items, rows) = Default::default();
        Self { host, state: LinkState::Connecting, since: now, version: None, error: None, items, rows, is_cut: false }
    }

    pub fn with_items(self, items: Items) -> Self {
        Self { rows: Arc::new(items.values().map(|item| item.row.clone()).collect()), items, ..self }
    }

    pub fn lost(&self, now: Millis, cause: Error) -> Self {
        let error = Some(Error { message: format!("{}: {}", self.host, cause.message), ..cause });
        let since = if self.state == LinkState::Down { self.since } else { now };
        let stale = |item: &Arc<Listed>| if item.entry.stale { item.clone() } else { Arc::new(item.stale(since)) };
        let items = self.items.iter().map(|(id, item)| (id.clone(), stale(item))).collect();
        Self { state: LinkState::Down, since, error, ..self.clone() }.with_items(items)
    }

    pub fn trying_again(&self, now: Millis) -> Self {
        Self { state: LinkState::Connecting, since: now, error: None, ..self.clone() }
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.items.values().map(|item| &item.entry)
    }

    /// By id, full target or name. Any other target takes the far end to resolve.
    pub fn find(&self, target: &str) -> Option<&Entry> {
        let full = format!("{}/{target}", self.host);
        let is_named = |entry: &Entry| entry.name.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(target));
        let mut found =
            self.entries().filter(|entry| entry.id.to_string() == full || entry.target == full || is_named(entry));
        found.next().filter(|_| found.next().is_none())
    }

    /// Fails unless it is up.
    pub fn check(&self) -> Result<(), Error> {
        let connecting = || Error::new(Code::RemoteUnavailable, format!("{}: still connecting", self.host));
        if self.state == LinkState::Up { Ok(()) } else { Err(self.error.clone().unwrap_or_else(connecting)) }
    }

    pub fn warning(&self) -> Option<String> {
        let cut = || format!("{}: not all of its agents and tasks are listed; there are too many", self.host);
        self.check().err().map(|error| error.message).or_else(|| self.is_cut.then(cut))
    }

    pub fn summary(&self) -> Remote {
        let count = |is_it: fn(&&Entry) -> bool| self.check().is_ok().then(|| self.entries().filter(is_it).count());
        Remote {
            host: self.host.clone(),
            state: self.state,
            since: self.since,
            version: self.version.clone(),
            agents: count(|entry| entry.agent.is_some()),
            tasks: count(|entry| entry.is_task()),
            error: self.error.clone(),
        }
    }
}

pub fn need(entry: &Entry) -> Need {
    match entry.state {
        Some(State::Blocked) => Need::Blocked,
        Some(State::Done) => Need::Done,
        Some(State::Failed) => Need::Failed,
        Some(State::Exited) => Need::Exit,
        _ => Need::Bell,
    }
}

/// Every machine's. They are compared by address, so that a local change costs nothing for each remote row.
#[derive(Debug, Default)]
pub struct Mirrors(pub(super) Vec<Arc<Mirror>>);

impl PartialEq for Mirrors {
    fn eq(&self, other: &Self) -> bool {
        self.0.iter().map(Arc::as_ptr).eq(other.0.iter().map(Arc::as_ptr))
    }
}

impl Mirrors {
    pub fn iter(&self) -> impl Iterator<Item = &Mirror> {
        self.0.iter().map(Arc::as_ref)
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.iter().flat_map(Mirror::entries)
    }
}
