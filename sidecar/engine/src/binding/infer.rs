//! Binds panes whose agent names no pid, where only one conversation fits the evidence and fits no other pane.

use zentry_wire::Millis;
use zentry_wire::status::Certainty;

use super::{Binding, Claim, Lead, Method};
use crate::text;

/// How far apart a pane and a transcript may show the start of one turn.
const TOGETHER: Millis = 1500;
/// By now every pane and transcript that took part in an event has shown it.
const ALL_IN: Millis = 2500;
/// Older evidence is not used: a rival that made it ambiguous may have gone since.
const FRESH: Millis = 12_000;
/// A process's start time is known to the second.
const ROUNDING: Millis = 1000;

/// One of the panes that run the same agent in the same folder.
pub struct Clues<'a> {
    pub binding: &'a mut Binding,
    pub methods: &'a [Method],
    pub leads: &'a [Lead],
    pub started: Millis,
    pub turn_began: Option<Millis>,
    /// When its screen changed while it was at rest.
    pub stirred: &'a [Millis],
    pub topic: Option<&'a str>,
    pub topic_since: Millis,
    pub screen: &'a str,
}

impl Clues<'_> {
    fn stirred_near(&self, at: Millis) -> bool {
        self.stirred.iter().any(|stirred| stirred.abs_diff(at) <= TOGETHER)
    }

    /// As a line of its own, after whatever the agent draws in front of a prompt.
    fn shows_prompt(&self, lead: &Lead) -> bool {
        const ENOUGH: usize = 16;
        let words = |line: &str| text::squash(line.trim_matches(|c: char| !c.is_alphanumeric()));
        let Some(prompt) = lead.first_prompt.as_deref().map(words).filter(|prompt| !prompt.is_empty()) else {
            return false;
        };
        self.screen.lines().map(words).any(|line| line == prompt || line.len() >= ENOUGH && prompt.starts_with(&line))
    }

    fn shares_turn(&self, lead: &Lead) -> bool {
        let Some(at) = lead.turn_started.filter(|at| *at >= self.started) else { return false };
        // A quick turn can fall between two looks at the screen.
        self.turn_began.is_some_and(|began| began.abs_diff(at) <= TOGETHER)
            || lead.created >= Some(self.started) && self.stirred_near(at) && self.shows_prompt(lead)
    }

    fn start_window(&self) -> Option<Millis> {
        self.methods.iter().find_map(|method| match method {
            Method::StartTime { within_ms } => Some(within_ms.saturating_add(ROUNDING)),
            _ => None,
        })
    }

    fn shares_start(&self, lead: &Lead) -> bool {
        let after_start = lead.created.and_then(|created| created.checked_sub(self.started));
        after_start.zip(self.start_window()).is_some_and(|(after, window)| after <= window)
    }

    fn shares_title(&self, lead: &Lead) -> bool {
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
type Pair<'a> = (usize, &'a Lead);

pub fn infer(now: Millis, panes: &mut [Clues<'_>]) {
    by_turn(now, panes);
    by_start_time(now, panes);
    by_title(now, panes);
    doubt_on_new_conversations(now, panes);
}

fn by_start_time(now: Millis, panes: &mut [Clues<'_>]) {
    let starts: Vec<Millis> = panes.iter().map(|pane| pane.started).collect();
    for pane in panes.iter_mut() {
        let Some(window) = pane.start_window() else { continue };
        // Remembered, since the rival may be gone by the time its conversation shows.
        pane.binding.has_twin |= starts.iter().filter(|other| other.abs_diff(pane.started) <= window).count() > 1;
    }
    let fits = pairs(panes, |pane, lead| pane.binding.is_fresh() && pane.shares_start(lead));
    for (pane, lead) in unique(&fits) {
        if let Some(created) = lead.created.filter(|created| created + ALL_IN <= now && !panes[pane].binding.has_twin) {
            bind(&mut panes[pane], lead, created, "the only conversation created as its process started");
        }
    }
}

fn by_title(now: Millis, panes: &mut [Clues<'_>]) {
    let fits = pairs(panes, |pane, lead| {
        pane.binding.claim().is_none() && pane.uses(|method| matches!(method, Method::Title)) && pane.shares_title(lead)
    });
    for (pane, lead) in unique(&fits) {
        let is_ripe = (ALL_IN..FRESH).contains(&now.saturating_sub(panes[pane].topic_since));
        if is_ripe && !panes[pane].binding.has_left(&lead.id, 0) {
            bind(&mut panes[pane], lead, now, "the only recent conversation with its window title");
        }
    }
}

fn by_turn(now: Millis, panes: &mut [Clues<'_>]) {
    let mut fits =
        pairs(panes, |pane, lead| pane.uses(|method| matches!(method, Method::Turn)) && pane.shares_turn(lead));
    let is_open =
        |lead: &Lead, at: Millis| now < at + FRESH && !panes.iter().any(|pane| pane.binding.has_left(&lead.id, at));
    fits.retain(|(_, lead)| lead.turn_started.is_some_and(|at| is_open(lead, at)));
    // A pane whose own conversation took that turn is explained.
    let own = |(pane, lead): &Pair<'_>| panes[*pane].binding.id() == Some(&lead.id);
    let explained: Vec<usize> = fits.iter().filter(|pair| own(pair)).map(|(pane, _)| *pane).collect();
    fits.retain(|(pane, _)| !explained.contains(pane));
    // The old binding goes at once, though the new one must wait for all the evidence.
    for (pane, _) in &fits {
        if let Some(at) = panes[*pane].binding.claim().map(|claim| claim.at) {
            panes[*pane].binding.leave(at, "it began a turn that its conversation does not have");
        }
    }
    if fits.iter().any(|(_, lead)| lead.turn_started.is_some_and(|at| now < at + ALL_IN)) {
        return;
    }
    // Turns that start together are told apart by the prompts on screen.
    let shown: Vec<Pair<'_>> = fits.iter().copied().filter(|(pane, lead)| panes[*pane].shows_prompt(lead)).collect();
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

/// A command such as `/clear` may show only as a conversation that nobody is known to hold.
fn doubt_on_new_conversations(now: Millis, panes: &mut [Clues<'_>]) {
    let appeared = |pane: &Clues<'_>, lead: &Lead| {
        let since_bound =
            |created: &Millis| pane.binding.claim().is_some_and(|claim| claim.id != lead.id && claim.at < *created);
        lead.created.filter(since_bound).is_some_and(|created| created + ALL_IN <= now && pane.stirred_near(created))
    };
    for (pane, lead) in pairs(panes, appeared) {
        let anothers = panes
            .iter()
            .any(|other| other.binding.claim().is_none() && (other.shares_start(lead) || other.shares_turn(lead)));
        if !anothers {
            panes[pane]
                .binding
                .leave(lead.created.unwrap_or(now), "a new conversation began in its folder as its screen changed");
        }
    }
}

/// What a pane is known to hold is no other pane's candidate.
fn pairs<'a>(panes: &[Clues<'a>], fits: impl Fn(&Clues<'a>, &Lead) -> bool) -> Vec<Pair<'a>> {
    let mut found = Vec::new();
    for (index, pane) in panes.iter().enumerate().filter(|(_, pane)| !pane.binding.is_standing()) {
        let is_anothers = |lead: &Lead| {
            pane.binding.id() != Some(&lead.id) && panes.iter().any(|other| other.binding.id() == Some(&lead.id))
        };
        found.extend(pane.leads.iter().filter(|lead| !is_anothers(lead) && fits(pane, lead)).map(|lead| (index, lead)));
    }
    found
}

fn unique<'a, 'p>(pairs: &'p [Pair<'a>]) -> impl Iterator<Item = Pair<'a>> + use<'a, 'p> {
    let alone =
        |pair: &Pair<'a>| pairs.iter().filter(|other| other.0 == pair.0 || other.1.id == pair.1.id).count() == 1;
    pairs.iter().copied().filter(alone)
}

fn bind(pane: &mut Clues<'_>, lead: &Lead, at: Millis, evidence: &str) {
    pane.binding.propose(Claim { id: lead.id.clone(), certainty: Certainty::Inferred, evidence: evidence.into(), at });
}
