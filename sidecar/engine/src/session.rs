//! One Zellij session: its panes, who watches them, and its tabs' bells.

use std::collections::{BTreeMap, BTreeSet};

use zentry_wire::{Entry, Kind, LocalId, Location, Millis};

use crate::fact::{Effect, Need, PaneKey, PaneListing, SessionListing, Tab};
use crate::manifest::Catalog;
use crate::memory::{BellMemory, PaneMemory};
use crate::pane::{Notice, Pane};

/// A tab's bell is noticed within this time of the output that rang it.
const BELL_DELAY: Millis = 1500;

/// A tab's bell that cannot be attributed to one pane.
#[derive(Debug)]
struct TabBell {
    since: Option<Millis>,
    announced: bool,
}

#[derive(Debug, Default)]
pub struct Session {
    pub name: String,
    pub tabs: Vec<Tab>,
    pub panes: BTreeMap<u32, Pane>,
    pub stalled: bool,
    /// The earliest of its panes' deadlines, as of the last [`Self::advance`].
    pub deadline: Option<Millis>,
    watched: BTreeSet<u32>,
    /// As `watched`, but kept while the focus is on a plugin such as the switcher.
    last_watched: BTreeSet<u32>,
    bells: BTreeMap<u32, TabBell>,
}

impl Session {
    pub fn relist(
        &mut self,
        now: Millis,
        survey: SessionListing,
        catalog: &Catalog,
        mut recall: impl FnMut(u32) -> Option<PaneMemory>,
    ) {
        let first = self.tabs.is_empty();
        let mut old = std::mem::take(&mut self.panes);
        for listing in survey.panes {
            let id = listing.id;
            let pane = match old.remove(&id) {
                Some(mut pane) => {
                    pane.relist(now, listing, catalog);
                    pane
                }
                None => Pane::new(now, listing, !first, recall(id), catalog),
            };
            self.panes.insert(id, pane);
        }
        if !survey.watched.is_empty() {
            // Attaching, or the replacement of the focused pane, moves the focus without anybody choosing to.
            let is_chosen = self.last_watched.iter().any(|id| self.panes.contains_key(id));
            let arrivals =
                self.panes.iter_mut().filter(|(id, _)| survey.watched.contains(id) && !self.last_watched.contains(id));
            arrivals.for_each(|(_, pane)| if is_chosen { pane.visit() } else { pane.receive_focus() });
            self.last_watched.clone_from(&survey.watched);
        }
        let ringing = |tabs: &[Tab]| tabs.iter().filter(|tab| tab.bell).map(|tab| tab.id).collect::<BTreeSet<u32>>();
        let (before, after) = (ringing(&self.tabs), ringing(&survey.tabs));
        self.bells.retain(|tab, _| after.contains(tab));
        (self.name, self.tabs, self.watched, self.stalled) = (survey.name, survey.tabs, survey.watched, false);
        // A bell from before the sidecar started cannot be placed, nor told from an agent's.
        for tab in after.difference(&before).filter(|_| !first) {
            self.ring(now, *tab);
        }
    }

    /// The panes whose titles this listing changes. `None` if it changes anything else.
    pub fn retitled(&self, survey: &SessionListing) -> Option<Vec<u32>> {
        let is_same = (&self.name, &self.tabs, &self.watched, self.panes.len(), self.stalled)
            == (&survey.name, &survey.tabs, &survey.watched, survey.panes.len(), false);
        let mut retitled = is_same.then(Vec::new)?;
        for listing in &survey.panes {
            let known = &self.panes.get(&listing.id)?.listing;
            if known != listing {
                let is_title_only = *listing == PaneListing { title: listing.title.clone(), ..known.clone() };
                retitled.push(is_title_only.then_some(listing.id)?);
            }
        }
        Some(retitled)
    }

    /// Zellij names only the tab. The pane is certain when no other could have printed just then.
    fn ring(&mut self, now: Millis, tab: u32) {
        let could_have =
            |pane: &&mut Pane| !pane.output_is_exact() || pane.last_output.is_some_and(|at| now <= at + BELL_DELAY);
        let mut in_tab: Vec<&mut Pane> = self.panes.values_mut().filter(|pane| pane.listing.tab == tab).collect();
        if in_tab.len() > 1 {
            in_tab.retain(could_have);
        }
        match in_tab.as_mut_slice() {
            // An agent's state says more than its bell.
            panes if !panes.is_empty() && panes.iter().all(|pane| pane.agent.is_some()) => {}
            [pane] if pane.listing.exited => {}
            [pane] => pane.give_notice(Notice::Bell(Some(now))),
            _ => drop(self.bells.insert(tab, TabBell { since: Some(now), announced: false })),
        }
    }

    pub fn bell_memories(&self, server: u32) -> impl Iterator<Item = BellMemory> {
        self.bells.iter().map(move |(tab, bell)| BellMemory { server, tab: *tab, since: bell.since })
    }

    /// Call this before the first listing, which drops the bell if its tab has been visited since.
    pub fn recall_bell(&mut self, BellMemory { tab, since, .. }: BellMemory) {
        self.bells.insert(tab, TabBell { since, announced: true });
    }

    pub fn dismiss_bell(&mut self, tab: u32) {
        self.bells.remove(&tab);
    }

    pub fn advance(&mut self, now: Millis, server: u32, effects: &mut Vec<Effect>) {
        let (mut needs, mut rung) = (Vec::new(), Vec::new());
        for (id, pane) in &mut self.panes {
            needs.extend(pane.advance(now, self.watched.contains(id)).map(|need| (*id, need)));
        }
        self.deadline = self.panes.values().filter_map(Pane::deadline).min();
        for (tab, bell) in &mut self.bells {
            rung.extend((!std::mem::replace(&mut bell.announced, true)).then_some(*tab));
        }
        let panes = needs.into_iter().filter_map(|(pane, need)| Some((need, self.pane_entry(server, pane)?)));
        let bells = rung.into_iter().filter_map(|tab| Some((Need::Bell, self.bell_entry(server, tab)?)));
        effects.extend(panes.chain(bells).map(|(need, entry)| Effect::Alert { need, entry: Box::new(entry) }));
    }

    pub fn entries(&self, server: u32) -> Vec<Entry> {
        let panes = self.panes.keys().filter_map(|pane| self.pane_entry(server, *pane));
        let bells = self.bells.keys().filter_map(|tab| self.bell_entry(server, *tab));
        let mut entries: Vec<Entry> = panes.chain(bells).collect();
        entries.sort_by_key(|entry| (entry.location().map(|location| location.tab), entry.pane()));
        entries
    }

    fn location(&self, tab: u32) -> Option<Location> {
        let tab = self.tabs.iter().find(|listed| listed.id == tab)?;
        Some(Location { session: self.name.clone(), tab: tab.position + 1, tab_name: tab.name.clone() })
    }

    pub fn pane_entry(&self, server: u32, id: u32) -> Option<Entry> {
        let pane = self.panes.get(&id)?;
        let mut entry = Entry {
            id: PaneKey { server, pane: id }.into(),
            kind: Kind::Pane { location: self.location(pane.listing.tab)?, pane: id },
            target: format!("{}:%{id}", self.name),
            watched: self.watched.contains(&id),
            ..Entry::default()
        };
        pane.describe(&mut entry);
        if self.stalled {
            (entry.state, entry.since, entry.attention, entry.unseen) = (None, None, false, false);
            entry.detail = Some("Zellij is not answering".into());
        }
        Some(entry)
    }

    pub fn bell_entry(&self, server: u32, tab: u32) -> Option<Entry> {
        let location = self.location(tab)?;
        Some(Entry {
            id: LocalId::Tab { server, tab }.into(),
            target: format!("{}:{}", self.name, location.tab),
            kind: Kind::Tab { location },
            since: self.bells.get(&tab)?.since,
            detail: Some("one of its panes rang the bell".into()),
            attention: true,
            unseen: true,
            ..Entry::default()
        })
    }

    pub fn keyed_panes(&self, server: u32) -> impl Iterator<Item = (PaneKey, &Pane)> {
        self.panes.iter().map(move |(id, pane)| (PaneKey { server, pane: *id }, pane))
    }
}
