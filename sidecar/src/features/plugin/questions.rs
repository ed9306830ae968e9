//! The questions that the switcher puts to a person.

use std::path::Path;

use zentry_engine::launch::{MAY_HOLD_SECRET, shown};
use zentry_engine::text;
use zentry_platform::paths;
use zentry_wire::caller::{Caller, Identity, Terminal};
use zentry_wire::launch::{LaunchMode, Returning};
use zentry_wire::plugin::{Question, UserAction};
use zentry_wire::request::Origin;
use zentry_wire::{Entry, UNKNOWN};

use crate::config::Definition;
use crate::resume::plan::YES_TO_RUN;
use crate::state::State;

fn question(text: impl Into<String>, items: Vec<(String, Vec<String>)>, yes: UserAction) -> Question {
    Question { text: text.into(), items, yes, others: Vec::new() }
}

/// `refusal` is the message that the command line gives.
pub fn launch(verb: &str, refusal: &str, yes: UserAction) -> Question {
    let (doubts, command) = refusal.split_once(YES_TO_RUN).unwrap_or((refusal, ""));
    let lines = [command.trim_matches('`')].into_iter().chain(doubts.split("; ")).map(String::from).collect();
    question(format!("{verb} it this way?"), vec![("It may have more rights than you expect".into(), lines)], yes)
}

pub fn inferred_fork(state: &State, entry: Entry) -> Question {
    let evidence = state.engine.explain(entry.clone()).ok().and_then(|explained| explained.binding_evidence);
    // This answer is the only one, so it must also cover what the fork would leave out.
    let notes = state.launches.record_of(&entry).into_iter().flat_map(|record| record.recipe.notes.clone());
    let notes = notes.filter(|note| !note.ends_with(MAY_HOLD_SECRET));
    let heading: Vec<String> = [entry.host, entry.agent, entry.name, entry.topic].into_iter().flatten().collect();
    let item = (heading.join(" · "), entry.conversation.iter().cloned().chain(evidence).chain(notes).collect());
    let yes = UserAction::Fork { id: entry.id.into(), confirmed: entry.conversation };
    question("Fork this conversation? It is only inferred to be the pane's.", vec![item], yes)
}

pub fn restore(waiting: &[Returning]) -> Question {
    let item = |it: &Returning| {
        let (folder, tab) = (text::path(&paths::short(Path::new(&it.cwd))), format!("tab {}", it.tab_name));
        let heading = [Some(&it.agent), it.name.as_ref(), it.topic.as_ref(), Some(&folder), Some(&tab)];
        let way = (it.way == LaunchMode::Pick).then(|| "its pane will ask for the conversation".to_owned());
        let command = it.error.clone().unwrap_or_else(|| shown(&it.command));
        let lines = [command].into_iter().chain(way).chain(it.doubts.iter().cloned());
        (heading.into_iter().flatten().cloned().collect::<Vec<_>>().join(" · "), lines.collect())
    };
    let text = match waiting.len() {
        1 => "Restore this agent?".into(),
        count => format!("Restore these {count} agents?"),
    };
    let (items, yes) = (waiting.iter().map(item).collect(), UserAction::Restore { confirmed: true });
    Question { others: vec![UserAction::Forget], ..question(text, items, yes) }
}

pub fn restore_session(session: String, waiting: &[Returning]) -> Question {
    let Question { text, items, .. } = restore(waiting);
    let text = format!("{} in the session {session}?", text.trim_end_matches('?'));
    question(text, items, UserAction::RestoreSession { session, confirmed: true })
}

/// Who controls an entry.
pub fn controller(state: &State, entry: Entry) -> Question {
    let (id, controller) = (entry.id.to_string(), entry.controller.unwrap_or_default());
    // Of another machine's caller, only its id and label are known here.
    let caller = state.find_caller(&id, &Origin::default()).unwrap_or_else(|_| Caller {
        identity: Identity { agent_id: controller.agent_id.clone(), ..Identity::default() },
        origin: None,
        label: controller.label.clone(),
    });
    let definition = state.preferences.config.callers.definition(caller.identity.agent_type.as_deref());
    let item = (controller.banner().unwrap_or("It was the last to control this").into(), describe(&caller, definition));
    let others = controller.banner().map(|_| UserAction::TakeBack(id.clone())).into_iter().collect();
    Question { others, ..question("Agent information", vec![item], UserAction::FocusCaller(id)) }
}

fn describe(Caller { identity, origin, label }: &Caller, definition: Option<&Definition>) -> Vec<String> {
    let own = [
        ("Name", Some(label.clone())),
        ("Id", identity.agent_id.clone()),
        ("Type", identity.agent_type.clone()),
        ("Purpose", identity.agent_purpose.clone()),
        ("Calls from", origin.as_ref().map(Terminal::to_string)),
    ];
    let mut lines: Vec<_> =
        own.map(|(label, value)| (label.to_owned(), value.unwrap_or_else(|| UNKNOWN.into()))).into();
    let mut data = identity.agent_data.clone().unwrap_or_default();
    // People know a session by its name.
    if data.contains_key("sessionId")
        && let Some(name) = data.remove("sessionName")
    {
        data.insert("sessionId".into(), name);
    }
    for field in definition.iter().flat_map(|definition| &definition.fields) {
        let label = field.label.as_ref().unwrap_or(&field.name);
        lines.extend(data.remove(&field.name).map(|value| (label.clone(), value)));
    }
    lines.into_iter().chain(data).map(|(label, value)| format!("{label}: {value}")).collect()
}
