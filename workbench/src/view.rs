//! All that the page shows of one manifest at one moment.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};
use zentry_engine::manifest::{Manifest, Rule};
use zentry_engine::replay::{self, Replay};
use zentry_engine::{rules, text};
use zentry_wire::status::Screen;
use zentry_wire::{Millis, State};

use crate::draft::{Compiled, Draft};
use crate::marks::Marks;
use crate::recording::Recording;
use crate::sidebar;

const TAB_STOP: usize = 8;

#[derive(Debug, Deserialize)]
pub struct Question {
    pub draft: Draft,
    subject: Subject,
    /// What to mark in place of the winning rule.
    chosen: Option<Chosen>,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Subject {
    Recording { at: Millis },
    Screen { title: String, text: String, before: Option<State> },
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "kind", content = "name", rename_all = "snake_case")]
enum Chosen {
    Rule(String),
    Region(String),
}

impl Question {
    pub fn is_about_the_recording(&self) -> bool {
        matches!(self.subject, Subject::Recording { .. })
    }
}

pub fn of(
    question: Question,
    recording: &Recording,
    Compiled { manifest, is_generic }: &Compiled,
    shipped: Option<&Arc<Manifest>>,
) -> Value {
    let recorded_columns = question.is_about_the_recording().then_some(recording.columns);
    let timeline = |manifest| recording.replay(manifest, recording.end).changes;
    let (replay, now, changes, shipped) = match question.subject {
        Subject::Recording { at } => (recording.replay(manifest, at), at, timeline(manifest), shipped.map(timeline)),
        Subject::Screen { title, text, before } => {
            let screen = Screen { title: text::title(&title), text: text::screen(&expand_tabs(&text)) };
            (replay::still(screen, manifest.clone(), before), 0, Vec::new(), None)
        }
    };
    let (moment, screen) = (replay.moment(), &replay.screen);
    let mut marks = Marks::new(manifest, screen);
    let rule_named = |id: &str| manifest.rules.iter().find(|rule| rule.id == id);
    let chosen = question.chosen.filter(|chosen| match chosen {
        Chosen::Region(name) => manifest.regions.contains_key(name),
        Chosen::Rule(id) => rule_named(id).is_some(),
    });
    match &chosen {
        Some(Chosen::Region(name)) => drop(marks.add_region(name)),
        Some(Chosen::Rule(id)) => rule_named(id).into_iter().for_each(|rule| marks.add_rule(rule)),
        None => moment.rule.and_then(rule_named).into_iter().for_each(|rule| marks.add_rule(rule)),
    }
    let region = |name: &String| json!({"name": name, "present": is_present(&replay, name)});
    json!({
        "agent": manifest.agent,
        "isGeneric": is_generic,
        "chosen": chosen,
        "columns": recorded_columns.or_else(|| screen.text.lines().map(str::width).max()).unwrap_or(0).max(1),
        "changes": changes,
        "shipped": shipped,
        "moment": moment,
        "title": marks.pieces(&screen.title),
        "screen": marks.pieces(&screen.text),
        "rules": standings(&replay),
        "regions": manifest.regions.keys().map(region).collect::<Vec<_>>(),
        "sidebar": sidebar::draw(&replay, now),
    })
}

/// A terminal draws a tab as blanks, and that is what the rules see in a pane.
fn expand_tabs(pasted: &str) -> String {
    let (mut drawn, mut column) = (String::new(), 0);
    for character in pasted.chars() {
        let width = if character == '\t' { TAB_STOP - column % TAB_STOP } else { character.width().unwrap_or(0) };
        match character {
            '\t' => drawn.extend(std::iter::repeat_n(' ', width)),
            _ => drawn.push(character),
        }
        column = if character == '\n' { 0 } else { column + width };
    }
    drawn
}

fn is_present(Replay { screen, tracker, .. }: &Replay, region: &str) -> bool {
    rules::region(&tracker.manifest, &screen.title, &screen.text, region).is_some()
}

/// Every rule, the strongest first, with why it does or does not win.
fn standings(replay: &Replay) -> Vec<Value> {
    let (manifest, screen, winner) = (&replay.tracker.manifest, &replay.screen, replay.moment().rule);
    let mut alone = Manifest::clone(manifest);
    let mut outranked = false;
    let standing = |rule: &Rule| {
        alone.rules = vec![Rule { during: Vec::new(), ..rule.clone() }];
        let passes = rules::read(&alone, &screen.title, &screen.text, None).rule.is_some();
        let wins = winner == Some(&rule.id);
        let absent = rule.tests.iter().map(|test| &test.region.0).find(|name| !is_present(replay, name));
        let why = match absent {
            _ if wins => "wins".into(),
            Some(name) => format!("no region {name}"),
            None if !passes => "does not hold".into(),
            None if outranked => "outranked".into(),
            None if rule.during.is_empty() => "nothing is drawn yet".into(),
            None => "not during this state".into(),
        };
        outranked |= wins;
        json!({"id": rule.id, "state": rule.verdict.name(), "priority": rule.priority, "passes": passes, "why": why})
    };
    manifest.rules.iter().map(standing).collect()
}
