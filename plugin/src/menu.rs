//! What can be done to a row.

use zentry_wire::plugin::{Intent, PluginEvent, Row, UserAction};
use zentry_wire::{Action, State};

const SHORT_SNOOZE: u32 = 15;
const LONG_SNOOZE: u32 = 120;

pub fn toggle_read(row: &Row) -> Action {
    if row.unseen { Action::MarkRead } else { Action::MarkUnread }
}

pub fn toggle_snooze(row: &Row) -> Action {
    if row.snoozed { Action::Wake } else { Action::Snooze { minutes: SHORT_SNOOZE } }
}

pub fn review(row: &Row) -> Option<PluginEvent> {
    (row.state == Some(State::Blocked)).then(|| PluginEvent::Do(UserAction::Review(row.id.clone())))
}

/// Each label, and what choosing it reports.
pub fn items(row: &Row) -> Vec<(&'static str, PluginEvent)> {
    let act = |action| PluginEvent::Act(row.id.clone(), action);
    let mut items = vec![("Go there", PluginEvent::Jump(row.id.clone()))];
    items.extend(review(row).map(|event| ("Answer from here", event)));
    if row.controller.is_some() {
        items.push(("Agent information", PluginEvent::Do(UserAction::Inform(row.id.clone()))));
    }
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
    items.push(("Rename", PluginEvent::OpenSwitcher(Intent::Rename(row.id.clone()))));
    if row.forkable {
        items.push(("Fork to a new pane", PluginEvent::Do(UserAction::Fork { id: row.id.clone(), confirmed: None })));
    }
    items
}
