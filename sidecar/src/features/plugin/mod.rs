//! Turns what a person does in the plugin into calls of methods, and shows them the results.

mod actions;
mod checkout;
mod drafts;
mod feeds;
mod questions;
mod requests;

pub use feeds::end_feeds;
use zentry_host::ActionOutcome;
use zentry_wire::Error;
use zentry_wire::plugin::{Hide, PluginCommand, PluginEvent, TestSound, UserAction};
use zentry_wire::request::{Act, Origin};

use crate::runtime::{Call, Handle, Handler, Person};

/// One instance of the plugin, and the person at it.
#[derive(Clone)]
struct Ui {
    handle: Handle,
    person: Person,
    call: Call,
}

impl Ui {
    async fn call<M: Handler>(&self, params: M) -> Result<M::Result, Error> {
        self.handle.call(&self.call, params).await
    }

    fn send(&self, command: PluginCommand) {
        self.handle.host(Some(self.person.server)).map(|host| host.send(self.person.instance, command)).ok();
    }

    fn conclude(&self, outcome: ActionOutcome) {
        self.handle.host(Some(self.person.server)).map(|host| host.conclude(self.person.instance, outcome)).ok();
    }

    fn say(&self, outcome: Result<Option<String>, Error>) {
        if let Some(words) = outcome.unwrap_or_else(|error| Some(error.message)) {
            self.send(PluginCommand::Say(words));
        }
    }
}

/// Each event gets a task of its own, since its work may need the session that it came from.
pub fn on_event(handle: &Handle, person: Person, event: PluginEvent) {
    let ui = Ui { handle: handle.clone(), call: Call::from_person(person.clone()), person };
    tokio::task::spawn_local(async move {
        match event {
            PluginEvent::Do(action) => actions::perform(&ui, action).await,
            PluginEvent::Jump(id) => actions::perform(&ui, UserAction::Visit(id)).await,
            PluginEvent::Act(target, action) => {
                let act = Act { target, action, origin: Origin::default() };
                actions::perform(&ui, UserAction::call(act)).await
            }
            PluginEvent::Request { ticket, call, draft } => requests::serve(&ui, ticket, call, draft).await,
            PluginEvent::Draft(draft) => drafts::save(&ui.handle, draft).await,
            PluginEvent::LoadDrafts => ui.send(PluginCommand::Drafts(drafts::all(&ui.handle).await)),
            PluginEvent::Preview { id, lines, columns } => feeds::preview(ui, id, lines, columns),
            PluginEvent::History(search) => feeds::history(ui, search),
            PluginEvent::Hide { key, hidden } => {
                let hidden = ui.call(Hide { key, hidden }).await;
                feeds::refresh_history(ui.clone());
                ui.say(hidden);
            }
            PluginEvent::Set(setting) => {
                let saved = ui.call(setting).await;
                ui.say(saved.clone());
                if saved.is_err() {
                    ui.send(PluginCommand::Settings(ui.handle.view().board.settings.clone()));
                }
            }
            PluginEvent::TestSound => ui.say(ui.call(TestSound {}).await.map(Some)),
            PluginEvent::Shown | PluginEvent::Hidden => feeds::history(ui, None),
            PluginEvent::Closed => feeds::end_feeds_of_plugin(&ui),
            // The rest are the host's own business.
            _ => {}
        }
    });
}
