//! What a person has and has not looked at, and what they asked to be reminded of.

use serde::{Deserialize, Serialize};
use zentry_wire::Millis;

use crate::fact::Need;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Marks {
    pub name: Option<String>,
    /// The latest need has not been looked at.
    pub unseen: bool,
    /// When it was marked unread by hand.
    pub unread: Option<Millis>,
    pub snoozed_until: Option<Millis>,
    /// A dialog has been announced in this turn, and since the last look; further ones stay quiet.
    pub dialog_announced: bool,
}

impl Marks {
    /// Records a need, and returns it if it should be announced.
    pub fn raise(&mut self, need: Need) -> Option<Need> {
        (self.unseen, self.snoozed_until) = (true, None);
        (need != Need::Blocked || !std::mem::replace(&mut self.dialog_announced, true)).then_some(need)
    }

    pub fn look(&mut self) {
        (self.unseen, self.dialog_announced) = (false, false);
    }

    /// Clears a snooze that has run out, and returns its end.
    pub fn take_expired_snooze(&mut self, now: Millis) -> Option<Millis> {
        let due = self.snoozed_until.take_if(|until| *until <= now);
        self.dialog_announced &= due.is_none();
        due
    }
}
