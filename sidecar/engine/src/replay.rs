//! Plays a recording through the same rules and debouncing as a live pane.

use std::sync::Arc;

use zentry_wire::status::Screen;
use zentry_wire::{Millis, State};

use crate::cast::{Cast, Event};
use crate::manifest::Manifest;
use crate::tracker::Tracker;
use crate::{LOOK_INTERVAL, text};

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
    let mut terminal = vt100::Parser::new_with_callbacks(cast.size.rows, cast.size.columns, 0, Title::default());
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
            match event {
                Event::Output(data) => terminal.process(data.as_bytes()),
                Event::Resize(size) => terminal.screen_mut().set_size(size.rows, size.columns),
                Event::Other => continue,
            }
            touched = true;
        }
        if let Some(screen) = touched.then(|| dump(&terminal)).filter(|screen| *screen != replay.screen) {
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

/// As Zellij dumps a pane: each row trimmed, and wrapped rows joined.
fn dump(terminal: &vt100::Parser<Title>) -> Screen {
    let screen = terminal.screen();
    let mut rows = String::new();
    for (index, row) in (0..).zip(screen.rows(0, screen.size().1.get())) {
        rows.push_str(row.trim_end_matches(' '));
        if !screen.row_wrapped(index) {
            rows.push('\n');
        }
    }
    Screen { title: terminal.callbacks().0.clone(), text: text::screen(&rows) }
}

#[derive(Default)]
struct Title(String);

impl vt100::Callbacks for Title {
    fn set_window_title(&mut self, _: &mut vt100::Screen, title: &[u8]) {
        self.0 = text::title(&String::from_utf8_lossy(title));
    }

    /// A title that holds `;` arrives in pieces.
    fn unhandled_osc(&mut self, screen: &mut vt100::Screen, params: &[&[u8]]) {
        if let [b"0" | b"2", pieces @ ..] = params {
            self.set_window_title(screen, &pieces.join(&b';'));
        }
    }
}
