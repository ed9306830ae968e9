//! The snapshots that each agent's reviews start from, kept on disk for each checkout.

use std::collections::BTreeMap;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use zentry_engine::fact::ProcessId;
use zentry_engine::work::AgentWork;
use zentry_git::{Checkout, Shadow, Snapshot, SnapshotId};
use zentry_wire::Millis;
use zentry_wire::status::Turn;

/// A transcript's prompt belongs to a turn that was seen to start within this long of it.
const PROMPT_SKEW: Millis = 5000;
/// What happened this recently is taken to be happening now, as Zentry may be that late on a busy machine.
const RECENT: Millis = 15_000;
/// Git's logs and the start times of processes count whole seconds.
const SECOND: Millis = 1000;
const MAX_PATHS: usize = 1000;

/// A snapshot, and the time that it stands for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub snapshot: SnapshotId,
    pub at: Millis,
}

/// The checkout as it has just been read.
pub struct Now<'a> {
    pub shadow: &'a Shadow,
    pub snapshot: &'a Snapshot,
    pub at: Millis,
}

impl Now<'_> {
    pub fn save(&self) -> Result<Point> {
        Ok(Point { snapshot: self.shadow.save(self.snapshot)?, at: self.at })
    }

    /// Empty if either snapshot can no longer be read.
    pub fn changed(&self, from: &Point, to: Option<&Point>) -> Vec<String> {
        let compare = || {
            let to = to.map(|to| self.shadow.load(&to.snapshot)).transpose()?;
            self.shadow.changed_paths(&self.shadow.load(&from.snapshot)?, to.as_ref().unwrap_or(self.snapshot))
        };
        compare().unwrap_or_default()
    }

    /// `end`, with the files that changed from `from` to `to` as they were at `from`.
    pub fn without_changes(&self, end: &Point, from: &Point, to: &Point) -> Result<Point> {
        let [whole, earlier, later] = [end, from, to].map(|point| self.shadow.load(&point.snapshot));
        let snapshot = self.shadow.save(&self.shadow.without_changes(&whole?, &earlier?, &later?)?)?;
        Ok(Point { at: if snapshot == end.snapshot { end.at } else { from.at }, snapshot })
    }

    /// `late` without what was changed from `at` on. An agent can make its first edit before its turn is noticed.
    fn rewind(&self, late: &Snapshot, earlier: Result<Snapshot>, at: Millis) -> Result<Point> {
        let time = UNIX_EPOCH + Duration::from_millis(at);
        let rewound = earlier.and_then(|earlier| self.shadow.rewind(late, &earlier, time));
        Ok(Point { snapshot: self.shadow.save(rewound.as_ref().unwrap_or(late))?, at })
    }
}

/// One agent's, in one checkout.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Baselines {
    pub process: ProcessId,
    pub conversation: Option<String>,
    pub last_seen: Millis,
    pub start: Point,
    /// The agent may have worked here before `start`.
    pub seen_late: bool,
    pub reviewed: Option<Point>,
    pub turn: Option<TurnPoints>,
    /// The ends of its latest reviews, which may yet be marked.
    pub shown: Vec<Point>,
    /// When each file last changed between its turns.
    pub between_turns: BTreeMap<String, Millis>,
    /// When each file last changed in a turn that it had the checkout to itself for.
    pub in_own_turns: BTreeMap<String, Millis>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TurnPoints {
    /// As in the entry's turn.
    pub started: Millis,
    /// The latest snapshot from before the turn.
    before: Point,
    pub start: Point,
    pub end: Option<Point>,
    /// Another agent of the checkout was in a turn meanwhile.
    pub concurrent: bool,
}

impl Baselines {
    /// For an agent that has just started in the checkout, or entered it.
    pub fn new(agent: &AgentWork, checkout: &Checkout, now: &Now<'_>) -> Result<Self> {
        let turn = agent.turn.filter(|turn| turn.ended.is_none_or(|ended| now.at < ended + RECENT));
        let prompted = turn.map(|turn| prompt_time(agent, turn));
        let is_its_own = |created: Millis| {
            let is_new = now.at < created + RECENT || prompted.is_some_and(|at| at < created + SECOND);
            is_new && agent.started.is_some_and(|started| started + SECOND < created)
        };
        let own_worktree = checkout.created()?.filter(|(_, seconds)| is_its_own(seconds * SECOND));
        let seen_late = own_worktree.is_none() && agent.started.is_none_or(|started| started + RECENT < now.at);
        let start = match (own_worktree, prompted) {
            (Some((commit, seconds)), _) => {
                let at = prompted.unwrap_or(seconds * SECOND);
                Point { snapshot: now.shadow.save(&Snapshot::of_commit(Some(commit)))?, at }
            }
            (None, Some(at)) => now.rewind(now.snapshot, Ok(Snapshot::of_commit(now.snapshot.head.clone())), at)?,
            (None, None) => now.save()?,
        };
        Ok(Self {
            process: agent.process,
            conversation: agent.conversation.clone(),
            last_seen: now.at,
            turn: turn.map(|Turn { started, .. }| TurnPoints {
                started,
                before: start.clone(),
                start: start.clone(),
                end: None,
                concurrent: false,
            }),
            start,
            seen_late,
            reviewed: None,
            shown: Vec::new(),
            between_turns: BTreeMap::new(),
            in_own_turns: BTreeMap::new(),
        })
    }

    /// Catches up with the agent's latest turn. `others` are the turns of the checkout's other agents.
    pub fn follow_turn(&mut self, agent: &AgentWork, others: &[Turn], now: &Now<'_>) -> Result<()> {
        let known = self.turn.as_ref().map(|turn| turn.started);
        match agent.turn {
            Some(turn) if known == Some(turn.started) => self.correct_start(prompt_time(agent, turn), now)?,
            Some(turn) if turn.ended.is_none_or(|ended| self.start.at < ended) => {
                self.start_turn(turn.started, prompt_time(agent, turn), now)?;
            }
            _ => {}
        }
        let Some(turn) = self.turn.as_mut().filter(|turn| turn.end.is_none()) else { return Ok(()) };
        turn.concurrent |= others.iter().any(|other| other.ended.is_none_or(|ended| turn.start.at < ended));
        if agent.has_exited || agent.turn.is_none_or(|latest| latest.ended.is_some()) {
            self.end_turn(now.save()?, now);
        }
        Ok(())
    }

    fn start_turn(&mut self, started: Millis, prompted: Millis, now: &Now<'_>) -> Result<()> {
        let before = self.last_point().clone();
        let start = now.rewind(now.snapshot, now.shadow.load(&before.snapshot), prompted)?;
        if self.open_turn().is_some() {
            self.end_turn(start.clone(), now);
        }
        self.turn = Some(TurnPoints { started, before, start, end: None, concurrent: false });
        Ok(())
    }

    /// The transcript may tell of the prompt only after the screen has shown the turn.
    fn correct_start(&mut self, prompted: Millis, now: &Now<'_>) -> Result<()> {
        let is_late = |turn: &&mut TurnPoints| prompted < turn.start.at && now.at < turn.started + PROMPT_SKEW;
        if let Some(turn) = self.turn.as_mut().filter(is_late) {
            let (late, earlier) = (now.shadow.load(&turn.start.snapshot)?, now.shadow.load(&turn.before.snapshot));
            turn.start = now.rewind(&late, earlier, prompted)?;
        }
        Ok(())
    }

    fn end_turn(&mut self, end: Point, now: &Now<'_>) {
        let Some(turn) = &mut self.turn else { return };
        remember(&mut self.between_turns, now.changed(&turn.before, Some(&turn.start)), turn.start.at);
        if !turn.concurrent {
            remember(&mut self.in_own_turns, now.changed(&turn.start, Some(&end)), end.at);
        }
        turn.end = Some(end);
    }

    pub fn open_turn(&self) -> Option<&TurnPoints> {
        self.turn.as_ref().filter(|turn| turn.end.is_none())
    }

    fn last_point(&self) -> &Point {
        self.turn.as_ref().map_or(&self.start, |turn| turn.end.as_ref().unwrap_or(&turn.start))
    }

    /// The files that have changed after `since` while the agent was not in a turn.
    pub fn changed_while_idle(&self, since: Millis, now: &Now<'_>) -> Vec<String> {
        let mut paths = match self.open_turn() {
            Some(turn) if turn.start.at <= since => Vec::new(),
            Some(turn) => now.changed(&turn.before, Some(&turn.start)),
            None => now.changed(self.last_point(), None),
        };
        paths.extend(self.between_turns.iter().filter(|(_, at)| since < **at).map(|(path, _)| path.clone()));
        paths
    }

    pub fn snapshots(&self) -> impl Iterator<Item = SnapshotId> {
        let of_turn = self.turn.iter().flat_map(|turn| [&turn.before, &turn.start].into_iter().chain(&turn.end));
        let points = [&self.start].into_iter().chain(&self.reviewed).chain(&self.shown).chain(of_turn);
        points.map(|point| point.snapshot.clone())
    }
}

/// The earliest time known to lie within the turn.
fn prompt_time(agent: &AgentWork, turn: Turn) -> Millis {
    let recorded = agent.transcript.as_ref().and_then(|transcript| {
        // Until the transcript has been read again, its latest prompt is that of the turn before.
        let is_earlier_turn = transcript.turn_finished.is_some_and(|at| at < turn.started) && turn.ended.is_none();
        transcript.turn_started.filter(|at| !is_earlier_turn && turn.started < at + PROMPT_SKEW)
    });
    recorded.map_or(turn.started, |at| at.min(turn.started))
}

fn remember(known: &mut BTreeMap<String, Millis>, paths: Vec<String>, at: Millis) {
    known.extend(paths.into_iter().take(MAX_PATHS).map(|path| (path, at)));
    let mut times: Vec<Millis> = known.values().copied().collect();
    times.sort_unstable();
    if let Some(&oldest_kept) = times.iter().rev().nth(MAX_PATHS) {
        known.retain(|_, at| oldest_kept < *at);
    }
}
