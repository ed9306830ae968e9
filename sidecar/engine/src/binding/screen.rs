//! What a pane's screen says about which conversation it shows.

use zentry_wire::Millis;

use super::{Exchange, Method};
use crate::text;

/// How long after a picker closes the agent may still be loading the choice.
pub const LOAD_TIME: Millis = 8000;

/// The latest use of the agent's list of conversations.
#[derive(Debug)]
struct Picker {
    opened: Millis,
    closed: Option<Millis>,
    /// The letters on screen before it opened.
    before: String,
}

/// The agent has printed that it left its conversation.
#[derive(Debug, PartialEq, Eq)]
pub struct Reset {
    /// The conversation that it went to, if it says.
    pub id: Option<String>,
}

#[derive(Debug, Default)]
pub struct ScreenHistory {
    /// The screen's letters. `None` while the agent works or a picker covers the conversation.
    letters: Option<String>,
    picker: Option<Picker>,
    /// What each `reset` method matches now.
    resets: Vec<Option<String>>,
    pub reset_at: Option<Millis>,
}

impl ScreenHistory {
    pub fn look(&mut self, now: Millis, methods: &[Method], screen: &str, is_working: bool) -> Option<Reset> {
        let is_picking = methods.iter().any(|it| matches!(it, Method::Picker { regex } if regex.is_match(screen)));
        let before = std::mem::replace(&mut self.letters, (!is_working && !is_picking).then(|| text::letters(screen)));
        match self.picker.as_mut().filter(|picker| picker.closed.is_none()) {
            Some(open) if !is_picking => open.closed = Some(now),
            None if is_picking => {
                self.picker = Some(Picker { opened: now, closed: None, before: before.unwrap_or_default() });
            }
            _ => {}
        }
        self.resets.resize(methods.len(), None);
        let mut reset = None;
        for (method, known) in methods.iter().zip(&mut self.resets) {
            let Method::Reset { regex } = method else { continue };
            let found = regex.last_match(screen).map(|range| screen[range].to_owned());
            // What appears in the middle of a turn is the model's words.
            if found.is_some() && found != *known && !is_working {
                let id = regex.last_group(screen).map(str::to_owned);
                reset = Some(Reset { id: id.or(reset.and_then(|earlier: Reset| earlier.id)) });
                self.reset_at = Some(now);
            }
            *known = found;
        }
        reset
    }

    /// `None` if either the screen or the exchange has nothing to compare.
    pub fn shows(&self, exchange: &Exchange) -> Option<bool> {
        self.letters.as_ref().filter(|_| exchange.is_known()).map(|letters| exchange.is_on(letters))
    }

    pub fn is_readable(&self) -> bool {
        self.letters.is_some()
    }

    /// If a picker has just closed, returns the time at which it was opened.
    pub fn picked(&self, now: Millis) -> Option<Millis> {
        let picker = self.picker.as_ref()?;
        picker.closed.filter(|closed| now < closed + LOAD_TIME).map(|_| picker.opened)
    }

    /// The exchange came on screen with the picker's choice.
    pub fn has_loaded(&self, now: Millis, exchange: &Exchange) -> bool {
        let was_there = self.picker.as_ref().is_some_and(|picker| exchange.is_on(&picker.before));
        self.picked(now).is_some() && self.shows(exchange) == Some(true) && !was_there
    }
}
