//! When an instance asks for its permissions. Zellij drops the answer if the client leaves while the plugin loads.

use zentry_wire::Millis;

const ANSWER_WITHIN: Millis = 1000;
/// Zellij holds back a timer while the user is at its prompt, and the answer then comes right behind it.
const SECOND_LOOK: Millis = 500;
/// A timer that is later than this is taken to be lost.
const LATE: Millis = 1000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Step {
    #[default]
    New,
    /// It has waited for its turn since then.
    Queued(Millis),
    Asked,
    Answered(bool),
}

#[derive(Debug, Default)]
pub struct PermissionRequest {
    step: Step,
    /// When its own timer is due.
    timer: Option<Millis>,
}

/// What to do now. A timer is always set.
#[derive(Debug, PartialEq, Eq)]
pub struct Next {
    pub asks: bool,
    pub delay: Millis,
}

impl PermissionRequest {
    /// For the load and each timer. `None` once there is an answer.
    pub fn advance(&mut self, now: Millis, take_turn: impl FnOnce() -> bool) -> Option<Next> {
        let since = match self.step {
            Step::Answered(_) => return None,
            Step::Asked => None,
            Step::New => Some(now),
            Step::Queued(since) => Some(since),
        };
        let (step, delay) = match since {
            None => (Step::New, SECOND_LOOK),
            Some(_) if take_turn() => (Step::Asked, ANSWER_WITHIN),
            // A hundred that all tried every 50 ms would leave Zellij no time to grant anything.
            Some(since) => (Step::Queued(since), (now.saturating_sub(since) / 10).clamp(50, 1000)),
        };
        (self.step, self.timer) = (step, Some(now + delay));
        Some(Next { asks: step == Step::Asked, delay })
    }

    /// Returns false for the same answer again.
    pub fn answer(&mut self, granted: bool) -> bool {
        std::mem::replace(&mut self.step, Step::Answered(granted)) != Step::Answered(granted)
    }

    pub fn has_lost_timer(&self, now: Millis) -> bool {
        self.timer.is_some_and(|due| now > due + LATE)
    }

    /// Whether a timer that rings after the answer is the last of its own.
    pub fn takes_timer(&mut self, now: Millis) -> bool {
        self.timer.take_if(|due| *due <= now).is_some_and(|due| now <= due + LATE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_waits_for_its_turn_and_asks_again_when_no_answer_comes() {
        let mut request = PermissionRequest::default();
        let steps = [(0, false), (50, true), (1050, true), (1550, true)];
        let asks = steps.map(|(now, is_its_turn)| request.advance(now, || is_its_turn).unwrap().asks);
        assert_eq!(asks, [false, true, false, true]);
        assert_eq!([2600, 4000].map(|now| request.has_lost_timer(now)), [false, true]);
        assert_eq!([request.answer(true), request.answer(true)], [true, false]);
        assert_eq!(request.advance(2000, || true), None);
        assert_eq!([2000, 2550, 2600].map(|now| request.takes_timer(now)), [false, true, false]);
    }

    #[test]
    fn a_timer_that_waited_at_the_prompt_does_not_prompt_again() {
        let mut request = PermissionRequest::default();
        request.advance(0, || true);
        assert!(!request.advance(9000, || true).unwrap().asks);
        request.answer(false);
        assert_eq!(request.advance(9500, || true), None);
    }
}
