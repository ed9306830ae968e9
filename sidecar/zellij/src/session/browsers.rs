//! Alerts for Zellij's web client, which plays no sound and rings no bell.
//!
//! Where it shows the sidebar, that is the alert. On a phone it shows one pane alone, so the inbox opens there.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use zentry_host::Board;
use zentry_wire::State;
use zentry_wire::plugin::Intent;

use super::instances::Instances;
use super::server::Server;
use crate::listing::PaneId;

/// A pane that has been quiet this long is not being typed into.
const PAUSE_IN_TYPING: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Browsers {
    clients: BTreeMap<u32, Browser>,
}

#[derive(Default)]
struct Browser {
    /// The rows that wait, and that this client has been shown.
    told: BTreeSet<String>,
    /// When the pane that it is in last printed.
    printed: Option<Instant>,
}

impl Browsers {
    pub fn note(&mut self, client: u32, is_browser: bool) {
        match is_browser {
            true => drop(self.clients.entry(client).or_default()),
            false => drop(self.clients.remove(&client)),
        }
    }

    pub async fn alert(&mut self, server: &mut Server, instances: &mut Instances, board: &Arc<Board>) -> Result<()> {
        for (client, browser) in &mut self.clients {
            let Some(focus) = server.observer.focus_of(*client) else {
                browser.told.clear();
                continue;
            };
            let waiting = || board.rows().filter(|row| row.attention && row.unseen).map(|row| &row.id);
            browser.told.retain(|id| waiting().any(|waiting| waiting == id));
            let is_alone = server.observer.tab_of_client(*client).is_some_and(|tab| tab.is_fullscreen_active);
            let PaneId::Terminal(pane) = focus else {
                browser.told.extend(waiting().cloned());
                continue;
            };
            // An agent at work prints all the time, whether or not somebody types.
            let (id, now) = (server.entry_id(pane), Instant::now());
            let works = board.rows().any(|row| row.id == id && row.state == Some(State::Working));
            if server.observer.watch.is_fresh(pane, now) == Some(true) && !works {
                browser.printed = Some(now);
            }
            let is_typing = browser.printed.is_some_and(|printed| now < printed + PAUSE_IN_TYPING);
            if is_alone && !is_typing && waiting().any(|id| !browser.told.contains(id)) {
                browser.told.extend(waiting().cloned());
                instances.open_switcher(server, *client, Intent::Inbox).await?;
            }
        }
        Ok(())
    }
}
