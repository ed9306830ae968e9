//! Wall-clock time, in the unit that the engine and the wire use.

use std::time::{Instant, SystemTime, UNIX_EPOCH};

use zentry_wire::Millis;

pub fn millis(time: SystemTime) -> Millis {
    time.duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_millis() as Millis)
}

pub fn now() -> Millis {
    millis(SystemTime::now())
}

/// Compares the wall clock with one that nobody can set.
pub struct Drift(Instant, Millis);

impl Default for Drift {
    fn default() -> Self {
        Self(Instant::now(), now())
    }
}

impl Drift {
    /// A smaller step back is ignored: it only delays a change of state by as much.
    const TOLERATED: Millis = 2000;

    /// How far the clock has gone back since the last call. A step forward is harmless, like the machine's sleep.
    pub fn set_back(&mut self) -> Option<Millis> {
        let Self(then, wall) = std::mem::take(self);
        (wall + (self.0 - then).as_millis() as Millis).checked_sub(self.1).filter(|by| *by > Self::TOLERATED)
    }
}
