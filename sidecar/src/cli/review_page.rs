//! `zentry review --page`: gives the page the sidecar's methods.

use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::{Result, ensure};
use zentry_platform::paths;
use zentry_review::{Agent, ChangedFile, Changes, Delivery, Drafts};
use zentry_wire::git::{FileStatus, MarkReview, ReadReview, Review, Since};
use zentry_wire::request::Status;
use zentry_wire::script::Prompt;
use zentry_wire::{Code, Entry, Error, Method};
use zentry_zellij::program::Zellij;
use zentry_zellij::variables::PaneVariables;

use super::identity::Flags;
use crate::client::{self, Sidecar};

struct Reviewed {
    entry: Entry,
    shown: Review,
}

pub fn run(target: String, since: Since) -> Result<()> {
    let is_terminal = io::stdin().is_terminal() && io::stdout().is_terminal();
    ensure!(is_terminal, Error::new(Code::Usage, "the review page needs a terminal; leave out --page"));
    let status = |target| Sidecar::connect()?.ask(&Status { target, origin: client::origin(), ..Status::default() });
    let no_agent = Error::new(Code::NoAgent, format!("{target} runs no agent; see `zentry status`"));
    let entry = status(Some(target))?.agents.into_iter().next().ok_or(no_agent)?;
    let mut agent = Reviewed { entry: entry.clone(), shown: Review::default() };
    let changes = agent.changes(since)?;
    let identity = |entry: &Entry| entry.conversation.clone().unwrap_or_else(|| entry.id.to_string());
    let others = status(None)?.agents.into_iter().filter(|other| other.agent.is_some() && other.id != entry.id);
    let other_agents =
        others.flat_map(|other| [identity(&other), other.id.to_string()]).filter(|it| *it != identity(&entry));
    let checkout = format!("{}:{}", entry.id.host.as_deref().unwrap_or_default(), agent.shown.root);
    let file = paths::state_dir().join(format!("review-comments/{:016x}.json", paths::hash(Path::new(&checkout))));
    let drafts = Drafts { file, agent: identity(&entry), other_agents: other_agents.collect() };
    let branch = entry.git.as_ref().and_then(|git| git.branch.as_ref());
    let title = [entry.id.host.as_ref(), entry.name.as_ref().or(entry.agent.as_ref()), branch];
    zentry_review::run(
        &title.into_iter().flatten().cloned().collect::<Vec<_>>().join(" · "),
        &changes,
        &mut agent,
        drafts,
    )
}

/// Zellij would keep the pane of a command that has ended.
pub fn close_own_pane() -> Result<()> {
    if let Some(pane) = PaneVariables::own().pane {
        Zellij::find()?.command().args(["action", "close-pane", "--pane-id", &pane.to_string()]).status()?;
    }
    Ok(())
}

impl Reviewed {
    /// Each call connects afresh, since the sidecar may be replaced while the page is open.
    fn ask<M: Method>(&self, params: &M) -> Result<M::Result> {
        Flags::review_page().ask(params)
    }
}

impl Agent for Reviewed {
    fn changes(&mut self, since: Since) -> Result<Changes> {
        self.shown = self.ask(&ReadReview { target: self.entry.id.to_string(), since, ..ReadReview::default() })?;
        let describe = |file: &zentry_wire::git::ChangedFile| {
            let status = match file.status {
                FileStatus::Added => Some("new".into()),
                FileStatus::Deleted => Some("deleted".into()),
                FileStatus::Renamed => file.from.as_ref().map(|from| format!("was {from}")),
                FileStatus::Modified => None,
            };
            let source = file.in_transcript.map(|is| format!("{}in its transcript", if is { "" } else { "not " }));
            ChangedFile {
                path: file.path.clone(),
                status: status.into_iter().chain(source).collect::<Vec<_>>().join(", "),
            }
        };
        Ok(Changes {
            since: self.shown.since,
            root: self.entry.id.host.is_none().then(|| self.shown.root.clone().into()),
            files: self.shown.files.iter().map(describe).collect(),
            patch: std::mem::take(&mut self.shown.patch),
            notes: self.shown.notes.clone(),
        })
    }

    fn mark_reviewed(&mut self) -> Result<()> {
        let (target, snapshot) = (self.entry.id.to_string(), self.shown.snapshot.clone());
        self.ask(&MarkReview { target, snapshot, ..MarkReview::default() }).map(drop)
    }

    fn prompt(&mut self, text: &str) -> Result<Delivery> {
        let target = self.entry.id.to_string();
        let entry = self.ask(&Prompt { target, text: text.into(), wait: false, queue: true, timeout: None })?.entry;
        let goes_now = entry.is_at_rest() && entry.queued == 1 && entry.queue_paused.is_none();
        Ok(if goes_now { Delivery::Sent } else { Delivery::Queued })
    }
}
