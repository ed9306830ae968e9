//! Calls of the sidecar's methods whose results the switcher shows.

use serde::de::DeserializeOwned;
use zentry_wire::plugin::{Draft, PluginEvent};
use zentry_wire::{Code, Error};

use crate::methods::Call;

/// Pairs a response with its call.
pub type Ticket = u32;

/// A method's result, in JSON.
pub type Response = Result<String, Error>;

pub fn parse<T: DeserializeOwned>(response: &Response) -> Result<T, Error> {
    let unreadable = |_| Error::new(Code::Failed, "the sidecar's answer cannot be read; run `zentry doctor`");
    serde_json::from_str(response.as_ref().map_err(Clone::clone)?).map_err(unreadable)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Query,
    /// Its failure is told even if its page has been left.
    Change,
}

#[derive(Debug, Default)]
pub struct Calls {
    last: Ticket,
    pending: Vec<(Ticket, Kind)>,
    /// Everything that is yet to be reported, in order.
    pub outbox: Vec<PluginEvent>,
}

impl Calls {
    fn send(&mut self, call: Call, kind: Kind, draft: Option<Draft>) -> Ticket {
        self.last += 1;
        self.pending.push((self.last, kind));
        self.outbox.push(PluginEvent::Request { ticket: self.last, call, draft });
        self.last
    }

    pub fn query(&mut self, call: Call) -> Ticket {
        self.send(call, Kind::Query, None)
    }

    pub fn change(&mut self, call: Call) -> Ticket {
        self.send(call, Kind::Change, None)
    }

    /// If the call fails the sidecar keeps the draft, since the switcher may have closed by then.
    pub fn submit(&mut self, call: Call, draft: &Draft) -> Ticket {
        self.send(call, Kind::Change, Some(draft.clone()))
    }

    pub fn finish(&mut self, ticket: Ticket) -> Option<Kind> {
        let at = self.pending.iter().position(|(pending, _)| *pending == ticket)?;
        Some(self.pending.remove(at).1)
    }

    pub fn pending(&self) -> Vec<Ticket> {
        self.pending.iter().map(|(ticket, _)| *ticket).collect()
    }
}
