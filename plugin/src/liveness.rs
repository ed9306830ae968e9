//! Whether the sidecar is there. A shown instance that hears nothing starts it.

use zentry_wire::Millis;
use zentry_wire::plugin::{HEARTBEAT, STOPPED_ON_PURPOSE};

/// A live sidecar answers a newly shown instance well within this.
const FIRST_ANSWER: Millis = 450;
/// How late a heartbeat may be.
const GRACE: Millis = 1000;
const WHILE_AWAY: Millis = 500;
const RETRY: Millis = 3000;

#[derive(Debug, Default)]
pub struct Liveness {
    shown: Millis,
    heard: Option<Millis>,
    /// How soon after that the sidecar has promised to speak again.
    pause: Millis,
    started: Option<Millis>,
    failure: Option<String>,
}

impl Liveness {
    pub fn show(&mut self, now: Millis) {
        (self.shown, self.heard) = (now, None);
    }

    pub fn hear(&mut self, now: Millis, pause: Millis) {
        (self.heard, self.pause, self.failure) = (Some(now), pause, None);
    }

    fn longest_silence(&self) -> Millis {
        self.heard.map_or(HEARTBEAT, |_| self.pause) + GRACE
    }

    pub fn fail(&mut self, why: String) {
        self.failure = Some(why);
    }

    pub fn has_answered(&self) -> bool {
        self.heard.is_some()
    }

    /// Says yes at most once in a while.
    pub fn should_start(&mut self, now: Millis) -> bool {
        let overdue = self.silence(now) >= if self.heard.is_some() { self.longest_silence() } else { FIRST_ANSWER };
        let start = overdue && !self.is_stopped() && self.started.is_none_or(|started| now.abs_diff(started) >= RETRY);
        if start {
            self.started = Some(now);
        }
        start
    }

    /// A clock that has been set back must not hide it.
    fn silence(&self, now: Millis) -> Millis {
        now.abs_diff(self.heard.unwrap_or(self.shown))
    }

    /// How long it may go unchecked. The extra lets two heartbeats pass for each check.
    pub fn patience(&self, now: Millis) -> Millis {
        let left = self.heard.and(self.longest_silence().checked_sub(self.silence(now)));
        left.map_or(WHILE_AWAY, |left| left + self.pause - GRACE + 100)
    }

    fn is_stopped(&self) -> bool {
        self.failure.as_ref().is_some_and(|why| why.contains(STOPPED_ON_PURPOSE))
    }

    /// What to show in place of rows that can no longer be trusted.
    pub fn notice(&self, now: Millis) -> Option<String> {
        match &self.failure {
            _ if self.is_stopped() => {
                Some("The sidecar is stopped, so no state is known. Click here to start it.".into())
            }
            Some(why) => Some(format!("The sidecar is away and did not start: {why}. Run `zentry doctor`.")),
            None if self.silence(now) >= self.longest_silence() => {
                Some("The sidecar is away, so no state is known. Starting it…".into())
            }
            None => None,
        }
    }
}
