//! An agent's conversation: which one it is, and what its transcript and hooks have said.

use std::sync::Arc;

use zentry_wire::status::{Activity, Certainty, Outcome};
use zentry_wire::{Entry, Millis, State};

use crate::attribution::{HookRunner, ReceivedHook};
use crate::binding::infer::{PaneEvidence, TURN_SKEW, Visibility};
use crate::binding::screen::{LOAD_TIME, ScreenHistory};
use crate::binding::{Binding, Claim, Exchange, Method, RecentConversation};
use crate::fact::ConversationUpdate;
use crate::manifest::{Manifest, Verdict};
use crate::text;
use crate::tracker::Tracker;
use crate::transcript::Observation;
use crate::witness::{Source, StateReport};

/// After something happens in a pane, its store is searched for this long.
const SEARCH_WINDOW: Millis = 8000;
/// This covers `SEARCH_WINDOW` at one change for each screen read.
const MOST_CHANGE_TIMES: usize = 128;
/// By this long after a turn's end, its transcript has been written and read.
const RECORDED_WITHIN: Millis = 3000;
/// In characters. Each is sent to every sidebar.
const ANSWER_START: usize = 100;

#[derive(Debug, Default)]
pub struct ConversationState {
    pub binding: Binding,
    recent: Arc<[RecentConversation]>,
    /// The id of the conversation whose transcript was last read, and the result.
    read: Option<(String, Result<Arc<Observation>, String>)>,
    /// When `read` last changed.
    read_at: Millis,
    /// The exchange that was last looked for on screen, and whether it is there.
    compared: (Exchange, Visibility),
    /// Until this time, an inferred claim must agree with the screen.
    unproven_until: Millis,
    /// The end of the latest turn that has been compared with the transcript.
    checked_turn: Option<Millis>,
    /// The conversation whose log is a witness.
    witnessed: Option<String>,
    changed_at: Vec<Millis>,
    topic: Option<String>,
    topic_since: Millis,
    screen: ScreenHistory,
    /// Set while its screen has changed lately.
    pub active_until: Option<Millis>,
    /// False late in a long turn, when a search of the store would find nothing new.
    searching: bool,
    pub hooks_active: bool,
    last_hook: Millis,
    hook_window: Option<u64>,
}

impl ConversationState {
    /// The screen or the title has changed.
    pub fn look(&mut self, now: Millis, tracker: &Tracker, title: &str, screen: &str) {
        let methods = &tracker.manifest.binding;
        if !tracker.is_busy() {
            self.changed_at.push(now);
            self.changed_at.drain(..self.changed_at.len().saturating_sub(MOST_CHANGE_TIMES));
        }
        self.active_until = Some(now + SEARCH_WINDOW);
        // A turn can reach its first dialog between two looks, and then is not seen to begin.
        let left_rest = tracker.began.max(self.changed_at.last().copied());
        self.searching = left_rest.is_some_and(|at| now < at + SEARCH_WINDOW);
        let old = std::mem::replace(&mut self.topic, tracker.manifest.topic(title));
        if old != self.topic {
            self.topic_since = now;
        }
        if old.is_some()
            && old != self.topic
            && let Some(at) = self.title_moved_at(now, tracker)
        {
            self.binding.leave(at, "its window title no longer names the conversation that it had");
        }
        let is_working = tracker.witnesses.reading().is_some_and(|reading| reading.verdict == Verdict::Working);
        if let Some(reset) = self.screen.look(now, methods, screen, is_working) {
            self.binding.reset(now);
            if let Some(id) = reset.id {
                let evidence = "it printed that conversation's id as it switched".into();
                // The claim must be later than the reset, which may have left this same conversation.
                self.binding.propose(Claim { id, certainty: Certainty::Inferred, evidence, at: now + 1 });
            }
        }
    }

    /// When the pane left its conversation, if a changed title is another's and not a new name for the same one.
    fn title_moved_at(&self, now: Millis, tracker: &Tracker) -> Option<Millis> {
        let manifest = &tracker.manifest;
        if !manifest.binding.iter().any(|method| matches!(method, Method::Title)) {
            return None;
        }
        // Without a store, a renamed conversation cannot be told from a different one.
        if manifest.store.is_none() {
            return Some(now);
        }
        // Agents name a conversation as a turn runs, and may keep the old title until its first.
        let is_recent = |at: Option<Millis>, within| at.is_some_and(|at| now <= at + within);
        let recorded = self.observation().and_then(|observation| observation.turn_started);
        let claimed = self.binding.candidate().map(|claim| claim.at);
        let is_named = is_recent(tracker.began.max(recorded), SEARCH_WINDOW)
            || is_recent(claimed, TURN_SKEW)
            || recorded.is_none() && claimed.is_some() && self.screen.reset_at.is_some();
        match self.topic {
            _ if tracker.is_busy() => None,
            None => Some(now),
            Some(_) if is_named => None,
            // A turn too quick to be seen may have named it. That turn must be able to bind it again.
            Some(_) => Some(now.saturating_sub(TURN_SKEW)),
        }
    }

    pub fn apply(&mut self, now: Millis, tracker: &mut Tracker, update: ConversationUpdate) {
        match update {
            ConversationUpdate::Standing(claim) => self.binding.set_standing(now, claim),
            ConversationUpdate::Claim(claim) => {
                let (old, is_inferred) =
                    (self.binding.candidate_id().map(str::to_owned), claim.certainty == Certainty::Inferred);
                self.binding.propose(claim);
                if is_inferred && old.as_deref() != self.binding.candidate_id() {
                    self.unproven_until = now + LOAD_TIME;
                }
            }
            ConversationUpdate::Recent(recent) => self.recent = recent,
            ConversationUpdate::Transcript { id, read } if self.binding.id() == Some(&id) => {
                let observation = read.as_ref().ok();
                let turn = observation.and_then(|observation| observation.turn.clone());
                if let Some(started) = observation.and_then(|observation| observation.turn_started) {
                    tracker.on_logged_turn_start(started, turn.is_some());
                }
                if let Some(at) = observation.and_then(|observation| observation.turn_finished) {
                    tracker.on_logged_turn_end(observation.and_then(|observation| observation.turn_started), at);
                }
                tracker.logged_outcome = observation.and_then(|observation| {
                    let interrupted = observation.turn_interrupted.map(|at| (Outcome::Interrupted, at));
                    interrupted.or(observation.turn_finished.map(|at| (Outcome::Done, at)))
                });
                tracker.witnesses.record(Source::EventLog, turn);
                tracker.witnesses.failure = observation.and_then(|observation| observation.failure.clone());
                self.witnessed = Some(id.clone());
                self.note_read(now, id, read);
            }
            ConversationUpdate::Transcript { id, read } if self.binding.candidate_id() == Some(&id) => {
                let started = read.as_ref().ok().and_then(|observation| observation.turn_started);
                let is_new = started > self.observation().and_then(|observation| observation.turn_started);
                if is_new
                    && started.zip(tracker.began).is_some_and(|(started, began)| started.abs_diff(began) <= TURN_SKEW)
                {
                    self.binding.reinstate();
                    return self.apply(now, tracker, ConversationUpdate::Transcript { id, read });
                }
                self.note_read(now, id, read);
            }
            ConversationUpdate::Transcript { .. } => {}
        }
    }

    fn note_read(&mut self, now: Millis, id: String, read: Result<Box<Observation>, String>) {
        let exchange = read.as_deref().map(Exchange::of).unwrap_or_default();
        if exchange != self.compared.0 {
            self.compared = (exchange, Visibility::Unseen);
        }
        (self.read, self.read_at) = (Some((id, read.map(Arc::from))), now);
    }

    pub fn bound_transcript(&self) -> Option<Arc<Observation>> {
        self.read.as_ref().filter(|(id, _)| Some(id.as_str()) == self.binding.id())?.1.clone().ok()
    }

    pub fn advance(&mut self, now: Millis, tracker: &mut Tracker) {
        self.active_until.take_if(|until| *until <= now);
        self.searching |= !tracker.is_busy();
        self.compare_with_screen(now);
        self.compare_with_turn(now, tracker);
        if self.witnessed.take_if(|id| Some(id.as_str()) != self.binding.id()).is_some() {
            tracker.witnesses.record(Source::EventLog, None);
            (tracker.witnesses.failure, tracker.logged_outcome) = (None, None);
        }
    }

    /// What the transcript of its conversation says, even while the binding is suspended.
    fn observation(&self) -> Option<&Observation> {
        self.read.as_ref().filter(|(id, _)| Some(id.as_str()) == self.binding.candidate_id())?.1.as_deref().ok()
    }

    /// Where the agent may just have switched, the binding holds only while the screen shows its conversation.
    fn compare_with_screen(&mut self, now: Millis) {
        if self.observation().is_none() {
            self.compared = Default::default();
        }
        let Some(claim) = self.binding.candidate().filter(|_| self.screen.is_readable()) else { return };
        let (exchange, visibility) = &mut self.compared;
        let is_shown = self.screen.shows(exchange);
        *visibility = match (is_shown, *visibility) {
            (Some(true), _) => Visibility::Shown,
            (_, Visibility::Unseen) => Visibility::Unseen,
            _ => Visibility::Gone,
        };
        let (is_standing, is_inferred) = (self.binding.is_standing(), claim.certainty == Certainty::Inferred);
        let has_picked = !is_standing && self.screen.picked(now).is_some_and(|opened| claim.at < opened);
        let is_one_of_several = is_standing && is_inferred && self.compared.1 == Visibility::Gone;
        let is_unproven = is_inferred && now < self.unproven_until && is_shown == Some(false);
        if is_shown == Some(true) {
            self.binding.reinstate();
        } else if has_picked || is_one_of_several || is_unproven {
            self.binding
                .suspend(now, "it may have switched, and its screen does not show the conversation that it had");
        }
    }

    /// Suspends the binding if a turn on screen left the transcript unchanged: it went to another conversation.
    fn compare_with_turn(&mut self, now: Millis, tracker: &Tracker) {
        let Some((began, ended)) = self.unchecked_turn(tracker).filter(|(_, ended)| ended + RECORDED_WITHIN <= now)
        else {
            return;
        };
        self.checked_turn = Some(ended);
        let last_word = self.binding.candidate().map_or(0, |claim| claim.at).max(self.read_at);
        // A shell command or a slash command also looks like a turn, and leaves the conversation on screen.
        if self.observation().is_some() && last_word + TURN_SKEW < began && self.compared.1 != Visibility::Shown {
            self.binding.suspend(now, "it took a turn that its conversation does not have");
        }
    }

    fn unchecked_turn(&self, tracker: &Tracker) -> Option<(Millis, Millis)> {
        let turn =
            tracker.latest.filter(|turn| turn.outcome == Some(Outcome::Done) && turn.ended != self.checked_turn)?;
        Some((turn.started, turn.ended?))
    }

    /// When [`Self::advance`] could change something without a new fact.
    pub fn deadline(&self, tracker: &Tracker) -> Option<Millis> {
        let recorded = self.unchecked_turn(tracker).map(|(_, ended)| ended + RECORDED_WITHIN);
        recorded.into_iter().chain(self.active_until).min()
    }

    pub fn apply_hook(&mut self, tracker: &mut Tracker, hook: &ReceivedHook) {
        let (event, at, own) = (&hook.event, hook.at, hook.runner != HookRunner::Daemon);
        self.hooks_active = true;
        if let Some(id) = event.conversation.clone().filter(|_| event.binds && own) {
            let evidence = format!("its own process ran the hook {}", event.name);
            self.binding.propose(Claim { id, certainty: Certainty::Exact, evidence, at });
        }
        let is_bound_one = event.conversation.is_some() && event.conversation.as_deref() == self.binding.id();
        if event.ends && is_bound_one && own {
            self.binding.leave(at, "its hook said that the conversation ended");
        }
        let is_anothers = !is_bound_one && !event.binds && event.conversation.is_some() && self.binding.id().is_some();
        if is_anothers || event.reminder || at < self.last_hook {
            return;
        }
        self.hook_window = event.context_window.or(self.hook_window);
        let in_turn = tracker.is_mid_turn() && !tracker.witnesses.says_rest(Source::Hook)
            || tracker.state == Some(State::Blocked);
        if let Some(verdict) = event.verdict.filter(|_| !event.continues || in_turn) {
            self.last_hook = at;
            let report = (verdict != Verdict::Hold).then(|| StateReport { verdict, at, detail: event.detail.clone() });
            tracker.witnesses.record(Source::Hook, report);
        }
    }

    /// Whether its store's recent conversations could tell something now.
    pub fn wants_recent(&self, manifest: &Manifest) -> bool {
        let needed = !self.binding.is_standing() && manifest.binding.iter().any(Method::needs_recent);
        needed && self.searching && self.active_until.is_some()
    }

    pub fn evidence<'a>(&'a mut self, tracker: &'a Tracker, started: Millis, screen: &'a str) -> PaneEvidence<'a> {
        PaneEvidence {
            binding: &mut self.binding,
            methods: &tracker.manifest.binding,
            recent: &self.recent,
            started,
            turn_began: tracker.began,
            turn_ended: tracker.latest.and_then(|turn| turn.ended),
            changed_at: &self.changed_at,
            topic: self.topic.as_deref(),
            topic_since: self.topic_since,
            text: screen,
            screen: &self.screen,
            own_exchange: self.compared.1,
        }
    }

    pub fn describe(&self, manifest: &Manifest, entry: &mut Entry) {
        entry.hooks_active = self.hooks_active;
        let Some(claim) = self.binding.claim() else {
            let has_been_used = entry.topic.is_some() || entry.state != Some(State::Idle);
            let why =
                (manifest.store.is_some() && has_been_used).then_some("can't read this yet: conversation unknown");
            entry.activity.usage_note = why.map(String::from);
            return;
        };
        (entry.conversation, entry.binding) = (Some(claim.id.clone()), Some(claim.certainty));
        match self.read.as_ref().filter(|(id, _)| *id == claim.id) {
            Some((_, Ok(observation))) => self.describe_usage(observation, entry),
            Some((_, Err(why))) => entry.activity.usage_note = Some(format!("can't read this yet: {why}")),
            None => {}
        }
    }

    fn describe_usage(&self, observation: &Observation, entry: &mut Entry) {
        let Observation { usage, tool, workflow, skill, background_shells, cost, skipped, .. } = observation.clone();
        let reported = usage.context_tokens.zip(self.hook_window).filter(|(used, window)| used <= window);
        let reported = reported
            .filter(|_| usage.context_percent.is_none())
            .map(|(used, window)| used as f64 * 100.0 / window as f64);
        // The transcript may still be at the turn before.
        let is_current = entry.turn.is_none_or(|turn| observation.turn_started >= turn.started.checked_sub(TURN_SKEW));
        let answer = observation.latest_answer.as_deref().filter(|_| entry.state == Some(State::Done) && is_current);
        entry.answer_start = answer.map(|answer| text::one_line(answer.trim_start_matches(['#', ' ']), ANSWER_START));
        entry.usage = usage;
        entry.usage.context_percent = entry.usage.context_percent.or(reported);
        let usage_note = skipped.may_be_short.then(|| "totals may be short: some lines could not be read".into());
        let background_shells = background_shells.map(|count| count as u32);
        entry.activity = Activity { tool, workflow, skill, background_shells, cost, usage_note };
    }
}
