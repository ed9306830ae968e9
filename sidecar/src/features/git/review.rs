//! One agent's review: the diff from a baseline, and what is known of who made it.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use zentry_engine::text;
use zentry_engine::work::AgentWork;
use zentry_git::{Diff, FileChange, Snapshot, note};
use zentry_wire::git::{ChangedFile, FileStatus, Review, Since};
use zentry_wire::{Code, Error, Millis};

use super::baselines::{Baselines, Now, Point};

const MAX_SHOWN: usize = 8;

pub fn review(root: &Path, agent: &AgentWork, since: Since, all: &mut [Baselines], now: &Now<'_>) -> Result<Review> {
    let at = all.iter().position(|own| own.process == agent.process).context("the agent has no baseline")?;
    let own = &all[at];
    let (mut since, mut from, end) = match (since, &own.reviewed, &own.turn) {
        (Since::Review, Some(reviewed), _) => (since, Some(reviewed), None),
        (Since::Review | Since::Start, ..) => (Since::Start, Some(&own.start), None),
        (Since::Turn, _, Some(turn)) => (since, Some(&turn.start), turn.end.clone()),
        (Since::Turn, _, None) => {
            let message = "no turn of that agent has been seen in this checkout; use `--since start` or `--since base`";
            return Err(Error::new(Code::NoTurn, message).into());
        }
        (Since::Base, ..) => (since, None, None),
    };
    let mut end = end.map_or_else(|| now.save(), Ok)?;
    let between = |from: &Point| now.shadow.diff(&now.shadow.load(&from.snapshot)?, &now.shadow.load(&end.snapshot)?);
    let Diff { files, patch, mut notes } = match from.map(between) {
        Some(Ok(diff)) => diff,
        Some(Err(error)) => {
            (since, from, end) = (Since::Base, None, now.save()?);
            let mut diff = from_base(now)?;
            diff.notes.insert(0, format!("This starts at the base, because the snapshot cannot be read: {error:#}"));
            diff
        }
        None => from_base(now)?,
    };

    let began = from.map_or(0, |from| from.at);
    // An agent that is here now has been seen by this very snapshot.
    let overlaps_in_time = |other: &Baselines| began.max(own.start.at) < other.last_seen && other.start.at <= end.at;
    let shared = all.iter().any(|other| other.process != own.process && overlaps_in_time(other));
    let edited = edited(root, agent, began);
    let is_edited = |path: &String| edited.as_ref().map(|edited| edited.contains(path));
    let files: Vec<_> =
        files.into_iter().map(|file| changed_file(is_edited(&file.path).filter(|_| shared), file)).collect();

    if since == Since::Start && own.seen_late {
        let remedy = "`--since base` has the whole branch";
        notes.push(format!("This starts when the agent was first seen here, and it was already running; {remedy}"));
    }
    if shared && !files.is_empty() {
        notes.push(sharing_note(&files));
    } else if matches!(since, Since::Review | Since::Start) {
        let idle = BTreeSet::from_iter(own.changed_while_idle(began, now));
        let paths: Vec<_> = files.iter().map(|file| file.path.clone()).filter(|path| idle.contains(path)).collect();
        notes.extend(note("Changed outside the agent's turns", &paths));
    }

    // A mark of one turn leaves the earlier changes, which were not shown, to be reviewed.
    let unreviewed = own.reviewed.as_ref().unwrap_or(&own.start);
    if let Some(turn) = from.filter(|turn| since == Since::Turn && unreviewed.at < turn.at) {
        end = now.without_changes(&end, unreviewed, turn).unwrap_or(end);
    }
    let snapshot = end.snapshot.0.clone();
    let shown = &mut all[at].shown;
    shown.retain(|point| point.snapshot != end.snapshot);
    shown.push(end);
    shown.drain(..shown.len().saturating_sub(MAX_SHOWN));
    let notes = notes.iter().map(|note| text::path(note)).collect();
    Ok(Review { files, patch, notes, root: root.to_string_lossy().into_owned(), since, snapshot, shared })
}

fn from_base(now: &Now<'_>) -> Result<Diff> {
    let branch = now.shadow.branch_status(None)?;
    let mut diff = now.shadow.diff(&Snapshot::of_commit(branch.fork_point), now.snapshot)?;
    if branch.ahead.is_none() {
        diff.notes.push("No base is known for this branch, so these are the uncommitted changes".into());
    }
    Ok(diff)
}

fn sharing_note(files: &[ChangedFile]) -> String {
    let recorded = files.iter().filter(|file| file.in_transcript == Some(true));
    let recorded: Vec<_> = recorded.map(|file| file.path.clone()).collect();
    let account = match note("This one's transcript records edits of", &recorded) {
        Some(edits) if recorded.len() == files.len() => edits,
        Some(edits) => format!("{edits}. The other changes may be anyone's"),
        None if files[0].in_transcript.is_some() => "This one's transcript records none of these edits".into(),
        None => "This one's transcript cannot be read, so the changes may be anyone's".into(),
    };
    format!("Another agent shares this checkout. {account}")
}

fn changed_file(
    in_transcript: Option<bool>,
    FileChange { path, status, from, added, removed }: FileChange,
) -> ChangedFile {
    let status = match status {
        zentry_git::FileStatus::Added => FileStatus::Added,
        zentry_git::FileStatus::Modified => FileStatus::Modified,
        zentry_git::FileStatus::Deleted => FileStatus::Deleted,
        zentry_git::FileStatus::Renamed => FileStatus::Renamed,
    };
    ChangedFile { path, status, added, removed, from, in_transcript }
}

/// The checkout's files that the agent's transcript records edits of, from `since` on. `None` with no transcript.
pub fn edited(root: &Path, agent: &AgentWork, since: Millis) -> Option<BTreeSet<String>> {
    let edits = agent.transcript.as_ref()?.edited.iter().filter(|edit| edit.at.is_none_or(|at| since <= at));
    let inside = |path: &str| {
        // The agent may have named the file, or the checkout, through a link.
        let path = Path::new(path);
        let real = path.canonicalize().or_else(|_| {
            path.parent().unwrap_or(path).canonicalize().map(|folder| folder.join(path.file_name().unwrap_or_default()))
        });
        Some(real.as_deref().unwrap_or(path).strip_prefix(root).ok()?.to_string_lossy().into_owned())
    };
    Some(edits.filter_map(|edit| inside(&edit.path)).collect())
}
