//! The sidebar as last drawn. Zellij interprets the plugin, so that drawing takes milliseconds, and most ticks need none.

use zentry_wire::Millis;
use zentry_wire::plugin::{PluginCommand, Update};

use crate::app::Scene;
use crate::host::Input;
use crate::look;

/// An age is in seconds until it is this old.
const YOUNG: Millis = 61_000;
/// How late an age in seconds may be, and one in minutes.
const SECONDS: Millis = 1000;
const MINUTES: Millis = 10_000;

#[derive(Debug)]
pub struct CachedFrame {
    frame: String,
    /// Rows and columns.
    size: (usize, usize),
    /// While nothing but its spinners changes.
    span: std::ops::Range<Millis>,
    spinners: Vec<usize>,
}

impl CachedFrame {
    pub fn new(frame: String, &Scene { board, now, rows, columns, saying }: &Scene<'_>) -> Self {
        let mut shown = board.rows().chain(board.tasks());
        let is_quick = saying.is_some() || shown.any(|row| row.since.is_some_and(|since| now < since + YOUNG));
        let mut resets = board.rows().filter_map(|row| row.limit?.resets_at);
        let mut windows = board.context.meters.iter().flat_map(|meter| &meter.windows);
        let counts_seconds = resets.any(|reset| (now..now + YOUNG + MINUTES).contains(&reset))
            || windows.any(|window| now < window.as_of + YOUNG);
        let step = if is_quick || counts_seconds { SECONDS } else { MINUTES };
        let mut spinners = Vec::new();
        if board.rows().chain(board.tasks()).any(look::spins) {
            // A spinner is alone between two escape sequences.
            spinners.extend(frame.match_indices(&format!("m{}\x1b", look::spinner(now))).map(|(at, _)| at + 1));
        }
        Self { frame, size: (rows, columns), span: now..now - now % step + step, spinners }
    }

    /// Becoming shown brings a whole update, which outdates it.
    pub fn is_outdated_by(input: &Input) -> bool {
        match input {
            Input::Timer | Input::Shown(true) | Input::PluginCommand(PluginCommand::Resting) => false,
            Input::PluginCommand(PluginCommand::Update(update)) => *update != Update::default(),
            _ => true,
        }
    }

    /// `None` if it must be drawn anew.
    pub fn at(&mut self, now: Millis, rows: usize, columns: usize) -> Option<String> {
        if !self.span.contains(&now) || self.size != (rows, columns) {
            return None;
        }
        let spinner = look::spinner(now);
        for at in &self.spinners {
            self.frame.replace_range(*at..at + spinner.len(), spinner);
        }
        Some(self.frame.clone())
    }
}
