//! A person's actions, as calls of methods. They are asked where the command line needs `--yes`.

use std::time::Duration;

use zentry_host::ActionOutcome;
use zentry_wire::caller::{FocusCaller, TakeBack};
use zentry_wire::launch::{Fork, Launched, Restore, RestoreMode, Resume, Returning};
use zentry_wire::plugin::UserAction;
use zentry_wire::request::{Focus, Origin};
use zentry_wire::{Code, EntryId, Error};

use super::{Ui, checkout, questions};
use crate::runtime::own_command;

/// Another machine lists a new pane once its agent has started.
const REMOTE_START: Duration = Duration::from_secs(15);

pub async fn perform(ui: &Ui, action: UserAction) {
    let outcome = attempt(ui, action).await.unwrap_or_else(|error| Some(ActionOutcome::Refused(error.message)));
    outcome.into_iter().for_each(|outcome| ui.conclude(outcome));
}

/// `None` if there is nothing more to show.
async fn attempt(ui: &Ui, action: UserAction) -> Result<Option<ActionOutcome>, Error> {
    let (origin, find) =
        (ui.person.origin.clone(), |id: &str| ui.handle.read(|state| state.find(id, &Origin::default())));
    Ok(Some(match action {
        UserAction::Call(request) => return ui.handle.call_json(&ui.call, request).await.map(|_| None),
        UserAction::Visit(id) => return ui.call(Focus { target: Some(id), origin }).await.map(|_| None),
        UserAction::Next { from } => {
            let pane = from.and_then(|id| id.parse::<EntryId>().ok()?.pane()).map(|key| key.pane);
            return ui.call(Focus { target: None, origin: Origin { pane, ..origin } }).await.map(|_| None);
        }
        UserAction::Fork { id, confirmed } => {
            match ui.call(Fork { target: id.clone(), confirmed, no_focus: true, ..Fork::default() }).await {
                Err(Error { code: Code::ConversationUnconfirmed, .. }) => {
                    let entry = find(&id)?;
                    ActionOutcome::Ask(ui.handle.read(|state| questions::inferred_fork(state, entry)))
                }
                Err(Error { code: Code::BypassUnconfirmed, message }) => {
                    let yes = UserAction::Fork { confirmed: find(&id)?.conversation, id };
                    ActionOutcome::Ask(questions::launch("Fork", &message, yes))
                }
                forked => return visit(ui, forked?).await,
            }
        }
        UserAction::Resume { key, confirmed } => {
            let (agent, id) = key.split_once(':').map(|(agent, id)| (agent.to_owned(), id.to_owned())).unzip();
            let id = id.unwrap_or_default();
            match ui.call(Resume { id, agent, no_focus: true, yes: confirmed, variables: None, origin }).await {
                Err(Error { code: Code::BypassUnconfirmed, message }) => ActionOutcome::Ask(questions::launch(
                    "Resume",
                    &message,
                    UserAction::Resume { key, confirmed: true },
                )),
                resumed => return visit(ui, resumed?).await,
            }
        }
        UserAction::Restore { confirmed } => return restore(ui, confirmed).await,
        UserAction::RestoreSession { session, confirmed } => return restore_session(ui, session, confirmed).await,
        UserAction::Forget => {
            ui.call(Restore { session: origin.session, mode: RestoreMode::Forget, ..Restore::default() }).await?;
            ActionOutcome::Done
        }
        UserAction::Inform(id) => {
            let entry = find(&id)?;
            ActionOutcome::Ask(ui.handle.read(|state| questions::controller(state, entry)))
        }
        UserAction::OpenReview(id) => checkout::review_page(&find(&id)?),
        UserAction::RemoveWorktree { id, finish, consent } => {
            checkout::remove_worktree(ui, find(&id)?, finish, consent).await
        }
        UserAction::SetUpWorktree { id, approve } => checkout::set_up_worktree(ui, id, approve).await?,
        UserAction::FocusCaller(caller) => ui.call(FocusCaller { caller }).await.map(|_| ActionOutcome::Done)?,
        UserAction::TakeBack(id) => ui.call(TakeBack { id }).await.map(|()| ActionOutcome::Done)?,
    }))
}

async fn visit(ui: &Ui, Launched { id, .. }: Launched) -> Result<Option<ActionOutcome>, Error> {
    let mut views = ui.handle.views();
    tokio::time::timeout(REMOTE_START, views.wait_for(|view| view.chosen(Some(&id), true).next().is_some())).await.ok();
    ui.call(Focus { target: Some(id.into()), origin: ui.person.origin.clone() }).await.map(|_| None)
}

async fn restore(ui: &Ui, confirmed: bool) -> Result<Option<ActionOutcome>, Error> {
    let request = |mode: RestoreMode| Restore { session: ui.person.origin.session.clone(), mode, ..Restore::default() };
    let mut waiting: Vec<Returning> = ui.call(request(RestoreMode::DryRun)).await?.agents;
    waiting.retain(|agent| ui.handle.read(|state| state.launches.is_waiting(&agent.id)));
    if !confirmed && !waiting.is_empty() {
        return Ok(Some(ActionOutcome::Ask(questions::restore(&waiting))));
    }
    // The person need not wait for the agents to start.
    let failure = waiting.iter().find_map(|agent| agent.error.clone());
    ui.conclude(failure.map_or(ActionOutcome::Done, ActionOutcome::Refused));
    if confirmed {
        ui.call(request(RestoreMode::All)).await?;
    }
    Ok(None)
}

/// The command does it, since the session may have to be started first.
async fn restore_session(ui: &Ui, session: String, confirmed: bool) -> Result<Option<ActionOutcome>, Error> {
    if !confirmed {
        let waiting = ui
            .call(Restore { session: Some(session.clone()), mode: RestoreMode::DryRun, ..Restore::default() })
            .await?;
        return Ok(Some(ActionOutcome::Ask(questions::restore_session(session, &waiting.agents))));
    }
    ui.conclude(ActionOutcome::Done);
    let report = own_command::run(&["agent", "restore", "--yes", "--", &session], None).await?;
    let failure = report["agents"].as_array().into_iter().flatten().find_map(|agent| agent["error"].as_str());
    Ok(failure.map(|why| ActionOutcome::Refused(why.into())))
}
