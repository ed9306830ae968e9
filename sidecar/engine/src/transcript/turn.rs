//! The state of the latest turn, as a log tells it.

use zentry_wire::Millis;

use crate::manifest::Verdict;
use crate::quota::Refusal;
use crate::witness::StateReport;

#[derive(Debug, Clone, Default)]
pub(super) struct Turn {
    pub started: Option<Millis>,
    pub report: Option<StateReport>,
    /// Set while the turn stands ended at the limit of a plan.
    pub refusal: Option<Refusal>,
    /// Open dialogs, oldest first, with their questions.
    dialogs: Vec<(String, Option<String>)>,
}

impl Turn {
    pub fn start(&mut self, at: Option<Millis>) {
        *self = Self { started: at, ..Self::default() };
        self.tell(at, Verdict::Working, None);
    }

    pub fn ask(&mut self, at: Option<Millis>, dialog: &str, question: Option<String>) {
        self.dialogs.push((dialog.into(), question.clone()));
        if self.dialogs.len() == 1 {
            self.tell(at, Verdict::Blocked, question);
        }
    }

    pub fn answer(&mut self, at: Option<Millis>, dialog: &str) {
        let Some(place) = self.dialogs.iter().position(|(open, _)| open == dialog) else { return };
        self.dialogs.remove(place);
        match self.dialogs.first() {
            Some((_, question)) => self.tell(at, Verdict::Blocked, question.clone()),
            None => self.tell(at, Verdict::Working, None),
        }
    }

    pub fn end(&mut self, at: Option<Millis>, verdict: Verdict, reason: Option<String>) {
        // An error or an interruption is followed by the record that ends any turn.
        if verdict != Verdict::Idle || !self.is_over() {
            self.dialogs.clear();
            self.tell(at, verdict, reason);
        }
    }

    /// Follows the [`Self::end`] of a turn that failed.
    pub fn refuse(&mut self, at: Option<Millis>, resets_at: Option<Millis>) {
        self.refusal = at.map(|at| Refusal { at, resets_at });
    }

    /// The turn goes on, though it seemed to have ended.
    pub fn reopen(&mut self, at: Option<Millis>) {
        if self.is_over() {
            self.tell(at, Verdict::Working, None);
        }
    }

    /// Clears the state, because the process that wrote the log has ended.
    pub fn forget(&mut self) {
        *self = Self { started: self.started, ..Self::default() };
    }

    pub fn is_over(&self) -> bool {
        self.report.as_ref().is_some_and(|report| report.verdict.is_rest())
    }

    fn tell(&mut self, at: Option<Millis>, verdict: Verdict, detail: Option<String>) {
        self.refusal = None;
        self.report = at.map(|at| StateReport { verdict, at, detail });
    }
}
