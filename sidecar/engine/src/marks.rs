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
    /// A dialog has been announced since the last look; further ones stay quiet.
    pub dialog_announced: bool,
}

impl Marks {
    /// Records a need, and says whether to announce it.
    pub fn raise(&mut self, need: Need) -> bool {
        (self.unseen, self.snoozed_until) = (true, None);
        need != Need::Blocked || !std::mem::replace(&mut self.dialog_announced, true)
    }

    pub fn look(&mut self) {
        (self.unseen, self.dialog_announced) = (false, false);
    }

    /// Says whether a snooze has just run out.
    pub fn wake_if_due(&mut self, now: Millis) -> bool {
        let due = self.snoozed_until.take_if(|until| *until <= now).is_some();
        self.dialog_announced &= !due;
        due
    }
}
