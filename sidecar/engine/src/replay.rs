//! Plays a recording through the same rules and debouncing as a live pane.

use std::sync::Arc;

use serde::{Serialize, Serializer};
use zentry_wire::status::Screen;
use zentry_wire::{Millis, State};

use crate::LOOK_INTERVAL;
use crate::cast::Cast;
use crate::manifest::Manifest;
use crate::player::Player;
use crate::tracker::Tracker;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Change {
    #[serde(rename = "time", serialize_with = "as_seconds")]
    pub at: Millis,
    pub state: Option<State>,
    pub rule: Option<String>,
    pub detail: Option<String>,
}

fn as_seconds<S: Serializer>(at: &Millis, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(*at as f64 / 1000.0)
}

pub struct Replay {
    pub changes: Vec<Change>,
    /// As they were when the replay stopped.
    pub screen: Screen,
    pub tracker: Tracker,
}

/// The screen and its interpretation at the point where a replay stopped.
#[derive(Debug, Serialize)]
pub struct Moment<'a> {
    pub title: &'a str,
    pub text: &'a str,
    pub state: Option<State>,
    pub rule: Option<&'a str>,
    pub matched: Option<&'a str>,
    pub detail: Option<&'a str>,
    pub topic: Option<String>,
}

/// Plays `cast` to its end, or to `until`.
pub fn replay(cast: &Cast, manifest: Arc<Manifest>, until: Option<Millis>) -> Replay {
    follow(looks(cast), manifest, until.unwrap_or(Millis::MAX).min(last_look(cast)))
}

pub fn last_look(cast: &Cast) -> Millis {
    cast.events.iter().map(|(at, _)| at.next_multiple_of(LOOK_INTERVAL)).max().unwrap_or(0)
}

/// Each new screen that the sidecar would see, and when. They do not depend on any manifest.
pub fn looks(cast: &Cast) -> impl Iterator<Item = (Millis, Screen)> {
    let (mut player, mut last) = (Player::new(cast.size), Screen::default());
    let mut events = cast.events.iter().peekable();
    std::iter::from_fn(move || {
        loop {
            let now = events.peek()?.0.next_multiple_of(LOOK_INTERVAL);
            while let Some((_, event)) = events.next_if(|(at, _)| *at <= now) {
                player.feed(event);
            }
            let screen = player.dump();
            if screen != last {
                last.clone_from(&screen);
                return Some((now, screen));
            }
        }
    })
}

/// Reads [`looks`] with a manifest, up to `end`.
pub fn follow(looks: impl Iterator<Item = (Millis, Screen)>, manifest: Arc<Manifest>, end: Millis) -> Replay {
    let (mut replay, mut looks) = (Replay::new(manifest), looks.peekable());
    for now in (0..=end).step_by(LOOK_INTERVAL as usize) {
        replay.wait_until(now);
        if let Some((_, screen)) = looks.next_if(|(at, _)| *at <= now) {
            replay.look(now, screen);
        }
        replay.advance(now);
    }
    replay
}

/// One screen that follows the state `before`, and stays for as long as a turn's end needs to settle.
pub fn still(screen: Screen, manifest: Arc<Manifest>, before: Option<State>) -> Replay {
    let mut replay = Replay::new(manifest);
    replay.tracker.resume(before, Some(0), None, None);
    replay.look(0, screen);
    replay.advance(0);
    replay.advance(replay.tracker.manifest.settle());
    replay
}

impl Replay {
    fn new(manifest: Arc<Manifest>) -> Self {
        Self { changes: Vec::new(), screen: Screen::default(), tracker: Tracker::new(manifest, Some(0)) }
    }

    fn look(&mut self, now: Millis, screen: Screen) {
        self.tracker.look(now, &screen.title, &screen.text);
        self.screen = screen;
    }

    fn wait_until(&mut self, now: Millis) {
        while let Some(deadline) = self.tracker.deadline().filter(|deadline| *deadline < now) {
            self.advance(deadline);
        }
    }

    fn advance(&mut self, now: Millis) {
        let before = self.tracker.state;
        self.tracker.advance(now);
        if self.tracker.state != before {
            let Tracker { state, basis, detail, .. } = &self.tracker;
            self.changes.push(Change { at: now, state: *state, rule: basis.clone(), detail: detail.clone() });
        }
    }

    pub fn moment(&self) -> Moment<'_> {
        let Self { screen, tracker, .. } = self;
        let reading = tracker.witnesses.reading();
        Moment {
            title: &screen.title,
            text: &screen.text,
            state: tracker.state,
            rule: reading.and_then(|reading| reading.rule.as_deref()),
            matched: reading.and_then(|reading| reading.matched.as_deref()),
            detail: tracker.detail.as_deref(),
            topic: tracker.manifest.topic(&screen.title),
        }
    }
}
