//! Tasks as the sidecar lists them: whose they are, and whether they need attention.

use std::path::Path;

use zentry_engine::fact::Need;
use zentry_engine::manifest::Catalog;
use zentry_engine::{checked_name, text};
use zentry_platform::paths;
use zentry_tasks::Exit;
use zentry_wire::plugin::{Row, TaskOf};
use zentry_wire::status::Explanation;
use zentry_wire::{Action, Code, Entry, EntryId, Error, LocalId, Millis, State};

use super::{Effect, view};
use crate::sources::tasks::{Phase, TaskSnapshot};

#[derive(Debug, Default)]
pub struct Tasks {
    /// `None` until the first look.
    known: Option<Vec<TaskSnapshot>>,
    /// The tasks whose present need has been seen.
    dismissed: Vec<TaskSnapshot>,
}

fn has_same_need(one: &TaskSnapshot, other: &TaskSnapshot) -> bool {
    one.id == other.id && need(one) == need(other)
}

impl Tasks {
    /// Returns the alerts that are due. What the first look finds is left to the sidecar that came before.
    pub(super) fn update(&mut self, tasks: Vec<TaskSnapshot>) -> Vec<Effect> {
        let is_news = |task: &&TaskSnapshot| {
            self.known.as_ref().is_some_and(|known| !known.iter().any(|old| has_same_need(old, task)))
        };
        let alert = |task: &TaskSnapshot| Some(Effect::Alert { need: need(task)?.0, entry: entry(task).into() });
        let alerts = tasks.iter().filter(is_news).filter_map(alert).collect();
        self.dismissed.retain(|old| tasks.iter().any(|task| has_same_need(old, task)));
        self.known = Some(tasks);
        alerts
    }

    pub fn are_read(&self) -> bool {
        self.known.is_some()
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        self.known.iter().flatten().map(|task| match self.dismissed.iter().any(|old| old.id == task.id) {
            // A question needs attention until it is answered.
            true => Entry { attention: matches!(task.phase, Phase::Asking { .. }), unseen: false, ..entry(task) },
            false => entry(task),
        })
    }

    /// `None` if the target names no task.
    pub fn find(&self, target: &str) -> Option<Result<Entry, Error>> {
        let target = target.trim();
        target.parse::<EntryId>().ok()?.task()?;
        let missing = || Error::new(Code::TaskNotFound, format!("`{target}` is not listed; see `zentry task ls`"));
        Some(self.entries().find(|entry| entry.target == target).ok_or_else(missing))
    }

    /// Tasks of different projects may share a name.
    pub fn named(&self, name: &str) -> Option<Result<Entry, Error>> {
        let wanted = name.trim().to_lowercase();
        let has_it = |entry: &Entry| entry.name.as_ref().is_some_and(|name| name.to_lowercase() == wanted);
        let mut named: Vec<Entry> = self.entries().filter(has_it).collect();
        if named.len() > 1 {
            let targets = named.iter().map(|entry| entry.target.as_str()).collect::<Vec<_>>().join(", ");
            let message = format!("`{wanted}` names several tasks; use one of {targets}");
            return Some(Err(Error::new(Code::TargetAmbiguous, message)));
        }
        named.pop().map(Ok)
    }

    fn get(&self, id: &str) -> Option<&TaskSnapshot> {
        self.known.iter().flatten().find(|task| task.id == id)
    }

    pub(super) fn dismiss(&mut self, id: &str) {
        self.dismissed.extend(self.get(id).cloned());
    }

    pub(super) fn act(&mut self, id: &str, action: &Action) -> Result<Option<Effect>, Error> {
        if let Action::Rename { name } = action {
            let name = Some(checked_name(name)?).filter(|name| !name.is_empty());
            self.known.iter_mut().flatten().filter(|task| task.id == id).for_each(|task| task.name.clone_from(&name));
            return Ok(None);
        }
        if *action != Action::MarkRead {
            return Err(Error::new(Code::BadRequest, "a task can only be named or marked read"));
        }
        self.dismiss(id);
        let has_ended = self.get(id).is_some_and(|task| matches!(task.phase, Phase::Over { .. }));
        Ok(has_ended.then(|| Effect::UnlistTask(id.into())))
    }

    /// `tasks` are from [`Self::entries`]. `group` gives an agent's project.
    pub fn rows(
        &self,
        tasks: &[Entry],
        panes: &[Entry],
        catalog: &Catalog,
        group: impl Fn(&Entry) -> Option<String>,
    ) -> Vec<Row> {
        let row = |(task, entry): (&TaskSnapshot, &Entry)| {
            let owner = owner(task, panes, catalog);
            let folder = || text::file_name(&paths::short(Path::new(&task.cwd))).to_owned();
            let of = TaskOf { owner: owner.map(|owner| owner.id.to_string()), started: Some(task.started) };
            Row { task: Some(of), ..view::row(entry, owner.and_then(&group).unwrap_or_else(folder)) }
        };
        self.known.iter().flatten().zip(tasks).map(row).collect()
    }
}

fn need(task: &TaskSnapshot) -> Option<(Need, Millis)> {
    match task.phase {
        Phase::Live { bell } => Some((Need::Bell, bell?)),
        Phase::Asking { since, .. } => Some((Need::Blocked, since)),
        Phase::Over { at, .. } => Some((Need::Exit, at)),
    }
}

fn entry(task: &TaskSnapshot) -> Entry {
    let (state, detail, exit) = match task.phase {
        Phase::Live { bell } => (State::Running, bell.map(|_| "bell".into()), None),
        Phase::Asking { ref question, .. } => (State::Blocked, Some(question.clone()), None),
        Phase::Over { exit, .. } => {
            let how = match exit {
                Some(Exit::Code(code)) => format!("exit {code}"),
                Some(Exit::Signal(signal)) => format!("signal {signal}"),
                None => "lost".into(),
            };
            (State::Exited, Some(how), exit)
        }
    };
    let id = EntryId::from(LocalId::Task(task.id.clone()));
    Entry {
        target: id.to_string(),
        id,
        name: task.name.clone(),
        command: Some(task.command.clone()),
        cwd: Some(task.cwd.clone()),
        state: Some(state),
        since: Some(need(task).map_or(task.started, |(_, since)| since)),
        detail,
        attention: need(task).is_some(),
        unseen: need(task).is_some(),
        exit_code: exit.map(Exit::status),
        ..Entry::default()
    }
}

/// A task's state comes from its holder, not from rules.
pub fn explain(entry: Entry) -> Explanation {
    let basis = match (entry.state, entry.exit_code) {
        (Some(State::Blocked), _) => "it has printed nothing since a line that asks something",
        (Some(State::Exited), Some(_)) => "the process that held it recorded its exit",
        (Some(State::Exited), None) => "the process that held it died, so how it ended is not known",
        _ => "the process that holds it is alive, and has recorded no exit",
    };
    Explanation {
        identity: "a task".into(),
        basis: Some(basis.into()),
        rule: None,
        matched: entry.detail.clone().filter(|_| entry.state == Some(State::Blocked)),
        title: entry.command.clone().unwrap_or_default(),
        witnesses: Vec::new(),
        binding_evidence: None,
        entry,
    }
}

/// An agent that names its thread may run tools in a daemon that its other panes share, so ancestry proves nothing.
fn owner<'a>(task: &TaskSnapshot, entries: &'a [Entry], catalog: &Catalog) -> Option<&'a Entry> {
    if task.thread.is_some() {
        return entries.iter().find(|entry| entry.conversation == task.thread);
    }
    let agent_with = |pid: &u32| entries.iter().find(|entry| entry.agent.is_some() && entry.pid == Some(*pid));
    let nearest = task.ancestors.iter().find_map(agent_with)?;
    let habits = catalog.get(nearest.agent.as_ref()?).ok()?.tasks.as_ref();
    habits.is_none_or(|habits| habits.thread_env.is_none()).then_some(nearest)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn task(ancestors: &[u32], thread: Option<&str>) -> TaskSnapshot {
        TaskSnapshot {
            id: "abcdef".into(),
            name: None,
            command: "make".into(),
            cwd: "/".into(),
            started: 0,
            phase: Phase::Live { bell: None },
            ancestors: ancestors.into(),
            thread: thread.map(Into::into),
        }
    }

    #[test]
    fn under_a_shared_daemon_only_the_thread_names_the_owner() {
        let agent = |(pid, agent, thread): (u32, &str, &str)| Entry {
            pid: Some(pid),
            agent: Some(agent.into()),
            conversation: Some(thread.into()),
            ..Entry::default()
        };
        let (entries, catalog) =
            ([(1, "codex", "a"), (2, "codex", "b"), (3, "claude", "c")].map(agent), Catalog::built_in());
        let owner_pid = |task| owner(&task, &entries, &catalog).and_then(|entry| entry.pid);
        assert_eq!(owner_pid(task(&[9, 1], Some("b"))), Some(2));
        assert_eq!(owner_pid(task(&[9, 1], Some("unbound"))), None);
        assert_eq!(owner_pid(task(&[9, 1], None)), None);
        assert_eq!(owner_pid(task(&[9, 3], None)), Some(3));
    }

    #[test]
    fn a_bell_that_was_seen_does_not_hide_the_exit() {
        let rung = TaskSnapshot { phase: Phase::Live { bell: Some(3) }, ..task(&[], None) };
        let over = TaskSnapshot { phase: Phase::Over { at: 5, exit: None }, ..task(&[], None) };
        let mut tasks = Tasks::default();
        tasks.update(vec![rung.clone()]);
        tasks.dismiss("abcdef");
        let attention = [rung, over].map(|seen| {
            tasks.update(vec![seen]);
            tasks.entries().any(|entry| entry.attention)
        });
        assert_eq!(attention, [false, true]);
    }

    #[test]
    fn an_exit_alerts_once_and_not_again_after_a_restart() {
        let over = TaskSnapshot { phase: Phase::Over { at: 5, exit: Some(Exit::Code(1)) }, ..task(&[], None) };
        let mut tasks = Tasks::default();
        let counts = [task(&[], None), over.clone(), over.clone()].map(|seen| tasks.update(vec![seen]).len());
        assert_eq!(counts, [0, 1, 0]);
        assert_eq!(Tasks::default().update(vec![over]), []);
    }
}
