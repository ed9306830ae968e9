//! Sums model calls into the rows of `zentry usage`.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::Serialize;
use zentry_engine::transcript::{Call, add, sum};
use zentry_platform::paths;
use zentry_wire::Millis;
use zentry_wire::status::Tokens;

use super::Conversation;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum By {
    Conversation,
    Agent,
    Project,
    Day,
    Model,
}

#[derive(Debug, Default, Serialize)]
pub struct Row {
    /// A conversation's id, an agent, a project's folder, a day or a model.
    pub key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    pub tokens: Tokens,
    pub subagent_tokens: Tokens,
    pub total_tokens: u64,
    pub cost: Option<f64>,
    /// Some of its conversations recorded no cost.
    pub cost_is_partial: bool,
}

impl Row {
    fn add(&mut self, more: &Self) {
        self.tokens = add(self.tokens, more.tokens);
        self.subagent_tokens = add(self.subagent_tokens, more.subagent_tokens);
        self.total_tokens = self.total_tokens.saturating_add(more.total_tokens);
        self.cost = self.cost.into_iter().chain(more.cost).reduce(|a, b| a + b);
        self.cost_is_partial |= more.cost_is_partial;
    }
}

type DayOrModel = (Option<Date>, Option<Arc<str>>);

pub struct Tally {
    by: By,
    zone: TimeZone,
    since: Millis,
    /// A conversation's calls arrive together, and are summed by day or model before they join the rows.
    current: Option<(Conversation, BTreeMap<DayOrModel, Row>)>,
    /// The current conversation has calls before `since`.
    is_cut: bool,
    /// Some conversation recorded no cost.
    has_unpriced: bool,
    rows: BTreeMap<(Option<String>, Option<String>), Row>,
    projects: HashMap<String, String>,
}

impl Tally {
    pub fn new(by: By, zone: TimeZone, since: Millis) -> Self {
        Self {
            by,
            zone,
            since,
            current: None,
            is_cut: false,
            has_unpriced: false,
            rows: BTreeMap::new(),
            projects: HashMap::new(),
        }
    }

    pub fn add(&mut self, conversation: &Conversation, call: &Call) {
        if self.current.as_ref().is_some_and(|(it, _)| it.id != conversation.id || it.agent != conversation.agent) {
            self.close_conversation();
        }
        let (_, days) = self.current.get_or_insert_with(|| (conversation.clone(), BTreeMap::new()));
        let is_early = call.at.unwrap_or(0) < self.since;
        self.is_cut |= is_early;
        // A cost for the whole conversation cannot be shared out over a part of it.
        if is_early || self.is_cut && call.tokens == Tokens::default() {
            return;
        }
        let time = call.at.and_then(|at| Timestamp::from_millisecond(at.try_into().ok()?).ok());
        let mut row =
            Row { total_tokens: sum(call.tokens), cost: (call.cost > 0.0).then_some(call.cost), ..Row::default() };
        *(if call.by_subagent { &mut row.subagent_tokens } else { &mut row.tokens }) = call.tokens;
        let part = match self.by {
            By::Model => (None, call.model.clone()),
            _ => (time.map(|time| self.zone.to_datetime(time).date()), None),
        };
        days.entry(part).or_default().add(&row);
    }

    fn close_conversation(&mut self) {
        self.is_cut = false;
        let Some((conversation, days)) = self.current.take() else { return };
        let unpriced = days.values().all(|part| part.cost.is_none());
        self.has_unpriced |= unpriced && !days.is_empty();
        for ((day, model), part) in days {
            let key = match self.by {
                By::Conversation => Some(conversation.id.clone()),
                By::Agent => Some(conversation.agent.clone()),
                By::Project => conversation.cwd.as_deref().map(|cwd| self.project_of(cwd)),
                By::Day => day.map(|day| day.to_string()),
                By::Model => model.as_deref().map(Into::into),
            };
            let only = Some(&conversation).filter(|_| self.by == By::Conversation);
            let (agent, title) = (only.map(|it| it.agent.clone()), only.and_then(Conversation::label).map(Into::into));
            let row =
                self.rows.entry((key.clone(), agent.clone())).or_insert(Row { key, agent, title, ..Row::default() });
            // A conversation's one cost cannot be shared out between its models.
            let lacks_share = self.by == By::Model && part.cost.is_none();
            row.add(&Row { cost_is_partial: unpriced || lacks_share, ..part });
        }
    }

    fn project_of(&mut self, cwd: &str) -> String {
        // A path from another system is not one from here.
        let find = || Some(Path::new(cwd)).filter(|cwd| cwd.is_absolute()).map(paths::project_of)?.to_str();
        self.projects.entry(cwd.into()).or_insert_with(|| find().unwrap_or(cwd).into()).clone()
    }

    /// The rows, days in order and the others largest first, and their total.
    pub fn finish(mut self) -> (Vec<Row>, Row) {
        self.close_conversation();
        let mut rows: Vec<Row> = self.rows.into_values().collect();
        if self.by != By::Day {
            rows.sort_by_key(|row| std::cmp::Reverse(row.total_tokens));
        }
        let mut total = Row::default();
        rows.iter().for_each(|row| total.add(row));
        total.cost_is_partial = self.has_unpriced;
        rows.iter_mut().chain([&mut total]).for_each(|row| row.cost_is_partial &= row.cost.is_some());
        (rows, total)
    }
}
