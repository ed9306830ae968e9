//! What a person at the plugin has done. They are asked where the command line needs `--yes`.

use std::path::Path;

use zentry_engine::launch::{MAY_HOLD_SECRET, shown};
use zentry_engine::text;
use zentry_platform::paths;
use zentry_wire::launch::{Fork, LaunchMode, Launched, Restore, RestoreMode, Resume};
use zentry_wire::plugin::{Question, UserAction};
use zentry_wire::request::Origin;
use zentry_wire::script::{Lease, TargetParams};
use zentry_wire::{Code, Error, Request};

use super::returning::Candidate;
use super::{fork, restore, resume};
use crate::daemon::core::{Core, Handle};
use crate::daemon::{control, remote, scripting};
use crate::resume::plan;

#[derive(Debug)]
pub enum Outcome {
    /// Go to the entry with this id.
    Visit(String),
    Ask(Question),
    Done,
    /// Back to the inbox, for the next one.
    Answered,
    Refused(String),
}

pub async fn perform(handle: &Handle, deed: UserAction, origin: Origin) -> Outcome {
    attempt(handle, deed, origin).await.unwrap_or_else(|error| Outcome::Refused(error.message))
}

async fn attempt(handle: &Handle, deed: UserAction, origin: Origin) -> Result<Outcome, Error> {
    let opened = |launched: Launched| Outcome::Visit(launched.id.into());
    match deed {
        UserAction::Fork { id, confirmed } => {
            if let Some(outcome) = remote::fork(handle, &id, &confirmed).await {
                return outcome;
            }
            match fork(handle, Fork { target: id.clone(), confirmed, no_focus: true, ..Fork::default() }).await {
                Err(error) if error.code == Code::ConversationUnconfirmed => fork_question(handle, id).await,
                Err(Error { code: Code::BypassUnconfirmed, message }) => {
                    let target = id.clone();
                    let entry = handle.call(move |core| core.engine.resolve(&target, &Origin::default())).await?;
                    Ok(launch_question("Fork", &message, UserAction::Fork { id, confirmed: entry.conversation }))
                }
                forked => forked.map(opened),
            }
        }
        UserAction::Resume { key, confirmed } => {
            let (agent, id) = key.split_once(':').map(|(agent, id)| (agent.to_owned(), id.to_owned())).unzip();
            let request =
                Resume { id: id.unwrap_or_default(), agent, no_focus: true, yes: confirmed, variables: None, origin };
            match resume(handle, request).await {
                Err(Error { code: Code::BypassUnconfirmed, message }) => {
                    Ok(launch_question("Resume", &message, UserAction::Resume { key, confirmed: true }))
                }
                resumed => resumed.map(opened),
            }
        }
        UserAction::Restore { confirmed: false } => Ok(match &restore::waiting(handle, origin.session).await[..] {
            [] => Outcome::Done,
            waiting => Outcome::Ask(restore_question(waiting)),
        }),
        UserAction::Restore { confirmed: true } => {
            let waiting = restore::waiting(handle, origin.session).await;
            let failure = waiting.iter().find_map(|agent| agent.report.error.clone());
            restore::begin(handle, waiting, RestoreMode::All).await;
            Ok(failure.map_or(Outcome::Done, Outcome::Refused))
        }
        UserAction::Forget => {
            let request = Restore { session: origin.session, mode: RestoreMode::Forget, ids: None };
            restore(handle, request).await.map(|_| Outcome::Done)
        }
        UserAction::Inform(id) => control::information(handle, id).await.map(Outcome::Ask),
        UserAction::FocusCaller(id) => {
            Ok(control::focus(handle, id, origin).await?.1.map_or(Outcome::Done, Outcome::Visit))
        }
        UserAction::TakeBack(id) => {
            let far = remote::ask::<Lease>(handle, &Request::Unlock(TargetParams { target: id.clone() })).await;
            handle.post(move |core| core.take_back(&id));
            far.transpose().map(|_| Outcome::Done)
        }
        UserAction::Review(id) => scripting::question_for_person(handle, id).await.map(Outcome::Ask),
        UserAction::Answer { id, dialog, choice } => {
            scripting::answer_as_person(handle, &id, dialog, choice).await.map(|()| Outcome::Answered)
        }
        UserAction::Visit(id) => Ok(Outcome::Visit(id)),
        UserAction::Next { .. } => Ok(Outcome::Done),
    }
}

/// `refusal` is the message that the command line gives.
pub fn launch_question(verb: &str, refusal: &str, yes: UserAction) -> Outcome {
    let (doubts, command) = refusal.split_once(plan::YES_TO_RUN).unwrap_or((refusal, ""));
    let lines = [command.trim_matches('`')].into_iter().chain(doubts.split("; ")).map(String::from);
    Outcome::Ask(Question {
        text: format!("{verb} it this way?"),
        items: vec![("It may have more rights than you expect".into(), lines.collect())],
        quote: Vec::new(),
        yes,
        others: Vec::new(),
    })
}

async fn fork_question(handle: &Handle, id: String) -> Result<Outcome, Error> {
    let explain = move |core: &mut Core| {
        let entry = core.engine.resolve(&id, &Origin::default())?;
        // This answer is the only one, so it must also cover what the fork would leave out.
        let notes = core.launches.record_of(&entry).map(|record| record.recipe.notes.clone()).unwrap_or_default();
        Ok::<_, Error>((core.engine.explain(entry)?, notes))
    };
    let (explained, mut notes) = handle.call(explain).await?;
    notes.retain(|note| !note.ends_with(MAY_HOLD_SECRET));
    let entry = explained.entry;
    let heading = [entry.agent, entry.name, entry.topic].into_iter().flatten().collect::<Vec<_>>().join(" · ");
    let lines = entry.conversation.iter().cloned().chain(explained.binding_evidence).chain(notes).collect();
    Ok(Outcome::Ask(Question {
        text: "Fork this conversation? It is only inferred to be the pane's.".into(),
        items: vec![(heading, lines)],
        quote: Vec::new(),
        yes: UserAction::Fork { id: entry.id.into(), confirmed: entry.conversation },
        others: Vec::new(),
    }))
}

pub fn restore_question(waiting: &[Candidate]) -> Question {
    let item = |Candidate { report: it, .. }: &Candidate| {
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
    Question { text, items, quote: Vec::new(), yes, others: vec![UserAction::Forget] }
}
