//! Polls a session. Zellij pushes only what it renders, which leaves out the very panes that nobody can see.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use anyhow::Result;
use zentry_engine::fact::{Fact, PaneKey, PaneListing, Survey, Tab};
use zentry_engine::text;

use crate::sources::panes::PaneWatch;
use crate::zellij::connection::Connection;
use crate::zellij::listing::{Client, PaneDetail, PaneId, PaneRow, TabRow};

const LISTINGS: Duration = Duration::from_millis(400);
/// A second client on the same pane changes nothing that the cheap listings show.
const CLIENTS: Duration = Duration::from_secs(10);
/// Resizing and scrolling change a screen with no output.
const QUIET_SCREENS: Duration = Duration::from_secs(3);

#[derive(Debug)]
pub struct Observer {
    server: u32,
    watch: PaneWatch,
    pub panes: Vec<PaneRow>,
    pub tabs: Vec<TabRow>,
    pub clients: Vec<Client>,
    exits: BTreeMap<u32, PaneDetail>,
    /// The focused panes of the active tabs when the clients were last listed.
    focus: Vec<PaneId>,
    listed: Option<Instant>,
    clients_listed: Option<Instant>,
    survey: Option<Survey>,
    screens: BTreeMap<u32, (Instant, String)>,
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
            exits: BTreeMap::new(),
            focus: Vec::new(),
            listed: None,
            clients_listed: None,
            survey: None,
            screens: BTreeMap::new(),
        }
    }

    /// Makes the next look list everything, and tell it even if it has not changed.
    pub fn look_again(&mut self) {
        (self.listed, self.clients_listed, self.survey) = (None, None, None);
    }

    pub fn focus_of(&self, client: u32) -> Option<PaneId> {
        self.clients.iter().find(|listed| listed.id == client).map(|listed| listed.focus)
    }

    pub async fn look(
        &mut self,
        zellij: &mut Connection,
        name: String,
        wanted: &BTreeSet<PaneKey>,
    ) -> Result<Vec<Fact>> {
        let (now, server) = (Instant::now(), self.server);
        let wanted: Vec<u32> = wanted.iter().filter(|key| key.server == server).map(|key| key.pane).collect();
        let mut facts = Vec::new();
        self.watch.poll_output(now, &mut facts);

        // An agent that prints may have changed its title, which only the list of panes tells.
        let full = is_due(self.listed, LISTINGS, now);
        if full || wanted.iter().any(|pane| self.watch.is_fresh(*pane, now) == Some(true)) {
            self.list(zellij, now, full).await?;
            let survey = self.survey(name);
            if self.survey.as_ref() != Some(&survey) {
                facts.push(Fact::Survey { server, survey: self.survey.insert(survey).clone() });
            }
        }

        let running = self.panes.iter().filter(|row| !row.exited).filter_map(|row| row.id.terminal()).collect();
        self.watch.poll_processes(now, &running, &mut facts);

        // A new process may be a new agent, which starts with no screen.
        let rescanned = |pane: &u32| {
            facts.iter().any(|fact| matches!(fact, Fact::Processes { pane: key, .. } if key.pane == *pane))
        };
        self.screens.retain(|pane, _| wanted.contains(pane) && !rescanned(pane));
        for pane in wanted {
            let known = self.screens.get(&pane);
            if self.watch.is_fresh(pane, now).unwrap_or(full) || is_due(known.map(|(at, _)| *at), QUIET_SCREENS, now) {
                let text = zellij.screen(pane).await?;
                if known.is_none_or(|(_, old)| *old != text) {
                    facts.push(Fact::Screen { pane: PaneKey { server, pane }, text: text.clone() });
                }
                self.screens.insert(pane, (now, text));
            }
        }
        Ok(facts)
    }

    async fn list(&mut self, zellij: &mut Connection, now: Instant, full: bool) -> Result<()> {
        self.panes = zellij.panes().await?;
        if full || self.panes.iter().any(|row| self.tab_of(row).is_none()) {
            self.tabs = zellij.tabs().await?;
            self.listed = Some(now);
        }
        let exited: BTreeSet<u32> =
            self.panes.iter().filter(|row| row.exited).filter_map(|row| row.id.terminal()).collect();
        self.exits.retain(|pane, _| exited.contains(pane));
        if self.exits.len() < exited.len() {
            let details = zellij.pane_details().await?.into_iter().filter(|detail| detail.exited && !detail.is_plugin);
            self.exits = details.map(|detail| (detail.id, detail)).collect();
        }
        let in_front = |row: &&PaneRow| self.is_selected(row) && self.tab_of(row).is_some_and(|tab| tab.active);
        let focus: Vec<PaneId> = self.panes.iter().filter(in_front).map(|row| row.id).collect();
        if focus != self.focus || is_due(self.clients_listed, CLIENTS, now) {
            let attached = self.tabs.iter().any(|tab| tab.active);
            self.clients = if attached { zellij.clients().await? } else { Vec::new() };
            (self.focus, self.clients_listed) = (focus, Some(now));
        }
        Ok(())
    }

    fn tab_of(&self, row: &PaneRow) -> Option<&TabRow> {
        self.tabs.iter().find(|tab| tab.tab_id == row.tab)
    }

    fn is_selected(&self, row: &PaneRow) -> bool {
        row.focused && self.tab_of(row).is_some_and(|tab| tab.are_floating_panes_visible == row.floating)
    }

    fn survey(&self, name: String) -> Survey {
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
        Survey {
            name,
            tabs: self.tabs.iter().map(tab).collect(),
            panes: self.panes.iter().filter_map(pane).collect(),
            watched: self.clients.iter().filter_map(|client| client.focus.terminal()).collect(),
        }
    }
}
