//! Holds this client's typing off the panes that callers have locked.
//!
//! Zellij can only take all of a client's typing, so that is turned on and off as the client comes and goes.

use std::collections::BTreeMap;

use zellij_tile::prelude::*;
use zentry_wire::plugin::{self as wire, HOLD_RENEWAL, TAKE_BACK_KEY};

/// A hold lapses after this many beats without renewal. They are counted, since the clock may jump.
const BEATS: u8 = 4;
const WATCHED: [EventType; 3] = [EventType::TabUpdate, EventType::ModeUpdate, EventType::InterceptedKeyPress];

#[derive(Debug, Default)]
pub struct Holds {
    /// The beats that each pane has left.
    panes: BTreeMap<u32, u8>,
    /// The held pane that this client is typing at.
    at: Option<u32>,
    /// What it types now is a name or a search, and never reaches the pane.
    is_for_zellij: bool,
    is_beating: bool,
}

impl Holds {
    pub fn set(&mut self, pane: u32, on: bool) -> Option<wire::Event> {
        if on && self.panes.is_empty() {
            subscribe(&WATCHED);
        }
        match on {
            true => self.panes.insert(pane, BEATS),
            false => self.panes.remove(&pane),
        };
        self.follow_focus();
        on.then_some(wire::Event::Holding(pane))
    }

    pub fn handle(&mut self, event: &Event) -> Option<wire::Event> {
        match event {
            Event::InterceptedKeyPress(key) => {
                let pane = self.at?;
                let takes_back = TAKE_BACK_KEY.parse().is_ok_and(|named: KeyWithModifier| named == *key);
                if takes_back {
                    self.set(pane, false);
                }
                return Some(if takes_back { wire::Event::TakeBack(pane) } else { wire::Event::HeldOff(pane) });
            }
            Event::Timer(_) if std::mem::take(&mut self.is_beating) => self.panes.retain(|_, beats| {
                *beats -= 1;
                *beats > 0
            }),
            Event::ModeUpdate(info) => {
                self.is_for_zellij =
                    matches!(info.mode, InputMode::RenameTab | InputMode::RenamePane | InputMode::EnterSearch);
            }
            Event::TabUpdate(_) => {}
            _ => return None,
        }
        self.follow_focus();
        None
    }

    fn follow_focus(&mut self) {
        let focus = (!self.panes.is_empty() && !self.is_for_zellij).then(get_focused_pane_info).and_then(Result::ok);
        let at = match focus {
            Some((_, PaneId::Terminal(pane))) if self.panes.contains_key(&pane) => Some(pane),
            _ => None,
        };
        match (std::mem::replace(&mut self.at, at), at) {
            (None, Some(_)) => intercept_key_presses(),
            (Some(_), None) => clear_key_presses_intercepts(),
            _ => {}
        }
        if self.panes.is_empty() {
            self.is_for_zellij = false;
            unsubscribe(&WATCHED);
        } else if !std::mem::replace(&mut self.is_beating, true) {
            set_timeout(HOLD_RENEWAL as f64 / 1000.0);
        }
    }
}
