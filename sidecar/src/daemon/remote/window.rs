//! A window is a floating pane that is attached, over ssh, to another machine's session or task.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use zentry_wire::plugin::PluginCommand;
use zentry_wire::request::Origin;
use zentry_wire::{Entry, Error};

pub use super::clean::is_id;
use crate::daemon::core::{Core, Handle};
use crate::daemon::requests::server_of;
use crate::daemon::session::{Command, Visit};
use crate::daemon::tasks::own_binary;

const COMMAND: &str = "zentry remote window ";
/// Who has a new pane in focus is known a moment after the pane is.
const GRACE: Duration = Duration::from_millis(600);

pub(in crate::daemon) fn order(entry: &Entry) -> Option<PluginCommand> {
    let host = entry.id.host.as_ref()?;
    let title = format!("{host} · closes when you leave it");
    Some(PluginCommand::Float {
        title,
        argv: vec![own_binary(), "remote".into(), "window".into(), entry.id.to_string()],
    })
}

/// The id of what this pane is a window on.
pub(in crate::daemon) fn subject(pane: &Entry) -> Option<&str> {
    let (folder, id) = pane.command.as_deref()?.split_once(COMMAND)?;
    // Once it has ended, its command is known in full.
    (folder.is_empty() || own_binary().strip_suffix("zentry") == Some(folder)).then_some(id)
}

/// Left open, a window would count as somebody watching, and that agent would never call again.
pub(super) async fn close_when_left(handle: Handle) {
    let (mut view, mut since) = (handle.view.clone(), HashMap::new());
    let is_left = |pane: &Entry| !pane.watched && subject(pane).is_some();
    while view.wait_for(|view| !since.is_empty() || view.entries.iter().any(is_left)).await.is_ok() {
        let left: Vec<_> = view.borrow().entries.iter().filter(|it| is_left(it)).map(|it| it.id.clone()).collect();
        since.retain(|id, _| left.contains(id));
        for id in left {
            let key = id.pane();
            let since = since.entry(id).or_insert_with(Instant::now);
            if let Some(key) = key.filter(|_| since.elapsed() >= GRACE) {
                *since = Instant::now();
                let close = Command::Visit(Visit::Close { pane: key.pane });
                handle.post(move |core| drop(core.link(Some(key.server)).map(|link| link.tell(close))));
            }
        }
        tokio::time::sleep(GRACE / 4).await;
    }
}

/// On the far machine, just before a window's client attaches.
pub(super) async fn usher(handle: &Handle, id: String) -> Result<Entry, Error> {
    let find = move |core: &mut Core| {
        let entry = core.engine.resolve(&id, &Origin::default())?;
        Ok::<_, Error>((core.link(server_of(&entry))?, entry))
    };
    let (link, entry) = handle.call(find).await?;
    link.ask(|ready| {
        Command::Visit(Visit::Usher { tab: entry.location().map_or(0, |at| at.tab), pane: entry.pane(), ready })
    })
    .await?;
    Ok(entry)
}
