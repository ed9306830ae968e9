//! Conversations that run in an agent's background processes, with no pane of their own.

use std::collections::BTreeMap;

use zentry_wire::status::Certainty;
use zentry_wire::{Action, Code, Entry, Error, Kind, LocalId, State};

use crate::fact::{Effect, Need};
use crate::manifest::Verdict;
use crate::witness::StateReport;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Job {
    pub id: String,
    pub agent: String,
    pub pid: u32,
    pub conversation: Option<String>,
    pub topic: Option<String>,
    pub cwd: Option<String>,
    pub project: Option<String>,
    pub state_report: Option<StateReport>,
    /// Some terminal shows it.
    pub is_watched: bool,
    /// The command that shows it in a terminal.
    pub attach: Vec<String>,
}

impl Job {
    fn state(&self) -> Option<State> {
        Some(match self.state_report.as_ref()?.verdict {
            Verdict::Blocked => State::Blocked,
            Verdict::Working => State::Working,
            Verdict::Failed => State::Failed,
            // A status file does not tell how a turn ended.
            Verdict::Idle | Verdict::Interrupted => State::Idle,
            Verdict::Hold => return None,
        })
    }
}

#[derive(Debug)]
struct Listed {
    job: Job,
    /// It has asked something or ended a turn, and nobody has looked since.
    unseen: bool,
    pending: Option<Need>,
}

impl Listed {
    fn entry(&self) -> Entry {
        let Self { job, unseen, .. } = self;
        let (id, state) = (LocalId::Job(job.id.clone()), job.state());
        let ended = (*unseen && state == Some(State::Idle)).then(|| "turn ended".to_owned());
        Entry {
            target: id.to_string(),
            id: id.into(),
            agent: Some(job.agent.clone()),
            topic: job.topic.clone(),
            state,
            since: job.state_report.as_ref().map(|report| report.at),
            detail: ended.or_else(|| job.state_report.as_ref()?.detail.clone()),
            attention: *unseen || state == Some(State::Blocked),
            unseen: *unseen,
            pid: Some(job.pid),
            cwd: job.cwd.clone(),
            project: job.project.clone(),
            conversation: job.conversation.clone(),
            binding: job.conversation.as_ref().map(|_| Certainty::Exact),
            kind: Kind::Job { attach: job.attach.clone() },
            ..Entry::default()
        }
    }
}

/// By the agent's home.
#[derive(Debug, Default)]
pub struct Jobs(BTreeMap<String, Vec<Listed>>);

impl Jobs {
    /// The first update raises no alerts, because the previous sidecar announced those.
    pub fn update(&mut self, home: String, jobs: Vec<Job>) {
        let before = self.0.remove(&home);
        let list = |job: Job| {
            let old = before.iter().flatten().find(|old| old.job.id == job.id);
            let (was, state) = (old.and_then(|old| old.job.state()), job.state());
            let pending = match (was, state) {
                _ if was == state || before.is_none() || job.is_watched => None,
                (_, Some(State::Blocked)) => Some(Need::Blocked),
                (_, Some(State::Failed)) => Some(Need::Failed),
                (Some(State::Working), Some(State::Idle)) => Some(Need::Done),
                _ => None,
            };
            let unseen = !job.is_watched && was == state && old.is_some_and(|old| old.unseen);
            Listed { job, unseen, pending }
        };
        self.0.insert(home, jobs.into_iter().map(list).collect());
    }

    /// Skips a job whose conversation is in a pane, because the pane raises that alert.
    pub fn alerts(&mut self, is_in_pane: impl Fn(&str) -> bool) -> Vec<Effect> {
        let announce = |listed: &mut Listed| {
            let need =
                listed.pending.take().filter(|_| !listed.job.conversation.as_deref().is_some_and(&is_in_pane))?;
            listed.unseen = true;
            Some(Effect::Alert { need, entry: Box::new(listed.entry()) })
        };
        self.0.values_mut().flatten().filter_map(announce).collect()
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        self.0.values().flatten().map(Listed::entry)
    }

    /// `None` if the id is no job's.
    pub fn act(&mut self, id: &str, action: &Action) -> Option<Result<(), Error>> {
        let listed = self.0.values_mut().flatten().find(|listed| listed.job.id == id)?;
        if *action != Action::MarkRead {
            return Some(Err(Error::new(Code::BadRequest, "a background session can only be marked read")));
        }
        listed.unseen = false;
        Some(Ok(()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The alerts, and whether it then needs attention.
    fn tell(jobs: &mut Jobs, verdict: Verdict, is_in_pane: bool) -> (usize, bool) {
        let state_report = Some(StateReport { verdict, at: 1, detail: None });
        let job = Job { id: "a".into(), conversation: Some("c".into()), state_report, ..Job::default() };
        jobs.update("home".into(), vec![job]);
        (jobs.alerts(|_| is_in_pane).len(), jobs.entries().any(|entry| entry.attention))
    }

    #[test]
    fn a_question_and_a_turns_end_each_alert_once_and_not_again_after_a_restart() {
        let mut jobs = Jobs::default();
        let told =
            [Verdict::Working, Verdict::Blocked, Verdict::Blocked, Verdict::Working, Verdict::Idle, Verdict::Idle]
                .map(|verdict| tell(&mut jobs, verdict, false));
        assert_eq!(told, [(0, false), (1, true), (0, true), (0, false), (1, true), (0, true)]);
        jobs.act("a", &Action::MarkRead).unwrap().unwrap();
        assert_eq!(tell(&mut jobs, Verdict::Idle, false), (0, false));
        assert_eq!(tell(&mut Jobs::default(), Verdict::Blocked, false), (0, true));
    }

    #[test]
    fn one_that_a_pane_has_is_left_to_that_pane() {
        let mut jobs = Jobs::default();
        assert_eq!([Verdict::Working, Verdict::Idle].map(|verdict| tell(&mut jobs, verdict, true)), [(0, false); 2]);
    }
}
