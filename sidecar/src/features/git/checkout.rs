//! Reads one checkout for all the agents in it. Everything here blocks.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use zentry_engine::text;
use zentry_engine::work::AgentWork;
use zentry_git::{BranchStatus, Checkout, FileChange, Shadow, Snapshot};
use zentry_platform::changes::{Stamp, stamp};
use zentry_platform::{clock, files};
use zentry_wire::git::{GitStatus, Review, Since};
use zentry_wire::{Code, EntryId, Error, Millis};

use super::baselines::{Baselines, Now};
use super::review;

const BASELINES_FILE: &str = "baselines.json";
const FORMAT: u32 = 1;
/// How long an agent that has gone can be restored or resumed with its baselines.
const KEEP_GONE: Millis = 7 * 24 * 3_600_000;
const MAX_GONE: usize = 20;
const PRUNE_EVERY: Millis = 10 * 60_000;

#[derive(Serialize, Deserialize)]
struct Saved {
    format: u32,
    agents: Vec<Baselines>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Report {
    pub status: GitStatus,
    /// The files that each live agent is known to have changed.
    pub changed: BTreeMap<EntryId, BTreeSet<String>>,
    /// Where a move of HEAD, the branch or its base shows.
    pub folders: BTreeSet<PathBuf>,
}

pub struct WatchedCheckout {
    checkout: Checkout,
    store: PathBuf,
    branch: Option<BranchStatus>,
    stamps: Vec<(PathBuf, Option<Stamp>)>,
    /// The agents that were here at the last reading.
    present: Vec<AgentWork>,
    pruned: Millis,
    was_opened: bool,
    pub report: Option<Report>,
}

impl WatchedCheckout {
    pub fn new(checkout: Checkout, store: PathBuf) -> Self {
        let (branch, stamps, present, report) = Default::default();
        Self { checkout, store, branch, stamps, present, pruned: 0, was_opened: false, report }
    }

    /// The machine may have lost power since an earlier sidecar used the shadow.
    fn open(&mut self) -> Result<Shadow> {
        let shadow = Shadow::open(&self.store, &self.checkout)?;
        if !std::mem::replace(&mut self.was_opened, true) {
            shadow.remove_empty_objects()?;
        }
        Ok(shadow)
    }

    /// Whether HEAD, the index, the branch or its base has been written since the last reading. This runs no git.
    pub fn has_moved(&self) -> bool {
        self.stamps.iter().any(|(path, known)| stamp(path) != *known)
    }

    /// This leaves the report as it is, so that the answer comes sooner.
    pub fn review(&mut self, agents: &[AgentWork], id: &EntryId, since: Since) -> Result<Review> {
        let (shadow, agent) = (self.open()?, find(agents, id)?);
        let mut all = load(&shadow);
        // A turn that has ended needs no new snapshot.
        let turn = all.iter().find(|own| own.process == agent.process).and_then(|own| own.turn.as_ref());
        let turn = turn.filter(|turn| since == Since::Turn && agent.turn.is_some_and(|it| it.started == turn.started));
        let ended =
            turn.and_then(|turn| turn.end.as_ref()).and_then(|end| Some((end.at, shadow.load(&end.snapshot).ok()?)));
        let is_stored = ended.is_some();
        let (at, snapshot) = match ended {
            Some(end) => end,
            None => (clock::now(), shadow.snapshot()?),
        };
        let now = Now { shadow: &shadow, snapshot: &snapshot, at };
        if !is_stored {
            self.follow_agents(agents, &mut all, &now)?;
        }
        let review = review::review(&self.checkout.root, agent, since, &mut all, &now);
        save(&shadow, all)?;
        review
    }

    /// Makes the end of an earlier review the start of the next.
    pub fn mark(&self, agents: &[AgentWork], id: &EntryId, snapshot: &str) -> Result<()> {
        let (shadow, process) = (Shadow::open(&self.store, &self.checkout)?, find(agents, id)?.process);
        let mut all = load(&shadow);
        let marked = all.iter_mut().find(|own| own.process == process).and_then(|own| {
            own.reviewed = Some(own.shown.iter().rfind(|point| point.snapshot.0 == snapshot)?.clone());
            Some(())
        });
        let message = "that is not the snapshot of one of this agent's latest reviews; review it again";
        marked.ok_or(Error::new(Code::BadRequest, message))?;
        save(&shadow, all)
    }

    /// Takes a snapshot, and brings the report and the agents' baselines up to it.
    pub fn refresh(&mut self, agents: &[AgentWork]) -> Result<()> {
        self.report = None;
        // The configuration may name another base.
        self.branch
            .take_if(|_| self.stamps.iter().any(|(path, known)| path.ends_with("config") && stamp(path) != *known));
        // Stamps come first, so that a write during the reading is followed by another reading.
        self.stamps = self.ref_files().into_iter().map(|path| (path.clone(), stamp(&path))).collect();
        let shadow = self.open()?.in_background();
        let (at, snapshot) = (clock::now(), shadow.snapshot()?);
        let now = Now { shadow: &shadow, snapshot: &snapshot, at };
        let mut all = load(&shadow);
        self.follow_agents(agents, &mut all, &now)?;

        let branch = shadow.branch_status(self.branch.as_ref())?;
        let files = shadow.summary(&Snapshot::of_commit(branch.fork_point.clone()), &snapshot).ok();
        // A squash or a rebase leaves the fork point where it was, and gives the base the same files.
        let moved_base = branch.base.as_ref().filter(|_| branch.ahead > Some(0) && branch.behind > Some(0));
        let unlike_base: Option<BTreeSet<String>> = moved_base
            .and_then(|base| shadow.changed_paths(&Snapshot::of_commit(Some(base.commit.clone())), &snapshot).ok())
            .map(BTreeSet::from_iter);
        let changed = agents.iter().filter(|agent| !agent.has_exited).filter_map(|agent| {
            let own = all.iter().find(|own| own.process == agent.process)?;
            let mut paths = self.changed_by(agent, own, agents.len(), &now);
            // What has been merged into the base, or came from there, can no longer collide.
            if let Some(files) = files.as_ref().filter(|_| branch.base.is_some()) {
                let unmerged: BTreeSet<&String> =
                    files.iter().flat_map(|file| file.from.iter().chain([&file.path])).collect();
                paths.retain(|path| unmerged.contains(path) && unlike_base.as_ref().is_none_or(|it| it.contains(path)));
            }
            Some((agent.id.clone(), paths))
        });
        let (changed, status) = (changed.collect(), self.status(&branch, files.as_deref()));

        self.branch = Some(branch);
        let ref_files = self.ref_files();
        for path in &ref_files {
            if self.stamps.iter().all(|(known, _)| known != path) {
                self.stamps.push((path.clone(), stamp(path)));
            }
        }
        let folders = ref_files.iter().filter_map(|path| path.ancestors().skip(1).find(|folder| folder.is_dir()));
        self.report = Some(Report { status, changed, folders: folders.map(Path::to_owned).collect() });
        let needed: Vec<_> = all.iter().flat_map(Baselines::snapshots).collect();
        save(&shadow, all)?;
        if at.abs_diff(self.pruned) > PRUNE_EVERY {
            self.pruned = at;
            shadow.prune(&needed)?;
        }
        Ok(())
    }

    fn follow_agents(&mut self, agents: &[AgentWork], all: &mut Vec<Baselines>, now: &Now<'_>) -> Result<()> {
        let is_here = |own: &Baselines| agents.iter().any(|agent| agent.process == own.process);
        // An agent that quits or leaves in the middle of a turn has ended it.
        for gone in std::mem::replace(&mut self.present, agents.to_vec()) {
            if let Some(own) = all.iter_mut().find(|own| own.process == gone.process && !is_here(own)) {
                own.last_seen = now.at;
                own.follow_turn(&AgentWork { has_exited: true, ..gone }, &[], now)?;
            }
        }
        for agent in agents {
            let is_own = |own: &Baselines| own.process == agent.process;
            let is_resumed =
                |old: &Baselines| !is_here(old) && old.conversation.is_some() && old.conversation == agent.conversation;
            // A restored agent's conversation may be known only after it has been given baselines of its own.
            let has_own_past =
                all.iter().any(|own| is_own(own) && (own.reviewed.is_some() || own.conversation == agent.conversation));
            if let Some(at) = all.iter().rposition(is_resumed).filter(|_| !has_own_past) {
                let resumed = Baselines { process: agent.process, ..all.remove(at) };
                all.retain(|own| !is_own(own));
                all.push(resumed);
            }
            if !all.iter().any(is_own) {
                all.push(Baselines::new(agent, &self.checkout, now)?);
            }
            let others = agents.iter().filter(|other| other.id != agent.id);
            let other_turns: Vec<_> = others.filter_map(|other| other.turn).collect();
            for own in all.iter_mut().filter(|own| is_own(own)) {
                own.conversation = agent.conversation.clone().or(own.conversation.take());
                own.last_seen = now.at;
                own.follow_turn(agent, &other_turns, now)?;
            }
        }
        all.sort_by_key(|own| own.last_seen);
        all.retain(|own| now.at < own.last_seen + KEEP_GONE);
        let surplus = all.len().saturating_sub(agents.len() + MAX_GONE);
        let mut place = 0..;
        all.retain(|own| place.next() >= Some(surplus) || is_here(own));
        Ok(())
    }

    /// The files that differ from the agent's start, and that its transcript or its turns show to be its work.
    /// All the changes in a worktree that it has to itself count as its work.
    fn changed_by(&self, agent: &AgentWork, own: &Baselines, agents_here: usize, now: &Now<'_>) -> BTreeSet<String> {
        let mut paths = BTreeSet::from_iter(now.changed(&own.start, None));
        if !self.checkout.is_linked() || agents_here > 1 {
            let mut known = review::edited(&self.checkout.root, agent, own.start.at).unwrap_or_default();
            let alone = own.open_turn().filter(|turn| !turn.concurrent);
            known.extend(alone.into_iter().flat_map(|turn| now.changed(&turn.start, None)));
            paths.retain(|path| known.contains(path) || own.in_own_turns.contains_key(path));
        }
        paths
    }

    fn status(&self, branch: &BranchStatus, files: Option<&[FileChange]>) -> GitStatus {
        let shown = |path: &Path| text::path(&path.to_string_lossy());
        let total = |lines: fn(&FileChange) -> Option<u32>| files.map(|files| files.iter().filter_map(lines).sum());
        GitStatus {
            root: shown(&self.checkout.root),
            repository: shown(self.checkout.repository()),
            branch: branch.head.branch.as_deref().map(text::path),
            worktree: self.checkout.is_linked().then(|| shown(&self.checkout.root)),
            base: branch.base.as_ref().map(|base| text::path(&base.name)),
            ahead: branch.ahead,
            behind: branch.behind,
            files: files.map(|files| files.len() as u32),
            added: total(|file| file.added),
            removed: total(|file| file.removed),
            conflicts: branch.conflicts,
            pr: None,
        }
    }

    fn ref_files(&self) -> Vec<PathBuf> {
        let Checkout { git_dir, common_dir, .. } = &self.checkout;
        let branch = self.branch.as_ref();
        let own = branch.and_then(|branch| branch.head.branch.as_ref()).map(|name| format!("refs/heads/{name}"));
        let base = branch.and_then(|branch| branch.base.as_ref()).map(|base| base.reference.as_str());
        let shared = ["config", "packed-refs", "reftable/tables.list"].into_iter().chain(own.as_deref()).chain(base);
        let private = ["HEAD", "index", "reftable/tables.list"].map(|name| git_dir.join(name));
        shared.map(|name| common_dir.join(name)).chain(private).collect()
    }
}

fn find<'a>(agents: &'a [AgentWork], id: &EntryId) -> Result<&'a AgentWork, Error> {
    let gone = || Error::new(Code::NoAgent, "that agent has just left its checkout; try again");
    agents.iter().find(|agent| agent.id == *id).ok_or_else(gone)
}

/// An agent whose baselines are lost starts anew, and its reviews say that it was seen late.
fn load(shadow: &Shadow) -> Vec<Baselines> {
    let saved = std::fs::read(shadow.file(BASELINES_FILE)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    saved.filter(|saved: &Saved| saved.format == FORMAT).map(|saved| saved.agents).unwrap_or_default()
}

fn save(shadow: &Shadow, agents: Vec<Baselines>) -> Result<()> {
    files::write_volatile(&shadow.file(BASELINES_FILE), &serde_json::to_vec(&Saved { format: FORMAT, agents })?)
}
