//! Reading and typing for callers, and holding people's typing off a pane.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::sync::oneshot;
use zentry_engine::fact::PaneKey;
use zentry_wire::plugin::{HOLD_RENEWAL, PluginCommand, Role, TAKE_BACK_KEY, UserAction};
use zentry_zellij::assets;
use zentry_zellij::connection::Actor;
use zentry_zellij::proto::{self, Action, Dump};

use super::Session;
use super::instances::Address;

/// A confirmation counts for this long, which is less than the plugin keeps a hold.
const CONFIRMED: Duration = Duration::from_millis(HOLD_RENEWAL * 3);

#[derive(Debug)]
pub enum Input {
    Dump {
        pane: u32,
        dump: Dump,
        reply: oneshot::Sender<String>,
    },
    IsScrolled {
        pane: u32,
        reply: oneshot::Sender<bool>,
    },
    /// Answered without asking Zellij.
    IsUndisturbed {
        pane: u32,
        reply: oneshot::Sender<bool>,
    },
    Type {
        pane: u32,
        text: String,
        reply: oneshot::Sender<()>,
    },
    /// Answers whether every attached client has confirmed it.
    Hold {
        pane: u32,
        reply: oneshot::Sender<bool>,
    },
    Release {
        pane: u32,
    },
}

#[derive(Debug, Default)]
pub struct Inputs {
    /// For each instance, those that wait to hear that it has typed.
    typing: BTreeMap<Address, VecDeque<oneshot::Sender<()>>>,
    /// By pane and client.
    confirmed: HashMap<(u32, u32), Instant>,
}

impl Session {
    pub(super) async fn take_input(&mut self, input: Input) -> Result<()> {
        match input {
            Input::Dump { pane, dump, reply } => drop(reply.send(self.connection.dump(pane, dump).await?)),
            Input::IsScrolled { pane, reply } => drop(reply.send(self.is_scrolled(pane).await?)),
            Input::IsUndisturbed { pane, reply } => drop(reply.send(self.observer.is_undisturbed(pane))),
            // Whoever asked has been told that it failed.
            Input::Type { reply, .. } if reply.is_closed() => {}
            Input::Type { pane, text, reply } => self.type_into(pane, text, reply).await?,
            Input::Hold { pane, reply } => drop(reply.send(self.hold(pane, true).await?)),
            Input::Release { pane } => drop(self.hold(pane, false).await?),
        }
        Ok(())
    }

    /// Zellij has no flag for this. Scrolling down a line does nothing to a pane at its end, and adds a line to any other.
    async fn is_scrolled(&mut self, pane: u32) -> Result<bool> {
        let which = || proto::Pane { pane: Some(proto::Terminal { id: Some(pane) }) };
        let before = self.connection.dump(pane, Dump::Scrollback).await?;
        if self.connection.dump(pane, Dump::Scrollback).await? != before {
            return Ok(false);
        }
        self.connection.act(Actor::Nobody, Action::ScrollDown(which())).await?;
        let after = self.connection.dump(pane, Dump::Scrollback).await?;
        let added = after.strip_prefix(before.trim_end_matches(' ')).filter(|_| after != before);
        let is_scrolled = added.is_some_and(|added| added.matches('\n').count() <= 1);
        if is_scrolled {
            self.connection.act(Actor::Nobody, Action::ScrollUp(which())).await?;
        }
        Ok(is_scrolled)
    }

    /// Through a plugin where there is one: for the socket, Zellij also scrolls the user's own pane back to its end.
    async fn type_into(&mut self, pane: u32, text: String, reply: oneshot::Sender<()>) -> Result<()> {
        let holder = self.key_holders().into_iter().find_map(|(_, holder)| holder);
        if let Some(holder) = holder.filter(|_| !assets::outdated_marker(&self.socket.borrow()).exists()) {
            self.inputs.typing.entry(holder).or_default().push_back(reply);
            return self.order(holder, &PluginCommand::Type { pane, text }).await;
        }
        let typed = proto::WriteChars { pane: Some(proto::Terminal { id: Some(pane) }), text };
        self.connection.act(Actor::Nobody, Action::WriteChars(typed)).await?;
        reply.send(()).ok();
        Ok(())
    }

    pub(super) fn note_typed(&mut self, by: Address) {
        let Some(waiting) = self.inputs.typing.get_mut(&by) else { return };
        waiting.retain(|reply| !reply.is_closed());
        waiting.pop_front().map(|reply| reply.send(()));
    }

    /// Each attached client, with its unseen instance.
    fn key_holders(&self) -> Vec<(u32, Option<Address>)> {
        let holder = |client: u32| self.instances.with_role(Role::Keys).find(|address| address.client == client);
        self.observer.clients.iter().map(|client| (client.id, holder(client.id))).collect()
    }

    async fn hold(&mut self, pane: u32, on: bool) -> Result<bool> {
        self.inputs.confirmed.retain(|(held, _), at| at.elapsed() < CONFIRMED && (on || *held != pane));
        let mut locked = true;
        for (client, holder) in self.key_holders() {
            locked &= self.inputs.confirmed.contains_key(&(pane, client));
            match holder {
                Some(holder) => self.order(holder, &PluginCommand::Hold { pane, on }).await?,
                None if on => self.keys.want(),
                None => {}
            }
        }
        Ok(locked)
    }

    pub(super) fn note_holding(&mut self, by: Address, pane: u32) {
        self.inputs.confirmed.insert((pane, by.client), Instant::now());
    }

    pub(super) fn entry_id(&self, pane: u32) -> String {
        zentry_wire::EntryId::from(PaneKey { server: self.connection.server, pane }).to_string()
    }

    /// A keyboard that does nothing must say why.
    pub(super) async fn explain_held_key(&mut self, from: Address, pane: u32) -> Result<()> {
        let mut seen = self.instances.all.iter().filter(|(_, instance)| instance.shown && instance.role != Role::Keys);
        if seen.any(|(address, _)| address.client == from.client) {
            return self.say(from.client, format!("An agent controls this pane. {TAKE_BACK_KEY} takes it back.")).await;
        }
        self.perform(from, UserAction::Inform(self.entry_id(pane)));
        Ok(())
    }
}
