//! A window is a floating pane that is attached, over ssh, to another machine's session or task.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use zentry_host::Destination;
use zentry_wire::{Entry, EntryId, PaneKey};

use crate::runtime::{Handle, own_binary};

const COMMAND: &str = "zentry remote window ";
/// Who has a new pane in focus is known a moment after the pane is.
const GRACE: Duration = Duration::from_millis(600);

pub fn destination(id: &EntryId) -> Destination {
    let title = format!("{} · closes when you leave it", id.host.as_deref().unwrap_or_default());
    Destination::Float { title, argv: vec![own_binary(), "remote".into(), "window".into(), id.to_string()] }
}

/// What this pane is a window on.
pub fn subject(pane: &Entry) -> Option<EntryId> {
    let (folder, id) = pane.command.as_deref()?.split_once(COMMAND)?;
    // Once it has ended, its command is known in full.
    (folder.is_empty() || own_binary().strip_suffix("zentry") == Some(folder)).then(|| id.parse().ok())?
}

/// Left open, a window would count as somebody watching, and that agent would never raise an alert again.
pub async fn close_when_left(handle: &Handle) {
    let (mut views, mut since) = (handle.views(), HashMap::<PaneKey, Instant>::new());
    let is_left = |pane: &Entry| !pane.watched && subject(pane).is_some();
    while views.wait_for(|view| !since.is_empty() || view.entries.iter().any(is_left)).await.is_ok() {
        let left: Vec<PaneKey> =
            handle.view().entries.iter().filter(|it| is_left(it)).filter_map(|it| it.id.pane()).collect();
        since.retain(|key, _| left.contains(key));
        for key in left {
            let since = since.entry(key).or_insert_with(Instant::now);
            if let Ok(host) = handle.host(Some(key.server).filter(|_| since.elapsed() >= GRACE)) {
                *since = Instant::now();
                host.close_pane(key.pane);
            }
        }
        tokio::time::sleep(GRACE / 4).await;
    }
}
