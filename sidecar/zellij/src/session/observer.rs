//! Polls a session. Zellij pushes only what it renders, which leaves out the very panes that nobody can see.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use anyhow::Result;
use zentry_engine::fact::{Fact, Pace, PaneKey, PaneListing, SessionListing, Tab};
use zentry_engine::{LOOK_INTERVAL, text};
use zentry_host::UNVISITED_SCREENS;
use zentry_platform::changes::backed_off;

use crate::assets;
use crate::connection::Connection;
use crate::listing::{Client, PaneDetail, PaneId, PaneRow, TabRow};
use crate::panes::PaneWatch;

const MIN_INTERVAL: Duration = Duration::from_millis(LOOK_INTERVAL);
/// For panes of [`Pace::Slow`].
const SLOW_INTERVAL: Duration = Duration::from_millis(450);
/// Up to this many panes of [`Pace::Quick`] are read this often, which bounds the cost. More get the usual pace.
const QUICK_INTERVALS: [(usize, Duration); 2] = [(4, Duration::from_millis(50)), (8, Duration::from_millis(75))];
const LIST_INTERVAL: Duration = Duration::from_millis(400);
/// While no pane prints but the slow ones, and a sidebar would report a change.
const IDLE_LIST_INTERVAL: Duration = Duration::from_secs(3);
/// That grows to this while nothing happens at all.
const RESTING_LIST_INTERVAL: Duration = Duration::from_secs(15);
/// Two clients can trade panes with no change that the cheap listings show.
const CLIENTS_INTERVAL: Duration = Duration::from_secs(10);
/// Resizing and scrolling change a screen with no output. In a tab that nobody is in, only a script can do either.
const QUIET_SCREEN_INTERVAL: Duration = Duration::from_secs(3);
/// Zellij needs a moment to take in what a pane has printed.
const PARSE_DELAY: Duration = Duration::from_millis(10);
const LAYOUT_DELAY: Duration = Duration::from_millis(zentry_wire::plugin::LAYOUT_DELAY);

#[derive(Debug)]
struct Read {
    at: Instant,
    text: String,
    /// Its pane had been quiet, and the text was as before.
    is_settled: bool,
}

pub struct Observer {
    server: u32,
    pub watch: PaneWatch,
    pub panes: Vec<PaneRow>,
    pub tabs: Vec<TabRow>,
    pub clients: Vec<Client>,
    /// While set, only these clients count as watching a pane.
    pub only_watchers: Option<Vec<u32>>,
    /// Whether Zentry's plugin runs in the session. `None` until it has panes.
    pub has_plugin: Option<bool>,
    /// Something will call [`Self::list_again`] when a client moves.
    pub moves_are_reported: bool,
    exits: BTreeMap<u32, PaneDetail>,
    /// The active tabs' focused panes and clients when those were last listed.
    focus: (Vec<PaneId>, Vec<(u32, u32)>),
    /// The panes whose screens are wanted.
    paces: BTreeMap<u32, Pace>,
    looked: Instant,
    /// The last look that found something.
    last_change: Instant,
    quick_read: Instant,
    slow_read: Instant,
    /// Since when there has been cause for a look.
    dirty_since: Option<Instant>,
    /// When the session first and last told of a change that no listing has wholly covered.
    moved: Option<(Instant, Instant)>,
    listed: Option<Instant>,
    clients_listed: Option<Instant>,
    reported: Option<SessionListing>,
    screens: BTreeMap<u32, Read>,
}

fn is_due(last: Option<Instant>, every: Duration, now: Instant) -> bool {
    last.is_none_or(|last| now >= last + every)
}

impl Observer {
    pub fn new(server: u32) -> Self {
        Self {
            server,
            watch: PaneWatch::new(server),
            panes: Vec::new(),
            tabs: Vec::new(),
            clients: Vec::new(),
            only_watchers: None,
            has_plugin: None,
            moves_are_reported: false,
            exits: BTreeMap::new(),
            focus: Default::default(),
            paces: BTreeMap::new(),
            looked: Instant::now(),
            last_change: Instant::now(),
            quick_read: Instant::now(),
            slow_read: Instant::now(),
            dirty_since: None,
            moved: None,
            listed: None,
            clients_listed: None,
            reported: None,
            screens: BTreeMap::new(),
        }
    }

    /// Makes the next look list everything, and report it even if it has not changed.
    pub fn invalidate(&mut self) {
        (self.listed, self.clients_listed, self.reported) = (None, None, None);
    }

    /// Something has changed in the session's tabs or panes.
    pub fn list_again(&mut self) {
        self.listed = None;
        let now = Instant::now();
        self.moved = Some((self.moved.map_or(now, |(first, _)| first), now));
    }

    fn is_slow(&self, pane: u32) -> bool {
        self.paces.get(&pane) == Some(&Pace::Slow)
    }

    fn is_still(&self, now: Instant) -> bool {
        self.watch.is_still(now, |pane| self.is_slow(pane))
    }

    fn list_interval(&self, now: Instant) -> Duration {
        if self.moves_are_reported && self.is_still(now) {
            backed_off(IDLE_LIST_INTERVAL, self.looked - self.last_change, RESTING_LIST_INTERVAL)
        } else {
            LIST_INTERVAL
        }
    }

    pub fn look_soon(&mut self) {
        self.dirty_since.get_or_insert_with(Instant::now);
    }

    /// Waits until there may be something to see. Starting over does not put it off.
    pub async fn until_due(&mut self) {
        let now = Instant::now();
        if let Some(listed) = self.listed.filter(|_| self.dirty_since.is_none() && self.is_still(now)) {
            let listing = listed + self.list_interval(now);
            let has_slow = self.paces.values().any(|pace| *pace == Pace::Slow);
            let due = if has_slow { listing.min(self.slow_read + SLOW_INTERVAL) } else { listing };
            if tokio::time::timeout_at(due.into(), self.watch.wait_for_activity()).await.is_ok() {
                self.look_soon();
            }
        }
        let soonest = (self.looked + MIN_INTERVAL).max(self.dirty_since.map_or(now, |since| since + PARSE_DELAY));
        let soonest = self.moved.map_or(soonest, |(first, _)| soonest.max(first + LAYOUT_DELAY));
        if Instant::now() < soonest {
            tokio::time::sleep_until(soonest.into()).await;
        }
    }

    fn quick_panes(&self, now: Instant) -> impl Iterator<Item = u32> {
        let quick = self.paces.iter().filter(|(_, pace)| **pace == Pace::Quick).map(|(pane, _)| *pane);
        quick.filter(move |pane| self.watch.is_fresh(*pane, now) == Some(true))
    }

    /// When [`Self::read_quick`] is due, between two looks.
    pub fn next_quick_read(&self) -> Option<Instant> {
        let count = self.quick_panes(Instant::now()).count();
        let (_, interval) = QUICK_INTERVALS.iter().find(|(most, _)| (1..=*most).contains(&count))?;
        Some(self.quick_read + *interval)
    }

    pub async fn read_quick(&mut self, zellij: &mut Connection) -> Result<Vec<Fact>> {
        self.quick_read = Instant::now();
        let panes: Vec<u32> = self.quick_panes(self.quick_read).collect();
        self.read_screens(zellij, &panes, self.quick_read).await
    }

    pub fn focus_of(&self, client: u32) -> Option<PaneId> {
        self.clients.iter().find(|listed| listed.id == client).map(|listed| listed.focus)
    }

    pub fn tab_of_client(&self, client: u32) -> Option<&TabRow> {
        self.tabs.iter().find(|tab| tab.other_focused_clients.contains(&client))
    }

    pub fn tab_of_pane(&self, pane: u32) -> Option<&TabRow> {
        self.tab_of(self.panes.iter().find(|row| row.id == PaneId::Terminal(pane))?)
    }

    /// The terminal panes whose commands have ended.
    pub fn exited(&self) -> impl Iterator<Item = &PaneDetail> {
        self.exits.values()
    }

    pub fn is_attached(&self, client: u32) -> bool {
        self.focus_of(client).is_some()
    }

    pub fn client_ids(&self) -> Vec<u32> {
        self.clients.iter().map(|client| client.id).collect()
    }

    pub fn first_client(&self) -> Option<u32> {
        self.clients.first().map(|client| client.id)
    }

    /// `None` when several could be meant.
    pub fn client_at(&self, pane: Option<u32>) -> Option<u32> {
        let is_there = |client: &&Client| self.clients.len() == 1 || Some(client.focus) == pane.map(PaneId::Terminal);
        let mut there = self.clients.iter().filter(is_there);
        there.next().filter(|_| there.next().is_none()).map(|client| client.id)
    }

    /// A tiled terminal in the tab that this client is in, or with none in a tab in front.
    pub fn pane_near(&self, client: Option<u32>) -> Option<u32> {
        let focus = client.and_then(|client| self.focus_of(client));
        let own = self.panes.iter().find(|row| Some(row.id) == focus).map(|row| row.tab);
        let in_front = || self.tabs.iter().max_by_key(|tab| tab.active).map(|tab| tab.tab_id);
        self.pane_in(own.or_else(in_front)?)
    }

    pub fn pane_in(&self, tab: u32) -> Option<u32> {
        let tiled = self.panes.iter().filter(|row| row.tab == tab && !row.floating);
        tiled.filter(|row| row.id.terminal().is_some()).max_by_key(|row| row.focused)?.id.terminal()
    }

    pub async fn look(
        &mut self,
        zellij: &mut Connection,
        name: String,
        wanted: &BTreeMap<PaneKey, Pace>,
    ) -> Result<Vec<Fact>> {
        let (now, server) = (Instant::now(), self.server);
        self.paces =
            wanted.iter().filter(|(key, _)| key.server == server).map(|(key, pace)| (key.pane, *pace)).collect();
        let is_slow_due = now >= self.slow_read + SLOW_INTERVAL;
        if is_slow_due {
            self.slow_read = now;
        }
        let wanted: Vec<u32> = self.paces.keys().copied().filter(|pane| is_slow_due || !self.is_slow(*pane)).collect();
        let mut facts = Vec::new();
        (self.looked, self.quick_read, self.dirty_since) = (now, now, None);
        self.moved = self.moved.filter(|(_, last)| now < *last + LAYOUT_DELAY).map(|(_, last)| (last, last));
        self.watch.poll_output(now, &mut facts);

        // An agent that prints may have changed its title, which only the list of panes tells.
        let full = is_due(self.listed, self.list_interval(now), now);
        if full || wanted.iter().any(|pane| self.watch.is_fresh(*pane, now) == Some(true)) {
            let has_changed =
                self.list(zellij, now, full).await? || self.reported.as_ref().is_none_or(|old| old.name != name);
            if let Some(listing) =
                has_changed.then(|| self.listing(name)).filter(|listing| self.reported.as_ref() != Some(listing))
            {
                // A bell is put down to the pane that has printed, which it may have done while Zellij was asked.
                let known = self.reported.as_ref().map_or(&[][..], |old| &old.tabs);
                if listing.tabs.iter().any(|tab| tab.bell && !known.contains(tab)) {
                    self.watch.poll_output(now, &mut facts);
                }
                facts.push(Fact::SessionListing { server, survey: self.reported.insert(listing).clone() });
            }
        }

        let running = self.panes.iter().filter(|row| !row.exited).filter_map(|row| row.id.terminal()).collect();
        if self.has_plugin.is_none() && !self.panes.is_empty() {
            let mut urls = zellij.pane_details().await?.into_iter().filter_map(|detail| detail.plugin_url);
            self.has_plugin = Some(urls.any(|url| assets::is_plugin(&url)));
        }
        facts.extend(self.watch.poll_processes(now, &running, self.has_plugin == Some(true)).await);
        self.restore_sizes(zellij, now).await?;

        // A new process may be a new agent, which starts with no screen.
        let rescanned = |pane: &u32| {
            facts.iter().any(|fact| matches!(fact, Fact::Processes { pane: key, .. } if key.pane == *pane))
        };
        self.screens.retain(|pane, _| self.paces.contains_key(pane) && !rescanned(pane));
        let due: Vec<u32> = wanted.into_iter().filter(|pane| self.is_screen_due(*pane, now, full)).collect();
        facts.extend(self.read_screens(zellij, &due, now).await?);
        if !facts.is_empty() {
            self.last_change = now;
        }
        Ok(facts)
    }

    async fn restore_sizes(&mut self, zellij: &mut Connection, now: Instant) -> Result<()> {
        let sizeless = self.watch.take_sizeless(now);
        if !sizeless.is_empty() {
            for pane in zellij.pane_details().await?.iter().filter(|it| !it.is_plugin && sizeless.contains(&it.id)) {
                self.watch.give_size(pane.id, pane.pane_content_rows, pane.pane_content_columns);
            }
        }
        Ok(())
    }

    async fn read_screens(&mut self, zellij: &mut Connection, panes: &[u32], now: Instant) -> Result<Vec<Fact>> {
        let (mut facts, server) = (Vec::new(), self.server);
        for (pane, text) in panes.iter().zip(zellij.screens(panes).await?) {
            let has_changed = self.screens.get(pane).is_none_or(|read| read.text != text);
            if has_changed {
                facts.push(Fact::Screen { pane: PaneKey { server, pane: *pane }, text: text.clone() });
            }
            let is_settled = !has_changed && self.watch.is_drawn(*pane, now);
            self.screens.insert(*pane, Read { at: now, text, is_settled });
        }
        Ok(facts)
    }

    fn is_screen_due(&self, pane: u32, now: Instant, full: bool) -> bool {
        let Some(read) = self.screens.get(&pane) else { return true };
        let is_quietly_due = || {
            now >= read.at + QUIET_SCREEN_INTERVAL
                && (!read.is_settled || now >= read.at + UNVISITED_SCREENS || self.is_visited(pane))
        };
        self.watch.is_fresh(pane, now).unwrap_or(full) || is_quietly_due()
    }

    fn is_visited(&self, pane: u32) -> bool {
        let row = self.panes.iter().find(|row| row.id == PaneId::Terminal(pane));
        row.and_then(|row| self.tab_of(row)).is_none_or(|tab| tab.active)
    }

    /// It is known to print nothing, and nobody is there to scroll it.
    pub fn is_undisturbed(&self, pane: u32) -> bool {
        self.watch.is_drawn(pane, Instant::now()) && !self.is_visited(pane)
    }

    /// Returns true if anything may have changed.
    async fn list(&mut self, zellij: &mut Connection, now: Instant, full: bool) -> Result<bool> {
        let panes = zellij.panes().await?;
        let mut has_changed = std::mem::replace(&mut self.panes, panes) != self.panes;
        if full || has_changed && self.panes.iter().any(|row| self.tab_of(row).is_none()) {
            let tabs = zellij.tabs().await?;
            has_changed |= std::mem::replace(&mut self.tabs, tabs) != self.tabs;
            self.listed = self.moved.is_none().then_some(now);
        }
        let exited: BTreeSet<u32> =
            self.panes.iter().filter(|row| row.exited).filter_map(|row| row.id.terminal()).collect();
        self.exits.retain(|pane, _| exited.contains(pane));
        if self.exits.len() < exited.len() {
            let details = zellij.pane_details().await?.into_iter().filter(|detail| detail.exited && !detail.is_plugin);
            self.exits = details.map(|detail| (detail.id, detail)).collect();
            has_changed = true;
        }
        let in_front = |row: &&PaneRow| self.is_selected(row) && self.tab_of(row).is_some_and(|tab| tab.active);
        let visits =
            self.tabs.iter().flat_map(|tab| tab.other_focused_clients.iter().map(|client| (tab.tab_id, *client)));
        let focus =
            (self.panes.iter().filter(in_front).map(|row| row.id).collect::<Vec<_>>(), visits.collect::<Vec<_>>());
        // The clients may have been listed a moment after the rest, and after another move.
        let agree = match &self.clients[..] {
            [only] => focus.0 == [only.focus],
            clients => clients.is_empty() && focus.1.is_empty(),
        };
        if focus != self.focus
            || self.clients_listed.is_none()
            || !agree && is_due(self.clients_listed, CLIENTS_INTERVAL, now)
        {
            let attached = self.tabs.iter().any(|tab| tab.active);
            self.clients = if attached { zellij.clients().await? } else { Vec::new() };
            (self.focus, self.clients_listed, has_changed) = (focus, Some(now), true);
        }
        Ok(has_changed)
    }

    fn tab_of(&self, row: &PaneRow) -> Option<&TabRow> {
        self.tabs.iter().find(|tab| tab.tab_id == row.tab)
    }

    fn is_selected(&self, row: &PaneRow) -> bool {
        row.focused && self.tab_of(row).is_some_and(|tab| tab.are_floating_panes_visible == row.floating)
    }

    fn listing(&self, name: String) -> SessionListing {
        let tab = |row: &TabRow| Tab {
            id: row.tab_id,
            position: row.position,
            name: text::title(&row.name),
            bell: row.has_bell_notification,
        };
        let pane = |row: &PaneRow| {
            let id = row.id.terminal()?;
            let exit = self.exits.get(&id);
            Some(PaneListing {
                id,
                tab: row.tab,
                title: text::title(&row.title),
                selected: self.is_selected(row),
                exited: row.exited,
                exit_code: exit.and_then(|exit| exit.exit_status),
                command: exit.and_then(|exit| exit.terminal_command.as_deref()).map(text::title),
            })
        };
        let counts = |client: &&Client| self.only_watchers.as_ref().is_none_or(|only| only.contains(&client.id));
        SessionListing {
            name,
            tabs: self.tabs.iter().map(tab).collect(),
            panes: self.panes.iter().filter_map(pane).collect(),
            watched: self.clients.iter().filter(counts).filter_map(|client| client.focus.terminal()).collect(),
        }
    }
}
