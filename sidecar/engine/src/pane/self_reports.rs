//! What a pane's program says of itself: through hooks, or with `zentry report`.

use std::sync::Arc;

use zentry_wire::request::Reported;
use zentry_wire::{Millis, State};

use super::Pane;
use crate::agent::{Agent, Presence};
use crate::attribution::ReceivedHook;
use crate::binding::infer::PaneEvidence;
use crate::fact::SelfReport;
use crate::manifest::{Manifest, Verdict};
use crate::witness::{Source, StateReport};
use crate::{LOOK_INTERVAL, text};

impl Pane {
    /// Ignores an event that is not for this pane's agent, and returns false.
    pub fn try_take_hook(&mut self, now: Millis, hook: &ReceivedHook) -> bool {
        let Some(agent) = self.agent.as_mut().filter(|agent| hook.is_for(agent)) else { return false };
        agent.conversation.apply_hook(&mut agent.tracker, hook);
        // A reminder alerts only a user who was watching when the need arose, and has left since.
        if hook.event.reminder && !self.raised {
            if hook.event.verdict == Some(Verdict::Idle) {
                agent.tracker.remind(hook.at.min(now));
            }
            self.pending = self.need();
        }
        true
    }

    pub fn take_report(&mut self, now: Millis, SelfReport { state, message, name, job }: SelfReport) {
        let has_own_agent = self.agent.as_ref().is_some_and(|agent| !agent.is_self_reported());
        let verdict = match state {
            Reported::Clear if !has_own_agent => return self.drop_agent(),
            Reported::Clear => None,
            Reported::Working => Some(Verdict::Working),
            Reported::Blocked => Some(Verdict::Blocked),
            Reported::Done => Some(Verdict::Idle),
            Reported::Failed => Some(Verdict::Failed),
            Reported::Idle => Some(Verdict::Interrupted),
        };
        let is_listed = self.tree.as_ref().is_some_and(|tree| tree.has(job));
        let presence = Presence::Reported { job, listed_by: if is_listed { now } else { now + LOOK_INTERVAL } };
        let name = text::one_line(&name, 40).to_lowercase();
        if !has_own_agent && self.agent.as_ref().is_none_or(|agent| agent.name() != name) {
            let mut agent =
                Agent::new(now, &Arc::new(Manifest::bare(name)), None, presence, "it reports its own state".into());
            if let Some(leader) = self.tree.as_ref().and_then(|tree| tree.foreground_leader()) {
                (agent.cwd, agent.project) = (leader.cwd.clone(), leader.project.clone());
            }
            self.admit(agent);
        }
        let Some(agent) = &mut self.agent else { return };
        if !has_own_agent {
            agent.presence = presence;
        }
        if state == Reported::Idle {
            agent.tracker.acknowledge();
        }
        let detail = message.map(|message| text::one_line(&message, 300));
        agent.tracker.witnesses.record(Source::Report, verdict.map(|verdict| StateReport { verdict, at: now, detail }));
        if matches!(state, Reported::Done | Reported::Failed) && agent.tracker.state != Some(State::Done) {
            agent.tracker.open_turn(now);
        }
    }

    /// A program does not repeat to a new sidecar what it has reported to the old one.
    pub(super) fn recall_report(&mut self, now: Millis) {
        let Some(known) = self.remembered.as_ref().and_then(|memory| memory.agent.as_ref()) else { return };
        let Some(job) = known.reporter.filter(|job| self.tree.as_ref().is_some_and(|tree| tree.has(*job))) else {
            return;
        };
        let state = match known.state {
            Some(State::Working) => Reported::Working,
            Some(State::Blocked) => Reported::Blocked,
            Some(State::Done) => Reported::Done,
            Some(State::Failed) => Reported::Failed,
            _ => Reported::Idle,
        };
        self.take_report(now, SelfReport { state, message: known.detail.clone(), name: known.agent.clone(), job });
    }

    /// Also returns the agent's name and folder. Panes that share both compete for the same conversations.
    pub fn binding_evidence(&mut self) -> Option<((&str, &str), PaneEvidence<'_>)> {
        let agent = self.agent.as_mut().filter(|agent| agent.worker().is_some())?;
        let group = (agent.tracker.manifest.agent.as_str(), agent.cwd.as_deref()?);
        let screen = self.screen.as_deref().unwrap_or_default();
        Some((group, agent.conversation.evidence(&agent.tracker, agent.started, screen)))
    }
}
