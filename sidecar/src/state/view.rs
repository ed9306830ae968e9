//! What the sidecar shows, in the forms that its readers take.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use zentry_engine::launch::ShownModes;
use zentry_engine::text;
use zentry_engine::work::AgentWork;
use zentry_host::Board;
use zentry_platform::paths;
use zentry_wire::plugin::{Gauge, Row, Settings, TaskOf};
use zentry_wire::{Entry, EntryId, Snapshot};

use super::State;
use super::mirror::{Mirror, Mirrors};

#[derive(Debug, Default, PartialEq)]
pub struct View {
    /// Every pane.
    pub entries: Vec<Entry>,
    /// `None` until they have been read.
    pub tasks: Option<Vec<Entry>>,
    /// Agents' background sessions that no pane has.
    pub jobs: Vec<Entry>,
    pub remotes: Mirrors,
    /// The agents whose checkouts are to be followed.
    pub work: Vec<AgentWork>,
    /// This machine's rows are the listed panes, then the tasks, then the background sessions.
    pub board: Arc<Board>,
    /// Not shown, but a change must wake the task that saves the roster.
    modes: Vec<ShownModes>,
}

impl View {
    pub(super) fn of(state: &State) -> Self {
        let State { engine, preferences, .. } = state;
        let entries: Vec<Entry> = engine.entries().into_iter().map(|entry| state.decorate(entry)).collect();
        let tasks: Vec<Entry> = state.tasks.entries().map(|task| state.decorate(task)).collect();
        let (jobs, remotes): (Vec<Entry>, _) =
            (engine.jobs().map(|job| state.decorate(job)).collect(), state.remotes.mirrors());
        let listed = || entries.iter().filter(|entry| entry.is_listed());
        let projects: BTreeSet<&str> = listed().filter_map(|entry| entry.project.as_deref()).collect();
        let group = |entry: &Entry| entry.project.as_deref().map(|project| project_label(project, &projects));
        let pane_rows = listed().map(|entry| pane_row(state, entry, group(entry).unwrap_or_default()));
        let task_rows = state.tasks.rows(&tasks, &entries, engine.catalog(), group);
        let rows = pane_rows.chain(task_rows).chain(jobs.iter().map(job_row)).map(Arc::new).collect();
        let board = Board {
            machines: [Arc::new(rows)].into_iter().chain(remotes.iter().map(|mirror| mirror.rows.clone())).collect(),
            warnings: warnings(state).chain(remotes.iter().filter_map(Mirror::warning)).collect(),
            returning: state.launches.waiting().map(|record| record.session.clone()).collect(),
            meters: state.quota.meters(),
            keys: preferences.free_keys.clone(),
            settings: Settings {
                integrations: state.installed.integrations.clone(),
                has_notifier: state.installed.has_notifier,
                ..preferences.config.settings()
            },
        };
        let modes = entries.iter().filter_map(|entry| Some(engine.observed_launch(entry.id.pane()?)?.modes.clone()));
        let (modes, tasks) = (modes.collect(), state.tasks.are_read().then_some(tasks));
        let followed = entries.iter().chain(&jobs).filter(|_| preferences.config.git.watch);
        let work = followed.filter_map(|entry| engine.work(entry)).collect();
        Self { entries, tasks, jobs, remotes, work, board: Arc::new(board), modes }
    }

    pub fn pane(&self, id: &EntryId) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.id == *id)
    }

    /// This machine's rows, each with its entry.
    pub fn listed(&self) -> impl Iterator<Item = (&Entry, &Row)> {
        let panes = self.entries.iter().filter(|entry| entry.is_listed());
        panes.chain(self.tasks.iter().flatten()).chain(&self.jobs).zip(self.board.rows().map(Arc::as_ref))
    }

    /// What is listed, or with `all` every pane of this machine too, or `only` the entry with that id.
    pub fn chosen(&self, only: Option<&EntryId>, all: bool) -> impl Iterator<Item = &Entry> {
        let panes = self.entries.iter().filter(move |entry| all || only.is_some() || entry.is_listed());
        let everything = panes.chain(&self.jobs).chain(self.tasks.iter().flatten()).chain(self.remotes.entries());
        everything.filter(move |entry| only.is_none_or(|id| entry.id == *id))
    }

    pub fn snapshot(&self, only: Option<&EntryId>, all: bool) -> Snapshot {
        let (tasks, agents) = self.chosen(only, all).cloned().partition(Entry::is_task);
        Snapshot { agents, tasks, warnings: self.board.warnings.clone() }
    }
}

fn warnings(state: &State) -> impl Iterator<Item = String> {
    let of_sessions = state.sessions.values().flat_map(|session| &session.warnings);
    let others: BTreeSet<&String> = of_sessions.chain(state.warnings.values().flatten()).collect();
    let skipped = state.engine.catalog().faults.iter().map(|fault| format!("skipped {fault}"));
    let hidden = state.preferences.config.presets.iter().filter(|it| state.engine.catalog().get(&it.name).is_ok());
    let hidden = hidden.map(|it| format!("the preset `{}` has an agent's name, and is ignored; rename it", it.name));
    // Until a session has been read, every agent would seem to have gone.
    let unsent = state.queue.warning(&state.engine).filter(|_| !state.sessions.is_empty());
    state.preferences.warnings.iter().chain(others).cloned().chain(skipped).chain(hidden).chain(unsent)
}

fn pane_row(state: &State, entry: &Entry, group: String) -> Row {
    let Some(record) = state.launches.record_of(entry) else { return row(entry, group) };
    let launch = state.engine.catalog().get(&record.agent).ok().and_then(|manifest| manifest.launch.as_ref());
    let forkable = launch.is_some_and(|launch| launch.can_fork())
        && entry.conversation.is_some()
        && record.prompted
        && !entry.parked;
    Row { forkable, parent: record.parent.as_ref().map(|parent| parent.label.clone()), ..row(entry, group) }
}

pub fn row(entry: &Entry, group: String) -> Row {
    let label = entry.agent.as_ref().or(entry.command.as_ref()).cloned();
    let at = entry.location().cloned().unwrap_or_default();
    Row {
        id: entry.id.to_string(),
        group,
        session: at.session,
        tab: at.tab,
        pane: entry.pane(),
        label: label.unwrap_or(at.tab_name),
        agent: entry.agent.is_some() && entry.pane().is_some(),
        name: entry.name.clone(),
        topic: entry.topic.clone(),
        state: entry.state,
        since: entry.since,
        detail: entry.detail.clone(),
        answer: entry.answer_start.clone(),
        attention: entry.attention,
        unseen: entry.unseen,
        snoozed: entry.snoozed_until.is_some(),
        parked: entry.parked,
        exit_code: entry.exit_code,
        usage: gauge(entry),
        git: super::git::row(entry),
        controller: entry.controller.clone(),
        limit: entry.limit,
        continue_at_reset: entry.continue_at_reset,
        queued: entry.queued,
        queue_paused: entry.queue_paused.clone(),
        ..Row::default()
    }
}

/// Drawn as a task is, since it has no pane either.
fn job_row(entry: &Entry) -> Row {
    let group = entry.project.as_deref().map(|project| text::file_name(project).to_owned());
    let row = row(entry, group.unwrap_or_default());
    let label = entry.topic.as_ref().map_or_else(|| row.label.clone(), |topic| format!("{} {topic}", row.label));
    Row { label, topic: None, task: Some(TaskOf { owner: None, started: None }), ..row }
}

fn gauge(Entry { agent, usage, activity, .. }: &Entry) -> Gauge {
    // The row names the agent already.
    let short = |model: &str| {
        agent.as_ref().and_then(|agent| model.strip_prefix(agent)?.strip_prefix('-')).unwrap_or(model).to_owned()
    };
    let percent = usage.context_percent.map(|percent| percent.round().clamp(0.0, 100.0) as u8);
    Gauge {
        model: usage.model.as_deref().map(short),
        percent,
        tokens: usage.context_tokens.filter(|_| percent.is_none()),
        subagents: usage.subagents.iter().flatten().filter(|subagent| !subagent.done).count() as u32,
        shells: activity.background_shells.unwrap_or(0),
    }
}

/// The folder's name, with as many parents as it takes to tell it from the other projects.
fn project_label(project: &str, projects: &BTreeSet<&str>) -> String {
    let short = paths::short(Path::new(project));
    let mut tails = short.rmatch_indices('/').map(|(at, _)| &short[at + 1..]).filter(|tail| !tail.is_empty());
    let unique = tails.find(|tail| projects.iter().all(|other| *other == project || !Path::new(other).ends_with(tail)));
    unique.unwrap_or(&short).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn projects_of_one_name_are_told_apart() {
        let projects = BTreeSet::from(["/", "/srv/a/api", "/srv/b/api", "/srv/shop"]);
        let labels: Vec<String> = projects.iter().map(|project| project_label(project, &projects)).collect();
        assert_eq!(labels, ["/", "a/api", "b/api", "shop"]);
    }
}
