//! Who calls: what a caller says of itself, checked against its process ancestry and the user's definitions.

pub mod ancestry;
mod expected;
pub mod focus;
mod registry;
#[cfg(test)]
mod tests;
pub mod tmux;

use std::collections::BTreeMap;

pub use ancestry::CallerOrigin;
pub use registry::{LastController, Registry};
use zentry_engine::text;
use zentry_wire::caller::{Caller, Identity, Terminal};
use zentry_wire::{Code, Error};

use crate::config::Callers;

const LONGEST_WORD: usize = 200;
const LONGEST_TEXT: usize = 1000;
const MOST_FIELDS: usize = 32;
/// Sessions get renamed, so a stale value of this field is replaced instead of refused.
const SESSION_NAME: &str = "sessionName";

/// The type under which a terminal's own ids are filled in, and those ids.
fn standard_data(origin: &Terminal) -> (&'static str, BTreeMap<&'static str, String>) {
    match origin.clone() {
        Terminal::Zellij { session_name, pane_id, .. } => {
            ("zellij", [(SESSION_NAME, session_name), ("paneId", pane_id.to_string())].into())
        }
        Terminal::Tmux(pane) => {
            let ids = [("sessionId", pane.session_id), ("windowId", pane.window_id), ("paneId", pane.pane_id)];
            ("tmux", ids.into_iter().chain([(SESSION_NAME, pane.session_name)]).collect())
        }
    }
}

/// Why these ids cannot be those of this terminal.
fn disagreement(kind: Option<&str>, data: &BTreeMap<String, String>, origin: &Terminal) -> Option<String> {
    let kind = kind.filter(|kind| ["tmux", "zellij"].contains(kind))?;
    let (found_in, found) = standard_data(origin);
    ["sessionId", "windowId", "paneId"].into_iter().find_map(|field| match (data.get(field)?, found.get(field)) {
        _ if kind != found_in => Some(format!("{field} names a {kind} terminal, but this call comes from {found_in}")),
        (said, Some(found)) if said.trim_start_matches('%') != found.trim_start_matches('%') => {
            Some(format!("{field} is given as {said}, but this call comes from {found}"))
        }
        _ => None,
    })
}

/// Removes control characters. A blank value counts as none.
pub fn cleaned(identity: Identity) -> Result<Identity, Error> {
    let too_long = |what: &str, limit: usize| {
        Error::new(Code::BadRequest, format!("{what} has at most {limit} characters; shorten it"))
    };
    let clean = |what: &str, value: &str, limit: usize| match value.chars().count() > limit {
        true => Err(too_long(what, limit)),
        false => Ok(text::path(value.trim())),
    };
    let optional = |what: &str, value: Option<String>, limit: usize| {
        value.filter(|value| !value.trim().is_empty()).map(|value| clean(what, &value, limit)).transpose()
    };
    let field = |(name, value): (String, String)| {
        Ok((clean("a field's name", &name, LONGEST_WORD)?, clean("a field's value", &value, LONGEST_TEXT)?))
    };
    if identity.agent_data.as_ref().is_some_and(|data| data.len() > MOST_FIELDS) {
        return Err(Error::new(Code::BadRequest, format!("agentData has at most {MOST_FIELDS} fields; send fewer")));
    }
    Ok(Identity {
        agent_id: optional("agentId", identity.agent_id, LONGEST_WORD)?,
        agent_type: optional("agentType", identity.agent_type, LONGEST_WORD)?.map(|kind| kind.to_lowercase()),
        agent_data: identity
            .agent_data
            .map(|data| data.into_iter().map(field).collect::<Result<_, Error>>())
            .transpose()?,
        agent_name: optional("agentName", identity.agent_name, LONGEST_WORD)?,
        agent_purpose: optional("agentPurpose", identity.agent_purpose, LONGEST_TEXT)?,
    })
}

/// The context of a call: what it supplies, over what is remembered of its id.
pub fn accept(supplied: Identity, found: &CallerOrigin, known: &Registry, rules: &Callers) -> Result<Caller, Error> {
    let supplied = cleaned(supplied)?;
    let agent_id = supplied.agent_id.or_else(|| found.thread.clone());
    let mut known = agent_id.as_deref().and_then(|id| known.get(id)).cloned().unwrap_or_default();
    let in_tmux = matches!(found.origin, Some(Terminal::Tmux(_)));
    let implied = (in_tmux && found.thread.is_some()).then(|| "tmux".to_owned());
    let agent_type = supplied.agent_type.or(known.identity.agent_type.clone()).or(implied);
    if agent_type != known.identity.agent_type {
        (known.identity.agent_data, known.origin) = (None, None);
    }
    let (kind, said) = (agent_type.as_deref(), supplied.agent_data.as_ref());
    if let Some(why) = said.zip(found.origin.as_ref()).and_then(|(data, origin)| disagreement(kind, data, origin)) {
        return Err(Error::new(Code::CallerMismatch, format!("{why}; leave the terminal's ids out")));
    }
    known.origin.take_if(|origin| said.is_some_and(|data| disagreement(kind, data, origin).is_some()));
    let mut agent_data = supplied.agent_data.or(known.identity.agent_data);
    if let Some((_, ids)) = found.origin.as_ref().map(standard_data).filter(|(name, _)| Some(*name) == kind) {
        agent_data.get_or_insert_default().extend(ids.into_iter().map(|(field, id)| (field.to_owned(), id)));
    }
    let identity = Identity {
        agent_id,
        agent_type,
        agent_data,
        agent_name: supplied.agent_name.or(known.identity.agent_name),
        agent_purpose: supplied.agent_purpose.or(known.identity.agent_purpose),
    };
    expected::check(&identity, rules)?;
    let own_id = identity.agent_id.as_ref().filter(|id| Some(*id) != found.thread.as_ref());
    let label = identity.agent_name.as_ref().or(own_id).unwrap_or(&found.label).clone();
    Ok(Caller { identity, origin: found.origin.clone().or(known.origin), label })
}
