//! Stops naming a caller as an agent's driver once a person has prompted that agent in its pane.

use zentry_wire::Entry;

use crate::runtime::{Handle, hold};
use crate::state::control::ControlEvent;

pub async fn watch(handle: &Handle) {
    let (mut views, mut before) = (handle.views(), handle.view());
    let started = |entry: &Entry| entry.turn.map(|turn| turn.started);
    while views.changed().await.is_ok() {
        let now = views.borrow_and_update().clone();
        for entry in now.entries.iter().filter(|entry| entry.controller.is_some()) {
            let Some(old) = before.pane(&entry.id).filter(|old| started(old) < started(entry)) else { continue };
            if !hold::take_recent_typing(handle, &entry.id) && (old.watched || entry.watched) {
                handle.dispatch(ControlEvent::PersonTookOver(entry.id.clone()));
            }
        }
        before = now;
    }
}
