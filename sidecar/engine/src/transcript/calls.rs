//! A conversation's model calls, each counted once.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZeroU64;
use std::sync::Arc;

use zentry_wire::Millis;
use zentry_wire::status::Tokens;

use crate::quota::Spending;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Call {
    /// The same wherever this call is recorded again, in any file. `None` in formats that record a call once.
    pub key: Option<NonZeroU64>,
    pub at: Option<Millis>,
    pub tokens: Tokens,
    pub model: Option<Arc<str>>,
    /// US dollars, or 0 where the agent recorded none.
    pub cost: f64,
    /// The record names another conversation. If that one's transcript has the call too, it was made there.
    pub maybe_inherited: bool,
    pub by_subagent: bool,
}

impl Call {
    pub(super) fn key_of(id: &str) -> Option<NonZeroU64> {
        let mut hasher = DefaultHasher::new();
        id.hash(&mut hasher);
        NonZeroU64::new(hasher.finish()).filter(|_| !id.is_empty())
    }
}

#[derive(Debug, Clone, Default)]
pub struct Calls {
    list: Vec<Call>,
    places: HashMap<NonZeroU64, usize>,
    /// Kept as calls arrive, so that reading it does not cost more as the conversation grows.
    tokens: Option<Tokens>,
    cost: f64,
    /// With subagents'.
    pub spending: Spending,
    forked_at: Option<Millis>,
    inherited: HashSet<NonZeroU64>,
}

impl Calls {
    /// Records a call of this model. Calls in a row share its name.
    pub(super) fn record_of(&mut self, model: Option<String>, call: Call) {
        let last = self.list.last().and_then(|last| last.model.clone());
        let model = model.map(|model| last.filter(|last| **last == model).unwrap_or_else(|| model.into()));
        self.record(Call { model, ..call });
    }

    /// Records a total as its parts for each model, provided that they add up to it.
    pub(super) fn record_split(&mut self, total: Call, parts: Vec<(String, Call)>) {
        let tokens = parts.iter().map(|(_, part)| part.tokens).fold(Tokens::default(), add);
        let cost: f64 = parts.iter().map(|(_, part)| part.cost).sum();
        match &parts[..] {
            [(model, _)] => self.record_of(super::record::line(model), total),
            _ if tokens == total.tokens && (cost - total.cost).abs() < 1e-9 => {
                for (model, Call { tokens, cost, .. }) in parts {
                    let key = total.key.and_then(|key| Call::key_of(&format!("{key} {model}")));
                    self.record_of(super::record::line(&model), Call { key, tokens, cost, ..total.clone() });
                }
            }
            _ => self.record(total),
        }
    }

    fn record(&mut self, call: Call) {
        let before_fork = call.at.zip(self.forked_at).is_some_and(|(at, forked_at)| at < forked_at);
        if before_fork || call.maybe_inherited && call.key.is_some_and(|key| self.inherited.contains(&key)) {
            return;
        }
        let place = call.key.map_or(self.list.len(), |key| *self.places.entry(key).or_insert(self.list.len()));
        let Call { tokens, cost, by_subagent, at, .. } = call;
        let earlier = match self.list.get_mut(place) {
            // A streamed message is recorded again as its output grows.
            Some(earlier) if earlier.tokens.output > call.tokens.output => return,
            Some(earlier) => std::mem::replace(earlier, call),
            None => {
                self.list.push(call);
                Call::default()
            }
        };
        self.cost += cost - earlier.cost;
        self.spending.add(at.unwrap_or_default(), sum(tokens).saturating_sub(sum(earlier.tokens)));
        if !by_subagent {
            let rest = less(self.tokens.unwrap_or_default(), earlier.tokens);
            self.tokens = Some(add(rest, tokens));
        }
    }

    /// Calls before this time were copied from the parent.
    pub fn fork_at(&mut self, time: Option<Millis>) {
        if self.forked_at != time {
            self.forked_at = time;
            self.recount();
        }
    }

    /// Drops the calls that `other` holds and that name another conversation. Returns how many it dropped.
    pub fn disown(&mut self, other: &Self) -> usize {
        let before = self.list.len();
        self.inherited.extend(other.places.keys());
        self.recount();
        before - self.list.len()
    }

    fn recount(&mut self) {
        let Self { list, forked_at, inherited, .. } = std::mem::take(self);
        *self = Self { forked_at, inherited, ..Self::default() };
        list.into_iter().for_each(|call| self.record(call));
    }

    /// Without subagents'. `None` before the first call.
    pub fn tokens(&self) -> Option<Tokens> {
        self.tokens
    }

    /// Agents write 0 for a model whose price they do not know.
    pub(super) fn cost(&self) -> Option<f64> {
        (self.cost > 0.0).then_some(self.cost)
    }

    pub fn into_list(self) -> Vec<Call> {
        self.list
    }
}

pub fn add(a: Tokens, b: Tokens) -> Tokens {
    combine(a, b, u64::saturating_add)
}

pub(super) fn less(a: Tokens, b: Tokens) -> Tokens {
    combine(a, b, u64::saturating_sub)
}

pub fn sum(Tokens { input, output, cache_read, cache_write }: Tokens) -> u64 {
    [input, output, cache_read, cache_write].into_iter().fold(0, u64::saturating_add)
}

/// For formats whose input count includes the cache.
pub(super) fn without_cache_in_input(tokens: Tokens) -> Tokens {
    Tokens { input: tokens.input.saturating_sub(tokens.cache_read.saturating_add(tokens.cache_write)), ..tokens }
}

fn combine(a: Tokens, b: Tokens, with: fn(u64, u64) -> u64) -> Tokens {
    Tokens {
        input: with(a.input, b.input),
        output: with(a.output, b.output),
        cache_read: with(a.cache_read, b.cache_read),
        cache_write: with(a.cache_write, b.cache_write),
    }
}
