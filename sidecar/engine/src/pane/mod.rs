//! One terminal pane over time, and whether it needs a person.

mod carryover;
mod occupancy;
mod parked;
mod report;
mod self_reports;

use serde::{Deserialize, Serialize};
use zentry_wire::{Action, Millis, State};

use crate::agent::{Agent, Presence};
use crate::carryover::Carryover;
use crate::fact::{Need, PaneListing, ProcessTree};
use crate::manifest::Catalog;
use crate::marks::Marks;
use crate::memory::PaneMemory;
use crate::parking::ParkedAgent;
use crate::text;
use occupancy::Hidden;

/// A plain command that has printed nothing for this long is idle.
const IDLE_AFTER: Millis = 2500;

/// Why a plain pane needs attention.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Notice {
    Bell(Option<Millis>),
    Exit(Option<Millis>),
}

#[derive(Debug, Default)]
pub struct Pane {
    pub listing: PaneListing,
    pub agent: Option<Agent>,
    tree: Option<ProcessTree>,
    /// Set while the pane's real processes are out of sight.
    hidden: Option<Hidden>,
    screen: Option<String>,
    command: Option<String>,
    pub last_output: Option<Millis>,
    /// When its present run of output began, while it lasts.
    printing: Option<Millis>,
    marks: Marks,
    notice: Option<Notice>,
    /// A need that has arisen and has not been announced yet.
    pending: Option<Need>,
    /// Its present state has been announced.
    raised: bool,
    /// What an earlier sidecar knew of an agent that has not been found again yet.
    remembered: Option<PaneMemory>,
    /// For the agent that is being restored here, until it is found.
    carryover: Option<Carryover>,
    /// Set from before its agent is ended until it has woken.
    parked: Option<ParkedAgent>,
}

impl Pane {
    /// `fresh` is false for a pane that was there before the sidecar, whose exit may have been seen long ago.
    pub fn new(now: Millis, listing: PaneListing, fresh: bool, memory: Option<PaneMemory>, catalog: &Catalog) -> Self {
        let mut pane = Self::default();
        match memory {
            Some(PaneMemory { agent: None, marks, notice, .. }) => (pane.marks, pane.notice) = (marks, notice),
            memory => pane.remembered = memory,
        }
        if listing.exited && fresh {
            pane.give_notice(Notice::Exit(Some(now)));
        }
        pane.listing = listing;
        pane.recall_dead(now, catalog);
        pane
    }

    pub fn relist(&mut self, now: Millis, listing: PaneListing, catalog: &Catalog) {
        let old = std::mem::replace(&mut self.listing, listing);
        match (old.exited, self.listing.exited) {
            (false, true) => {
                self.set_tree(now, None, catalog);
                if self.agent.is_none() {
                    self.give_notice(Notice::Exit(Some(now)));
                }
            }
            (true, false) => self.notice = None,
            _ if old.title != self.listing.title => self.look(now, catalog),
            _ => {}
        }
    }

    pub fn on_output(&mut self, now: Millis) {
        self.printing.get_or_insert(now);
        self.last_output = Some(now);
    }

    pub fn on_screen(&mut self, now: Millis, screen: &str, catalog: &Catalog) {
        let screen = Some(text::screen(screen));
        if screen != self.screen {
            if self.tree.is_none() && self.screen.is_some() {
                self.on_output(now);
            }
            self.screen = screen;
            self.look(now, catalog);
        }
    }

    /// Whether output is known from the terminal device, and so cannot be missed.
    pub fn output_is_exact(&self) -> bool {
        self.tree.is_some() || self.listing.exited
    }

    pub fn give_notice(&mut self, notice: Notice) {
        self.notice = Some(notice);
        self.pending = self.need();
    }

    fn agent_state(&self) -> Option<State> {
        self.agent.as_ref()?.tracker.state
    }

    fn need(&self) -> Option<Need> {
        match (self.agent.as_ref().map(|agent| agent.tracker.state), self.notice) {
            (Some(Some(State::Blocked)), _) => Some(Need::Blocked),
            (Some(Some(State::Done)), _) => Some(Need::Done),
            (Some(Some(State::Failed)), _) => Some(Need::Failed),
            (None, Some(Notice::Bell(_))) => Some(Need::Bell),
            (None, Some(Notice::Exit(_))) => Some(Need::Exit),
            _ => None,
        }
    }

    /// Brings the pane up to `now`, and returns a need that should be announced.
    pub fn advance(&mut self, now: Millis, watched: bool) -> Option<Need> {
        self.printing.take_if(|_| self.last_output.is_some_and(|last| last + IDLE_AFTER <= now));
        if self.agent.as_ref().and_then(Agent::vanishes_at).is_some_and(|at| at <= now) {
            self.drop_agent();
        }
        let before = self.agent_state();
        self.agent.iter_mut().for_each(|agent| agent.advance(now));
        if self.agent_state() != before {
            self.marks.dialog_announced &=
                !matches!(self.agent_state(), Some(State::Idle | State::Done | State::Failed));
            if self.shows_announced_ending() {
                (self.raised, self.marks.unseen) = (true, true);
            } else {
                self.raised = false;
                self.marks.snoozed_until = None;
                self.pending = self.need();
            }
        }
        if self.marks.take_expired_snooze(now).is_some() {
            self.pending = self.need();
        }
        let announce = self.pending.take().and_then(|need| self.marks.raise(need));
        self.raised |= announce.is_some() && !watched;
        if watched {
            self.acknowledge();
        }
        announce.filter(|_| !watched)
    }

    /// Somebody has the pane in front of them.
    fn acknowledge(&mut self) {
        self.marks.look();
        if self.marks.snoozed_until.is_some() {
            return;
        }
        self.notice = None;
        match &mut self.agent {
            Some(agent) if agent.presence == Presence::Dead => self.drop_agent(),
            Some(agent) => agent.tracker.acknowledge(),
            None => {}
        }
    }

    /// Somebody has come to the pane from elsewhere.
    pub fn visit(&mut self) {
        self.agent.iter_mut().for_each(|agent| agent.tracker.dismiss());
        self.receive_focus();
    }

    /// As [`Self::visit`], but a turn that was cut off stays marked.
    pub fn receive_focus(&mut self) {
        (self.marks.unread, self.marks.snoozed_until) = (None, None);
        self.acknowledge();
    }

    pub fn act(&mut self, now: Millis, action: Action) {
        match action {
            Action::MarkUnread => (self.marks.unread, self.marks.snoozed_until) = (Some(now), None),
            Action::MarkRead => self.visit(),
            Action::Snooze { minutes } => self.marks.snoozed_until = Some(now + Millis::from(minutes) * 60_000),
            Action::Wake => self.marks.snoozed_until = None,
            Action::Rename { name } => self.marks.name = Some(name).filter(|name| !name.is_empty()),
        }
    }

    pub fn deadline(&self) -> Option<Millis> {
        let silent = self.printing.and(self.last_output).map(|last| last + IDLE_AFTER);
        let agent = self.agent.iter().flat_map(|agent| {
            [agent.tracker.deadline(), agent.vanishes_at(), agent.conversation.deadline(&agent.tracker)]
        });
        agent.chain([silent.filter(|_| self.agent.is_none()), self.marks.snoozed_until]).flatten().min()
    }
}
