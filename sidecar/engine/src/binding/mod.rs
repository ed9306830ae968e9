//! Tracks which conversation a pane holds. If two conversations fit the evidence, the pane is left unbound.

mod exchange;
pub(crate) mod infer;
mod method;
pub(crate) mod screen;
#[cfg(test)]
mod tests;

pub use exchange::Exchange;
pub use method::{JobFiles, Method};
use serde::{Deserialize, Serialize};
use zentry_wire::Millis;
pub use zentry_wire::id::is_plain_id;
use zentry_wire::status::Certainty;

/// Set for an agent by whoever launches it on a conversation of a known id.
pub const LAUNCH_VARIABLE: &str = "ZENTRY_CONVERSATION";

/// The event that ends a binding may be noticed this long after the one that starts the next.
const MAX_LEAVE_DELAY: Millis = 2000;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claim {
    pub id: String,
    pub certainty: Certainty,
    pub evidence: String,
    /// The time at which the claim was true.
    pub at: Millis,
}

/// A recent conversation in an agent's store.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct RecentConversation {
    pub id: String,
    pub cwd: Option<String>,
    pub title: Option<String>,
    pub first_prompt: Option<String>,
    pub created: Option<Millis>,
    pub turn_started: Option<Millis>,
    pub exchange: Exchange,
}

#[derive(Debug, Default)]
pub struct Binding {
    /// The claim of a file that the agent keeps up to date. It takes precedence over `latest`.
    standing: Option<Claim>,
    /// The claim of the latest event. A later event replaces it.
    latest: Option<Claim>,
    /// Since when the evidence has been against the claim. It is withheld until the evidence is for it again.
    suspended: Option<Millis>,
    /// The conversations that the pane has left, and when.
    left: Vec<(String, Millis)>,
    /// Another pane started the same agent in the same folder at the same time.
    has_twin: bool,
    /// Why the pane is unbound, if the reason is more specific than a lack of evidence.
    pub doubt: Option<String>,
}

impl Binding {
    pub fn claim(&self) -> Option<&Claim> {
        self.candidate().filter(|_| self.suspended.is_none())
    }

    /// The claim, even while it is suspended.
    pub fn candidate(&self) -> Option<&Claim> {
        self.standing.as_ref().or(self.latest.as_ref())
    }

    pub fn candidate_id(&self) -> Option<&str> {
        self.candidate().map(|claim| claim.id.as_str())
    }

    pub fn suspend(&mut self, now: Millis, why: &str) {
        if self.claim().is_some() {
            (self.suspended, self.doubt) = (Some(now), Some(why.into()));
        }
    }

    pub fn reinstate(&mut self) {
        if self.suspended.take().is_some() {
            self.doubt = None;
        }
    }

    pub fn id(&self) -> Option<&str> {
        self.claim().map(|claim| claim.id.as_str())
    }

    pub fn is_standing(&self) -> bool {
        self.standing.is_some()
    }

    /// The pane has never been bound.
    fn is_fresh(&self) -> bool {
        self.candidate().is_none() && self.left.is_empty()
    }

    /// When the pane last left a conversation, even one whose id was never known.
    pub fn last_left(&self) -> Option<Millis> {
        self.left.iter().map(|(_, at)| *at).max()
    }

    fn has_left(&self, id: &str, since: Millis) -> bool {
        self.left.iter().any(|(left, at)| left == id && *at >= since)
    }

    pub fn set_standing(&mut self, now: Millis, claim: Option<Claim>) {
        let claim = claim.filter(|claim| is_plain_id(&claim.id));
        // Drop an outdated claim, so that it does not return when the file stops naming a conversation.
        self.latest
            .take_if(|latest| claim.as_ref().is_some_and(|claim| claim.id != latest.id && latest.at <= claim.at));
        if claim.is_some() || self.standing.is_some() {
            self.reinstate();
        }
        if let Some(old) = std::mem::replace(&mut self.standing, claim).filter(|_| self.standing.is_none()) {
            self.latest.take_if(|latest| latest.id == old.id);
            self.note_leaving(old.id, now);
        }
    }

    pub fn propose(&mut self, claim: Claim) {
        let outdated =
            |(id, at): &(String, Millis)| *at >= claim.at + if *id == claim.id { 0 } else { MAX_LEAVE_DELAY };
        if !is_plain_id(&claim.id) || self.left.iter().any(outdated) {
            return;
        }
        let replaces = self.latest.as_ref().is_none_or(|latest| latest.id != claim.id && latest.at <= claim.at);
        if self.standing.is_none() && (replaces || self.suspended.is_some_and(|since| since < claim.at)) {
            self.reinstate();
        }
        match &mut self.latest {
            Some(latest) if latest.id == claim.id && latest.certainty >= claim.certainty => {
                latest.at = latest.at.max(claim.at)
            }
            Some(latest) if latest.id != claim.id && latest.at > claim.at => {}
            latest => (*latest, self.doubt) = (Some(claim), None),
        }
    }

    /// The pane may have moved on to another conversation.
    pub fn leave(&mut self, at: Millis, why: &str) {
        if self.latest.as_ref().is_some_and(|latest| latest.at > at) {
            return;
        }
        let id = self.latest.take().map(|claim| claim.id).unwrap_or_default();
        self.note_leaving(id, at);
        self.suspended.take_if(|_| self.standing.is_none());
        self.doubt = Some(why.into());
    }

    /// The screen says that the agent has left its conversation, which a hook may have said just before.
    pub fn reset(&mut self, now: Millis) {
        let is_next = |claim: &Claim| claim.certainty == Certainty::Exact && now < claim.at + MAX_LEAVE_DELAY;
        if !self.latest.as_ref().is_some_and(is_next) {
            self.leave(now, "it has said that it left its conversation");
        }
    }

    fn note_leaving(&mut self, id: String, at: Millis) {
        self.left.push((id, at));
        self.left.drain(..self.left.len().saturating_sub(32));
    }

    pub fn evidence(&self) -> String {
        let unbound = || self.doubt.clone().unwrap_or_else(|| "nothing names its conversation yet".into());
        self.claim().map_or_else(unbound, |claim| claim.evidence.clone())
    }

    /// The claim to save for the next sidecar. It becomes inferred, since that one misses what happens meanwhile.
    pub fn memory(&self) -> Option<Claim> {
        self.latest
            .clone()
            .filter(|_| self.standing.is_none() && self.suspended.is_none())
            .map(|claim| Claim { certainty: Certainty::Inferred, ..claim })
    }
}
