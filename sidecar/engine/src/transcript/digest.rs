//! What a transcript has said so far.

use serde::{Deserialize, Serialize};
use zentry_wire::Millis;
use zentry_wire::git::PullRequest;
use zentry_wire::status::{Tokens, Usage};

use super::record::{self, Record};
use super::turn::Turn;
use super::{Activity, Answers, Calls, Edit, Edits, Format, Model, StoreLayout, windows};
use crate::manifest::Verdict;
use crate::quota::{Refusal, Spending, Windows};
use crate::witness::StateReport;

/// What a list of conversations shows.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct About {
    pub id: Option<String>,
    pub title: Option<String>,
    pub first_prompt: Option<String>,
    pub cwd: Option<String>,
    pub created: Option<Millis>,
    /// The time of the latest record that has one.
    pub updated: Option<Millis>,
    /// The id of the conversation that it was forked from, or the path of that one's transcript.
    pub parent: Option<String>,
    /// An agent started it, not a person.
    pub is_subagent: bool,
    /// Something was said in it, though perhaps no prompt.
    pub has_messages: bool,
    /// The id of the copy in which it went on.
    pub continued_in: Option<String>,
}

/// A title for the conversation that holds the message `leaf`, which may be another one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Summary {
    pub leaf: String,
    pub title: String,
}

/// Lines that were not read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Skipped {
    /// Not a JSON object, not UTF-8, or with a token count that is not a count.
    pub invalid: u64,
    pub too_long: u64,
    pub unknown: u64,
    /// Whether one of them could have held tokens.
    pub may_be_short: bool,
}

impl Skipped {
    pub fn add(&mut self, more: Self) {
        self.invalid += more.invalid;
        self.too_long += more.too_long;
        self.unknown += more.unknown;
        self.may_be_short |= more.may_be_short;
    }

    pub fn add_invalid(&mut self) {
        self.add(Self { invalid: 1, may_be_short: true, ..Self::default() });
    }
}

#[derive(Debug, Clone, Default)]
pub struct Digest {
    pub about: About,
    pub calls: Calls,
    pub activity: Activity,
    pub answers: Answers,
    pub edits: Edits,
    pub skipped: Skipped,
    /// The other conversations that its first calls name, oldest first.
    pub named: Vec<String>,
    /// It began as a copy, and names its parent further on.
    pub is_copy: bool,
    /// A cost for the whole conversation, which in a fork includes its parent's.
    pub total_cost: Option<f64>,
    /// In a copy, the time of the first call that was not copied.
    pub first_own_call: Option<Millis>,
    pub latest_prompt: Option<String>,
    pub summaries: Vec<Summary>,
    /// Where it last said that it works, and when.
    pub folder: Option<(String, Option<Millis>)>,
    pub pull_request: Option<PullRequest>,
    /// It holds answers whose tokens the agent has not written down.
    pub has_uncounted_calls: bool,
    pub quota: Windows,
    pub model: Model,
    /// The model's window by the agent's own files.
    pub configured_window: Option<u64>,
    /// The largest context that this model has had.
    pub(super) peak: Option<u64>,
    pub(super) context: Option<u64>,
    pub(super) window: Option<u64>,
    pub(super) turn: Turn,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Observation {
    pub usage: Usage,
    pub context_window: Option<u64>,
    pub tool: Option<String>,
    pub workflow: Option<String>,
    pub skill: Option<String>,
    /// `None` where the format does not record them.
    pub background_shells: Option<usize>,
    /// Until then a timer that it has set may still fire.
    pub timer_until: Option<Millis>,
    /// US dollars, only where the agent recorded them.
    pub cost: Option<f64>,
    pub skipped: Skipped,
    /// The state of the latest turn, in formats that record how every turn ends.
    pub turn: Option<StateReport>,
    /// Where the present process last said that it works.
    pub folder: Option<String>,
    pub pull_request: Option<PullRequest>,
    pub turn_started: Option<Millis>,
    /// When the latest turn ran to its end, even under an earlier process.
    pub turn_finished: Option<Millis>,
    /// When the latest turn was interrupted, or ended by a denial.
    pub turn_interrupted: Option<Millis>,
    pub latest_prompt: Option<String>,
    /// Only from a reader that keeps answers.
    pub latest_answer: Option<String>,
    /// The files that its tool calls edited, the oldest first.
    pub edited: Vec<Edit>,
    /// Set while the latest turn stands ended on an error or a rate limit.
    pub failure: Option<StateReport>,
    /// Even under an earlier process.
    pub refusal: Option<Refusal>,
    pub quota: Windows,
    /// Its own, and each subagent's.
    pub spending: Vec<Spending>,
}

impl Digest {
    /// Nothing that began before `process_start` is still running.
    pub fn observe(&self, layout: &StoreLayout, process_start: Millis) -> Observation {
        let Format { tells_state, tells_background, .. } = *layout.format;
        let listed = || self.configured_window.or_else(|| windows::listed(&layout.windows, &self.model));
        // A context that does not fit shows that the list is wrong for this conversation.
        let window = self.window.or_else(|| listed().filter(|window| Some(*window) >= self.context.max(self.peak)));
        let share = self.context.zip(window.filter(|window| *window > 0));
        let background = tells_background && self.model.id.is_some();
        let report = self.turn.report.clone().filter(|report| report.at >= process_start);
        Observation {
            usage: Usage {
                model: self.model.id.clone(),
                context_tokens: self.context,
                context_percent: share.map(|(used, window)| used as f64 * 100.0 / window as f64),
                tokens: self.calls.tokens(),
                subagents: background.then(|| self.activity.subagents(process_start)),
            },
            context_window: window,
            tool: self.activity.tool(process_start).filter(|_| !self.turn.is_over()),
            workflow: self.activity.workflow(process_start),
            skill: self.activity.skill.clone(),
            background_shells: background.then(|| self.activity.shells(process_start)),
            timer_until: self.activity.timer_until(process_start),
            cost: self.calls.cost().or(self.total_cost.filter(|_| self.about.parent.is_none())),
            skipped: Skipped { may_be_short: self.skipped.may_be_short || self.has_uncounted_calls, ..self.skipped },
            turn: report.clone().filter(|_| tells_state),
            folder: self.folder.clone().filter(|(_, at)| *at >= Some(process_start)).map(|(folder, _)| folder),
            pull_request: self.pull_request.clone(),
            turn_started: self.turn.started,
            turn_finished: self.turn.report.as_ref().filter(|it| it.verdict == Verdict::Idle).map(|it| it.at),
            turn_interrupted: report.as_ref().filter(|it| it.verdict == Verdict::Interrupted).map(|it| it.at),
            latest_prompt: self.latest_prompt.clone(),
            latest_answer: self.answers.text(),
            edited: self.edits.list(self.about.cwd.as_deref()),
            failure: report.filter(|report| report.verdict == Verdict::Failed),
            refusal: self.turn.refusal,
            quota: self.quota.clone(),
            spending: vec![self.calls.spending.clone()],
        }
    }

    /// Updates `about.updated` with a record's time, and returns that time.
    pub(super) fn dated(&mut self, at: Option<Millis>) -> Option<Millis> {
        self.about.updated = self.about.updated.max(at);
        at
    }

    pub(super) fn work_in(&mut self, folder: Option<String>) {
        if let Some(folder) = folder {
            self.folder = Some((folder, self.about.updated));
        }
    }

    pub(super) fn start_turn(&mut self, at: Option<Millis>) {
        self.turn.start(at);
        self.activity.end_tools();
    }

    pub(super) fn prompted(&mut self, typed: Option<String>) {
        let Some(line) = typed.as_deref().and_then(record::line) else { return };
        self.about.first_prompt.get_or_insert_with(|| line.clone());
        (self.latest_prompt, self.about.continued_in) = (Some(line), None);
    }

    pub(super) fn use_model(&mut self, id: Option<String>) {
        if id.is_some() && id != self.model.id {
            (self.model.id, self.peak) = (id, None);
        }
    }

    /// Reads input, output, cache read and cache write from these keys. `None` if they come to nothing.
    pub(super) fn tokens(&mut self, usage: &Record, keys: [&str; 4]) -> Option<Tokens> {
        let counts = keys.map(|key| usage.count(key).or((!usage.has(key)).then_some(0)));
        let [Some(input), Some(output), Some(cache_read), Some(cache_write)] = counts else {
            self.skipped.add_invalid();
            return None;
        };
        Some(Tokens { input, output, cache_read, cache_write }).filter(|tokens| *tokens != Tokens::default())
    }
}
