//! Gathers a far end's items, and decides which of its alerts are news.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;
use zentry_platform::clock;
use zentry_wire::remote::{Hello, MAX_ITEMS};
use zentry_wire::{Entry, Millis};

use super::clean;
use crate::state::mirror::{Items, Listed};

/// A smaller difference between the clocks may only be the time that the greeting took.
const LEAST_SKEW: u64 = 3000;
const ALERTS_A_MINUTE: usize = 60;
/// The fields, in items and answers, that hold a moment.
const TIMES: [&str; 8] = ["since", "snoozed_until", "started", "ended", "until", "time", "removed_at", "resets_at"];

/// What one connection has sent.
pub struct Intake {
    host: String,
    /// How far this machine's clock is ahead.
    skew: i64,
    pub items: Items,
    /// For the items that came since the last commit.
    alerted: BTreeMap<Arc<str>, Millis>,
    has_changed: bool,
    has_skipped: bool,
}

impl Intake {
    /// `None` stands for one that is too large.
    pub fn put(&mut self, item: Option<Value>) {
        self.has_changed = true;
        let has_room = |id: &str| self.items.len() < MAX_ITEMS || self.items.contains_key(id);
        let item = item
            .and_then(|item| clean::item(&self.host, self.by_own_clock(item)))
            .filter(|item| has_room(&item.entry.id.to_string()));
        let Some(item) = item else { return self.has_skipped = true };
        let id: Arc<str> = item.entry.id.to_string().into();
        self.alerted.extend(item.alerted.map(|at| (id.clone(), at)));
        self.items.insert(id, Arc::new(Listed::of(&self.host, item)));
    }

    pub fn by_own_clock(&self, mut message: Value) -> Value {
        if self.skew != 0 {
            shift_times(&mut message, self.skew);
        }
        message
    }

    pub fn remove(&mut self, id: &str) {
        let id = format!("{}/{id}", self.host);
        self.has_changed |= self.items.remove(id.as_str()).is_some();
        self.alerted.remove(id.as_str());
    }

    pub fn take_change(&mut self) -> bool {
        std::mem::take(&mut self.has_changed)
    }

    pub fn is_cut(&self) -> bool {
        self.has_skipped || self.items.len() >= MAX_ITEMS
    }
}

fn shift_times(value: &mut Value, by: i64) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| shift_times(item, by)),
        Value::Object(fields) => {
            for (key, field) in fields {
                match field.as_u64().filter(|_| TIMES.contains(&key.as_str())) {
                    Some(time) => *field = time.saturating_add_signed(by).into(),
                    None => shift_times(field, by),
                }
            }
        }
        _ => {}
    }
}

/// What outlasts a connection, so that the next repeats no alert and misses none.
#[derive(Debug, Default)]
pub struct Ledger {
    /// The latest alert that was dealt with, by the far clock. What precedes the first contact is no news.
    heard: Option<Millis>,
    minute: Millis,
    raised: usize,
}

impl Ledger {
    pub fn begin(&mut self, host: &str, hello: &Hello) -> Intake {
        self.heard = Some(self.heard.map_or(hello.now, |heard| heard.min(hello.now)));
        let skew = clock::now().checked_signed_diff(hello.now).filter(|skew| skew.unsigned_abs() >= LEAST_SKEW);
        let (host, skew) = (host.into(), skew.unwrap_or(0));
        Intake { host, skew, items: Items::new(), alerted: BTreeMap::new(), has_changed: false, has_skipped: false }
    }

    pub fn alerts(&mut self, intake: &mut Intake) -> Vec<Entry> {
        let (heard, minute) = (self.heard, clock::now() / 60_000);
        let news: Vec<_> =
            std::mem::take(&mut intake.alerted).into_iter().filter(|(_, at)| Some(*at) > heard).collect();
        self.heard = news.iter().map(|(_, at)| *at).max().or(heard);
        if std::mem::replace(&mut self.minute, minute) != minute {
            self.raised = 0;
        }
        let waiting = news.iter().filter_map(|(id, _)| Some(&intake.items.get(id)?.entry)).filter(|entry| entry.unseen);
        let alerts: Vec<Entry> = waiting.take(ALERTS_A_MINUTE - self.raised).cloned().collect();
        self.raised += alerts.len();
        alerts
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn connect(ledger: &mut Ledger, now: Millis, alerted: &[Millis]) -> (Intake, Vec<String>) {
        let mut intake = ledger.begin("box", &Hello { zentry_link: 1, version: String::new(), now });
        for (pane, at) in alerted.iter().enumerate() {
            intake
                .put(Some(json!({"entry": {"id": format!("@1.{pane}"), "unseen": true, "since": at}, "alerted": at})));
        }
        let alerts = ledger.alerts(&mut intake).into_iter().map(|entry| entry.id.into()).collect();
        (intake, alerts)
    }

    #[test]
    fn a_reconnect_raises_only_what_it_missed() {
        let mut ledger = Ledger::default();
        assert!(connect(&mut ledger, 100, &[90]).1.is_empty());
        assert_eq!(connect(&mut ledger, 200, &[90, 150]).1, ["box/@1.1"]);
        assert!(connect(&mut ledger, 300, &[90, 150]).1.is_empty());
    }

    #[test]
    fn a_flood_is_cut_short() {
        let mut ledger = Ledger::default();
        let (intake, alerts) = connect(&mut ledger, 100, &[101; MAX_ITEMS + 9]);
        assert_eq!((intake.items.len(), intake.is_cut(), alerts.len()), (MAX_ITEMS, true, ALERTS_A_MINUTE));
    }

    #[test]
    fn times_are_told_by_this_machines_clock() {
        let before = clock::now();
        let (intake, _) = connect(&mut Ledger::default(), 9000, &[8000]);
        assert!((before..=clock::now()).contains(&(intake.items["box/@1.0"].entry.since.unwrap() + 1000)));
        let answer = intake.by_own_clock(json!({"result": {"pid": 9000, "turn": {"started": 9000, "ended": null}}}));
        assert!((before..=clock::now()).contains(&answer["result"]["turn"]["started"].as_u64().unwrap()));
        assert_eq!((&answer["result"]["pid"], &answer["result"]["turn"]["ended"]), (&json!(9000), &Value::Null));
    }
}
