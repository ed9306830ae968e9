//! Every session at once: facts in, effects and snapshots out.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use zentry_wire::request::Origin;
use zentry_wire::status::Explanation;
use zentry_wire::{Action, Code, Entry, EntryId, Error, LocalId, Millis};

use crate::agent::Agent;
use crate::attribution::PendingHooks;
use crate::binding::JobFiles;
use crate::binding::infer::infer;
use crate::carryover::Carryover;
use crate::fact::{AgentWithJobs, ConversationUpdate, Effect, Fact, Interest, Pace, PaneKey, ProcessId, WatchedAgent};
use crate::jobs::Jobs;
use crate::launch::ObservedLaunch;
use crate::manifest::Catalog;
use crate::memory::{BellMemory, Memory, PaneMemory};
use crate::pane::Pane;
use crate::parking::ParkedAgent;
use crate::session::Session;
use crate::target;
use crate::text;
use crate::transcript::Observation;
use crate::work::AgentWork;

const LONGEST_NAME: usize = 64;

#[derive(Debug, Default)]
pub struct Engine {
    catalog: Catalog,
    sessions: BTreeMap<u32, Session>,
    remembered: BTreeMap<PaneKey, PaneMemory>,
    remembered_bells: Vec<BellMemory>,
    pending_hooks: PendingHooks,
    jobs: Jobs,
    parked: BTreeMap<PaneKey, ParkedAgent>,
}

/// Everything that the engine publishes about one pane. Comparing two shows whether a step changed it.
#[derive(Debug, PartialEq)]
pub struct PaneSnapshot(
    Option<Entry>,
    Option<WatchedAgent>,
    Option<Pace>,
    Option<PaneMemory>,
    Option<ObservedLaunch>,
    Option<Arc<Observation>>,
);

/// What must be known of an agent before anything is typed into it, and its entry does not say.
#[derive(Debug, Clone, Copy)]
pub struct AgentStatus {
    /// False while it is suspended or dead, when its pane's shell would get the keys.
    pub owns_screen: bool,
    pub is_in_turn: bool,
    /// When its process started.
    pub started: Millis,
    /// Since when its screen has shown a dialog. Another witness may have told of it earlier.
    pub dialog_since: Option<Millis>,
    pub left_conversation: Option<Millis>,
    /// Until then a timer that it has set may still fire.
    pub timer_until: Option<Millis>,
}

impl Engine {
    pub fn new(catalog: Catalog, memory: Memory) -> Self {
        let remembered = memory.panes.into_iter().map(|memory| (memory.pane, memory)).collect();
        Self { catalog, remembered, remembered_bells: memory.bells, ..Self::default() }
    }

    /// Takes in facts that were observed together. With none, it only lets time pass.
    pub fn step(&mut self, now: Millis, facts: impl IntoIterator<Item = Fact>) -> Vec<Effect> {
        self.step_where(now, facts, |_| true)
    }

    /// As [`Self::step`], for facts with these [`Self::affected_panes`]. It skips the other sessions.
    pub fn step_within(&mut self, now: Millis, facts: Vec<Fact>, affected: &BTreeSet<PaneKey>) -> Vec<Effect> {
        self.step_where(now, facts, |server| affected.iter().any(|pane| pane.server == server))
    }

    fn step_where(
        &mut self,
        now: Millis,
        facts: impl IntoIterator<Item = Fact>,
        is_affected: impl Fn(u32) -> bool,
    ) -> Vec<Effect> {
        let mut has_recent = false;
        for fact in facts {
            has_recent |= matches!(fact, Fact::Conversation { update: ConversationUpdate::Recent(_), .. });
            self.apply(now, fact);
        }
        if has_recent {
            self.infer_bindings(now);
        }
        let sessions = &mut self.sessions;
        // Two panes can show one conversation, so every pane is asked.
        self.pending_hooks
            .release(now, |hook| panes_mut(sessions).fold(false, |taken, pane| pane.try_take_hook(now, hook) | taken));
        let mut effects = Vec::new();
        for (server, session) in self.sessions.iter_mut().filter(|(server, _)| is_affected(**server)) {
            for (&pane, held) in &mut session.panes {
                held.set_parked(now, self.parked.get(&PaneKey { server: *server, pane }), &self.catalog);
            }
            session.advance(now, *server, &mut effects);
        }
        let sessions = &self.sessions;
        effects.extend(self.jobs.alerts(|conversation| is_in_pane(sessions, conversation)));
        effects
    }

    fn infer_bindings(&mut self, now: Millis) {
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (shared, evidence) in panes_mut(&mut self.sessions).filter_map(Pane::binding_evidence) {
            groups.entry(shared).or_default().push(evidence);
        }
        groups.values_mut().for_each(|panes| infer(now, panes));
    }

    fn apply(&mut self, now: Millis, fact: Fact) -> Option<()> {
        let Self { catalog, sessions, remembered, remembered_bells, pending_hooks, jobs, .. } = self;
        match fact {
            Fact::SessionListing { server, survey } => {
                let recall = |pane| remembered.remove(&PaneKey { server, pane });
                let session = sessions.entry(server).or_default();
                remembered_bells
                    .extract_if(.., |bell| bell.server == server)
                    .for_each(|bell| session.recall_bell(bell));
                session.relist(now, survey, catalog, recall);
                remembered.retain(|key, _| key.server != server);
            }
            Fact::SessionStalled { server } => sessions.get_mut(&server)?.stalled = true,
            Fact::SessionEnded { server } => {
                sessions.remove(&server);
                remembered.retain(|key, _| key.server != server);
            }
            Fact::Processes { pane, tree } => pane_mut(sessions, pane)?.set_tree(now, tree, catalog),
            Fact::Output { pane } => pane_mut(sessions, pane)?.on_output(now),
            Fact::Screen { pane, text } => {
                pane_mut(sessions, pane).filter(|pane| pane.wants_screen())?.on_screen(now, &text, catalog)
            }
            Fact::InterruptKey { pane } => pane_mut(sessions, pane)?.agent.as_mut()?.tracker.interrupt_key = Some(now),
            Fact::StateReport { pane, process, source, state_report } => {
                agent_mut(sessions, pane, process)?.tracker.witnesses.record(source, state_report);
            }
            Fact::Conversation { pane, process, update } => {
                let agent = agent_mut(sessions, pane, process)?;
                agent.conversation.apply(now, &mut agent.tracker, update);
            }
            Fact::Jobs { home, jobs: found } => jobs.update(home, found),
            Fact::Hook(hook) => pending_hooks.push(*hook),
            Fact::Report { pane, report } => pane_mut(sessions, pane)?.take_report(now, report),
            Fact::Manifests(new) => {
                *catalog = *new;
                panes_mut(sessions).for_each(|pane| pane.identify(now, catalog));
            }
        }
        Some(())
    }

    /// The panes that a step with these facts could change. `None` if it could change more than a few panes.
    pub fn affected_panes(&self, now: Millis, facts: &[Fact]) -> Option<BTreeSet<PaneKey>> {
        if facts.is_empty() || self.deadline().is_some_and(|deadline| deadline <= now) {
            return None;
        }
        let mut panes = BTreeSet::new();
        for fact in facts {
            match fact {
                Fact::Output { pane } | Fact::Screen { pane, .. } => panes.extend([*pane]),
                Fact::SessionListing { server, survey } => {
                    let retitled = self.sessions.get(server)?.retitled(survey)?;
                    panes.extend(retitled.into_iter().map(|pane| PaneKey { server: *server, pane }));
                }
                _ => return None,
            }
        }
        Some(panes)
    }

    pub fn snapshots(&self, panes: &BTreeSet<PaneKey>) -> Vec<PaneSnapshot> {
        let snapshot = |key: &PaneKey| {
            let session = self.sessions.get(&key.server)?;
            let pane = session.panes.get(&key.pane)?;
            let (entry, launch) = (session.pane_entry(key.server, key.pane), self.observed_launch(*key).cloned());
            let transcript = pane.agent.as_ref().and_then(|agent| agent.conversation.bound_transcript());
            Some(PaneSnapshot(entry, pane.subject(*key), pane.pace(), pane.memory(*key), launch, transcript))
        };
        panes.iter().filter_map(snapshot).collect()
    }

    /// When a step with no facts could next change something.
    pub fn deadline(&self) -> Option<Millis> {
        self.sessions.values().filter_map(|session| session.deadline).min()
    }

    pub fn observed_launch(&self, key: PaneKey) -> Option<&ObservedLaunch> {
        Some(&self.pane(key)?.agent.as_ref()?.launch)
    }

    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// Every pane, by session, tab and id.
    pub fn entries(&self) -> Vec<Entry> {
        let mut entries: Vec<Entry> =
            self.sessions.iter().flat_map(|(server, session)| session.entries(*server)).collect();
        entries.sort_by(|a, b| a.location().map(|at| &at.session).cmp(&b.location().map(|at| &at.session)));
        entries
    }

    /// A pane, a tab's bell, or a background session that no pane has.
    pub fn entry(&self, id: &EntryId) -> Option<Entry> {
        if id.job().is_some() { self.jobs().find(|job| job.id == *id) } else { target::entry(&self.sessions, id) }
    }

    /// The background sessions that no pane has.
    pub fn jobs(&self) -> impl Iterator<Item = Entry> {
        self.jobs.entries().filter(|job| !job.conversation.as_ref().is_some_and(|id| is_in_pane(&self.sessions, id)))
    }

    /// `None` unless the entry is that of an agent whose folder is known.
    pub fn work(&self, entry: &Entry) -> Option<AgentWork> {
        let in_pane = |key: PaneKey| self.sessions.get(&key.server)?.panes.get(&key.pane)?.agent.as_ref();
        entry.agent.as_ref().and_then(|_| AgentWork::of(entry, entry.id.pane().and_then(in_pane)))
    }

    /// What the transcript of the pane's conversation says, once it has been read.
    pub fn transcript(&self, key: PaneKey) -> Option<Arc<Observation>> {
        self.pane(key)?.agent.as_ref()?.conversation.bound_transcript()
    }

    pub fn interest(&self) -> Interest {
        let with_jobs = self.catalog.manifests().filter(|it| JobFiles::of(it).is_some());
        Interest {
            screens: self.panes().filter_map(|(key, pane)| Some((key, pane.pace()?))).collect(),
            subjects: self.panes().filter_map(|(key, pane)| pane.subject(key)).collect(),
            with_jobs: with_jobs.cloned().map(AgentWithJobs).collect(),
        }
    }

    /// Includes what the previous sidecar saved about sessions that have not been listed yet.
    pub fn memory(&self) -> Memory {
        let known = self.panes().filter_map(|(key, pane)| pane.memory(key));
        let bells = self.sessions.iter().flat_map(|(server, session)| session.bell_memories(*server));
        let bells = bells.chain(self.remembered_bells.iter().cloned()).collect();
        Memory { panes: known.chain(self.remembered.values().cloned()).collect(), bells, ..Memory::default() }
    }

    /// What the pane's agent would need of its user after a restore. `None` if it has no agent.
    pub fn carryover(&self, key: PaneKey) -> Option<Carryover> {
        self.pane(key)?.carryover()
    }

    /// Gives a carryover to the agent that is being restored in this pane. Takes effect in the next step.
    pub fn carry_over(&mut self, key: PaneKey, carryover: Carryover) {
        if let Some(pane) = pane_mut(&mut self.sessions, key) {
            pane.carry_over(carryover);
        }
    }

    /// Replaces the list of parked agents. Takes effect in the next step.
    pub fn set_parked(&mut self, parked: BTreeMap<PaneKey, ParkedAgent>) {
        self.parked = parked;
    }

    /// The pane is there, and its command has not ended.
    pub fn is_open(&self, key: PaneKey) -> bool {
        self.pane(key).is_some_and(|pane| !pane.listing.exited)
    }

    pub fn foreground_process(&self, key: PaneKey) -> Option<u32> {
        self.pane(key)?.foreground_process()
    }

    pub fn resolve(&self, target: &str, origin: &Origin) -> Result<Entry, Error> {
        target::resolve(&self.sessions, target, origin)
    }

    pub fn caller_session(&self, origin: &Origin) -> Option<u32> {
        target::caller_session(&self.sessions, origin)
    }

    pub fn pane_with_first_process(&self, server: u32, pid: u32) -> Option<PaneKey> {
        let mut panes = self.sessions.get(&server)?.keyed_panes(server);
        panes.find(|(_, pane)| pane.first_process() == Some(pid)).map(|(key, _)| key)
    }

    pub fn explain(&self, entry: Entry) -> Result<Explanation, Error> {
        if entry.attach().is_some() {
            let message =
                format!("{0} runs in the background; open it in a pane with `zentry focus {0}`", entry.target);
            return Err(Error::new(Code::TargetNotFound, message));
        }
        let pane = entry.id.pane().and_then(|key| self.pane(key));
        let not_a_pane = Error::new(Code::TargetNotFound, "that is a tab; name one of its panes");
        Ok(pane.ok_or(not_a_pane)?.explain(entry))
    }

    /// The outermost process of the entry's agent, which lasts as long as the agent does.
    pub fn agent_process(&self, entry: &Entry) -> Option<ProcessId> {
        Some(self.pane(entry.id.pane()?)?.agent.as_ref()?.process)
    }

    pub fn agent_status(&self, entry: &Entry) -> Option<AgentStatus> {
        self.pane(entry.id.pane()?)?.agent.as_ref().map(|agent| AgentStatus {
            owns_screen: agent.owns_screen(),
            is_in_turn: agent.tracker.has_open_turn(),
            started: agent.started,
            dialog_since: agent.tracker.witnesses.dialog_since(),
            left_conversation: agent.conversation.binding.last_left(),
            timer_until: agent.conversation.bound_transcript().and_then(|read| read.timer_until),
        })
    }

    /// Takes effect in the next step.
    pub fn act(&mut self, now: Millis, id: &EntryId, action: Action) -> Result<(), Error> {
        let action = match action {
            Action::Rename { name } => Action::Rename { name: checked_name(&name)? },
            other => other,
        };
        let gone = || Error::new(Code::TargetNotFound, "that pane has closed");
        if let Some(job) = id.job() {
            return self.jobs.act(job, &action).ok_or_else(gone)?;
        }
        let session = id.server().and_then(|server| self.sessions.get_mut(&server)).ok_or_else(gone)?;
        match (&id.local, action) {
            (LocalId::Pane(key), action) => session.panes.get_mut(&key.pane).ok_or_else(gone)?.act(now, action),
            (LocalId::Tab { tab, .. }, Action::MarkRead) => session.dismiss_bell(*tab),
            _ => return Err(Error::new(Code::BadRequest, "a tab's bell can only be marked read")),
        }
        Ok(())
    }

    fn pane(&self, key: PaneKey) -> Option<&Pane> {
        self.sessions.get(&key.server)?.panes.get(&key.pane)
    }

    fn panes(&self) -> impl Iterator<Item = (PaneKey, &Pane)> {
        self.sessions.iter().flat_map(|(server, session)| session.keyed_panes(*server))
    }
}

fn is_in_pane(sessions: &BTreeMap<u32, Session>, conversation: &str) -> bool {
    let mut agents =
        sessions.values().flat_map(|session| session.panes.values()).filter_map(|pane| pane.agent.as_ref());
    agents.any(|agent| agent.owns_screen() && agent.conversation.binding.id() == Some(conversation))
}

fn pane_mut(sessions: &mut BTreeMap<u32, Session>, key: PaneKey) -> Option<&mut Pane> {
    sessions.get_mut(&key.server)?.panes.get_mut(&key.pane)
}

fn panes_mut(sessions: &mut BTreeMap<u32, Session>) -> impl Iterator<Item = &mut Pane> {
    sessions.values_mut().flat_map(|session| session.panes.values_mut())
}

fn agent_mut(sessions: &mut BTreeMap<u32, Session>, key: PaneKey, process: ProcessId) -> Option<&mut Agent> {
    pane_mut(sessions, key)?.agent.as_mut().filter(|agent| agent.process == process && agent.owns_screen())
}

pub fn checked_name(name: &str) -> Result<String, Error> {
    let name = text::one_line(name, LONGEST_NAME + 1);
    if name.chars().count() > LONGEST_NAME {
        return Err(Error::new(Code::BadRequest, format!("a name has at most {LONGEST_NAME} characters; shorten it")));
    }
    if target::is_reserved(&name) {
        let message =
            format!("`{name}` would read as a pane or a flag; use a name with no `:` that starts with a letter");
        return Err(Error::new(Code::BadRequest, message));
    }
    Ok(name)
}
