//! Weighs the screen against what an agent says of itself.

use std::collections::BTreeMap;

use zentry_wire::Millis;
use zentry_wire::status::Witness;

use crate::manifest::Verdict;
use crate::rules::Reading;

/// How far a witness that works may trail the screen.
const LAG: Millis = 800;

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
    fn patience(self, says: Verdict, screen: Verdict) -> Millis {
        match (self, screen) {
            (Self::StatusFile, _) => 10_000,
            // A turn shows on screen before it is logged, and no hook tells of an interrupt.
            (_, Verdict::Working) if says.is_rest() => 0,
            (_, Verdict::Interrupted) => 0,
            (Self::EventLog, _) if screen.is_rest() => 10_000,
            _ => LAG,
        }
    }

    /// The lowest is believed, and of equals the latest. Logs and hooks each miss events that the other has.
    fn rank(self) -> Self {
        self.min(Self::EventLog)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Testimony {
    pub verdict: Verdict,
    /// When it became true, which may be before it was heard.
    pub at: Millis,
    pub detail: Option<String>,
}

#[derive(Debug)]
struct Heard {
    testimony: Testimony,
    outlived: bool,
    /// It said that the agent was at rest through the whole of a turn on screen.
    missed_turn: bool,
}

#[derive(Debug)]
struct Sight {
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
    sight: Option<Sight>,
    heard: BTreeMap<Source, Heard>,
    /// Set while the transcript's latest turn stands ended on an error.
    pub failure: Option<Testimony>,
}

impl Witnesses {
    /// The screen has changed, and now reads so.
    pub fn see(&mut self, now: Millis, reading: Reading) {
        if reading.verdict.is_rest() {
            self.note_missed_turn(now);
        }
        let same = self.sight.as_ref().filter(|sight| sight.reading.verdict.agrees_with(reading.verdict));
        self.sight = Some(Sight { since: same.map_or(now, |sight| sight.since), changed: now, reading });
    }

    fn note_missed_turn(&mut self, now: Millis) {
        let Some(sight) = self.sight.as_ref().filter(|sight| sight.reading.verdict == Verdict::Working) else { return };
        for heard in self.heard.values_mut().filter(|heard| heard.testimony.verdict.is_rest()) {
            heard.missed_turn |= sight.since.max(heard.testimony.at) + LAG <= now;
        }
    }

    /// `None` means that the source has fallen silent.
    pub fn hear(&mut self, source: Source, testimony: Option<Testimony>) {
        let Some(testimony) = testimony else {
            self.heard.remove(&source);
            return;
        };
        if self.heard.get(&source).is_none_or(|heard| heard.testimony != testimony) {
            self.heard.insert(source, Heard { testimony, outlived: false, missed_turn: false });
        }
    }

    pub fn reading(&self) -> Option<&Reading> {
        self.sight.as_ref().map(|sight| &sight.reading)
    }

    pub fn screen_changed(&self) -> Option<Millis> {
        self.sight.as_ref().map(|sight| sight.changed)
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
        self.heard.get(&source).is_some_and(|heard| !heard.outlived && heard.testimony.verdict.is_rest())
    }

    pub fn weigh(&mut self, now: Millis) -> Option<Finding> {
        let finding = self.believe(now)?;
        // Few witnesses can tell a failure from any other end of a turn.
        let of_hook =
            self.heard.get(&Source::Hook).map(|heard| &heard.testimony).filter(|hook| hook.verdict == Verdict::Failed);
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
        let believed = believed.min_by_key(|(source, heard)| (source.rank(), std::cmp::Reverse(heard.testimony.at)));
        let Some((source, Heard { testimony, .. })) = believed else { return on_screen };
        // Agents draw dialogs that they do not report, and a missed one costs the most.
        if self.contradiction(testimony).is_some_and(|sight| sight.reading.verdict == Verdict::Blocked) {
            return on_screen;
        }
        // Where they agree, the screen adds the question, and how a turn ended.
        let agreeing = on_screen.filter(|finding| finding.verdict.agrees_with(testimony.verdict));
        let refined = agreeing.as_ref().filter(|_| testimony.verdict == Verdict::Idle);
        Some(Finding {
            verdict: refined.map_or(testimony.verdict, |finding| finding.verdict),
            basis: source.name().into(),
            detail: agreeing.and_then(|finding| finding.detail).or_else(|| testimony.detail.clone()),
            at: Some(testimony.at),
            proven: true,
        })
    }

    /// A screen that has not changed since the testimony may be scrolled back, so it contradicts nothing.
    fn contradiction(&self, testimony: &Testimony) -> Option<&Sight> {
        self.sight.as_ref().filter(|sight| {
            let Reading { verdict, rule, .. } = &sight.reading;
            let speaks = rule.is_some() && *verdict != Verdict::Hold;
            speaks && sight.changed > testimony.at && !verdict.agrees_with(testimony.verdict)
        })
    }

    fn outlived_at(&self, source: Source, heard: &Heard) -> Option<Millis> {
        let sight = self.contradiction(&heard.testimony).filter(|_| !heard.outlived)?;
        // A dialog overrules a witness only while it shows.
        let lasting = sight.reading.verdict != Verdict::Blocked;
        let patience =
            if heard.missed_turn { 0 } else { source.patience(heard.testimony.verdict, sight.reading.verdict) };
        lasting.then(|| sight.since.max(heard.testimony.at) + patience)
    }

    pub fn list(&self) -> Vec<Witness> {
        let witness = |source: &str, says: Verdict, since: Millis, outlived: bool| Witness {
            source: source.into(),
            says: says.name().into(),
            since,
            outlived,
        };
        let heard = self.heard.iter().map(|(source, Heard { testimony, outlived, .. })| {
            witness(source.name(), testimony.verdict, testimony.at, *outlived)
        });
        heard
            .chain(self.sight.iter().map(|sight| witness("screen", sight.reading.verdict, sight.since, false)))
            .collect()
    }
}
