//! Builds a pane's entry, explanation and saved state.

use zentry_wire::status::Explanation;
use zentry_wire::{Entry, State};

use super::{Notice, Pane};
use crate::agent::Presence;
use crate::fact::{PaneKey, ProcessTree, WatchedAgent};
use crate::memory::{AgentMemory, PaneMemory};
use crate::text;

impl Pane {
    /// Fills in an entry that already says where the pane is.
    pub fn describe(&self, entry: &mut Entry) {
        let clean = |path: &Option<String>| path.as_deref().map(text::path);
        entry.name.clone_from(&self.marks.name);
        entry.exit_code = self.listing.exit_code;
        entry.snoozed_until = self.marks.snoozed_until;
        entry.attention = entry.snoozed_until.is_none() && (self.need().is_some() || self.marks.unread.is_some());
        entry.unseen = entry.attention && (self.marks.unseen || self.marks.unread.is_some());
        if let Some(agent) = &self.agent {
            let tracker = &agent.tracker;
            (entry.cwd, entry.project) = (clean(&agent.cwd), clean(&agent.project));
            let is_folder = |topic: &String| entry.cwd.as_deref().is_some_and(|cwd| text::file_name(cwd) == topic);
            entry.topic = tracker.manifest.topic(&self.listing.title).filter(|topic| !is_folder(topic));
            entry.agent = Some(agent.name().to_owned());
            entry.pid = agent.worker().map(|worker| worker.pid);
            (entry.state, entry.since, entry.detail) = (tracker.state, tracker.since, tracker.detail.clone());
            entry.turn = tracker.latest;
            agent.conversation.describe(&tracker.manifest, entry);
            entry.limit = agent.limit(entry);
            return self.describe_parked(entry);
        }
        if let Some(leader) = self.tree.as_ref().and_then(ProcessTree::foreground_leader) {
            (entry.pid, entry.cwd, entry.project) = (Some(leader.id.pid), clean(&leader.cwd), clean(&leader.project));
        }
        let exited = self.listing.exited;
        entry.command = self.listing.command.clone().filter(|_| exited).or_else(|| self.command.clone());
        (entry.state, entry.since) = match self.printing {
            _ if exited => (Some(State::Exited), None),
            Some(since) => (Some(State::Running), Some(since)),
            None => (Some(State::Idle), self.last_output),
        };
        if let Some(Notice::Bell(since) | Notice::Exit(since)) = self.notice {
            entry.since = since;
        }
        entry.detail = match (self.notice, entry.exit_code) {
            (Some(Notice::Bell(_)), _) => Some("rang the bell".into()),
            (_, Some(code)) => Some(format!("exit {code}")),
            _ => None,
        };
    }

    pub fn explain(&self, entry: Entry) -> Explanation {
        let tracker = self.agent.as_ref().map(|agent| &agent.tracker);
        let reading = tracker.and_then(|tracker| tracker.witnesses.reading());
        let identity = match &self.agent {
            Some(agent) => agent.evidence.clone(),
            None if self.listing.exited => "its command has ended".into(),
            None if self.hidden.is_some() => "its processes are out of sight, and no text names an agent".into(),
            None => "no process in its foreground is an agent that a manifest names".into(),
        };
        Explanation {
            entry,
            identity,
            binding_evidence: self.agent.as_ref().map(|agent| agent.conversation.binding.evidence()),
            basis: tracker.and_then(|tracker| tracker.basis.clone()),
            rule: reading.and_then(|reading| reading.rule.clone()),
            matched: reading.and_then(|reading| reading.matched.clone()),
            title: self.listing.title.clone(),
            witnesses: tracker.map(|tracker| tracker.witnesses.list()).unwrap_or_default(),
        }
    }

    pub fn subject(&self, pane: PaneKey) -> Option<WatchedAgent> {
        let agent = self.agent.as_ref().filter(|agent| agent.owns_screen())?;
        Some(WatchedAgent {
            pane,
            process: agent.process,
            worker: agent.worker()?,
            manifest: agent.tracker.manifest.clone(),
            started: agent.started,
            cwd: agent.cwd.clone(),
            conversation: agent.conversation.binding.id().map(str::to_owned),
            transcript: agent.conversation.binding.candidate_id().map(str::to_owned),
            active: agent.conversation.active_until.is_some(),
            wants_recent: agent.conversation.wants_recent(&agent.tracker.manifest),
        })
    }

    pub fn memory(&self, pane: PaneKey) -> Option<PaneMemory> {
        // The roster has all that is known of a parked agent.
        if self.shows_parked_agent() {
            return None;
        }
        if self.remembered.is_some() && self.notice.is_none() && self.marks == Default::default() {
            return self.remembered.clone();
        }
        let agent = self.agent.as_ref().map(|agent| AgentMemory {
            agent: agent.name().to_owned(),
            process: agent.process,
            state: agent.tracker.state,
            since: agent.tracker.since,
            detail: agent.tracker.detail.clone(),
            conversation: agent.conversation.binding.memory(),
            turn: agent.tracker.latest,
            restored: agent.tracker.restored.clone(),
            reporter: if let Presence::Reported { job, .. } = agent.presence { Some(job) } else { None },
            is_dead: agent.presence == Presence::Dead,
        });
        let worth_keeping = agent.is_some() || self.notice.is_some() || self.marks != Default::default();
        worth_keeping.then(|| PaneMemory { pane, marks: self.marks.clone(), notice: self.notice, agent })
    }
}
