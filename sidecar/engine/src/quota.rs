//! What agents record of their subscriptions' windows, and which of two records is believed.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use zentry_wire::Millis;
use zentry_wire::quota::Window;

/// Servers work a reset's time out anew for each answer, so that of one window varies by up to this.
const RESET_JITTER: Millis = 120_000;
/// No plan has more.
const MOST_WINDOWS: usize = 8;

/// What one record says.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reading {
    pub windows: Vec<Window>,
    /// It lists every window that the plan has.
    pub is_complete: bool,
}

/// What an agent gives the command that draws its status line.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct StatusLine {
    pub conversation: Option<String>,
    pub transcript: Option<String>,
    /// How long its process has run.
    pub uptime: Option<Millis>,
    pub model: Option<String>,
    pub context_window: Option<u64>,
    /// Their `as_of` is 0, since it does not say when it learned them.
    pub windows: Vec<Window>,
}

/// The refusal that ended a conversation's latest turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Refusal {
    pub at: Millis,
    pub resets_at: Option<Millis>,
}

/// One account's windows, the shortest first.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Windows {
    list: Vec<Window>,
    /// The time of the latest complete reading, and the lengths that it had.
    listed: Option<(Millis, Vec<u32>)>,
}

impl Windows {
    pub fn list(&self) -> &[Window] {
        &self.list
    }

    pub fn as_of(&self) -> Option<Millis> {
        self.list.iter().map(|window| window.as_of).max()
    }

    /// Readings may come in any order, and more than once.
    pub fn add(&mut self, Reading { windows, is_complete }: Reading) {
        let lengths = windows.iter().map(|window| window.minutes).collect();
        let listed = windows.first().filter(|_| is_complete).map(|first| (first.as_of, lengths));
        self.merge(&Self { list: windows, listed });
    }

    pub fn merge(&mut self, other: &Self) {
        if other.listed > self.listed {
            self.listed.clone_from(&other.listed);
        }
        for window in &other.list {
            match self.list.binary_search_by_key(&window.minutes, |known| known.minutes) {
                Ok(place) => self.list[place] = believed(self.list[place], *window, self.listed.is_none()),
                Err(place) => self.list.insert(place, *window),
            }
        }
        if let Some((at, lengths)) = &self.listed {
            self.list.retain(|window| window.as_of > *at || lengths.contains(&window.minutes));
        }
        self.list.truncate(MOST_WINDOWS);
    }

    /// When the last of the windows resets that are spent at `time` or later.
    pub fn spent_until(&self, time: Millis) -> Option<Millis> {
        let spent = self.list.iter().filter(|window| window.is_spent());
        spent.map(|window| window.resets_at).max().filter(|reset| *reset > time)
    }
}

pub fn is_same_reset(a: Millis, b: Millis) -> bool {
    a.abs_diff(b) <= RESET_JITTER
}

/// The later one, unless that only repeats an old figure, as an idle session's status line does. Complete readings come
/// with an answer from the server, and may fall, as after a change of plan.
fn believed(a: Window, b: Window, may_repeat: bool) -> Window {
    let (earlier, later) = if a.as_of <= b.as_of { (a, b) } else { (b, a) };
    let is_of_a_past_window = later.resets_at <= later.as_of && later.resets_at < earlier.resets_at;
    let has_reset_between = (earlier.resets_at..later.resets_at).contains(&later.as_of);
    let is_same_window = is_same_reset(earlier.resets_at, later.resets_at) && !has_reset_between;
    let is_repeated = may_repeat && is_same_window && later.used_percent < earlier.used_percent;
    if is_of_a_past_window || is_repeated { earlier } else { later }
}

/// A conversation's running total of tokens, by time.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Spending(Arc<Vec<(Millis, u64)>>);

impl Spending {
    pub(crate) fn add(&mut self, at: Millis, tokens: u64) {
        let (last, total) = self.0.last().copied().unwrap_or_default();
        if tokens > 0 {
            Arc::make_mut(&mut self.0).push((at.max(last), total.saturating_add(tokens)));
        }
    }

    pub fn since(&self, start: Millis) -> u64 {
        let total = |totals: &[(Millis, u64)]| totals.last().map_or(0, |(_, total)| *total);
        total(&self.0) - total(&self.0[..self.0.partition_point(|(at, _)| *at < start)])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: Millis = 3_600_000;

    fn window(used_percent: f64, resets_at: Millis, as_of: Millis) -> Window {
        Window { minutes: 300, used_percent, resets_at, as_of }
    }

    #[track_caller]
    fn expect(readings: [Window; 2], believed: usize) {
        for order in [[0, 1, 0], [1, 0, 1]] {
            let mut windows = Windows::default();
            order.iter().for_each(|at| windows.add(Reading { windows: vec![readings[*at]], is_complete: false }));
            assert_eq!(windows.list(), [readings[believed]], "{order:?}");
        }
    }

    #[test]
    fn an_idle_sessions_old_figure_never_replaces_a_newer_one() {
        expect([window(58.0, 5 * HOUR, HOUR), window(54.0, 5 * HOUR, 2 * HOUR)], 0);
        expect([window(58.0, 5 * HOUR, HOUR), window(54.0, 5 * HOUR + 1000, 2 * HOUR)], 0);
        expect([window(3.0, 10 * HOUR, 6 * HOUR), window(99.0, 5 * HOUR, 7 * HOUR)], 0);
    }

    #[test]
    fn otherwise_the_later_reading_wins_with_its_age() {
        expect([window(54.0, 5 * HOUR, HOUR), window(58.0, 5 * HOUR, 2 * HOUR)], 1);
        expect([window(58.0, 5 * HOUR, HOUR), window(58.0, 5 * HOUR, 2 * HOUR)], 1);
        expect([window(100.0, 5 * HOUR, HOUR), window(2.0, 11 * HOUR, 6 * HOUR)], 1);
        expect([window(100.0, 20_000, 1000), window(2.0, 50_000, 21_000)], 1);
        expect([window(100.0, 5 * HOUR, HOUR), window(7.0, 3 * HOUR, 2 * HOUR)], 1);
    }

    #[test]
    fn the_servers_own_figure_may_fall() {
        let (full, upgraded) = (window(100.0, 5 * HOUR, HOUR), window(17.0, 5 * HOUR, 2 * HOUR));
        let mut windows = Windows::default();
        [full, upgraded, full].into_iter().for_each(|it| windows.add(Reading { windows: vec![it], is_complete: true }));
        assert_eq!(windows.list(), [upgraded]);
    }

    #[test]
    fn a_window_that_the_plan_no_longer_has_goes() {
        let (short, mut windows) = (window(40.0, 5 * HOUR, HOUR), Windows::default());
        let week = Window { minutes: 10_080, ..window(9.0, 99 * HOUR, 2 * HOUR) };
        for only in [short, week, short] {
            windows.add(Reading { windows: vec![only], is_complete: true });
        }
        assert_eq!(windows.list(), [week]);
    }

    #[test]
    fn tokens_are_counted_from_a_windows_start() {
        let mut spending = Spending::default();
        [(10, 1), (20, 2), (15, 4), (30, 8)].into_iter().for_each(|(at, tokens)| spending.add(at, tokens));
        assert_eq!([0, 10, 11, 21, 31].map(|start| spending.since(start)), [15, 15, 14, 8, 0]);
    }
}
