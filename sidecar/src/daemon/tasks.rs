//! Tasks as the sidebar shows them: whose they are, and whether they need attention.

use zentry_engine::fact::Need;
use zentry_engine::manifest::Catalog;
use zentry_tasks::{Exit, Task};
use zentry_wire::plugin::{Order, Row, TaskOf};
use zentry_wire::{Entry, Millis, State};

use crate::paths;
use crate::sources::tasks::{Phase, Sighting};

/// Starts the id of a task's row.
const PREFIX: &str = "task:";

/// `None` until the first look.
#[derive(Debug, Default)]
pub struct Tasks(Option<Vec<Sighting>>);

impl Tasks {
    /// Returns the alerts that are due. What the first look finds is left to the sidecar that came before.
    pub fn update(&mut self, sightings: Vec<Sighting>) -> Vec<(Need, Entry)> {
        let is_news = |task: &&Sighting| {
            let is_same = |old: &Sighting| old.id == task.id && need(old) == need(task);
            self.0.as_ref().is_some_and(|known| !known.iter().any(is_same))
        };
        let alerts = sightings.iter().filter(is_news).filter_map(|task| Some((need(task)?.0, entry(task)))).collect();
        self.0 = Some(sightings);
        alerts
    }

    pub fn rows(&self, entries: &[Entry], catalog: &Catalog) -> Vec<Row> {
        let row = |task: &Sighting| {
            let Entry { id, state, since, detail, attention, exit_code, .. } = entry(task);
            let owner = owner(task, entries, catalog).map(|owner| owner.id.clone());
            let (label, task) = (task.command.clone(), Some(TaskOf { owner }));
            Row { id, label, state, since, detail, attention, unseen: attention, exit_code, task, ..Row::default() }
        };
        self.0.iter().flatten().map(row).collect()
    }
}

pub fn id_of(task: &Task) -> String {
    format!("{PREFIX}{}", task.record.id)
}

/// Among the tasks that run, or have ended unseen.
pub fn find(target: &str) -> Option<Task> {
    crate::sources::tasks::index().get(target.trim().strip_prefix(PREFIX)?)
}

/// What a click on this row leads to, if it is a task's.
pub fn attach_order(row: &str) -> Option<Order> {
    let id = row.strip_prefix(PREFIX)?;
    // The link, since this process's own binary may have been replaced.
    let binary = paths::data_dir().join("zentry").to_string_lossy().into_owned();
    let title = format!("task {id} · {} detaches", zentry_tasks::DETACH_KEY);
    Some(Order::Float { title, argv: vec![binary, "task".into(), "attach".into(), id.into()] })
}

fn need(task: &Sighting) -> Option<(Need, Millis)> {
    match task.phase {
        Phase::Live { bell, .. } => Some((Need::Bell, bell?)),
        Phase::Over { at, .. } => Some((Need::Exit, at)),
    }
}

fn entry(task: &Sighting) -> Entry {
    let (state, detail, exit) = match task.phase {
        Phase::Live { quiet, bell } => {
            (if quiet { State::Idle } else { State::Running }, bell.map(|_| "bell".into()), None)
        }
        Phase::Over { exit, .. } => {
            let how = match exit {
                Some(Exit::Code(code)) => format!("exit {code}"),
                Some(Exit::Signal(signal)) => format!("signal {signal}"),
                None => "lost".into(),
            };
            (State::Exited, Some(how), exit)
        }
    };
    Entry {
        id: format!("{PREFIX}{}", task.id),
        target: format!("{PREFIX}{}", task.id),
        command: Some(task.command.clone()),
        cwd: Some(task.cwd.clone()),
        state: Some(state),
        since: Some(task.started),
        detail,
        attention: need(task).is_some(),
        unseen: need(task).is_some(),
        exit_code: exit.map(Exit::status),
        ..Entry::default()
    }
}

/// An agent that names its thread may run tools in a daemon that its other panes share, so ancestry proves nothing.
fn owner<'a>(task: &Sighting, entries: &'a [Entry], catalog: &Catalog) -> Option<&'a Entry> {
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

    fn task(ancestors: &[u32], thread: Option<&str>) -> Sighting {
        Sighting {
            id: "abcdef".into(),
            command: "make".into(),
            cwd: "/".into(),
            started: 0,
            phase: Phase::Live { quiet: false, bell: None },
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
    fn an_exit_alerts_once_and_not_again_after_a_restart() {
        let over = Sighting { phase: Phase::Over { at: 5, exit: Some(Exit::Code(1)) }, ..task(&[], None) };
        let mut tasks = Tasks::default();
        let counts = [task(&[], None), over.clone(), over.clone()].map(|seen| tasks.update(vec![seen]).len());
        assert_eq!(counts, [0, 1, 0]);
        assert_eq!(Tasks::default().update(vec![over]), []);
    }
}
