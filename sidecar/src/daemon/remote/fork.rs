//! A fork of another machine's agent, for a person at the plugin.

use std::time::Duration;

use zentry_wire::launch::{Fork, Launched};
use zentry_wire::plugin::{Question, UserAction};
use zentry_wire::{Code, Error, Request};

use super::ask;
use crate::daemon::core::Handle;
use crate::daemon::launches::{Outcome, launch_question};

/// The fork is gone to once it is listed, which is when its agent has started.
const STARTING: Duration = Duration::from_secs(15);

/// `None` if the agent is this machine's.
pub async fn fork(handle: &Handle, id: &str, confirmed: &Option<String>) -> Option<Result<Outcome, Error>> {
    let request = Fork { target: id.into(), confirmed: confirmed.clone(), no_focus: true, ..Fork::default() };
    let mut view = handle.view.clone();
    Some(match ask::<Launched>(handle, &Request::Fork(request)).await? {
        Ok(launched) => {
            let listed = view.wait_for(|view| view.remotes.entries().any(|entry| entry.id == launched.id));
            tokio::time::timeout(STARTING, listed).await.ok();
            Ok(Outcome::Visit(launched.id.into()))
        }
        Err(error) if error.code == Code::ConversationUnconfirmed => {
            let entry = view.borrow().remotes.entries().find(|entry| entry.id.to_string() == id).cloned();
            entry.ok_or(error).map(|entry| {
                let heading: Vec<_> =
                    [entry.host, entry.agent, entry.name, entry.topic].into_iter().flatten().collect();
                Outcome::Ask(Question {
                    text: "Fork this conversation? It is only inferred to be the pane's.".into(),
                    items: vec![(heading.join(" · "), entry.conversation.iter().cloned().collect())],
                    yes: UserAction::Fork { id: entry.id.into(), confirmed: entry.conversation },
                    quote: Vec::new(),
                    others: Vec::new(),
                })
            })
        }
        Err(Error { code: Code::BypassUnconfirmed, message }) => {
            let confirmed = view
                .borrow()
                .remotes
                .entries()
                .find(|it| it.id.to_string() == id)
                .and_then(|it| it.conversation.clone());
            Ok(launch_question("Fork", &message, UserAction::Fork { id: id.into(), confirmed }))
        }
        Err(error) => Err(error),
    })
}
