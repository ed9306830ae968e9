//! The panes that callers have locked, which this client's typing is held off.

use std::collections::BTreeMap;

use zellij_tile::prelude::{EventType, PaneId};
use zellij_tile::shim;

/// A hold lapses after this many beats without renewal.
const BEATS: u8 = 4;

#[derive(Debug, Default)]
pub struct Holds {
    /// The beats that each pane has left.
    panes: BTreeMap<u32, u8>,
}

impl Holds {
    pub fn hold(&mut self, pane: u32) {
        if self.panes.is_empty() {
            // `TabUpdate` tells of each move of the focus. A hidden plugin gets only what its last call named of the two.
            shim::subscribe(&[EventType::TabUpdate, EventType::ModeUpdate]);
        }
        self.panes.insert(pane, BEATS);
    }

    pub fn release(&mut self, pane: u32) {
        if self.panes.remove(&pane).is_some() && self.panes.is_empty() {
            shim::unsubscribe(&[EventType::TabUpdate]);
        }
    }

    pub fn beat(&mut self) {
        self.panes.values_mut().for_each(|beats| *beats -= 1);
        let lapsed: Vec<u32> = self.panes.iter().filter(|(_, beats)| **beats == 0).map(|(pane, _)| *pane).collect();
        lapsed.into_iter().for_each(|pane| self.release(pane));
    }

    pub fn is_empty(&self) -> bool {
        self.panes.is_empty()
    }

    /// The held pane that this client has in focus.
    pub fn focused(&self) -> Option<u32> {
        match (!self.is_empty()).then(shim::get_focused_pane_info)? {
            Ok((_, PaneId::Terminal(pane))) if self.panes.contains_key(&pane) => Some(pane),
            _ => None,
        }
    }
}
