//! Holds this client's typing off the panes that callers have locked.
//!
//! Zellij can only take all of a client's typing, so that is turned on and off as the client comes and goes.

use std::collections::BTreeMap;

use zentry_wire::plugin::{self as wire, HOLD_RENEWAL, TAKE_BACK_KEY};

use super::api::calls;
use super::api::notices::{Event, Topic};

/// A hold lapses after this many beats without renewal. They are counted, since the clock may jump.
const BEATS: u8 = 4;
const WATCHED: [Topic; 3] = [Topic::TabUpdate, Topic::ModeUpdate, Topic::InterceptedKeyPress];

#[derive(Debug, Default)]
pub struct Holds {
    /// The beats that each pane has left.
    panes: BTreeMap<u32, u8>,
    /// The held pane that this client is typing at.
    at: Option<u32>,
    /// What it types now goes to a prompt of Zellij's own.
    is_for_zellij: bool,
    is_beating: bool,
}

impl Holds {
    pub fn set(&mut self, pane: u32, on: bool) -> Option<wire::Event> {
        if on && self.panes.is_empty() {
            calls::subscribe(&WATCHED);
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
            Event::InterceptedKey(key) => {
                let pane = self.at?;
                let takes_back = key.spelled() == TAKE_BACK_KEY;
                if takes_back {
                    self.set(pane, false);
                }
                return Some(if takes_back { wire::Event::TakeBack(pane) } else { wire::Event::HeldOff(pane) });
            }
            Event::Timer if std::mem::take(&mut self.is_beating) => self.panes.retain(|_, beats| {
                *beats -= 1;
                *beats > 0
            }),
            Event::Mode(mode) => self.is_for_zellij = mode.takes_text(),
            Event::Tabs => {}
            _ => return None,
        }
        self.follow_focus();
        None
    }

    fn follow_focus(&mut self) {
        let focus = (!self.panes.is_empty() && !self.is_for_zellij).then(calls::focused_pane).flatten();
        let at = focus.filter(|pane| !pane.is_plugin && self.panes.contains_key(&pane.id)).map(|pane| pane.id);
        if std::mem::replace(&mut self.at, at).is_some() != at.is_some() {
            calls::intercept_keys(at.is_some());
        }
        if self.panes.is_empty() {
            self.is_for_zellij = false;
            calls::unsubscribe(&WATCHED);
        } else if !std::mem::replace(&mut self.is_beating, true) {
            calls::wake_after(HOLD_RENEWAL);
        }
    }
}
