//! What the sidecar shows, in the forms that its readers take.

use std::collections::BTreeSet;
use std::path::Path;

use unicode_width::UnicodeWidthChar;
use zentry_engine::launch::ShownModes;
use zentry_engine::text;
use zentry_wire::plugin::{Binding, Gauge, Preview, Row, Settings, TaskOf};

use zentry_platform::paths;
use zentry_wire::{Entry, Snapshot};

use super::core::Core;
use super::details::details;
use super::remote::Mirrors;

#[derive(Debug, Default, PartialEq)]
pub struct View {
    /// Every pane.
    pub entries: Vec<Entry>,
    /// `None` until they have been read.
    pub tasks: Option<Vec<Entry>>,
    /// Agents' background sessions that no pane has.
    pub jobs: Vec<Entry>,
    /// The listed panes, then the tasks, then the background sessions.
    pub rows: Vec<Row>,
    pub remotes: Mirrors,
    pub warnings: Vec<String>,
    /// The session of each agent that waits to be restored.
    pub returning: Vec<String>,
    /// Not shown, but a change must wake the task that saves the roster.
    pub modes: Vec<ShownModes>,
    /// The keys to bind: those that the user's Zellij configuration leaves free.
    pub keys: Vec<Binding>,
    pub settings: Settings,
}

impl View {
    pub fn of(core: &Core) -> Self {
        let entries: Vec<Entry> = core.engine.entries().into_iter().map(|entry| core.with_controller(entry)).collect();
        let listed = || entries.iter().filter(|entry| entry.is_listed());
        let projects: BTreeSet<&str> = listed().filter_map(|entry| entry.project.as_deref()).collect();
        let group = |entry: &Entry| entry.project.as_deref().map(|project| project_label(project, &projects));
        let pane_row = |entry| core.with_lineage(entry, row(entry, group(entry).unwrap_or_default()));
        let task_rows = core.tasks.rows(&entries, core.engine.catalog(), group).into_iter();
        let task_rows = task_rows.map(|row| Row { controller: core.control.controller(&row.id, None), ..row });
        let jobs: Vec<Entry> = core.engine.jobs().collect();
        let rows = listed().map(pane_row).chain(task_rows).chain(jobs.iter().map(job_row)).collect();
        let skipped = core.engine.catalog().faults.iter().map(|fault| format!("skipped {fault}"));
        let of_sessions = core.sessions.values().flat_map(|session| &session.warnings);
        let others: BTreeSet<&String> =
            of_sessions.chain(core.warnings.values().flatten()).chain(&core.launches.warning).collect();
        let warnings = core
            .preferences
            .warnings
            .iter()
            .chain(others)
            .cloned()
            .chain(skipped)
            .chain(core.remotes.warnings())
            .collect();
        let seen = |entry: &Entry| core.engine.observed_launch(entry.id.pane()?);
        Self {
            modes: entries.iter().filter_map(seen).map(|seen| seen.modes.clone()).collect(),
            entries,
            tasks: core.tasks.are_read().then(|| core.tasks.entries().map(|task| core.with_controller(task)).collect()),
            jobs,
            rows,
            remotes: core.remotes.mirrors(),
            warnings,
            returning: core.launches.returning(),
            keys: core.preferences.free_keys.clone(),
            settings: Settings { integrations: core.integrations.clone(), ..core.preferences.config.settings() },
        }
    }

    /// This machine's rows, each with its entry.
    pub fn listed(&self) -> impl Iterator<Item = (&Entry, &Row)> {
        self.entries
            .iter()
            .filter(|entry| entry.is_listed())
            .chain(self.tasks.iter().flatten())
            .chain(&self.jobs)
            .zip(&self.rows)
    }

    /// What is listed, or with `all` every pane of this machine too, or `only` the entry with that id.
    pub fn chosen(&self, only: Option<&str>, all: bool) -> impl Iterator<Item = &Entry> {
        let panes = self.entries.iter().filter(move |entry| all || only.is_some() || entry.is_listed());
        let everything = panes.chain(&self.jobs).chain(self.tasks.iter().flatten()).chain(self.remotes.entries());
        everything.filter(move |entry| only.is_none_or(|id| entry.id.to_string() == id))
    }

    pub fn snapshot(&self, only: Option<&str>, all: bool) -> Snapshot {
        let (tasks, agents) = self.chosen(only, all).cloned().partition(Entry::is_task);
        Snapshot { agents, tasks, warnings: self.warnings.clone() }
    }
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
        name: entry.name.clone(),
        topic: entry.topic.clone(),
        state: entry.state,
        since: entry.since,
        detail: entry.detail.clone(),
        attention: entry.attention,
        unseen: entry.unseen,
        snoozed: entry.snoozed_until.is_some(),
        exit_code: entry.exit_code,
        usage: gauge(entry),
        controller: entry.controller.clone(),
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
        note: activity.usage_note.clone().filter(|_| usage.model.is_none()),
    }
}

/// The folder's name, with as many parents as it takes to tell it from the other projects.
fn project_label(project: &str, projects: &BTreeSet<&str>) -> String {
    let short = paths::short(Path::new(project));
    let mut tails = short.rmatch_indices('/').map(|(at, _)| &short[at + 1..]).filter(|tail| !tail.is_empty());
    let unique = tails.find(|tail| projects.iter().all(|other| *other == project || !Path::new(other).ends_with(tail)));
    unique.unwrap_or(&short).to_owned()
}

/// The end of a screen, without runs of blank lines, cut to the switcher's size.
pub fn preview(entry: &Entry, screen: &str, lines: usize, columns: usize) -> Preview {
    let screen = text::screen(screen);
    let mut kept: Vec<&str> = screen.lines().collect();
    kept.dedup_by(|line, previous| line.is_empty() && previous.is_empty());
    let cut = |line: &&str| {
        let mut width = 0;
        let fits = |c: &char| {
            width += c.width().unwrap_or(0);
            width <= columns
        };
        line.chars().take_while(fits).collect::<String>().trim_end().to_owned()
    };
    let lines = kept[kept.len().saturating_sub(lines)..].iter().map(cut).collect();
    Preview { id: entry.id.to_string(), lines, details: details(entry) }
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
