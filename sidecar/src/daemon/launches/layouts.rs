//! Keeps the saved layouts of running sessions readable, so that a client can attach or switch to them.

use std::collections::BTreeSet;
use std::time::Duration;

use zentry_platform::changes::Changes;
use zentry_zellij::{saved, sessions};

use crate::daemon::core::Handle;

const INTERVAL: Duration = Duration::from_secs(5);

/// Zellij writes its own version back every second, so the sessions that need escaping are watched.
pub async fn escape_saved_layouts(handle: Handle) {
    let (mut changes, mut escaped) = (None, BTreeSet::<String>::new());
    loop {
        let mut names: BTreeSet<String> =
            handle.call(|core| core.sessions.values().map(|it| it.health.name.clone()).collect()).await;
        // One that has just ended may have been written once more.
        let running = names.clone();
        names.append(&mut escaped);
        let escape = move || {
            names.retain(|name| saved::escape_paths(name).unwrap_or(false) && running.contains(name));
            names
        };
        escaped = tokio::task::spawn_blocking(escape).await.unwrap_or_default();
        if escaped.is_empty() {
            changes = None;
            tokio::time::sleep(INTERVAL).await;
        } else {
            let changes = changes.get_or_insert_with(Changes::new);
            changes.watch(escaped.iter().map(|name| sessions::info_dir(name)).collect());
            changes.wait(INTERVAL).await;
        }
    }
}
