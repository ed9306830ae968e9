//! A shown instance's timers. Each event costs Zellij about a millisecond, and a timer cannot be cancelled.

use zentry_wire::Millis;

use crate::look::SPINNER_STEP;

#[derive(Debug, Default)]
pub struct Timers {
    /// When the one for the spinner is due.
    quick: Option<Millis>,
    slow: bool,
}

impl Timers {
    /// Zellij does not say which.
    pub fn ring(&mut self, now: Millis) {
        if self.slow && self.quick.is_none_or(|due| now < due) {
            self.slow = false;
        } else {
            self.quick = None;
        }
    }

    /// The delay of the timer to set, if one is needed.
    pub fn next(&mut self, now: Millis, is_spinning: bool, slow_delay: Millis) -> Option<Millis> {
        match self.quick {
            Some(_) => None,
            None if is_spinning => Some(*self.quick.insert(now - now % SPINNER_STEP + SPINNER_STEP) - now),
            None => (!std::mem::replace(&mut self.slow, true)).then_some(slow_delay),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spinner_does_not_wait_for_the_slow_timer_nor_get_two() {
        let mut timers = Timers::default();
        assert_eq!(timers.next(0, false, 300), Some(300));
        assert_eq!([100, 110].map(|now| timers.next(now, true, 300)), [Some(150), None]);
        let ring = |now| {
            timers.ring(now);
            timers.next(now, true, 300)
        };
        assert_eq!([250, 300, 500].map(ring), [Some(250), None, Some(250)]);
    }
}
