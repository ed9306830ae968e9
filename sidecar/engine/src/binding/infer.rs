//! Binds panes whose agent names no pid, where only one conversation fits the evidence and fits no other pane.

use zentry_wire::Millis;
use zentry_wire::status::Certainty;

use super::screen::ScreenHistory;
use super::{Binding, Claim, Method, RecentConversation};
use crate::text;

/// How far apart a pane and a transcript may show the start of one turn.
pub const TURN_SKEW: Millis = 1500;
/// By now every pane and transcript that took part in an event has shown it.
const EVIDENCE_DELAY: Millis = 2500;
/// Older evidence is not used: a rival that made it ambiguous may have gone since.
const MAX_EVIDENCE_AGE: Millis = 12_000;
/// A process's start time is known to the second.
const START_TIME_PRECISION: Millis = 1000;

/// One of the panes that run the same agent in the same folder.
pub struct PaneEvidence<'a> {
    pub binding: &'a mut Binding,
    pub methods: &'a [Method],
    pub recent: &'a [RecentConversation],
    pub started: Millis,
    pub turn_began: Option<Millis>,
    /// When its screen changed while it was at rest.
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
    /// It has not been seen there, perhaps because the agent draws it otherwise.
    #[default]
    Unseen,
    Shown,
    /// It was there, and has gone.
    Gone,
}

impl PaneEvidence<'_> {
    fn changed_near(&self, at: Millis) -> bool {
        self.changed_at.iter().any(|changed_at| changed_at.abs_diff(at) <= TURN_SKEW)
    }

    /// As a line of its own, after whatever the agent draws in front of a prompt.
    fn shows_prompt(&self, prompt: Option<&str>) -> bool {
        const ENOUGH: usize = 16;
        let words = |line: &str| text::squash(&text::composed(line.trim_matches(|c: char| !c.is_alphanumeric())));
        let Some(prompt) = prompt.map(words).filter(|prompt| !prompt.is_empty()) else { return false };
        self.text.lines().map(words).any(|line| line == prompt || line.len() >= ENOUGH && prompt.starts_with(&line))
    }

    fn shows_latest_prompt(&self, lead: &RecentConversation) -> bool {
        self.shows_prompt(lead.exchange.prompt.as_deref().or(lead.first_prompt.as_deref()))
    }

    fn shares_turn(&self, lead: &RecentConversation) -> bool {
        let Some(at) = lead.turn_started.filter(|at| *at >= self.started) else { return false };
        // A quick turn can fall between two looks at the screen.
        let is_shown = || {
            lead.created >= Some(self.started) && self.shows_prompt(lead.first_prompt.as_deref())
                || lead.exchange.is_answered() && self.shows(lead)
        };
        self.turn_began.is_some_and(|began| began.abs_diff(at) <= TURN_SKEW) || self.changed_near(at) && is_shown()
    }

    fn shows(&self, lead: &RecentConversation) -> bool {
        self.screen.shows(&lead.exchange) == Some(true)
    }

    fn is_own(&self, lead: &RecentConversation) -> bool {
        self.binding.candidate_id() == Some(&lead.id)
    }

    fn start_window(&self) -> Option<Millis> {
        self.methods.iter().find_map(|method| match method {
            Method::StartTime { within_ms } => Some(within_ms.saturating_add(START_TIME_PRECISION)),
            _ => None,
        })
    }

    fn shares_start(&self, lead: &RecentConversation) -> bool {
        let after_start = lead.created.and_then(|created| created.checked_sub(self.started));
        after_start.zip(self.start_window()).is_some_and(|(after, window)| after <= window)
    }

    fn shares_title(&self, lead: &RecentConversation) -> bool {
        const CUT_FROM: usize = 24;
        let topic = self.topic.map(|topic| topic.trim_end_matches(['…', '.']));
        topic
            .zip(lead.title.as_deref())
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
        // Remembered, since the rival may be gone by the time its conversation shows.
        pane.binding.has_twin |= starts.iter().filter(|other| other.abs_diff(pane.started) <= window).count() > 1;
    }
    let fits = pairs(panes, |pane, lead| pane.binding.is_fresh() && pane.shares_start(lead));
    for (pane, lead) in unique(&fits) {
        if let Some(created) =
            lead.created.filter(|created| created + EVIDENCE_DELAY <= now && !panes[pane].binding.has_twin)
        {
            bind(&mut panes[pane], lead, created, "the only conversation created as its process started");
        }
    }
}

fn by_title(now: Millis, panes: &mut [PaneEvidence<'_>]) {
    let fits = pairs(panes, |pane, lead| {
        let is_open = pane.binding.claim().is_none() && pane.uses(|method| matches!(method, Method::Title));
        // An older conversation may have the same title.
        is_open && pane.shares_title(lead) && pane.screen.shows(&lead.exchange) != Some(false)
    });
    for (pane, lead) in unique(&fits) {
        let is_ripe = (EVIDENCE_DELAY..MAX_EVIDENCE_AGE).contains(&now.saturating_sub(panes[pane].topic_since));
        if is_ripe && !panes[pane].is_own(lead) && !panes[pane].binding.has_left(&lead.id, 0) {
            bind(&mut panes[pane], lead, now, "the only recent conversation with its window title");
        }
    }
}

fn by_turn(now: Millis, panes: &mut [PaneEvidence<'_>]) {
    let mut fits =
        pairs(panes, |pane, lead| pane.uses(|method| matches!(method, Method::Turn)) && pane.shares_turn(lead));
    let is_open = |lead: &RecentConversation, at: Millis| {
        now < at + MAX_EVIDENCE_AGE && !panes.iter().any(|pane| pane.binding.has_left(&lead.id, at))
    };
    fits.retain(|(pane, lead)| {
        lead.turn_started.is_some_and(|at| is_open(lead, at) && panes[*pane].screen.reset_at < Some(at))
    });
    // A pane whose own conversation took that turn is explained.
    let own = |(pane, lead): &Pair<'_>| panes[*pane].binding.id() == Some(&lead.id);
    let explained: Vec<usize> = fits.iter().filter(|pair| own(pair)).map(|(pane, _)| *pane).collect();
    fits.retain(|(pane, _)| !explained.contains(pane));
    // So is one whose conversation is known to be later than that turn.
    fits.retain(|(pane, lead)| panes[*pane].binding.candidate().map(|claim| claim.at) <= lead.turn_started);
    // The old binding goes at once, though the new one must wait for all the evidence.
    for (pane, lead) in &fits {
        let stale = panes[*pane].binding.candidate().filter(|claim| claim.id != lead.id);
        if let Some(at) = stale.map(|claim| claim.at) {
            panes[*pane].binding.leave(at, "it began a turn that its conversation does not have");
        }
    }
    if fits.iter().any(|(_, lead)| lead.turn_started.is_some_and(|at| now < at + EVIDENCE_DELAY)) {
        return;
    }
    // Turns that start together are told apart by the prompts on screen.
    let shown: Vec<Pair<'_>> =
        fits.iter().copied().filter(|(pane, lead)| panes[*pane].shows_latest_prompt(lead)).collect();
    let stands = |pair: &Pair<'_>| {
        shown.contains(pair) || !shown.iter().any(|(pane, lead)| *pane == pair.0 || lead.id == pair.1.id)
    };
    let narrowed: Vec<Pair<'_>> = fits.iter().copied().filter(stands).collect();
    let sure: Vec<Pair<'_>> = unique(&narrowed).collect();
    for (pane, lead) in narrowed {
        let at = lead.turn_started.unwrap_or(now);
        if sure.contains(&(pane, lead)) {
            bind(&mut panes[pane], lead, at, "a turn started in this pane and that transcript together");
        } else {
            panes[pane].binding.doubt = Some("more than one conversation or pane fits".into());
        }
    }
}

/// An agent that resumes a conversation draws its latest exchange, and may leave no other trace.
fn by_screen(now: Millis, panes: &mut [PaneEvidence<'_>]) {
    let loaded = pairs(panes, |pane, lead| !pane.is_own(lead) && pane.screen.has_loaded(now, &lead.exchange));
    let sure: Vec<Pair<'_>> = unique(&loaded).collect();
    let unheld = pairs(panes, |pane, lead| !pane.is_own(lead) && pane.shows(lead));
    for (index, pane) in panes.iter_mut().enumerate().filter(|(_, pane)| !pane.binding.is_standing()) {
        let is_older = |opened: &Millis| pane.binding.candidate().is_none_or(|claim| claim.at < *opened);
        let picked = pane.screen.picked(now).filter(is_older);
        let chosen = sure.iter().find(|(other, _)| *other == index && picked.is_some());
        let shows_another = pane.recent.iter().any(|lead| !pane.is_own(lead) && pane.shows(lead));
        match (pane.own_exchange, chosen) {
            (Visibility::Shown, _) => {
                // A fork ends as its parent does.
                let own = pane.recent.iter().find(|lead| pane.is_own(lead)).map(|lead| &lead.exchange);
                let is_twin = |(other, lead): &Pair<'_>| *other == index && own.is_none_or(|own| *own == lead.exchange);
                if picked.is_some() && unheld.iter().any(is_twin) {
                    pane.binding.leave(now, "two conversations fit what its picker opened");
                }
            }
            (_, Some((_, lead))) => bind(pane, lead, now, "its picker opened that conversation's latest exchange"),
            (Visibility::Gone, None) if shows_another => {
                pane.binding.suspend(now, "its screen shows another conversation");
            }
            _ => {}
        }
    }
}

/// A command such as `/clear` may show only as a conversation that nobody is known to hold.
fn doubt_on_new_conversations(now: Millis, panes: &mut [PaneEvidence<'_>]) {
    let appeared = |pane: &PaneEvidence<'_>, lead: &RecentConversation| {
        let since_bound = |created: &Millis| pane.binding.candidate().is_some_and(|claim| claim.at < *created);
        // Only a fork still shows what its parent did, and an agent that prints its switches would have printed that one.
        let is_silent = !pane.uses(|method| matches!(method, Method::Reset { .. }));
        let could_be_shown = pane.own_exchange != Visibility::Shown || is_silent && pane.shows(lead);
        !pane.is_own(lead) && could_be_shown && lead.created.filter(since_bound).is_some_and(|at| pane.changed_near(at))
    };
    for (pane, lead) in pairs(panes, appeared) {
        let anothers = panes
            .iter()
            .any(|other| other.binding.claim().is_none() && (other.shares_start(lead) || other.shares_turn(lead)));
        let (created, pane) = (lead.created.unwrap_or(now), &mut panes[pane]);
        let why = "a new conversation began in its folder as its screen changed";
        if !anothers && created + EVIDENCE_DELAY <= now {
            pane.binding.leave(created, why);
        } else if pane.own_exchange == Visibility::Gone {
            pane.binding.suspend(now, why);
        }
    }
}

/// What a pane is known to hold is no other pane's candidate.
fn pairs<'a>(
    panes: &[PaneEvidence<'a>],
    fits: impl Fn(&PaneEvidence<'a>, &RecentConversation) -> bool,
) -> Vec<Pair<'a>> {
    let mut found = Vec::new();
    for (index, pane) in panes.iter().enumerate().filter(|(_, pane)| !pane.binding.is_standing()) {
        let is_anothers = |lead: &RecentConversation| {
            pane.binding.id() != Some(&lead.id) && panes.iter().any(|other| other.binding.id() == Some(&lead.id))
        };
        found
            .extend(pane.recent.iter().filter(|lead| !is_anothers(lead) && fits(pane, lead)).map(|lead| (index, lead)));
    }
    found
}

fn unique<'a, 'p>(pairs: &'p [Pair<'a>]) -> impl Iterator<Item = Pair<'a>> + use<'a, 'p> {
    let alone =
        |pair: &Pair<'a>| pairs.iter().filter(|other| other.0 == pair.0 || other.1.id == pair.1.id).count() == 1;
    pairs.iter().copied().filter(alone)
}

fn bind(pane: &mut PaneEvidence<'_>, lead: &RecentConversation, at: Millis, evidence: &str) {
    pane.binding.propose(Claim { id: lead.id.clone(), certainty: Certainty::Inferred, evidence: evidence.into(), at });
}
