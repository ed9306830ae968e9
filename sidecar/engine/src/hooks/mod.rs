//! Reads what an agent's hook sent, by that agent's manifest.

mod field;
mod schema;
#[cfg(test)]
mod tests;

use field::{Field, first_text};
use schema::Meaning;
pub use schema::{Hooks, Installer, Plugin};
use serde_json::Value;
use zentry_wire::hook::Hook;

use crate::binding::is_plain_id;
use crate::manifest::{Manifest, Verdict};
use crate::text;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct HookEvent {
    pub name: String,
    /// Safe as a file name and as an argument.
    pub conversation: Option<String>,
    pub transcript: Option<String>,
    pub cwd: Option<String>,
    /// The agent that sent it now shows this conversation.
    pub binds: bool,
    /// This conversation is closed. It need not be the one that the agent shows.
    pub ends: bool,
    /// `Hold` takes back what earlier events said: the turn may or may not have ended.
    pub verdict: Option<Verdict>,
    /// What is being asked, or what went wrong.
    pub detail: Option<String>,
    /// It repeats a state that began earlier.
    pub reminder: bool,
    /// Its verdict counts only within a turn: it may come after the turn's end, and never begins one.
    pub continues: bool,
    pub context_window: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Dropped {
    /// The hook could not read its input, for this cause.
    #[error("{0}")]
    Unread(String),
    #[error("the agent's manifest has no [hooks]")]
    NoHooks,
    #[error("another agent ran the hook, as `{0}` shows")]
    Foreign(String),
    #[error("the payload names no event")]
    Nameless,
    #[error("the manifest does not know the event `{0}`")]
    UnknownEvent(String),
    #[error("`{0}` is not a conversation id")]
    BadConversation(String),
}

pub fn interpret(manifest: &Manifest, hook: &Hook) -> Result<HookEvent, Dropped> {
    if let Some(cause) = &hook.dropped {
        return Err(Dropped::Unread(text::one_line(cause, 200)));
    }
    let hooks = manifest.hooks.as_ref().ok_or(Dropped::NoHooks)?;
    if let Some(sign) = foreign_sign(hooks, hook) {
        return Err(Dropped::Foreign(sign.clone()));
    }
    let (fields, payload) = (&hooks.fields, &hook.payload);
    let name = first_text(&fields.event, payload).ok_or(Dropped::Nameless)?;
    if !hooks.events().contains(&name) {
        return Err(Dropped::UnknownEvent(text::one_line(name, 80)));
    }
    let none = Meaning::default();
    let meaning = hooks.meanings.iter().find(|meaning| applies(meaning, name, payload)).unwrap_or(&none);
    let conversation = first_text(&fields.conversation, payload).map(conversation_id).transpose()?;
    // A subagent's start and end are not those of its parent's turn or conversation.
    let subagent = first_text(&fields.subagent, payload).is_some();
    let own = conversation.is_some() && !subagent;
    let verdict = meaning.state.filter(|verdict| !(subagent && verdict.is_rest()));
    let path = |fields: &[Field]| first_text(fields, payload).filter(|path| path.starts_with('/')).map(text::path);
    let window = fields.context_window.iter().find_map(|field| field.get(payload)?.as_u64());
    Ok(HookEvent {
        name: name.into(),
        conversation,
        transcript: path(&fields.transcript).filter(|_| !meaning.ignore_transcript && !subagent),
        cwd: path(&fields.cwd).filter(|_| !subagent),
        binds: meaning.binds && own,
        ends: meaning.ends && own,
        verdict,
        detail: verdict.and(first_text(&meaning.detail, payload)).map(|detail| text::one_line(detail, 200)),
        reminder: meaning.reminder,
        continues: meaning.continues || subagent,
        context_window: window.filter(|size| *size > 0 && !subagent),
    })
}

fn foreign_sign<'a>(hooks: &'a Hooks, hook: &Hook) -> Option<&'a String> {
    let variable = hooks.foreign.variables.iter().find(|name| hook.variables.contains(name));
    variable.or_else(|| Some(&hooks.foreign.fields.iter().find(|field| field.get(&hook.payload).is_some())?.0))
}

fn applies(meaning: &Meaning, name: &str, payload: &Value) -> bool {
    let meets = |value: &Value| meaning.when.iter().all(|condition| condition.holds(value));
    meaning.name.iter().any(|known| known == name)
        && match &meaning.among {
            Some(list) => list.get(payload).and_then(Value::as_array).is_some_and(|items| items.iter().any(meets)),
            None => meets(payload),
        }
}

fn conversation_id(id: &str) -> Result<String, Dropped> {
    if is_plain_id(id) { Ok(id.into()) } else { Err(Dropped::BadConversation(text::one_line(id, 80))) }
}
