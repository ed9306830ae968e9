//! Tasks as the sidecar lists them: whose they are, and whether they need attention.

use std::path::Path;

use zentry_engine::fact::Need;
use zentry_engine::manifest::Catalog;
use zentry_engine::text;
use zentry_platform::paths;
use zentry_tasks::{Exit, Task};
use zentry_wire::plugin::{PluginCommand, Row, TaskOf};
use zentry_wire::status::Screen;
use zentry_wire::{Action, Code, Entry, Error, Millis, State, UNKNOWN};

use super::view;
use crate::sources::tasks::{Phase, TaskSnapshot, index};

/// Starts the id of a task's entry.
const PREFIX: &str = "task:";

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
    pub fn update(&mut self, sightings: Vec<TaskSnapshot>) -> Vec<(Need, Entry)> {
        let is_news = |task: &&TaskSnapshot| {
            self.known.as_ref().is_some_and(|known| !known.iter().any(|old| has_same_need(old, task)))
        };
        let alerts = sightings.iter().filter(is_news).filter_map(|task| Some((need(task)?.0, entry(task)))).collect();
        self.dismissed.retain(|old| sightings.iter().any(|task| has_same_need(old, task)));
        self.known = Some(sightings);
        alerts
    }

    pub fn are_read(&self) -> bool {
        self.known.is_some()
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        self.known.iter().flatten().map(|task| match self.dismissed.iter().any(|old| old.id == task.id) {
            true => Entry { attention: false, unseen: false, ..entry(task) },
            false => entry(task),
        })
    }

    /// `None` if the target names no task.
    pub fn find(&self, target: &str) -> Option<Result<Entry, Error>> {
        let target = target.trim();
        id_in(target)?;
        let missing = || Error::new(Code::TaskNotFound, format!("`{target}` is not listed; see `zentry task ls`"));
        Some(self.entries().find(|entry| entry.target == target).ok_or_else(missing))
    }

    fn sighting(&self, id: &str) -> Option<&TaskSnapshot> {
        self.known.iter().flatten().find(|task| Some(&*task.id) == id_in(id))
    }

    pub fn dismiss(&mut self, id: &str) {
        self.dismissed.extend(self.sighting(id).cloned());
    }

    /// One that has ended leaves the list, and keeps its result for `task resume`.
    pub fn act(&mut self, id: &str, action: &Action) -> Result<(), Error> {
        if *action != Action::MarkRead {
            return Err(Error::new(Code::BadRequest, "a task can only be marked read"));
        }
        if let Some(TaskSnapshot { id, phase: Phase::Over { .. }, .. }) = self.sighting(id) {
            index().remove(id);
        }
        self.dismiss(id);
        Ok(())
    }

    /// In the order of [`Self::entries`]. `group` gives an agent's project.
    pub fn rows(&self, panes: &[Entry], catalog: &Catalog, group: impl Fn(&Entry) -> Option<String>) -> Vec<Row> {
        let row = |(task, entry): (&TaskSnapshot, Entry)| {
            let owner = owner(task, panes, catalog);
            let folder = || text::file_name(&paths::short(Path::new(&task.cwd))).to_owned();
            let of = TaskOf { owner: owner.map(|owner| owner.id.to_string()), started: Some(task.started) };
            Row { task: Some(of), ..view::row(&entry, owner.and_then(&group).unwrap_or_else(folder)) }
        };
        self.known.iter().flatten().zip(self.entries()).map(row).collect()
    }
}

/// The task's own id, if this is the id of a task's entry. A session may be called `task` too.
pub fn id_in(entry: &str) -> Option<&str> {
    let is_id = |id: &&str| id.len() == 6 && id.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
    entry.strip_prefix(PREFIX).filter(is_id)
}

/// The link to it, since this process's own may have been replaced.
pub fn own_binary() -> String {
    zentry_zellij::assets::binary_link().to_string_lossy().into_owned()
}

pub fn id_of(task: &Task) -> String {
    format!("{PREFIX}{}", task.record.id)
}

/// Among the tasks that run, or have ended unseen.
pub fn find(target: &str) -> Option<Task> {
    index().get(id_in(target.trim())?)
}

/// Touches no project's disk.
pub fn is_listed(target: &str) -> bool {
    id_in(target.trim()).is_some_and(|id| index().folder_of(id).is_some())
}

/// What a click on this row leads to, if it is a task's.
pub fn attach_order(row: &str) -> Option<PluginCommand> {
    let id = id_in(row)?;
    let title = format!("task {id} · {} detaches", zentry_tasks::DETACH_KEY);
    Some(PluginCommand::Float { title, argv: vec![own_binary(), "task".into(), "attach".into(), id.into()] })
}

/// Empty if the task has gone.
pub async fn screen(entry: &Entry) -> Screen {
    let id = entry.id.to_string();
    let read = move || Some(index().get(id_in(&id)?)?.screen().text);
    let shown = tokio::task::spawn_blocking(read).await.ok().flatten().unwrap_or_default();
    Screen { title: entry.command.clone().unwrap_or_default(), text: text::screen(&shown) }
}

pub fn details(task: &Entry) -> Vec<(String, String)> {
    let folder = task.cwd.as_deref().map(|cwd| paths::short(Path::new(cwd)));
    let known = [("target", Some(task.target.clone())), ("folder", folder), ("command", task.command.clone())];
    known.map(|(label, value)| (label.into(), value.unwrap_or_else(|| UNKNOWN.into()))).into()
}

fn need(task: &TaskSnapshot) -> Option<(Need, Millis)> {
    match task.phase {
        Phase::Live { bell, .. } => Some((Need::Bell, bell?)),
        Phase::Over { at, .. } => Some((Need::Exit, at)),
    }
}

fn entry(task: &TaskSnapshot) -> Entry {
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
        id: zentry_wire::LocalId::Task(task.id.clone()).into(),
        target: format!("{PREFIX}{}", task.id),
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
    fn a_bell_that_was_seen_does_not_hide_the_exit() {
        let rung = TaskSnapshot { phase: Phase::Live { quiet: false, bell: Some(3) }, ..task(&[], None) };
        let over = TaskSnapshot { phase: Phase::Over { at: 5, exit: None }, ..task(&[], None) };
        let mut tasks = Tasks::default();
        tasks.update(vec![rung.clone()]);
        tasks.dismiss("task:abcdef");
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
