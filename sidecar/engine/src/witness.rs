//! Weighs the screen against what an agent says of itself.

use std::collections::BTreeMap;

use zentry_wire::Millis;
use zentry_wire::status::Witness;

use crate::manifest::Verdict;
use crate::rules::Reading;

/// How far a witness that works may trail the screen.
const WITNESS_LAG: Millis = 800;

/// A witness other than the screen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Report,
    StatusFile,
    EventLog,
    Hook,
}

impl Source {
    pub fn name(self) -> &'static str {
        match self {
            Self::Report => "report",
            Self::StatusFile => "status file",
            Self::EventLog => "event log",
            Self::Hook => "hook",
        }
    }

    /// How long a live screen must show otherwise before this witness is disbelieved.
    fn grace_period(self, says: Verdict, screen: Verdict) -> Millis {
        match (self, screen) {
            (Self::StatusFile, _) => 10_000,
            // A turn shows on screen before it is logged, and no hook tells of an interrupt.
            (_, Verdict::Working) if says.is_rest() => 0,
            (_, Verdict::Interrupted) => 0,
            (Self::EventLog, _) if screen.is_rest() => 10_000,
            _ => WITNESS_LAG,
        }
    }

    /// The lowest is believed, and of equals the latest. Logs and hooks each miss events that the other has.
    fn rank(self) -> Self {
        self.min(Self::EventLog)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StateReport {
    pub verdict: Verdict,
    /// When it became true, which may be before it was heard.
    pub at: Millis,
    pub detail: Option<String>,
}

#[derive(Debug)]
struct WitnessState {
    state_report: StateReport,
    outlived: bool,
    /// It said that the agent was at rest through the whole of a turn on screen.
    missed_turn: bool,
}

#[derive(Debug)]
struct ScreenState {
    reading: Reading,
    /// When the screen began to say this.
    since: Millis,
    changed: Millis,
}

/// What the witnesses come to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub verdict: Verdict,
    pub basis: String,
    pub detail: Option<String>,
    /// When it became true, where a witness says so.
    pub at: Option<Millis>,
    /// False when it rests only on no rule holding.
    pub proven: bool,
}

#[derive(Debug, Default)]
pub struct Witnesses {
    screen_state: Option<ScreenState>,
    heard: BTreeMap<Source, WitnessState>,
    /// Set while the transcript's latest turn stands ended on an error.
    pub failure: Option<StateReport>,
}

impl Witnesses {
    /// The screen has changed, and now reads so.
    pub fn see(&mut self, now: Millis, reading: Reading) {
        if reading.verdict.is_rest() {
            self.note_missed_turn(now);
        }
        let same =
            self.screen_state.as_ref().filter(|screen_state| screen_state.reading.verdict.agrees_with(reading.verdict));
        self.screen_state =
            Some(ScreenState { since: same.map_or(now, |screen_state| screen_state.since), changed: now, reading });
    }

    fn note_missed_turn(&mut self, now: Millis) {
        let Some(screen_state) =
            self.screen_state.as_ref().filter(|screen_state| screen_state.reading.verdict == Verdict::Working)
        else {
            return;
        };
        for heard in self.heard.values_mut().filter(|heard| heard.state_report.verdict.is_rest()) {
            heard.missed_turn |= screen_state.since.max(heard.state_report.at) + WITNESS_LAG <= now;
        }
    }

    /// `None` means that the source has fallen silent.
    pub fn hear(&mut self, source: Source, state_report: Option<StateReport>) {
        let Some(state_report) = state_report else {
            self.heard.remove(&source);
            return;
        };
        if self.heard.get(&source).is_none_or(|heard| heard.state_report != state_report) {
            self.heard.insert(source, WitnessState { state_report, outlived: false, missed_turn: false });
        }
    }

    pub fn reading(&self) -> Option<&Reading> {
        self.screen_state.as_ref().map(|screen_state| &screen_state.reading)
    }

    pub fn screen_changed(&self) -> Option<Millis> {
        self.screen_state.as_ref().map(|screen_state| screen_state.changed)
    }

    /// The screen says nothing, and nor does anything else.
    pub fn is_holding(&self) -> bool {
        self.reading().is_some_and(|reading| reading.verdict == Verdict::Hold)
            && self.heard.values().all(|heard| heard.outlived)
    }

    /// When the screen will have outlived a witness, if nothing changes.
    pub fn deadline(&self) -> Option<Millis> {
        self.heard.iter().filter_map(|(source, heard)| self.outlived_at(*source, heard)).min()
    }

    pub fn says_rest(&self, source: Source) -> bool {
        self.heard.get(&source).is_some_and(|heard| !heard.outlived && heard.state_report.verdict.is_rest())
    }

    pub fn weigh(&mut self, now: Millis) -> Option<Finding> {
        let finding = self.believe(now)?;
        // Few witnesses can tell a failure from any other end of a turn.
        let of_hook = self
            .heard
            .get(&Source::Hook)
            .map(|heard| &heard.state_report)
            .filter(|hook| hook.verdict == Verdict::Failed);
        match self.failure.as_ref().or(of_hook).filter(|_| matches!(finding.verdict, Verdict::Idle | Verdict::Failed)) {
            Some(failure) => Some(Finding {
                verdict: Verdict::Failed,
                detail: finding.detail.or_else(|| failure.detail.clone()),
                ..finding
            }),
            None => Some(finding),
        }
    }

    fn believe(&mut self, now: Millis) -> Option<Finding> {
        for source in self.heard.keys().copied().collect::<Vec<_>>() {
            let outlived = self.outlived_at(source, &self.heard[&source]).is_some_and(|at| at <= now);
            self.heard.entry(source).and_modify(|heard| heard.outlived |= outlived);
        }
        let on_screen = self.reading().map(|reading| Finding {
            verdict: reading.verdict,
            basis: reading.rule.clone().unwrap_or_else(|| "no rule holds".into()),
            detail: reading.detail.clone(),
            at: None,
            proven: reading.rule.is_some(),
        });
        let believed = self.heard.iter().filter(|(_, heard)| !heard.outlived);
        let believed = believed.min_by_key(|(source, heard)| (source.rank(), std::cmp::Reverse(heard.state_report.at)));
        let Some((source, WitnessState { state_report, .. })) = believed else { return on_screen };
        // Agents draw dialogs that they do not report, and a missed one costs the most.
        if self.contradiction(state_report).is_some_and(|screen_state| screen_state.reading.verdict == Verdict::Blocked)
        {
            return on_screen;
        }
        // Where they agree, the screen adds the question, and how a turn ended.
        let agreeing = on_screen.filter(|finding| finding.verdict.agrees_with(state_report.verdict));
        let refined = agreeing.as_ref().filter(|_| state_report.verdict == Verdict::Idle);
        Some(Finding {
            verdict: refined.map_or(state_report.verdict, |finding| finding.verdict),
            basis: source.name().into(),
            detail: agreeing.and_then(|finding| finding.detail).or_else(|| state_report.detail.clone()),
            at: Some(state_report.at),
            proven: true,
        })
    }

    /// A screen that has not changed since the testimony may be scrolled back, so it contradicts nothing.
    fn contradiction(&self, state_report: &StateReport) -> Option<&ScreenState> {
        self.screen_state.as_ref().filter(|screen_state| {
            let Reading { verdict, rule, .. } = &screen_state.reading;
            let speaks = rule.is_some() && *verdict != Verdict::Hold;
            speaks && screen_state.changed > state_report.at && !verdict.agrees_with(state_report.verdict)
        })
    }

    fn outlived_at(&self, source: Source, heard: &WitnessState) -> Option<Millis> {
        let screen_state = self.contradiction(&heard.state_report).filter(|_| !heard.outlived)?;
        // A dialog overrules a witness only while it shows.
        let lasting = screen_state.reading.verdict != Verdict::Blocked;
        let grace_period = if heard.missed_turn {
            0
        } else {
            source.grace_period(heard.state_report.verdict, screen_state.reading.verdict)
        };
        lasting.then(|| screen_state.since.max(heard.state_report.at) + grace_period)
    }

    pub fn list(&self) -> Vec<Witness> {
        let witness = |source: &str, says: Verdict, since: Millis, outlived: bool| Witness {
            source: source.into(),
            says: says.name().into(),
            since,
            outlived,
        };
        let heard = self.heard.iter().map(|(source, WitnessState { state_report, outlived, .. })| {
            witness(source.name(), state_report.verdict, state_report.at, *outlived)
        });
        heard
            .chain(
                self.screen_state
                    .iter()
                    .map(|screen_state| witness("screen", screen_state.reading.verdict, screen_state.since, false)),
            )
            .collect()
    }
}
