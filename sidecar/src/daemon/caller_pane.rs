//! The pane that a caller runs in, by its ancestry alone.

use std::time::{Duration, Instant};

use zentry_engine::fact::PaneKey;
use zentry_platform::os;

use super::core::{Core, Handle};
use super::session::Command;

/// A command that a new pane runs can call before that pane has been listed.
const NEW_PANE: Duration = Duration::from_millis(1500);
const POLL_INTERVAL: Duration = Duration::from_millis(25);

/// `lineage` is a process or its parent, and then each ancestor.
pub async fn find(handle: &Handle, lineage: Vec<u32>) -> Option<PaneKey> {
    let place = move |core: &mut Core| {
        lineage.windows(2).find_map(|pair| Some((pair[0], pair[1], core.link(Some(pair[1])).ok()?)))
    };
    let (first, server, link) = handle.call(place).await?;
    // A command that a plugin runs is the server's child too, but has no terminal.
    os::stat(first)?.foreground?;
    let began = Instant::now();
    loop {
        let pane = handle.call(move |core| core.engine.pane_with_first_process(server, first)).await;
        if pane.is_some() || began.elapsed() >= NEW_PANE {
            return pane;
        }
        link.tell(Command::FindProcesses);
        tokio::time::sleep(POLL_INTERVAL.max(began.elapsed() / 2)).await;
    }
}
