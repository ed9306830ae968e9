//! A pane whose agent is parked.

use std::sync::Arc;

use zentry_wire::status::Certainty;
use zentry_wire::{Entry, Millis, State};

use super::Pane;
use crate::agent::{Agent, Presence};
use crate::carryover::Ending;
use crate::manifest::{Catalog, Manifest};
use crate::marks::Marks;
use crate::parking::ParkedAgent;
use crate::text;
use crate::transcript::Observation;

impl Pane {
    pub fn shows_parked_agent(&self) -> bool {
        self.agent.as_ref().is_some_and(|agent| agent.presence == Presence::Parked)
    }

    /// Shows the parked agent for as long as the pane has no running one.
    pub fn set_parked(&mut self, now: Millis, parked: Option<&ParkedAgent>, catalog: &Catalog) {
        if self.parked.as_ref() != parked {
            self.parked = parked.cloned();
        }
        match parked {
            Some(parked) if self.agent.as_ref().is_none_or(|agent| agent.presence == Presence::Dead) => {
                self.admit_parked(now, parked, catalog);
            }
            None if self.shows_parked_agent() => self.drop_agent(),
            _ => {}
        }
    }

    fn admit_parked(&mut self, now: Millis, parked: &ParkedAgent, catalog: &Catalog) {
        let ParkedAgent { name, carryover, last_seen, .. } = parked;
        let bare = |_| Arc::new(Manifest::bare(parked.agent.clone()));
        let manifest = catalog.get(&parked.agent).cloned().unwrap_or_else(bare);
        let mut agent = Agent::new(now, &manifest, None, Presence::Parked, "it is parked".into());
        let transcript = last_seen.edited.clone().map(|edited| Observation { edited, ..Observation::default() });
        (agent.cwd, agent.named_folder) = (Some(parked.cwd.clone()), last_seen.folder.clone());
        agent.kept_transcript = transcript.map(Arc::new);
        let (tracker, ending) = (&mut agent.tracker, carryover.ending.as_ref());
        let since = ending.and_then(|ending| ending.at).or(last_seen.since);
        let detail = ending.and_then(|ending| ending.detail.clone());
        tracker.resume(Some(ending.map_or(State::Idle, Ending::state)), since, detail, last_seen.turn);
        (tracker.restored, tracker.basis) = (ending.cloned(), Some("its state when it was parked".into()));
        let (unseen, unread, snoozed_until) = (ending.is_some(), carryover.unread, carryover.snoozed_until);
        self.marks = Marks { name: name.clone(), unseen, unread, snoozed_until, dialog_announced: false };
        (self.agent, self.raised) = (Some(agent), true);
        (self.notice, self.pending, self.carryover) = (None, None, None);
        self.remembered.take_if(|_| !parked.may_run);
    }

    /// If `next` is the parked agent itself, gives it the carryover and returns the name that it is to keep.
    pub(super) fn hand_over_to_woken(&mut self, next: &Agent) -> Option<String> {
        let parked = self.parked.as_ref().filter(|parked| parked.may_run && parked.agent == next.name())?;
        if !self.shows_parked_agent() {
            return parked.name.clone();
        }
        self.carryover = self.carryover();
        self.marks.name.clone()
    }

    pub(super) fn describe_parked(&self, entry: &mut Entry) {
        let Some(parked) = self.parked.as_ref().filter(|it| entry.agent.as_ref() == Some(&it.agent)) else { return };
        entry.parked = true;
        if self.shows_parked_agent() {
            let cwd = text::path(&parked.cwd);
            (entry.project, entry.cwd) = (parked.last_seen.project.clone().or(Some(cwd.clone())), Some(cwd));
            (entry.conversation, entry.binding) = (parked.conversation.clone(), Some(Certainty::Exact));
            (entry.topic, entry.usage) = (parked.topic.clone(), parked.last_seen.usage.clone());
            entry.activity = Default::default();
            entry.answer_start = parked.last_seen.answer_start.clone().filter(|_| entry.state == Some(State::Done));
        }
    }
}
