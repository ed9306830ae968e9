//! Takes this client's typing: for one key after the leader, and while the client is in a locked pane.
//!
//! Both lapse by the plugin's own timer, so a sidecar that dies cannot keep the keyboard. The timer's beats are counted,
//! since the clock may jump.

use zellij_tile::prelude::{InputMode, KeyWithModifier};
use zellij_tile::shim;
use zentry_wire::plugin::{self as wire, HOLD_RENEWAL, KeyAction, TAKE_BACK_KEY};

use super::decode::{Event, Mode};
use super::hold::Holds;
use super::key::spelled;
use super::keys::Keys;

/// The leader waits for its letter this many beats, which is five seconds.
const LEADER_BEATS: u8 = 10;
/// A busy Zellij leaves a question unanswered after 100 ms.
const ANSWER_TRIES: u8 = 8;

#[derive(Default)]
pub struct Interceptor {
    holds: Holds,
    /// The held pane that this client is typing at.
    held: Option<u32>,
    /// The beats that are left for the letter after the leader.
    leader: Option<u8>,
    mode: Mode,
    is_on: bool,
    is_beating: bool,
}

impl Interceptor {
    /// Zellij reads the client's next key only once this has returned.
    pub fn press(&mut self, action: KeyAction) -> wire::PluginEvent {
        let was_waiting = self.leader.take().is_some();
        let event = match action {
            KeyAction::Leader if was_waiting => wire::PluginEvent::LeaderCancelled,
            KeyAction::Leader => {
                self.leader = Some(LEADER_BEATS);
                // In Zellij's other modes a letter is a command of its own.
                if ![InputMode::Locked, self.mode.default].contains(&self.mode.current) {
                    shim::switch_to_input_mode(&self.mode.default);
                }
                wire::PluginEvent::Key(action)
            }
            _ => wire::PluginEvent::Key(action),
        };
        self.apply();
        if self.leader.is_some() {
            // Calls and keys wait in separate queues in Zellij. Only an answer shows that a quick letter will be caught.
            (0..ANSWER_TRIES).find_map(|_| shim::get_focused_pane_info().ok());
        }
        event
    }

    pub fn hold(&mut self, pane: u32, on: bool) -> Option<wire::PluginEvent> {
        match on {
            true => self.holds.hold(pane),
            false => self.holds.release(pane),
        }
        self.apply();
        on.then_some(wire::PluginEvent::Holding(pane))
    }

    pub fn handle(&mut self, event: Event, keys: &Keys) -> Option<wire::PluginEvent> {
        let outcome = match event {
            Event::InterceptedKey(key) => self.take(&key, keys),
            Event::Timer if std::mem::take(&mut self.is_beating) => self.beat(),
            Event::Mode(mode, _) => {
                self.mode = mode;
                None
            }
            Event::Tabs => None,
            _ => return None,
        };
        self.apply();
        outcome
    }

    fn take(&mut self, key: &KeyWithModifier, keys: &Keys) -> Option<wire::PluginEvent> {
        if self.leader.take().is_some() {
            return Some(
                keys.after_leader(&spelled(key)).map_or(wire::PluginEvent::LeaderCancelled, wire::PluginEvent::Key),
            );
        }
        let pane = self.held?;
        if spelled(key) != TAKE_BACK_KEY {
            return Some(wire::PluginEvent::HeldOff(pane));
        }
        self.holds.release(pane);
        Some(wire::PluginEvent::TakeBack(pane))
    }

    fn beat(&mut self) -> Option<wire::PluginEvent> {
        self.holds.beat();
        self.leader = self.leader?.checked_sub(1);
        self.leader.is_none().then_some(wire::PluginEvent::LeaderCancelled)
    }

    fn apply(&mut self) {
        // A search or a name never reaches the pane.
        let takes_text =
            matches!(self.mode.current, InputMode::EnterSearch | InputMode::RenameTab | InputMode::RenamePane);
        self.held = if takes_text { None } else { self.holds.focused() };
        let wanted = self.held.is_some() || self.leader.is_some();
        if std::mem::replace(&mut self.is_on, wanted) != wanted {
            if wanted { shim::intercept_key_presses() } else { shim::clear_key_presses_intercepts() }
        }
        if (self.leader.is_some() || !self.holds.is_empty()) && !std::mem::replace(&mut self.is_beating, true) {
            super::wake_after(HOLD_RENEWAL);
        }
    }
}
