//! Saves and restores the [`Carryover`] of a pane's agent.

use zentry_wire::State;

use super::Pane;
use crate::carryover::Carryover;

impl Pane {
    pub fn carryover(&self) -> Option<Carryover> {
        let ending = self.agent.as_ref()?.tracker.ending();
        Some(Carryover { ending, unread: self.marks.unread, snoozed_until: self.marks.snoozed_until })
    }

    /// Applies to the pane's agent, or else to its next one. An agent that has taken a turn keeps its own state.
    pub fn carry_over(&mut self, carryover: Carryover) {
        match &mut self.agent {
            None => self.carryover = Some(carryover),
            Some(agent) if agent.tracker.latest.is_some() => {}
            Some(agent) => {
                agent.tracker.restored = carryover.ending;
                (self.marks.unread, self.marks.snoozed_until) = (carryover.unread, carryover.snoozed_until);
            }
        }
    }

    /// Whether its state is one that was announced before the restore.
    pub(super) fn shows_announced_ending(&self) -> bool {
        self.agent.as_ref().map(|agent| &agent.tracker).is_some_and(|tracker| {
            let is_at_rest = matches!(tracker.state, Some(State::Done | State::Failed));
            is_at_rest && tracker.restored.as_ref().is_some_and(|ending| !ending.is_cut_off())
        })
    }
}
