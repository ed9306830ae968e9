//! One agent's state over time: findings in, debounced states out.

use std::sync::Arc;

use zentry_wire::status::{Outcome, Turn};
use zentry_wire::{Millis, State};

use crate::carryover::{Ending, EndingKind};
use crate::input::SentPrompt;
use crate::manifest::{Manifest, Verdict};
use crate::rules::{self, Regions};
use crate::witness::{Finding, SHOWS_WITHIN, Source, Witnesses};

/// Agents flash a spinner while they start. Work shorter than this, before the first prompt, is no turn.
const START_UP_FLASH: Millis = 1500;
/// No model answers as fast as a resumed agent flashes its spinner.
const RESUME_FLASH: Millis = 500;
/// How long a still screen that says nothing keeps an agent busy before its state is unknown.
const LONGEST_HOLD: Millis = 60_000;
/// A turn that goes on for longer after the key that stops it has not taken that key.
pub const STOPS_WITHIN: Millis = 10_000;

#[derive(Debug, Default)]
pub struct Tracker {
    pub manifest: Arc<Manifest>,
    pub witnesses: Witnesses,
    pub state: Option<State>,
    pub since: Option<Millis>,
    pub detail: Option<String>,
    pub basis: Option<String>,
    /// When its latest turn was seen to begin.
    pub began: Option<Millis>,
    pub latest: Option<Turn>,
    /// How the last turn before a restore ended. It is shown at rest, until it is seen or another turn ends.
    pub restored: Option<Ending>,
    /// Its screen shows it waiting for a limit to reset.
    pub continues_itself: bool,
    /// How and when its transcript says that the latest turn ended.
    pub logged_outcome: Option<(Outcome, Millis)>,
    /// When Zentry last pressed the key that stops a turn.
    pub interrupt_key: Option<Millis>,
    /// When the open turn began.
    turn: Option<Millis>,
    /// When a busy agent began to look at rest.
    resting: Option<Millis>,
    /// The text of the manifest's `settle_region` at the last look.
    settling: Option<String>,
    /// The agent has finished starting up.
    was_ready: bool,
    /// When it was seen to finish starting up.
    ready_at: Option<Millis>,
    /// It was seen to start, and no status file has spoken for it yet.
    awaits_status_file: bool,
    last_verdict: Option<Verdict>,
    /// The start of the latest turn that a log has told of.
    told_turn: Option<Millis>,
    /// The same as `told_turn`, until it is known whether the screen showed that turn.
    unconfirmed: Option<Millis>,
    /// Turns before this time are ignored, because the agent was not watched yet.
    watched_from: Option<Millis>,
    title: Option<String>,
    previous_title: Option<String>,
    sent: SentPrompt,
    /// The first screen read showed a failure. So the agent was found after a failed turn, not replaying an old one.
    found_failed: bool,
}

impl Tracker {
    /// `started` is `None` for an agent that was found already running: nobody saw its state begin.
    pub fn new(manifest: Arc<Manifest>, started: Option<Millis>) -> Self {
        let (was_ready, awaits_status_file) = (started.is_none(), started.is_some());
        Self { manifest, since: started, was_ready, awaits_status_file, watched_from: started, ..Self::default() }
    }

    /// Takes up a state that an earlier sidecar knew.
    pub fn resume(
        &mut self,
        state: Option<State>,
        since: Option<Millis>,
        detail: Option<String>,
        latest: Option<Turn>,
    ) {
        (self.turn, self.latest) = (latest.filter(|turn| turn.ended.is_none()).map(|turn| turn.started), latest);
        if state == Some(State::Working) {
            self.open_turn(since.unwrap_or(0));
        }
        (self.was_ready, self.awaits_status_file) = (true, false);
        (self.state, self.since, self.detail) = (state, since, detail);
    }

    /// The screen or the title has changed.
    pub fn look(&mut self, now: Millis, title: &str, screen: &str) {
        self.look_then(now, title, screen, |_| ());
    }

    /// As [`Self::look`], and lends the screen's regions to another reader, since cutting them costs the most.
    pub fn look_then(&mut self, now: Millis, title: &str, screen: &str, then: impl FnOnce(&mut Regions<'_>)) {
        let current = self.state.map(|state| match state {
            State::Blocked => Verdict::Blocked,
            State::Working => Verdict::Working,
            _ => Verdict::Idle,
        });
        let is_first = self.title.is_none();
        if self.title.as_deref() != Some(title) {
            self.previous_title = self.title.replace(title.into());
        }
        let mut regions = Regions::new(&self.manifest, title, screen).after(self.previous_title.as_deref());
        let mut reading = rules::read_regions(&mut regions, current);
        self.sent.look(&mut regions, reading.verdict);
        if self.sent.is_put_back() && reading.verdict == Verdict::Idle {
            reading.verdict = Verdict::Interrupted;
        }
        self.found_failed = is_first && reading.verdict == Verdict::Failed;
        // What covers the screen does not end the wait.
        if reading.verdict != Verdict::Hold {
            self.continues_itself = reading.verdict == Verdict::Failed && rules::shows_own_wait(&mut regions);
        }
        self.witnesses.record_screen(now, reading);
        let region = self.manifest.settle_region.as_ref();
        let settling = region.and_then(|region| regions.region(&region.0));
        then(&mut regions);
        if settling != self.settling.as_deref() {
            (self.settling, self.resting) = (settling.map(str::to_owned), None);
        }
    }

    pub fn is_mid_turn(&self) -> bool {
        self.turn.is_some() && self.resting.is_none()
    }

    /// A spinner during start-up does not count.
    pub fn has_open_turn(&self) -> bool {
        self.was_ready && self.turn.is_some()
    }

    /// Records a turn that the screen did not show.
    pub fn open_turn(&mut self, at: Millis) {
        self.begin_turn(at);
        self.was_ready = true;
    }

    fn begin_turn(&mut self, at: Millis) {
        if self.turn.is_none() {
            (self.turn, self.latest) = (Some(at), Some(Turn { started: at, ended: None, outcome: None }));
        }
    }

    fn end_turn(&mut self, at: Millis, outcome: Outcome) {
        if let Some(started) = self.turn.take() {
            self.latest = Some(Turn { started, ended: Some(at), outcome: Some(outcome) });
        }
    }

    /// A log tells of a turn, which may have come and gone between two looks at the screen.
    /// A log that does not also tell the turn's end must give the screen time to show it.
    pub fn on_logged_turn_start(&mut self, started: Millis, tells_end: bool) {
        if self.told_turn.replace(started) == Some(started) {
            return;
        }
        let at_rest = matches!(self.state, Some(State::Idle | State::Done | State::Failed));
        if tells_end && at_rest && self.since.is_some_and(|since| since < started) {
            self.open_turn(started);
        }
        self.unconfirmed = Some(started);
    }

    /// A log tells that its latest turn ran to its end. A daemon can finish one that its agent was cut off from.
    pub fn on_logged_turn_end(&mut self, started: Option<Millis>, at: Millis) {
        // A short turn can be over before the screen shows that it has begun.
        let last_seen = started.map_or(at, |started| at.max(started + SHOWS_WITHIN));
        let is_that_turn = |ending: &&mut Ending| ending.turn_started.is_some_and(|seen| seen <= last_seen);
        if let Some(ending) = self.restored.as_mut().filter(|ending| ending.is_cut_off()).filter(is_that_turn) {
            (ending.kind, ending.at, ending.detail) = (EndingKind::Done, Some(at), None);
        }
    }

    /// What would be left of the latest turn if the agent's session ended now.
    pub fn ending(&self) -> Option<Ending> {
        let is_blocked = self.state == Some(State::Blocked);
        // A spinner or a trust dialog during start-up does not count as a turn.
        let is_in_turn = match self.was_ready {
            true => self.turn.is_some() || is_blocked && self.restored.is_none(),
            false => self.turn.is_some() && self.restored.is_none(),
        };
        let kind = match self.state {
            _ if is_in_turn => return Some(Ending::cut_off(self.turn, self.detail.as_deref().filter(|_| is_blocked))),
            _ if self.restored.is_some() => return self.restored.clone(),
            Some(State::Done) => EndingKind::Done,
            Some(State::Failed) => EndingKind::Failed,
            _ => return None,
        };
        let turn_started = self.latest.map(|turn| turn.started);
        Some(Ending { kind, at: self.since, detail: self.detail.clone(), turn_started })
    }

    fn confirm_turn(&mut self, now: Millis) {
        let watched_from = *self.watched_from.get_or_insert(now);
        let Some(started) = self.unconfirmed.take_if(|started| *started + SHOWS_WITHIN <= now) else { return };
        let was_seen =
            self.latest.is_some_and(|turn| turn.ended.is_none_or(|ended| started <= ended + SHOWS_WITHIN / 10));
        if !was_seen && started > watched_from {
            self.open_turn(started);
        }
    }

    /// A resumed agent may flash a spinner just after it has drawn its prompt, and before its status file is read.
    fn discount_late_flash(&mut self) {
        if self.awaits_status_file && self.witnesses.has(Source::StatusFile) {
            self.awaits_status_file = false;
            self.was_ready &= self.turn.is_none() || !self.witnesses.says_rest(Source::StatusFile);
        }
    }

    /// Marks the turn as done again: it ended while the user was watching, and they have not come back.
    pub fn remind(&mut self, at: Millis) {
        if self.state == Some(State::Idle) && self.began.is_some_and(|began| began < at) {
            self.state = Some(State::Done);
        }
    }

    pub fn is_busy(&self) -> bool {
        matches!(self.state, Some(State::Working | State::Blocked))
    }

    /// Brings the state up to `now`.
    pub fn advance(&mut self, now: Millis) {
        self.discount_late_flash();
        self.confirm_turn(now);
        let Some(finding) = self.witnesses.decide(now) else {
            self.resting = None;
            return;
        };
        let verdict = finding.verdict;
        if !verdict.is_rest() {
            self.resting = None;
        }
        match verdict {
            Verdict::Hold if self.hold_expires().is_some_and(|at| at <= now) => self.enter(None, now, finding),
            Verdict::Hold => return,
            Verdict::Blocked => self.enter(Some(State::Blocked), now, finding),
            Verdict::Working => {
                if self.turn.is_none() {
                    self.begin_turn(now);
                    self.began = Some(now);
                }
                self.enter(Some(State::Working), now, finding);
            }
            Verdict::Idle | Verdict::Failed | Verdict::Interrupted => self.settle(now, finding),
        }
        self.last_verdict = Some(verdict);
    }

    /// An early interrupt may be in no transcript, so a screen that is behind another witness gets time to follow.
    fn settle_time(&self) -> Millis {
        let shows_busy =
            self.witnesses.reading().is_some_and(|it| matches!(it.verdict, Verdict::Working | Verdict::Blocked));
        // A log tells by itself how a turn has ended.
        let predates_turn = self.witnesses.says_rest(Source::StatusFile)
            && self.witnesses.screen_changed().is_some_and(|changed| Some(changed) < self.turn);
        self.manifest.settle() + if shows_busy || predates_turn { SHOWS_WITHIN } else { 0 }
    }

    /// For an open turn whose screen does not say so. The transcript may still be at the turn before.
    fn was_interrupted(&self, ended: Millis) -> bool {
        match self.logged_outcome.filter(|(_, at)| Some(*at) > self.turn) {
            Some((outcome, _)) => outcome == Outcome::Interrupted,
            None => self.interrupt_key.is_some_and(|at| Some(at) >= self.turn && ended <= at + STOPS_WITHIN),
        }
    }

    /// A resumed agent may show a spinner just after its prompt. Its transcript tells if that was a turn after all.
    fn is_resume_flash(&self, began: Millis, ended: Millis) -> bool {
        let is_early = self.ready_at.is_some_and(|ready| began < ready + START_UP_FLASH);
        let is_logged = self.told_turn.is_some() && self.told_turn >= self.watched_from;
        // A status file tells a turn from start-up by itself.
        let is_resumed = self.told_turn.is_some() && !self.witnesses.has(Source::StatusFile);
        // This one does not depend on the transcript having been read by now.
        let is_restored = self.restored.is_some() && self.manifest.store.is_some();
        is_early && !is_logged && (is_resumed || is_restored && ended < began + RESUME_FLASH)
    }

    fn settle(&mut self, now: Millis, finding: Finding) {
        let proven = finding.proven;
        if self.is_busy() || self.turn.is_some() {
            let resting = *self.resting.get_or_insert(now);
            if now < resting + self.settle_time() {
                return;
            }
            let turn = self.turn;
            let was_turn = turn.is_some_and(|began| match self.was_ready {
                true => !self.is_resume_flash(began, resting),
                false => resting.saturating_sub(began) >= START_UP_FLASH,
            });
            let state = match finding.verdict {
                Verdict::Idle if was_turn && !self.was_interrupted(resting) => State::Done,
                Verdict::Failed if turn.is_some() => State::Failed,
                _ => State::Idle,
            };
            match state {
                State::Done => self.end_turn(resting, Outcome::Done),
                State::Failed => self.end_turn(resting, Outcome::Failed),
                _ if was_turn => self.end_turn(resting, Outcome::Interrupted),
                _ if turn.is_some() => (self.turn, self.latest) = (None, None),
                _ => {}
            }
            self.resting = None;
            self.restored.take_if(|_| was_turn || state == State::Failed);
            self.enter(Some(state), resting, finding);
        } else if finding.verdict == Verdict::Failed && self.last_verdict.is_some_and(|last| last != Verdict::Failed) {
            // A turn can start and fail between two looks.
            self.begin_turn(now);
            self.end_turn(now, Outcome::Failed);
            self.restored = None;
            self.enter(Some(State::Failed), now, finding);
        } else if finding.verdict == Verdict::Failed && self.found_failed && self.state.is_none() {
            self.enter(Some(State::Failed), now, finding);
        } else if matches!(self.state, None | Some(State::Idle)) {
            self.enter(Some(State::Idle), now, finding);
        }
        if let Some(ending) = &self.restored {
            (self.state, self.since, self.latest) = (Some(ending.state()), ending.at, ending.turn(now));
            (self.detail, self.basis) = (ending.detail.clone(), Some("its state before it was restored".into()));
        }
        if proven && !std::mem::replace(&mut self.was_ready, true) {
            self.ready_at = Some(now);
        }
    }

    fn enter(&mut self, state: Option<State>, now: Millis, finding: Finding) {
        if state != self.state {
            let first_sight = self.state.is_none() && self.since.is_none();
            self.since = if first_sight { finding.at } else { Some(now) };
            self.state = state;
        }
        self.detail = finding.detail.filter(|_| state != Some(State::Idle));
        self.basis = Some(finding.basis);
    }

    /// The agent's process is gone, or stopped, so its screen says nothing more.
    pub fn halt(&mut self, now: Millis, state: State, why: &str) {
        (self.witnesses, self.restored) = (Witnesses::default(), None);
        self.end_turn(now, if state == State::Failed { Outcome::Failed } else { Outcome::Interrupted });
        (self.unconfirmed, self.resting, self.last_verdict, self.continues_itself) = (None, None, None, false);
        (self.state, self.since) = (Some(state), Some(now));
        (self.detail, self.basis) = (Some(why.into()), Some("process table".into()));
    }

    /// Somebody has looked at the pane. A turn that was cut off stays marked, since its screen does not show that.
    pub fn acknowledge(&mut self) {
        if !self.restored.as_ref().is_some_and(Ending::is_cut_off) {
            self.dismiss();
        }
    }

    /// Somebody has come to the pane, or marked it read.
    pub fn dismiss(&mut self) {
        if matches!(self.state, Some(State::Done | State::Failed)) {
            (self.state, self.detail, self.restored) = (Some(State::Idle), None, None);
        }
    }

    fn hold_expires(&self) -> Option<Millis> {
        let holding = self.is_busy() && self.witnesses.is_holding();
        self.witnesses.screen_changed().filter(|_| holding).map(|changed| changed + LONGEST_HOLD)
    }

    /// When [`Self::advance`] could change something without a new fact.
    pub fn deadline(&self) -> Option<Millis> {
        let settled = self.resting.map(|resting| resting + self.settle_time());
        let confirmed = self.unconfirmed.map(|started| started + SHOWS_WITHIN);
        [settled, confirmed, self.hold_expires(), self.witnesses.deadline()].into_iter().flatten().min()
    }
}
