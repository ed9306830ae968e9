//! Forks, resumes and restores for a person at the plugin, who is asked where the command line needs `--yes`.

use std::path::Path;

use zentry_engine::launch::shown;
use zentry_engine::text;
use zentry_wire::launch::{Fork, Launched, Restore, RestoreMode, Resume, Returning, Way};
use zentry_wire::plugin::{Deed, Question};
use zentry_wire::request::Origin;
use zentry_wire::{Code, Error};

use super::{fork, restore, resume};
use crate::daemon::core::Handle;
use crate::paths;

#[derive(Debug)]
pub enum Outcome {
    Opened(Box<Launched>),
    Ask(Question),
    Done,
    Refused(String),
}

pub async fn perform(handle: &Handle, deed: Deed, origin: Origin) -> Outcome {
    attempt(handle, deed, origin).await.unwrap_or_else(|error| Outcome::Refused(error.message))
}

async fn attempt(handle: &Handle, deed: Deed, origin: Origin) -> Result<Outcome, Error> {
    let opened = |launched| Outcome::Opened(Box::new(launched));
    let restore = |mode| restore(handle, Restore { session: origin.session.clone(), mode });
    match deed {
        Deed::Fork { id, confirmed } => {
            if let Some(outcome) = crate::daemon::remote::fork(handle, &id, &confirmed).await {
                return outcome;
            }
            match fork(handle, Fork { target: id.clone(), confirmed, no_focus: true, ..Fork::default() }).await {
                Err(error) if error.code == Code::ConversationUnconfirmed => fork_question(handle, id).await,
                forked => forked.map(opened),
            }
        }
        Deed::Resume { key, confirmed } => {
            let (agent, id) = key.split_once(':').map(|(agent, id)| (agent.to_owned(), id.to_owned())).unzip();
            let request =
                Resume { id: id.unwrap_or_default(), agent, no_focus: true, yes: confirmed, variables: None, origin };
            match resume(handle, request).await {
                Err(Error { code: Code::BypassUnconfirmed, message }) => {
                    let cause = message.rsplit_once("; ").map_or(&*message, |(cause, _)| cause);
                    let items = vec![("It was launched this way".into(), vec![cause.into()])];
                    let yes = Deed::Resume { key, confirmed: true };
                    Ok(Outcome::Ask(Question { text: "Resume without permission prompts?".into(), items, yes }))
                }
                resumed => resumed.map(opened),
            }
        }
        Deed::Restore { confirmed: false } => Ok(match &restore(RestoreMode::DryRun).await?[..] {
            [] => Outcome::Done,
            waiting => Outcome::Ask(restore_question(waiting)),
        }),
        Deed::Restore { confirmed: true } => {
            let failure = restore(RestoreMode::All).await?.into_iter().find_map(|agent| agent.error);
            Ok(failure.map_or(Outcome::Done, Outcome::Refused))
        }
        Deed::Forget => restore(RestoreMode::Forget).await.map(|_| Outcome::Done),
    }
}

async fn fork_question(handle: &Handle, id: String) -> Result<Outcome, Error> {
    let explained = handle.call(move |core| core.engine.explain(core.engine.resolve(&id, &Origin::default())?)).await?;
    let entry = explained.entry;
    let heading = [entry.agent, entry.name, entry.topic].into_iter().flatten().collect::<Vec<_>>().join(" · ");
    let lines = entry.conversation.iter().cloned().chain(explained.binding_evidence).collect();
    Ok(Outcome::Ask(Question {
        text: "Fork this conversation? It is only inferred to be the pane's.".into(),
        items: vec![(heading, lines)],
        yes: Deed::Fork { id: entry.id, confirmed: entry.conversation },
    }))
}

pub fn restore_question(waiting: &[Returning]) -> Question {
    let item = |it: &Returning| {
        let (folder, tab) = (text::path(&paths::short(Path::new(&it.cwd))), format!("tab {}", it.tab_name));
        let heading = [Some(&it.agent), it.name.as_ref(), it.topic.as_ref(), Some(&folder), Some(&tab)];
        let way = (it.way == Way::Pick).then(|| "its pane will ask for the conversation".to_owned());
        let command = it.error.clone().unwrap_or_else(|| shown(&it.command));
        let lines = [command].into_iter().chain(way).chain(it.doubts.iter().chain(&it.notes).cloned());
        (heading.into_iter().flatten().cloned().collect::<Vec<_>>().join(" · "), lines.collect())
    };
    let text = match waiting.len() {
        1 => "Restore this agent?".into(),
        count => format!("Restore these {count} agents?"),
    };
    Question { text, items: waiting.iter().map(item).collect(), yes: Deed::Restore { confirmed: true } }
}
