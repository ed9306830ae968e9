//! The plugin's instances in a session, and what each has been sent. Only shown ones are sent anything.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::task::JoinSet;
use zentry_wire::plugin::{Context, HEARTBEAT, Intent, PluginCommand, Role, Row, Search, Update};
use zentry_zellij::listing::PaneId;

use super::{Session, limits};
use crate::daemon::view::View;

/// There is one instance for each plugin pane and client, and it outlives its client.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address {
    pub plugin: u32,
    pub client: u32,
}

#[derive(Debug, Default)]
pub struct Instance {
    pub role: Role,
    pub shown: bool,
    sent: Option<Sent>,
    /// The task that feeds its preview, which ends with it.
    pub preview: JoinSet<()>,
    /// Likewise for the past conversations that it has asked for.
    pub history: JoinSet<()>,
    pub search: Option<Search>,
}

#[derive(Debug)]
struct Sent {
    view: Arc<View>,
    /// The rows that it has, if they are not all of the view's.
    chosen: Option<Vec<Row>>,
    context: Context,
    at: Instant,
}

#[derive(Debug, Default)]
pub struct Instances {
    pub all: BTreeMap<Address, Instance>,
    /// For each client, where the switcher that is opening for it should start.
    pub intents: HashMap<u32, Intent>,
}

impl Instances {
    /// It will be sent everything anew.
    pub fn register(&mut self, address: Address, role: Role, shown: bool) {
        let instance = self.all.entry(address).or_default();
        (instance.role, instance.shown, instance.sent) = (role, shown, None);
        (instance.history, instance.search) = (JoinSet::new(), None);
    }

    pub fn next_heartbeat(&self) -> Option<Instant> {
        let sent = self.all.values().filter_map(|instance| instance.sent.as_ref());
        sent.map(|sent| sent.at + Duration::from_millis(HEARTBEAT)).min()
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = Address> {
        self.all.iter().filter(move |(_, instance)| instance.role == role).map(|(address, _)| *address)
    }

    /// One that can act for this client.
    pub fn of_client(&self, client: u32) -> Option<Address> {
        let lasting =
            self.all.iter().filter(|(address, instance)| address.client == client && instance.role != Role::Switcher);
        lasting.max_by_key(|(_, instance)| (instance.role == Role::Keys, instance.shown)).map(|(address, _)| *address)
    }
}

impl Session {
    pub(super) async fn order(&mut self, to: Address, order: &PluginCommand) -> Result<()> {
        self.connection.command(to.plugin, to.client, &limits::bounded(order)).await
    }

    pub(super) fn focused_entry(&self, client: u32) -> Option<String> {
        let pane = self.observer.focus_of(client).and_then(PaneId::terminal)?;
        Some(self.entry_id(pane))
    }

    pub(super) async fn present(&mut self, view: &Arc<View>) -> Result<()> {
        // Even one whose client has left: unfed, it would keep starting the sidecar.
        let is_live = |instance: &Instance| instance.shown && instance.role != Role::Keys;
        let live: Vec<Address> =
            self.instances.all.iter().filter(|(_, instance)| is_live(instance)).map(|(at, _)| *at).collect();
        for address in live {
            let keys = view.keys.iter().filter(|binding| !self.keys.taken.contains(&binding.key)).cloned().collect();
            let session = self.name();
            let context = Context {
                all: self.show_all,
                returning: view.returning.iter().filter(|name| **name == session).count(),
                session,
                // A move between panes that have no row must cost no drawing.
                focused: self.focused_entry(address.client).filter(|id| view.rows.iter().any(|row| row.id == *id)),
                warnings: limits::warnings(view),
                keys,
                awaits_letter: self.keys.awaiting_letter.contains(&address.client),
            };
            let orders = self.instances.all.get_mut(&address).map(|instance| instance.catch_up(view, context));
            for order in orders.into_iter().flatten() {
                self.order(address, &order).await?;
            }
        }
        Ok(())
    }
}

impl Instance {
    fn catch_up(&mut self, view: &Arc<View>, context: Context) -> Vec<PluginCommand> {
        let mut sent = self.sent.take();
        let (mut update, chosen) = match &mut sent {
            Some(sent) if Arc::ptr_eq(&sent.view, view) => (Update::default(), sent.chosen.take()),
            _ => {
                let chosen = limits::chosen_rows(view);
                (changes(sent.as_ref(), view, chosen.as_deref()), chosen)
            }
        };
        update.context = sent.as_ref().is_none_or(|sent| sent.context != context).then(|| context.clone());
        let mut orders = Vec::new();
        if self.role == Role::Switcher && sent.as_ref().is_none_or(|sent| sent.view.settings != view.settings) {
            orders.push(PluginCommand::Settings(view.settings.clone()));
        }
        let recent = sent.map(|sent| sent.at).filter(|at| at.elapsed() < Duration::from_millis(HEARTBEAT));
        let at = recent.filter(|_| update == Update::default()).unwrap_or_else(|| {
            orders.push(PluginCommand::Update(update));
            Instant::now()
        });
        self.sent = Some(Sent { view: view.clone(), chosen, context, at });
        orders
    }
}

fn changes(sent: Option<&Sent>, view: &View, chosen: Option<&[Row]>) -> Update {
    let anew = |rows: &[Row]| Update { reset: true, rows: rows.to_vec(), ..Update::default() };
    if let Some(chosen) = chosen {
        return sent.and_then(|sent| sent.chosen.as_ref()).map_or_else(|| anew(chosen), |old| difference(old, chosen));
    }
    let old = sent.filter(|sent| sent.chosen.is_none()).map(|sent| &sent.view);
    let mut update = old.map_or_else(|| anew(&view.rows), |old| difference(&old.rows, &view.rows));
    view.remotes.add_changes(old.map(|old| &old.remotes), &mut update);
    update
}

fn difference(old: &[Row], new: &[Row]) -> Update {
    let before: HashMap<&str, &Row> = old.iter().map(|row| (row.id.as_str(), row)).collect();
    let kept: HashSet<&str> = new.iter().map(|row| row.id.as_str()).collect();
    Update {
        rows: new.iter().filter(|row| before.get(row.id.as_str()) != Some(row)).cloned().collect(),
        gone: old.iter().filter(|row| !kept.contains(row.id.as_str())).map(|row| row.id.clone()).collect(),
        ..Update::default()
    }
}
