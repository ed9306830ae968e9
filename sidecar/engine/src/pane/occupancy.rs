//! Agents coming to a pane and leaving it.

use std::sync::Arc;

use zentry_wire::{Millis, State};

use super::Pane;
use crate::agent::{Agent, Presence};
use crate::fact::{Pace, Process, ProcessTree};
use crate::identity::{self, AgentMatch, Gateway, Occupant};
use crate::manifest::{Catalog, Manifest};
use crate::marks::Marks;
use crate::text;

#[derive(Debug, Default)]
pub(super) struct Hidden {
    gateway: Gateway,
    process: Option<Process>,
}

impl Pane {
    pub fn set_tree(&mut self, now: Millis, tree: Option<ProcessTree>, catalog: &Catalog) {
        if let Some(leader) = tree.as_ref().and_then(ProcessTree::foreground_leader) {
            let (program, args) =
                leader.argv.split_first().map_or((&leader.name, &[][..]), |(first, rest)| (first, rest));
            self.command = Some(text::one_line(&format!("{} {}", text::file_name(program), args.join(" ")), 200));
        }
        self.tree = tree;
        self.identify(now, catalog);
        self.recall_report(now);
    }

    pub fn first_process(&self) -> Option<u32> {
        Some(self.tree.as_ref()?.processes.first()?.id.pid)
    }

    pub fn foreground_process(&self) -> Option<u32> {
        Some(self.tree.as_ref()?.foreground_leader()?.id.pid)
    }

    /// Restores an agent that exited unseen under the previous sidecar.
    pub(super) fn recall_dead(&mut self, now: Millis, catalog: &Catalog) {
        let known = self.remembered.as_ref().and_then(|memory| memory.agent.as_ref());
        let Some(known) = known.filter(|known| known.is_dead) else { return };
        let manifest =
            catalog.get(&known.agent).cloned().unwrap_or_else(|_| Arc::new(Manifest::bare(known.agent.clone())));
        let agent = Agent::new(now, &manifest, None, Presence::Dead, "an earlier sidecar saw it end".into());
        self.admit(Agent { process: known.process, ..agent });
    }

    /// Decides anew who is in the pane, after its processes or the manifests have changed.
    pub fn identify(&mut self, now: Millis, catalog: &Catalog) {
        let tree = self.tree.take();
        self.hidden = None;
        match tree.as_ref().map(|tree| identity::occupant(catalog, tree)) {
            Some(Occupant::Agent(found)) => self.set_agent(now, found),
            Some(Occupant::Gateway(process, gateway)) => {
                self.set_hidden(now, Hidden { gateway, process: Some(process.clone()) }, tree.as_ref(), catalog);
            }
            None if !self.listing.exited => self.set_hidden(now, Hidden::default(), None, catalog),
            Some(Occupant::Plain) | None => self.lose_agent(now, tree.as_ref()),
        }
        self.tree = tree;
        if !self.wants_screen() {
            self.screen = None;
        }
    }

    pub fn wants_screen(&self) -> bool {
        self.hidden.is_some() || self.agent.as_ref().is_some_and(Agent::owns_screen)
    }

    /// `None` if its screen is not wanted.
    pub fn pace(&self) -> Option<Pace> {
        let working = self.agent.as_ref().filter(|agent| agent.tracker.state == Some(State::Working));
        self.wants_screen().then(|| working.map_or(Pace::Usual, |agent| agent.tracker.witnesses.pace()))
    }

    fn set_agent(
        &mut self,
        now: Millis,
        AgentMatch { manifest, process, worker, suspended, evidence }: AgentMatch<'_>,
    ) {
        let running = Presence::Running { worker: worker.id };
        if !self.agent.as_ref().is_some_and(|agent| agent.is(manifest, process.id)) {
            // The stored screen belongs to the previous program.
            self.screen = None;
            self.admit(Agent::new(now, manifest, Some(process), running, evidence));
        }
        let Some(agent) = &mut self.agent else { return };
        agent.set_presence(now, if suspended { Presence::Suspended { worker: worker.id } } else { running });
        (agent.cwd, agent.project) = (worker.cwd.clone(), worker.project.clone());
        let launch = agent.tracker.manifest.launch.as_ref().zip(worker.cwd.as_ref());
        agent.named_folder = launch.and_then(|(launch, cwd)| launch.named_folder(&worker.argv, cwd));
        agent.launch.read_process(manifest, worker);
        if !Arc::ptr_eq(&agent.tracker.manifest, manifest) {
            agent.tracker.manifest = manifest.clone();
            self.read_screen(now);
        }
    }

    fn set_hidden(&mut self, now: Millis, hidden: Hidden, tree: Option<&ProcessTree>, catalog: &Catalog) {
        let process = hidden.process.as_ref().map(|process| process.id).unwrap_or_default();
        let stays = self
            .agent
            .as_mut()
            .filter(|agent| agent.process == process && agent.worker().is_none() && !agent.is_self_reported());
        match stays.and_then(|agent| Some((catalog.get(agent.name()).ok()?, agent))) {
            Some((manifest, agent)) => agent.tracker.manifest = manifest.clone(),
            None => self.lose_agent(now, tree),
        }
        self.hidden = Some(hidden);
        self.look(now, catalog);
    }

    /// The screen or the title has changed.
    pub(super) fn look(&mut self, now: Millis, catalog: &Catalog) {
        self.read_screen(now);
        let (Some(hidden), Some(screen)) = (&self.hidden, &self.screen) else { return };
        let text_match = identity::by_text(catalog, &hidden.gateway, &self.listing.title, screen);
        if let Some(agent) = &mut self.agent {
            let named = text_match.as_ref().is_some_and(|found| found.manifest.agent == agent.name());
            agent.update_text_match(now, named);
            // An agent that is still in sight, or whose death is unseen, is not displaced by a mention of another.
            if agent.vanishes_at().is_none() && (agent.presence != Presence::Dead || hidden.process.is_none()) {
                return;
            }
        }
        if let Some(text_match) = text_match {
            let presence = if text_match.launched { Presence::Launched } else { Presence::Sighted { lost: None } };
            self.admit(Agent::new(now, text_match.manifest, hidden.process.as_ref(), presence, text_match.evidence));
            self.read_screen(now);
        }
    }

    fn read_screen(&mut self, now: Millis) {
        if let (Some(agent), Some(screen)) = (self.agent.as_mut().filter(|agent| agent.owns_screen()), &self.screen) {
            agent.tracker.look_then(now, &self.listing.title, screen, |regions| agent.launch.read_screen(regions));
            agent.conversation.look(now, &agent.tracker, &self.listing.title, screen);
        }
    }

    pub(super) fn admit(&mut self, mut agent: Agent) {
        let name = self.hand_over_to_woken(&agent);
        self.drop_agent();
        self.notice = None;
        if let Some((marks, known)) = self.remembered.take().and_then(|memory| Some((memory.marks, memory.agent?)))
            && known.process == agent.process
            && known.agent == agent.name()
        {
            agent.tracker.resume(known.state, known.since, known.detail, known.turn);
            known.conversation.into_iter().for_each(|claim| agent.conversation.binding.propose(claim));
            agent.tracker.restored = known.restored;
            (self.marks, self.raised) = (marks, true);
        }
        self.agent = Some(agent);
        self.marks.name = self.marks.name.take().or(name);
        if let Some(carryover) = self.carryover.take() {
            self.carry_over(carryover);
        }
    }

    fn lose_agent(&mut self, now: Millis, tree: Option<&ProcessTree>) {
        let is_there = |agent: &&mut Agent| !matches!(agent.presence, Presence::Dead | Presence::Parked);
        let Some(agent) = self.agent.as_mut().filter(is_there) else { return };
        if let Presence::Reported { job, listed_by } = agent.presence {
            if now < listed_by || tree.is_some_and(|tree| tree.has(job)) {
                return;
            }
            if matches!(agent.tracker.state, Some(State::Done | State::Failed)) {
                agent.presence = Presence::Dead;
                return;
            }
        }
        // An agent that is still alive has only gone to the background or lost its manifest.
        let alive = tree.is_some_and(|tree| tree.processes.iter().any(|process| process.id == agent.process));
        if agent.tracker.is_mid_turn() && !alive {
            agent.set_presence(now, Presence::Dead);
            self.pending = self.need();
        } else {
            self.drop_agent();
        }
    }

    pub(super) fn drop_agent(&mut self) {
        if self.agent.take().is_some() {
            (self.marks, self.pending) = (Marks::default(), None);
        }
    }
}
