//! Changes the width of a tab's sidebar, or gives the tab its old splits, and keeps every pane.
//!
//! Only a layout can resize a fixed pane, and only a swap layout is sure to start and close none. So the tab gets a swap
//! layout of the wanted shape, is swapped to it, and gets the user's swap layouts back. Zellij sets swap layouts only
//! for a tab that a client is in, so each tab is changed when it is visited.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use anyhow::Result;
use zentry_engine::launch::seat::Area;
use zentry_host::Instance;
use zentry_wire::plugin::PluginCommand;
use zentry_wire::sidebar::WORDS_FROM;

use super::instances::Instances;
use super::observer::Observer;
use super::server::Server;
use crate::connection::Actor;
use crate::layout::rearrange::{self, Dump, Plan};
use crate::listing::{PaneDetail, TabRow};
use crate::proto::{self, Action};

/// A glyph between two margins, and Zellij's border.
const STRIP_COLUMNS: u32 = 4;
/// For a layout whose own sidebar is a strip.
const WIDE_COLUMNS: u32 = 28;
/// In a tab with fewer columns the sidebar shrinks by itself, until the user chooses.
const NARROW_TAB: u32 = 60;
const PLUGIN_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Width {
    Strip,
    Wide,
}

impl Width {
    pub fn of(sidebar: &PaneDetail) -> Self {
        if sidebar.pane_columns as usize > WORDS_FROM { Self::Wide } else { Self::Strip }
    }
}

#[derive(Default)]
pub struct Arranger {
    pub chosen: Option<Width>,
    /// The user has just chosen, in this tab, and waits to see it.
    asked_in: Option<u32>,
    /// The width that each tab was last given, or was found to have.
    given: BTreeMap<u32, Width>,
    /// The columns that each shrunken sidebar had before.
    shrunk_from: BTreeMap<u32, u32>,
    /// For each tab that waits for its splits, the old place of each terminal.
    saved: BTreeMap<u32, Vec<(u32, Area)>>,
    /// In the middle of a change, the client left these tabs or changed their panes.
    unfinished: BTreeSet<u32>,
    change: Option<Change>,
}

struct Change {
    tab: u32,
    instance: Instance,
    plan: Plan,
    /// Those that the plan is for.
    terminals: BTreeSet<u32>,
    /// Zellij lays out a tab anew for each new pane, unless the user has arranged it.
    is_by_hand: bool,
    step: Step,
    began: Instant,
}

/// What the plugin has been asked to set.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Spread,
    Exact,
    Last,
}

impl Arranger {
    pub fn choose(&mut self, width: Width, in_tab: Option<u32>) {
        (self.chosen, self.asked_in) = (Some(width), in_tab);
        self.given.clear();
    }

    pub fn restore(&mut self, observer: &Observer, panes: Vec<(u32, Area)>) {
        if let Some(tab) = panes.first().and_then(|(pane, _)| observer.tab_of_pane(*pane)) {
            self.saved.insert(tab.tab_id, panes);
        }
    }

    fn wanted(&self, tab: &TabRow) -> Option<Width> {
        let narrow = (tab.display_area_columns < NARROW_TAB).then_some(Width::Strip);
        self.chosen.or(narrow).or(self.shrunk_from.get(&tab.tab_id).map(|_| Width::Wide))
    }

    /// A swap ends a fullscreen, and moves the floating panes if those are in front.
    fn is_due(&self, tab: &TabRow) -> bool {
        let id = tab.tab_id;
        let is_free = !tab.is_fullscreen_active && (!tab.are_floating_panes_visible || self.asked_in == Some(id));
        let has_other_width = self.wanted(tab).is_some_and(|width| self.given.get(&id) != Some(&width));
        is_free && (has_other_width || self.saved.contains_key(&id) || self.unfinished.contains(&id))
    }

    /// Starts on a tab that a client is in, if one needs it.
    pub async fn advance(&mut self, server: &mut Server, instances: &Instances) -> Result<()> {
        self.change.take_if(|change| change.began.elapsed() >= PLUGIN_TIMEOUT);
        let due = |tab: &TabRow| {
            let instance = tab.other_focused_clients.iter().find_map(|client| instances.of_client(*client))?;
            self.is_due(tab).then_some((tab.tab_id, instance))
        };
        let Some((id, instance)) = server.observer.tabs.iter().find_map(due).filter(|_| self.change.is_none()) else {
            return Ok(());
        };
        let tabs = server.connection.tabs().await?;
        let Some(tab) = tabs.into_iter().find(|tab| tab.tab_id == id && self.is_due(tab)) else {
            server.observer.invalidate();
            return Ok(());
        };
        let panes = panes_of(server, id).await?;
        let sidebar = panes.iter().find(|pane| rearrange::is_sidebar(pane));
        let (wanted, saved) = (self.wanted(&tab), self.saved.remove(&id));
        self.given.extend(wanted.map(|width| (id, width)));
        let resized = sidebar.zip(wanted).filter(|(sidebar, wanted)| Width::of(sidebar) != *wanted);
        if !self.unfinished.remove(&id) && resized.is_none() && saved.is_none() {
            return Ok(());
        }
        let plan = Dump::parse(&server.connection.dump_layout().await?).and_then(|dump| {
            let columns = |sidebar: &PaneDetail| match resized {
                None => sidebar.pane_columns,
                Some((_, Width::Strip)) => {
                    self.shrunk_from.insert(id, sidebar.pane_columns);
                    STRIP_COLUMNS
                }
                Some((_, Width::Wide)) => {
                    let before = self.shrunk_from.remove(&id).or(dump.usual_width()).unwrap_or(WIDE_COLUMNS);
                    before.min(tab.display_area_columns * 3 / 4)
                }
            };
            let sidebar = sidebar.map(PaneDetail::pane_id).zip(sidebar.map(columns));
            let cells = rearrange::with_saved_areas(dump.cells(&tab, &panes), saved.as_deref().unwrap_or_default());
            dump.plan(&tab, cells, sidebar)
        });
        match plan {
            Ok(plan) => {
                let step = if plan.spread.is_some() { Step::Spread } else { Step::Exact };
                let is_by_hand = tab.is_swap_layout_dirty || saved.is_some();
                self.saved.extend(saved.map(|saved| (id, saved)));
                self.ask(
                    server,
                    Change {
                        tab: id,
                        instance,
                        plan,
                        terminals: tiled_terminals(&panes),
                        is_by_hand,
                        step,
                        began: Instant::now(),
                    },
                )
                .await
            }
            Err(error) => instances.say(server, instance.client, format!("This tab stays as it is: {error}")).await,
        }
    }

    /// Goes on once the plugin has set the swap layouts, or has failed to.
    pub async fn resume(
        &mut self,
        server: &mut Server,
        instances: &Instances,
        from: Instance,
        succeeded: bool,
    ) -> Result<()> {
        let Some(change) = self.change.take_if(|change| change.instance == from) else { return Ok(()) };
        // A busy Zellij calls it done after a second. This question takes the same way through it, so is answered later.
        server.connection.clients().await?;
        let (tab, panes) = (change.tab, panes_of(server, change.tab).await?);
        let now = server.connection.tabs().await?.into_iter().find(|row| row.tab_id == tab);
        let is_as_planned = succeeded && tiled_terminals(&panes) == change.terminals;
        let Some(now) = now.filter(|now| is_as_planned && !now.is_fullscreen_active) else {
            self.given.remove(&tab);
            self.unfinished.insert(tab);
            return server.refresh().await;
        };
        server.observer.invalidate();
        if change.step == Step::Last {
            self.asked_in = None;
            let width = panes.iter().find(|pane| rearrange::is_sidebar(pane)).map(Width::of);
            if width.zip(self.given.get(&tab)).is_some_and(|(width, given)| width != *given) {
                return instances.say(server, from.client, "This tab has no room for that; close a pane.".into()).await;
            }
            // This moves no pane, and gives the status bar the layout's name again.
            let is_named = !now.is_swap_layout_dirty && !now.are_floating_panes_visible;
            return if is_named { swap(server, tab).await } else { Ok(()) };
        }
        self.saved.remove(&tab);
        let toggle = now.are_floating_panes_visible.then_some(Action::ToggleFloatingPanes(proto::Tab { id: tab }));
        act_if_any(server, toggle.clone()).await?;
        apply(server, &change).await?;
        act_if_any(server, toggle).await?;
        let step = if change.step == Step::Spread { Step::Exact } else { Step::Last };
        self.ask(server, Change { step, ..change }).await
    }

    async fn ask(&mut self, server: &mut Server, change: Change) -> Result<()> {
        let Change { tab, instance, plan, step, .. } = self.change.insert(change);
        let layout = match step {
            Step::Spread => plan.spread.clone().unwrap_or_default(),
            Step::Exact => plan.exact.clone(),
            Step::Last => plan.last.clone(),
        };
        server.send(*instance, &PluginCommand::SetSwapLayouts { tab: *tab, layout }).await
    }
}

async fn apply(server: &mut Server, Change { tab, plan, is_by_hand, step, .. }: &Change) -> Result<()> {
    swap(server, *tab).await?;
    if *step == Step::Spread || plan.spread.is_none() {
        let panes = panes_of(server, *tab).await?;
        let tiled = panes.iter().filter(|pane| !pane.is_floating && !pane.is_suppressed);
        for pane in plan.splits.moves(tiled.map(|pane| (pane.pane_id(), pane.area())).collect()).unwrap_or_default() {
            server.connection.move_pane(pane).await?;
        }
    }
    if *step == Step::Exact && *is_by_hand {
        // With no other layout to swap to, Zellij counts the tab as arranged by hand.
        swap(server, *tab).await?;
    }
    Ok(())
}

async fn swap(server: &mut Server, tab: u32) -> Result<()> {
    server.connection.act(Actor::Nobody, Action::NextSwapLayout(proto::Tab { id: tab })).await
}

async fn act_if_any(server: &mut Server, action: Option<Action>) -> Result<()> {
    let Some(action) = action else { return Ok(()) };
    server.connection.act(Actor::Nobody, action).await
}

fn tiled_terminals(panes: &[PaneDetail]) -> BTreeSet<u32> {
    panes.iter().filter(|pane| !pane.is_plugin && !pane.is_floating).map(|pane| pane.id).collect()
}

async fn panes_of(server: &mut Server, tab: u32) -> Result<Vec<PaneDetail>> {
    let mut panes = server.connection.pane_details().await?;
    panes.retain(|pane| pane.tab_id == tab);
    Ok(panes)
}
