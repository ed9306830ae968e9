//! Holds back the alerts that would call a person for nothing.

use std::collections::BTreeSet;

use zentry_engine::fact::Need;
use zentry_wire::{Entry, EntryId, State};

use super::launches::Launches;
use super::{Effect, View};

/// The agents whose finished turn was not announced, because a queued prompt was about to start the next.
#[derive(Default)]
pub(super) struct Withheld(BTreeSet<EntryId>);

impl Withheld {
    /// An alert that was withheld goes out after all if the queue then pauses or is emptied.
    pub fn filter(&mut self, effects: &mut Vec<Effect>, view: &View, launches: &Launches) {
        let is_between_turns = |id: &EntryId| view.pane(id).is_some_and(Entry::is_between_turns);
        effects.retain(|effect| match effect {
            Effect::Alert { entry, .. } if launches.closing.contains(&entry.id) => false,
            Effect::Alert { need: Need::Done, entry } if is_between_turns(&entry.id) => {
                self.0.insert(entry.id.clone());
                false
            }
            _ => true,
        });
        let released = self.0.extract_if(.., |id| !is_between_turns(id)).filter_map(|id| view.pane(&id));
        let due = released.filter(|entry| entry.unseen && entry.state == Some(State::Done));
        effects.extend(due.map(|entry| Effect::Alert { need: Need::Done, entry: entry.clone().into() }));
    }
}
