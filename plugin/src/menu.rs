//! What can be done to a row.

use zentry_wire::Action;
use zentry_wire::plugin::{Deed, Event, Intent, Row};

const SHORT_SNOOZE: u32 = 15;
const LONG_SNOOZE: u32 = 120;

pub fn toggle_read(row: &Row) -> Action {
    if row.unseen { Action::MarkRead } else { Action::MarkUnread }
}

pub fn toggle_snooze(row: &Row) -> Action {
    if row.snoozed { Action::Wake } else { Action::Snooze { minutes: SHORT_SNOOZE } }
}

/// Each label, and what choosing it reports.
pub fn items(row: &Row) -> Vec<(&'static str, Event)> {
    let act = |action| Event::Act(row.id.clone(), action);
    let mut items = vec![("Go there", Event::Jump(row.id.clone()))];
    if row.unseen || !row.attention && row.task.is_none() {
        items.push((if row.unseen { "Mark read" } else { "Mark unread" }, act(toggle_read(row))));
    }
    // A tab's bell has no pane to act on.
    if row.pane.is_none() {
        return items;
    }
    if row.snoozed {
        items.push(("Wake", act(Action::Wake)));
    } else if row.attention {
        items.push(("Snooze 15 minutes", act(Action::Snooze { minutes: SHORT_SNOOZE })));
        items.push(("Snooze 2 hours", act(Action::Snooze { minutes: LONG_SNOOZE })));
    }
    items.push(("Rename", Event::OpenSwitcher(Intent::Rename(row.id.clone()))));
    if row.forkable {
        items.push(("Fork to a new pane", Event::Do(Deed::Fork { id: row.id.clone(), confirmed: None })));
    }
    items
}
