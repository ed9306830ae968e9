//! Matches hook events to panes. `ZELLIJ_PANE_ID` cannot do that, because daemons and nested agents inherit it.

use std::collections::VecDeque;

use zentry_wire::Millis;

use crate::agent::Agent;
use crate::hooks::HookEvent;

/// How long an event waits for its process to be found, or its conversation to be bound.
const MAX_PENDING_AGE: Millis = 30_000;
const MOST_PENDING: usize = 2000;

/// The process that ran a hook.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HookRunner {
    Process(u32),
    /// A daemon serves every pane of its agent, so only the conversation identifies the pane.
    Daemon,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ReceivedHook {
    pub agent: String,
    pub runner: HookRunner,
    pub at: Millis,
    pub event: HookEvent,
}

impl ReceivedHook {
    pub(crate) fn is_for(&self, agent: &Agent) -> bool {
        agent.name() == self.agent
            && match self.runner {
                HookRunner::Process(pid) => {
                    agent.worker().is_some_and(|worker| pid == worker.pid || pid == agent.process.pid)
                }
                HookRunner::Daemon => {
                    self.event.conversation.is_some()
                        && self.event.conversation.as_deref() == agent.conversation.binding.id()
                }
            }
    }
}

#[derive(Debug, Default)]
pub(crate) struct PendingHooks(VecDeque<ReceivedHook>);

impl PendingHooks {
    pub fn push(&mut self, hook: ReceivedHook) {
        if self.0.len() == MOST_PENDING {
            self.0.pop_front();
        }
        self.0.insert(self.0.partition_point(|earlier| earlier.at <= hook.at), hook);
    }

    /// Offers the events in order of time, and drops those that `try_deliver` accepts or that are too old.
    pub fn release(&mut self, now: Millis, mut try_deliver: impl FnMut(&ReceivedHook) -> bool) {
        self.0.retain(|hook| now < hook.at + MAX_PENDING_AGE && !try_deliver(hook));
    }
}
