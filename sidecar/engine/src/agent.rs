//! The agent in a pane: whether it is still there, and how that is known.

use std::sync::Arc;

use zentry_wire::quota::Limit;
use zentry_wire::status::Outcome;
use zentry_wire::{Entry, Millis, State};

use crate::conversation::ConversationState;
use crate::fact::{Process, ProcessId};
use crate::launch::ObservedLaunch;
use crate::manifest::{Manifest, Verdict};
use crate::tracker::Tracker;
use crate::transcript::Observation;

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
    /// The agent runs behind a gateway, such as ssh, whose command line names it.
    Launched,
    /// The agent runs behind a gateway, and is recognised by its screen. `lost` is when that last failed.
    Sighted {
        lost: Option<Millis>,
    },
    /// The agent is known only by `zentry report`. The process table may lack the pid `job` until `listed_by`.
    Reported {
        job: u32,
        listed_by: Millis,
    },
    /// The agent has exited in a state that needs attention, and nobody has seen that.
    Dead,
    /// The agent's processes were ended to free their memory.
    Parked,
}

#[derive(Debug)]
pub struct Agent {
    /// The agent's outermost process, or that of its gateway.
    pub process: ProcessId,
    pub presence: Presence,
    pub evidence: String,
    pub cwd: Option<String>,
    /// Where it was told to work, if that is not its process's folder.
    pub named_folder: Option<String>,
    /// While it is parked, what is kept of its transcript.
    pub kept_transcript: Option<Arc<Observation>>,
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
            named_folder: None,
            kept_transcript: None,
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
        !matches!(
            self.presence,
            Presence::Suspended { .. } | Presence::Reported { .. } | Presence::Dead | Presence::Parked
        )
    }

    pub fn is_self_reported(&self) -> bool {
        self.tracker.manifest.is_bare
    }

    /// By its own transcript and screen alone. `entry` has its state.
    pub fn limit(&self, entry: &Entry) -> Option<Limit> {
        let refusal = self.conversation.bound_transcript().and_then(|transcript| transcript.refusal);
        // An old conversation that is taken up again may end on a refusal of long ago.
        let refusal = refusal.filter(|it| it.at >= self.started || entry.outcome() == Some(Outcome::Failed));
        let continues_itself = self.tracker.continues_itself;
        let is_stopped = self.owns_screen() && entry.state != Some(State::Working);
        let resets_at = refusal.and_then(|refusal| refusal.resets_at);
        (is_stopped && (refusal.is_some() || continues_itself)).then_some(Limit { resets_at, continues_itself })
    }

    pub fn advance(&mut self, now: Millis) {
        if self.presence == Presence::Parked {
            return;
        }
        self.conversation.advance(now, &mut self.tracker);
        self.tracker.advance(now);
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

    /// `named` is true while the title or the screen still names this agent.
    pub fn update_text_match(&mut self, now: Millis, named: bool) {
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
