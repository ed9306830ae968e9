//! Binds panes whose agent names no pid, where only one conversation fits the evidence and fits no other pane.

use zentry_wire::Millis;
use zentry_wire::status::Certainty;

use super::screen::ScreenHistory;
use super::{Binding, Claim, Method, RecentConversation};
use crate::text;

/// How far apart a pane and a transcript may show the start of one turn.
pub const TURN_SKEW: Millis = 1500;
/// After this delay, every pane and transcript that took part in an event has shown it.
const EVIDENCE_DELAY: Millis = 2500;
/// Older evidence is ignored, because another pane that made it ambiguous may have closed since.
const MAX_EVIDENCE_AGE: Millis = 12_000;
/// A process's start time is known to the second.
const START_TIME_PRECISION: Millis = 1000;

/// The evidence of one pane. Panes that run the same agent in the same folder are compared together.
pub struct PaneEvidence<'a> {
    pub binding: &'a mut Binding,
    pub methods: &'a [Method],
    pub recent: &'a [RecentConversation],
    pub started: Millis,
    pub turn_began: Option<Millis>,
    pub turn_ended: Option<Millis>,
    /// The times at which the screen changed while the agent was idle.
    pub changed_at: &'a [Millis],
    pub topic: Option<&'a str>,
    pub topic_since: Millis,
    pub text: &'a str,
    pub screen: &'a ScreenHistory,
    pub own_exchange: Visibility,
}

/// Whether the latest exchange of a pane's own conversation is on its screen.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Visibility {
    /// The exchange has never been seen on screen, perhaps because the agent renders it differently.
    #[default]
    Unseen,
    Shown,
    /// The exchange was on screen, and no longer is.
    Gone,
}

impl PaneEvidence<'_> {
    fn changed_near(&self, at: Millis) -> bool {
        self.changed_at.iter().any(|changed_at| changed_at.abs_diff(at) <= TURN_SKEW)
    }

    /// The prompt must fill a line, apart from the marker that the agent draws in front of it.
    fn shows_prompt(&self, prompt: Option<&str>) -> bool {
        const ENOUGH: usize = 16;
        let words = |line: &str| text::squash(&text::composed(line.trim_matches(|c: char| !c.is_alphanumeric())));
        let Some(prompt) = prompt.map(words).filter(|prompt| !prompt.is_empty()) else { return false };
        self.text.lines().map(words).any(|line| line == prompt || line.len() >= ENOUGH && prompt.starts_with(&line))
    }

    fn shows_latest_prompt(&self, recent: &RecentConversation) -> bool {
        self.shows_prompt(recent.exchange.prompt.as_deref().or(recent.first_prompt.as_deref()))
    }

    fn shares_turn(&self, recent: &RecentConversation) -> bool {
        let Some(at) = recent.turn_started.filter(|at| *at >= self.started) else { return false };
        // A quick turn can fall between two looks at the screen.
        let is_shown = || {
            recent.created >= Some(self.started) && self.shows_prompt(recent.first_prompt.as_deref())
                || recent.exchange.is_answered() && self.shows(recent)
        };
        self.turn_began.is_some_and(|began| began.abs_diff(at) <= TURN_SKEW) || self.changed_near(at) && is_shown()
    }

    /// An agent may record a prompt only after a call to a model. Time alone then says too little.
    fn records_turn_late(&self, recent: &RecentConversation, late_ms: Millis) -> bool {
        let Some((began, at)) = self.turn_began.zip(recent.turn_started) else { return false };
        let is_in_turn = began < at && at <= began + late_ms && self.turn_ended.is_none_or(|ended| at <= ended);
        let has_turn = |own: &RecentConversation| own.turn_started.is_some_and(|at| began <= at + TURN_SKEW);
        let own_has_turn = || self.recent.iter().any(|own| self.is_own(own) && has_turn(own));
        is_in_turn && self.shows_latest_prompt(recent) && (self.is_own(recent) || !own_has_turn())
    }

    fn fits_turn(&self, recent: &RecentConversation) -> bool {
        self.uses(|method| match method {
            Method::Turn { late_ms } => self.shares_turn(recent) || self.records_turn_late(recent, *late_ms),
            _ => false,
        })
    }

    fn shows(&self, recent: &RecentConversation) -> bool {
        self.screen.shows(&recent.exchange) == Some(true)
    }

    fn is_own(&self, recent: &RecentConversation) -> bool {
        self.binding.candidate_id() == Some(&recent.id)
    }

    fn start_window(&self) -> Option<Millis> {
        self.methods.iter().find_map(|method| match method {
            Method::StartTime { within_ms } => Some(within_ms.saturating_add(START_TIME_PRECISION)),
            _ => None,
        })
    }

    fn shares_start(&self, recent: &RecentConversation) -> bool {
        let after_start = recent.created.and_then(|created| created.checked_sub(self.started));
        after_start.zip(self.start_window()).is_some_and(|(after, window)| after <= window)
    }

    fn shares_title(&self, recent: &RecentConversation) -> bool {
        const CUT_FROM: usize = 24;
        let topic = self.topic.map(|topic| topic.trim_end_matches(['…', '.']));
        topic
            .zip(recent.title.as_deref())
            .is_some_and(|(topic, title)| title == topic || topic.len() >= CUT_FROM && title.starts_with(topic))
    }

    fn uses(&self, wanted: impl Fn(&Method) -> bool) -> bool {
        self.methods.iter().any(wanted)
    }
}

/// A pane, and a conversation that fits it.
type Pair<'a> = (usize, &'a RecentConversation);

pub fn infer(now: Millis, panes: &mut [PaneEvidence<'_>]) {
    by_turn(now, panes);
    by_screen(now, panes);
    by_start_time(now, panes);
    by_title(now, panes);
    doubt_on_new_conversations(now, panes);
}

fn by_start_time(now: Millis, panes: &mut [PaneEvidence<'_>]) {
    let starts: Vec<Millis> = panes.iter().map(|pane| pane.started).collect();
    for pane in panes.iter_mut() {
        let Some(window) = pane.start_window() else { continue };
        // This is remembered, because the other pane may close before its conversation appears.
        pane.binding.has_twin |= starts.iter().filter(|other| other.abs_diff(pane.started) <= window).count() > 1;
    }
    let fits = pairs(panes, |pane, recent| pane.binding.is_fresh() && pane.shares_start(recent));
    for (pane, recent) in unique(&fits) {
        if let Some(created) =
            recent.created.filter(|created| created + EVIDENCE_DELAY <= now && !panes[pane].binding.has_twin)
        {
            bind(&mut panes[pane], recent, created, "the only conversation created as its process started");
        }
    }
}

fn by_title(now: Millis, panes: &mut [PaneEvidence<'_>]) {
    let fits = pairs(panes, |pane, recent| {
        let is_open = pane.binding.claim().is_none() && pane.uses(|method| matches!(method, Method::Title));
        // An older conversation may have the same title.
        is_open && pane.shares_title(recent) && pane.screen.shows(&recent.exchange) != Some(false)
    });
    for (pane, recent) in unique(&fits) {
        let is_ripe = (EVIDENCE_DELAY..MAX_EVIDENCE_AGE).contains(&now.saturating_sub(panes[pane].topic_since));
        if is_ripe && !panes[pane].is_own(recent) && !panes[pane].binding.has_left(&recent.id, 0) {
            bind(&mut panes[pane], recent, now, "the only recent conversation with its window title");
        }
    }
}

fn by_turn(now: Millis, panes: &mut [PaneEvidence<'_>]) {
    let mut fits = pairs(panes, PaneEvidence::fits_turn);
    let is_open = |recent: &RecentConversation, at: Millis| {
        now < at + MAX_EVIDENCE_AGE && !panes.iter().any(|pane| pane.binding.has_left(&recent.id, at))
    };
    fits.retain(|(pane, recent)| {
        recent.turn_started.is_some_and(|at| is_open(recent, at) && panes[*pane].screen.reset_at < Some(at))
    });
    // Skip a pane if its own conversation accounts for the turn.
    let own = |(pane, recent): &Pair<'_>| panes[*pane].binding.id() == Some(&recent.id);
    let explained: Vec<usize> = fits.iter().filter(|pair| own(pair)).map(|(pane, _)| *pane).collect();
    fits.retain(|(pane, _)| !explained.contains(pane));
    // Skip a pane that was bound after the turn started.
    fits.retain(|(pane, recent)| panes[*pane].binding.candidate().map(|claim| claim.at) <= recent.turn_started);
    // The old binding goes at once, though the new one must wait for all the evidence. A late turn does not end it,
    // since the pane's own transcript may be later still.
    for (pane, recent) in &fits {
        let stale = panes[*pane].binding.candidate().filter(|claim| claim.id != recent.id);
        if let Some(at) = stale.filter(|_| panes[*pane].shares_turn(recent)).map(|claim| claim.at) {
            panes[*pane].binding.leave(at, "it began a turn that its conversation does not have");
        }
    }
    if fits.iter().any(|(_, recent)| recent.turn_started.is_some_and(|at| now < at + EVIDENCE_DELAY)) {
        return;
    }
    // Turns that start together are told apart by the prompts on screen.
    let shown: Vec<Pair<'_>> =
        fits.iter().copied().filter(|(pane, recent)| panes[*pane].shows_latest_prompt(recent)).collect();
    let stands = |pair: &Pair<'_>| {
        shown.contains(pair) || !shown.iter().any(|(pane, recent)| *pane == pair.0 || recent.id == pair.1.id)
    };
    let narrowed: Vec<Pair<'_>> = fits.iter().copied().filter(stands).collect();
    let sure: Vec<Pair<'_>> = unique(&narrowed).collect();
    for (pane, recent) in narrowed {
        let at = recent.turn_started.unwrap_or(now);
        if sure.contains(&(pane, recent)) {
            bind(&mut panes[pane], recent, at, "a turn started in this pane and that transcript together");
        } else {
            panes[pane].binding.doubt = Some("more than one conversation or pane fits".into());
        }
    }
}

/// An agent that resumes a conversation draws its latest exchange, and may leave no other trace.
fn by_screen(now: Millis, panes: &mut [PaneEvidence<'_>]) {
    let loaded = pairs(panes, |pane, recent| !pane.is_own(recent) && pane.screen.has_loaded(now, &recent.exchange));
    let sure: Vec<Pair<'_>> = unique(&loaded).collect();
    let unheld = pairs(panes, |pane, recent| !pane.is_own(recent) && pane.shows(recent));
    for (index, pane) in panes.iter_mut().enumerate().filter(|(_, pane)| !pane.binding.is_standing()) {
        let is_older = |opened: &Millis| pane.binding.candidate().is_none_or(|claim| claim.at < *opened);
        let picked = pane.screen.picked(now).filter(is_older);
        let chosen = sure.iter().find(|(other, _)| *other == index && picked.is_some());
        let shows_another = pane.recent.iter().any(|recent| !pane.is_own(recent) && pane.shows(recent));
        match (pane.own_exchange, chosen) {
            (Visibility::Shown, _) => {
                // A fork has the same latest exchange as its parent.
                let own = pane.recent.iter().find(|recent| pane.is_own(recent)).map(|recent| &recent.exchange);
                let is_twin =
                    |(other, recent): &Pair<'_>| *other == index && own.is_none_or(|own| *own == recent.exchange);
                if picked.is_some() && unheld.iter().any(is_twin) {
                    pane.binding.leave(now, "two conversations fit what its picker opened");
                }
            }
            (_, Some((_, recent))) => bind(pane, recent, now, "its picker opened that conversation's latest exchange"),
            (Visibility::Gone, None) if shows_another => {
                pane.binding.suspend(now, "its screen shows another conversation");
            }
            _ => {}
        }
    }
}

/// A command such as `/clear` may show only as a conversation that nobody is known to hold.
fn doubt_on_new_conversations(now: Millis, panes: &mut [PaneEvidence<'_>]) {
    let appeared = |pane: &PaneEvidence<'_>, recent: &RecentConversation| {
        let since_bound = |created: &Millis| pane.binding.candidate().is_some_and(|claim| claim.at < *created);
        // Only a fork keeps its parent's screen. An agent with a `reset` method would have announced the switch.
        let is_silent = !pane.uses(|method| matches!(method, Method::Reset { .. }));
        let could_be_shown = pane.own_exchange != Visibility::Shown || is_silent && pane.shows(recent);
        !pane.is_own(recent)
            && could_be_shown
            && recent.created.filter(since_bound).is_some_and(|at| pane.changed_near(at))
    };
    for (pane, recent) in pairs(panes, appeared) {
        let anothers = panes.iter().any(|other| {
            other.binding.claim().is_none()
                && (other.shares_start(recent) || other.shares_turn(recent) || other.fits_turn(recent))
        });
        let (created, pane) = (recent.created.unwrap_or(now), &mut panes[pane]);
        let why = "a new conversation began in its folder as its screen changed";
        if !anothers && created + EVIDENCE_DELAY <= now {
            pane.binding.leave(created, why);
        } else if pane.own_exchange == Visibility::Gone {
            pane.binding.suspend(now, why);
        }
    }
}

/// A conversation that is bound to one pane is not a candidate for any other.
fn pairs<'a>(
    panes: &[PaneEvidence<'a>],
    fits: impl Fn(&PaneEvidence<'a>, &RecentConversation) -> bool,
) -> Vec<Pair<'a>> {
    let mut found = Vec::new();
    for (index, pane) in panes.iter().enumerate().filter(|(_, pane)| !pane.binding.is_standing()) {
        let is_anothers = |recent: &RecentConversation| {
            pane.binding.id() != Some(&recent.id) && panes.iter().any(|other| other.binding.id() == Some(&recent.id))
        };
        found.extend(
            pane.recent
                .iter()
                .filter(|recent| !is_anothers(recent) && fits(pane, recent))
                .map(|recent| (index, recent)),
        );
    }
    found
}

fn unique<'a, 'p>(pairs: &'p [Pair<'a>]) -> impl Iterator<Item = Pair<'a>> + use<'a, 'p> {
    let alone =
        |pair: &Pair<'a>| pairs.iter().filter(|other| other.0 == pair.0 || other.1.id == pair.1.id).count() == 1;
    pairs.iter().copied().filter(alone)
}

fn bind(pane: &mut PaneEvidence<'_>, recent: &RecentConversation, at: Millis, evidence: &str) {
    pane.binding.propose(Claim {
        id: recent.id.clone(),
        certainty: Certainty::Inferred,
        evidence: evidence.into(),
        at,
    });
}
