//! An agent's unseen result and marks. They outlast its session, and pass to the restored agent.

use serde::{Deserialize, Serialize};
use zentry_wire::status::{Outcome, Turn};
use zentry_wire::{Millis, State};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Carryover {
    pub ending: Option<Ending>,
    /// When it was marked unread by hand.
    pub unread: Option<Millis>,
    pub snoozed_until: Option<Millis>,
}

/// The end of a turn that nobody has seen.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ending {
    pub kind: EndingKind,
    /// For a turn that was cut off, this is `None` until its session has ended.
    pub at: Option<Millis>,
    pub detail: Option<String>,
    pub turn_started: Option<Millis>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EndingKind {
    Done,
    Failed,
    CutOff,
}

impl Carryover {
    pub fn note_end_of_session(&mut self, at: Millis) {
        self.ending.iter_mut().for_each(|ending| ending.at = ending.at.or(Some(at)));
    }
}

impl Ending {
    pub(crate) fn cut_off(turn_started: Option<Millis>, question: Option<&str>) -> Self {
        let detail = question.map_or("cut off in the middle of a turn".into(), |it| format!("cut off at: {it}"));
        Self { kind: EndingKind::CutOff, at: None, detail: Some(detail), turn_started }
    }

    pub(crate) fn is_cut_off(&self) -> bool {
        self.kind == EndingKind::CutOff
    }

    pub(crate) fn state(&self) -> State {
        if self.kind == EndingKind::Done { State::Done } else { State::Failed }
    }

    pub(crate) fn turn(&self, now: Millis) -> Option<Turn> {
        let outcome = if self.kind == EndingKind::Done { Outcome::Done } else { Outcome::Failed };
        Some(Turn { started: self.turn_started?, ended: self.at.or(Some(now)), outcome: Some(outcome) })
    }
}
