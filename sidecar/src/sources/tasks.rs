//! The tasks of every project that run, or have ended unseen.

use std::collections::BTreeMap;
use std::time::Duration;

use zentry_engine::text;
use zentry_platform::background::Background;
use zentry_platform::changes::Changes;
use zentry_platform::{clock, os};
use zentry_tasks::{Exit, Index, Starter, State, Task};
use zentry_wire::Millis;

use crate::project;

/// A task that is started and consumed within this time never shows, and an exit consumed within it never alerts.
const SETTLE: Millis = 700;

pub fn index() -> Index {
    project::registry().listed()
}

/// For people to read, not for a shell.
pub fn command_line(command: &[String]) -> String {
    let word = |word: &String| match word.is_empty() || word.contains(char::is_whitespace) {
        true => format!("'{word}'"),
        false => word.clone(),
    };
    text::one_line(&command.iter().map(word).collect::<Vec<_>>().join(" "), 300)
}

#[derive(Debug, Clone, PartialEq)]
pub struct TaskSnapshot {
    pub id: String,
    pub name: Option<String>,
    pub command: String,
    pub cwd: String,
    pub started: Millis,
    pub phase: Phase,
    /// Those of its starter's ancestors that still live.
    pub ancestors: Vec<u32>,
    pub thread: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Phase {
    Live {
        bell: Option<Millis>,
    },
    /// It has gone quiet at a question.
    Asking {
        since: Millis,
        question: String,
    },
    /// `exit` is `None` for a lost task.
    Over {
        at: Millis,
        exit: Option<Exit>,
    },
}

fn sight(task: &Task, now: Millis) -> Option<TaskSnapshot> {
    let ((state, progress), record) = (task.look().ok()?, &task.record);
    let phase = match state {
        State::Completed { at, exit } if now.abs_diff(at) >= SETTLE => Phase::Over { at, exit: Some(exit) },
        State::Lost => Phase::Over { at: task.last_heard(), exit: None },
        _ if now.abs_diff(record.started) < SETTLE => return None,
        _ => match progress.question {
            Some((since, question)) => Phase::Asking { since, question: text::title(&question) },
            None => Phase::Live { bell: progress.bell },
        },
    };
    let Starter { ancestors, thread } = &record.starter;
    let lives = |(pid, start): &&(u32, u64)| os::stat(*pid).is_some_and(|stat| stat.start == *start);
    Some(TaskSnapshot {
        id: record.id.clone(),
        name: project::registry().name_of(&record.id).map(|name| text::title(&name)),
        command: command_line(&record.command),
        cwd: text::path(&record.cwd.to_string_lossy()),
        started: record.started,
        phase,
        ancestors: ancestors.iter().filter(lives).map(|(pid, _)| *pid).collect(),
        thread: thread.clone(),
    })
}

/// Calls `emit` once at the start, and then at each change.
pub async fn run(emit: impl Fn(Vec<TaskSnapshot>)) {
    // So that a watch tells of the first task too.
    tokio::task::spawn_blocking(|| zentry_platform::paths::make_private(&index().0)).await.ok();
    let (mut changes, mut told) = (Changes::new(), None);
    let (mut looks, mut latest) = (Background::default(), BTreeMap::new());
    loop {
        changes.watch([index().0].into());
        let ids = tokio::task::spawn_blocking(|| index().ids()).await.unwrap_or_default();
        // A task on a disk that hangs stays as it was last seen, and holds up no other.
        latest.extend(looks.late().await);
        latest.retain(|id, _| ids.contains(id));
        for id in &ids {
            let own = id.clone();
            let seen = looks.run(id.clone(), move || sight(&index().open(&own)?, clock::now())).await;
            latest.extend(seen.map(|seen| (id.clone(), seen)));
        }
        let mut sightings: Vec<TaskSnapshot> = latest.values().flatten().cloned().collect();
        sightings.sort_by_key(|task| task.started);
        if told.as_ref() != Some(&sightings) {
            emit(told.insert(sightings).clone());
        }
        let interval = Duration::from_secs(if ids.is_empty() && changes.is_complete() { 5 } else { 1 });
        changes.wait(if ids.is_empty() { changes.interval(interval) } else { interval }).await;
    }
}
