//! Typing for callers, and holding people's typing off a pane.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::sync::oneshot;
use zentry_host::{Content, HoldStatus, Instance};
use zentry_wire::plugin::{HOLD_RENEWAL, PluginCommand};

use super::instances::Instances;
use super::keys::Keys;
use super::server::Server;
use crate::assets;
use crate::connection::Actor;
use crate::proto::{self, Action};

/// A confirmation counts for this long, which is less than the plugin keeps a hold.
const CONFIRMED: Duration = Duration::from_millis(HOLD_RENEWAL * 3);

/// Zellij has no flag for this. Scrolling down a line does nothing to a pane at its end, and adds a line to any other.
pub async fn is_scrolled(Server { connection, .. }: &mut Server, pane: u32) -> Result<bool> {
    let before = connection.dump(pane, Content::Scrollback).await?;
    if connection.dump(pane, Content::Scrollback).await? != before {
        return Ok(false);
    }
    connection.act(Actor::Nobody, Action::ScrollDown(proto::Pane::terminal(pane))).await?;
    let after = connection.dump(pane, Content::Scrollback).await?;
    let added = after.strip_prefix(before.trim_end_matches(' ')).filter(|_| after != before);
    let is_scrolled = added.is_some_and(|added| added.matches('\n').count() <= 1);
    if is_scrolled {
        connection.act(Actor::Nobody, Action::ScrollUp(proto::Pane::terminal(pane))).await?;
    }
    Ok(is_scrolled)
}

/// For each instance, the callers that wait to hear that it has typed.
#[derive(Default)]
pub struct Typing(BTreeMap<Instance, VecDeque<oneshot::Sender<()>>>);

impl Typing {
    /// Through a plugin where there is one: for the socket, Zellij also scrolls the user's own pane back to its end.
    pub async fn start(
        &mut self,
        server: &mut Server,
        instances: &Instances,
        pane: u32,
        text: String,
        reply: oneshot::Sender<()>,
    ) -> Result<()> {
        let holder = server.observer.clients.iter().find_map(|client| instances.key_holder(client.id));
        if let Some(holder) = holder.filter(|_| !assets::outdated_marker(&server.socket.borrow()).exists()) {
            self.0.entry(holder).or_default().push_back(reply);
            return server.send(holder, &PluginCommand::Type { pane, text }).await;
        }
        server.connection.write(pane, text).await?;
        reply.send(()).ok();
        Ok(())
    }

    pub fn finish(&mut self, by: Instance) {
        let Some(waiting) = self.0.get_mut(&by) else { return };
        waiting.retain(|reply| !reply.is_closed());
        waiting.pop_front().map(|reply| reply.send(()));
    }
}

/// When each hold was last confirmed, by pane and client.
#[derive(Default)]
pub struct Holds(HashMap<(u32, u32), Instant>);

impl Holds {
    pub async fn renew(
        &mut self,
        server: &mut Server,
        instances: &Instances,
        keys: &mut Keys,
        pane: u32,
    ) -> Result<HoldStatus> {
        self.0.retain(|_, at| at.elapsed() < CONFIRMED);
        let clients = server.observer.client_ids();
        for client in &clients {
            match instances.key_holder(*client) {
                Some(holder) => server.send(holder, &PluginCommand::Hold { pane, on: true }).await?,
                None => keys.want(),
            }
        }
        let is_confirmed = clients.iter().all(|client| self.0.contains_key(&(pane, *client)));
        Ok(if is_confirmed { HoldStatus::Confirmed } else { HoldStatus::Unconfirmed })
    }

    pub async fn release(&mut self, server: &mut Server, instances: &Instances, pane: u32) -> Result<()> {
        self.0.retain(|(held, _), _| *held != pane);
        for holder in server.observer.client_ids().into_iter().filter_map(|client| instances.key_holder(client)) {
            server.send(holder, &PluginCommand::Hold { pane, on: false }).await?;
        }
        Ok(())
    }

    pub fn confirm(&mut self, client: u32, pane: u32) {
        self.0.insert((pane, client), Instant::now());
    }
}
