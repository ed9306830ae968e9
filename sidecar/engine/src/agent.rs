//! The agent in a pane: whether it is still there, and how that is known.

use std::sync::Arc;

use zentry_wire::{Millis, State};

use crate::conversation::ConversationState;
use crate::fact::{Process, ProcessId};
use crate::launch::ObservedLaunch;
use crate::manifest::{Manifest, Verdict};
use crate::tracker::Tracker;

/// An agent first found when it is older than this was already running, so its state's age is unknown.
const NEWLY_STARTED: Millis = 5000;
/// How long an agent known only by its text may go unrecognised.
const UNRECOGNISED_TIMEOUT: Millis = 5000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Running {
        worker: ProcessId,
    },
    Suspended {
        worker: ProcessId,
    },
    /// Behind a gateway that was started to run it.
    Launched,
    /// Behind a gateway, for as long as the screen shows it.
    Sighted {
        lost: Option<Millis>,
    },
    /// Known only by what it reports from the pane's job with this pid, which the process table may lack until `listed_by`.
    Reported {
        job: u32,
        listed_by: Millis,
    },
    /// It has ended in a state that needs attention, and nobody has seen that.
    Dead,
}

#[derive(Debug)]
pub struct Agent {
    /// Its outermost process, or its gateway's.
    pub process: ProcessId,
    pub presence: Presence,
    pub evidence: String,
    pub cwd: Option<String>,
    pub project: Option<String>,
    pub started: Millis,
    pub tracker: Tracker,
    pub conversation: ConversationState,
    pub launch: ObservedLaunch,
}

impl Agent {
    pub fn new(
        now: Millis,
        manifest: &Arc<Manifest>,
        process: Option<&Process>,
        presence: Presence,
        evidence: String,
    ) -> Self {
        let started = process.map(|process| process.started_at).filter(|started| now < started + NEWLY_STARTED);
        let (tracker, launch) = (Tracker::new(manifest.clone(), started), ObservedLaunch::new(started.is_some()));
        let (process, started) =
            process.map_or((ProcessId::default(), now), |process| (process.id, process.started_at));
        Self {
            process,
            presence,
            evidence,
            cwd: None,
            project: None,
            started,
            tracker,
            launch,
            conversation: ConversationState::default(),
        }
    }

    pub fn name(&self) -> &str {
        &self.tracker.manifest.agent
    }

    pub fn is(&self, manifest: &Manifest, process: ProcessId) -> bool {
        self.presence != Presence::Dead && self.process == process && self.name() == manifest.agent
    }

    pub fn worker(&self) -> Option<ProcessId> {
        match self.presence {
            Presence::Running { worker } | Presence::Suspended { worker } => Some(worker),
            _ => None,
        }
    }

    pub fn owns_screen(&self) -> bool {
        !matches!(self.presence, Presence::Suspended { .. } | Presence::Reported { .. } | Presence::Dead)
    }

    pub fn is_self_reported(&self) -> bool {
        self.tracker.manifest.is_bare
    }

    /// Brings it up to `now`, and says whether its state changed.
    pub fn advance(&mut self, now: Millis) -> bool {
        self.conversation.advance(now, &mut self.tracker);
        self.tracker.advance(now)
    }

    pub fn set_presence(&mut self, now: Millis, presence: Presence) {
        let was_suspended = matches!(self.presence, Presence::Suspended { .. });
        match presence {
            Presence::Suspended { .. } if !was_suspended => self.tracker.halt(now, State::Idle, "suspended"),
            Presence::Dead => self.tracker.halt(now, State::Failed, "exited in the middle of a turn"),
            _ => {}
        }
        self.presence = presence;
    }

    /// `named` says whether the text still names this agent.
    pub fn keep_in_sight(&mut self, now: Millis, named: bool) {
        let Presence::Sighted { lost } = &mut self.presence else { return };
        let reading = self.tracker.witnesses.reading();
        // A line-by-line agent draws nothing of its own while it streams.
        let streaming = reading.is_some_and(|reading| reading.verdict == Verdict::Working);
        *lost = match named || reading.is_some_and(|reading| reading.recognised) {
            true => None,
            false if streaming => Some(now),
            false => lost.or(Some(now)),
        };
    }

    pub fn vanishes_at(&self) -> Option<Millis> {
        match self.presence {
            Presence::Sighted { lost } => lost.map(|lost| lost + UNRECOGNISED_TIMEOUT),
            _ => None,
        }
    }
}
