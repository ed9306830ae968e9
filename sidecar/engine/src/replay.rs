//! Plays a recording through the same rules and debouncing as a live pane.

use std::sync::Arc;

use zentry_wire::status::Screen;
use zentry_wire::{Millis, State};

use crate::LOOK_INTERVAL;
use crate::cast::Cast;
use crate::manifest::Manifest;
use crate::player::Player;
use crate::tracker::Tracker;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    pub at: Millis,
    pub state: Option<State>,
    pub rule: Option<String>,
    pub detail: Option<String>,
}

pub struct Replay {
    pub changes: Vec<Change>,
    /// As they were when the replay stopped.
    pub screen: Screen,
    pub tracker: Tracker,
}

/// Plays `cast` to its end, or to `until`.
pub fn replay(cast: &Cast, manifest: Arc<Manifest>, until: Option<Millis>) -> Replay {
    let mut player = Player::new(cast.size);
    let mut replay =
        Replay { changes: Vec::new(), screen: Screen::default(), tracker: Tracker::new(manifest, Some(0)) };
    let end = cast.events.iter().map(|(at, _)| at.next_multiple_of(LOOK_INTERVAL)).max().unwrap_or(0);
    let end = until.map_or(end, |until| until.min(end));
    let mut events = cast.events.iter().peekable();
    for now in (0..=end).step_by(LOOK_INTERVAL as usize) {
        while let Some(deadline) = replay.tracker.deadline().filter(|deadline| *deadline < now) {
            replay.advance(deadline);
        }
        let mut touched = false;
        while let Some((_, event)) = events.next_if(|(at, _)| *at <= now) {
            player.feed(event);
            touched = true;
        }
        if let Some(screen) = touched.then(|| player.dump()).filter(|screen| *screen != replay.screen) {
            replay.tracker.look(now, &screen.title, &screen.text);
            replay.screen = screen;
        }
        replay.advance(now);
    }
    replay
}

impl Replay {
    fn advance(&mut self, now: Millis) {
        if self.tracker.advance(now) {
            let Tracker { state, basis, detail, .. } = &self.tracker;
            self.changes.push(Change { at: now, state: *state, rule: basis.clone(), detail: detail.clone() });
        }
    }
}
