//! Weighs the screen against what an agent says of itself.

use std::collections::BTreeMap;

use strum::IntoStaticStr;
use zentry_wire::Millis;
use zentry_wire::status::Witness;

use crate::fact::Pace;
use crate::manifest::Verdict;
use crate::rules::Reading;

/// How far a working witness may lag behind the screen.
const WITNESS_LAG: Millis = 800;
/// A turn that a log tells of has shown on screen within this time, if it ever will.
pub(crate) const SHOWS_WITHIN: Millis = 1000;

/// A witness other than the screen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Source {
    Report,
    #[strum(serialize = "status file")]
    StatusFile,
    #[strum(serialize = "event log")]
    EventLog,
    Hook,
}

impl Source {
    pub fn name(self) -> &'static str {
        self.into()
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

    /// The lowest rank wins, then the latest report. Logs and hooks tie, since each misses events that the other has.
    fn rank(self) -> Self {
        self.min(Self::EventLog)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StateReport {
    pub verdict: Verdict,
    /// When it became true, which may be before it was reported.
    pub at: Millis,
    pub detail: Option<String>,
}

#[derive(Debug)]
struct WitnessState {
    report: StateReport,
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

/// The combined verdict of the screen and the other witnesses.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub verdict: Verdict,
    pub basis: String,
    pub detail: Option<String>,
    /// When it became true, where a witness says so.
    pub at: Option<Millis>,
    /// False if the verdict is only the default for a screen that no rule matches.
    pub proven: bool,
}

#[derive(Debug, Default)]
pub struct Witnesses {
    screen: Option<ScreenState>,
    reports: BTreeMap<Source, WitnessState>,
    /// Set while the transcript's latest turn stands ended on an error.
    pub failure: Option<StateReport>,
}

impl Witnesses {
    /// Records the reading of a screen that has changed.
    pub fn record_screen(&mut self, now: Millis, reading: Reading) {
        if reading.verdict.is_rest() {
            self.note_missed_turn(now);
        }
        let same = self.screen.as_ref().filter(|screen| screen.reading.verdict.agrees_with(reading.verdict));
        self.screen = Some(ScreenState { since: same.map_or(now, |screen| screen.since), changed: now, reading });
    }

    fn note_missed_turn(&mut self, now: Millis) {
        let Some(screen) = self.screen.as_ref().filter(|screen| screen.reading.verdict == Verdict::Working) else {
            return;
        };
        for state in self.reports.values_mut().filter(|state| state.report.verdict.is_rest()) {
            state.missed_turn |= screen.since.max(state.report.at) + WITNESS_LAG <= now;
        }
    }

    /// `None` withdraws the source's last report.
    pub fn record(&mut self, source: Source, report: Option<StateReport>) {
        let Some(report) = report else {
            self.reports.remove(&source);
            return;
        };
        if self.reports.get(&source).is_none_or(|state| state.report != report) {
            self.reports.insert(source, WitnessState { report, outlived: false, missed_turn: false });
        }
    }

    pub fn reading(&self) -> Option<&Reading> {
        self.screen.as_ref().map(|screen| &screen.reading)
    }

    pub fn screen_changed(&self) -> Option<Millis> {
        self.screen.as_ref().map(|screen| screen.changed)
    }

    /// The screen says nothing, and nor does anything else.
    pub fn is_holding(&self) -> bool {
        self.reading().is_some_and(|reading| reading.verdict == Verdict::Hold)
            && self.reports.values().all(|state| state.outlived)
    }

    /// When the screen will have contradicted a witness long enough to overrule it, if nothing changes.
    pub fn deadline(&self) -> Option<Millis> {
        self.reports.iter().filter_map(|(source, state)| self.outlived_at(*source, state)).min()
    }

    pub fn has(&self, source: Source) -> bool {
        self.reports.contains_key(&source)
    }

    pub fn says_rest(&self, source: Source) -> bool {
        self.reports.get(&source).is_some_and(|state| !state.outlived && state.report.verdict.is_rest())
    }

    /// For an agent that works.
    pub fn pace(&self) -> Pace {
        let status_file = self.reports.get(&Source::StatusFile).filter(|state| !state.outlived);
        match (self.reading().map(|reading| reading.verdict), status_file.map(|state| state.report.verdict)) {
            (Some(Verdict::Working), None) => Pace::Quick,
            (Some(Verdict::Working), Some(Verdict::Working)) => Pace::Slow,
            _ => Pace::Usual,
        }
    }

    pub fn decide(&mut self, now: Millis) -> Option<Finding> {
        let finding = self.best_finding(now)?;
        // Few witnesses can tell a failure from any other end of a turn.
        let of_hook =
            self.reports.get(&Source::Hook).map(|state| &state.report).filter(|hook| hook.verdict == Verdict::Failed);
        match self.failure.as_ref().or(of_hook).filter(|_| matches!(finding.verdict, Verdict::Idle | Verdict::Failed)) {
            Some(failure) => Some(Finding {
                verdict: Verdict::Failed,
                detail: finding.detail.or_else(|| failure.detail.clone()),
                ..finding
            }),
            None => Some(finding),
        }
    }

    fn best_finding(&mut self, now: Millis) -> Option<Finding> {
        for source in self.reports.keys().copied().collect::<Vec<_>>() {
            let outlived = self.outlived_at(source, &self.reports[&source]).is_some_and(|at| at <= now);
            self.reports.entry(source).and_modify(|state| state.outlived |= outlived);
        }
        let on_screen = self.reading().map(|reading| Finding {
            verdict: reading.verdict,
            basis: reading.rule.clone().unwrap_or_else(|| "no rule holds".into()),
            detail: reading.detail.clone(),
            at: None,
            proven: reading.rule.is_some(),
        });
        let believed = self.reports.iter().filter(|(_, state)| !state.outlived);
        let believed = believed.min_by_key(|(source, state)| (source.rank(), std::cmp::Reverse(state.report.at)));
        let Some((source, WitnessState { report, .. })) = believed else { return on_screen };
        // Agents draw dialogs that they do not report, and a missed one costs the most.
        if self.contradiction(report).is_some_and(|screen| screen.reading.verdict == Verdict::Blocked) {
            return on_screen;
        }
        // Where they agree, the screen adds the question, and how a turn ended.
        let agreeing = on_screen.filter(|finding| finding.verdict.agrees_with(report.verdict));
        let refined = agreeing.as_ref().filter(|_| report.verdict == Verdict::Idle);
        Some(Finding {
            verdict: refined.map_or(report.verdict, |finding| finding.verdict),
            basis: source.name().into(),
            detail: agreeing.and_then(|finding| finding.detail).or_else(|| report.detail.clone()),
            at: Some(report.at),
            proven: true,
        })
    }

    /// A screen that has not changed since the report may be scrolled back, so it contradicts nothing.
    fn contradiction(&self, report: &StateReport) -> Option<&ScreenState> {
        self.screen.as_ref().filter(|screen| {
            let Reading { verdict, rule, .. } = &screen.reading;
            let speaks = rule.is_some() && *verdict != Verdict::Hold;
            speaks && screen.changed > report.at && !verdict.agrees_with(report.verdict)
        })
    }

    fn outlived_at(&self, source: Source, state: &WitnessState) -> Option<Millis> {
        let screen = self.contradiction(&state.report).filter(|_| !state.outlived)?;
        // A dialog overrules a witness only while it shows.
        let lasting = screen.reading.verdict != Verdict::Blocked;
        let grace_period =
            if state.missed_turn { 0 } else { source.grace_period(state.report.verdict, screen.reading.verdict) };
        // A busy agent can draw a short turn after it has told of its end.
        let may_be_late = state.report.verdict.is_rest() && screen.reading.verdict == Verdict::Working;
        let earliest = state.report.at + if may_be_late { SHOWS_WITHIN } else { 0 };
        lasting.then(|| earliest.max(screen.since.max(state.report.at) + grace_period))
    }

    pub fn dialog_since(&self) -> Option<Millis> {
        self.screen.as_ref().filter(|screen| screen.reading.verdict == Verdict::Blocked).map(|screen| screen.since)
    }

    pub fn list(&self) -> Vec<Witness> {
        let witness = |source: &str, says: Verdict, since: Millis, outlived: bool| Witness {
            source: source.into(),
            says: says.name().into(),
            since,
            outlived,
        };
        let state = self.reports.iter().map(|(source, WitnessState { report, outlived, .. })| {
            witness(source.name(), report.verdict, report.at, *outlived)
        });
        state
            .chain(self.screen.iter().map(|screen| witness("screen", screen.reading.verdict, screen.since, false)))
            .collect()
    }
}
