//! Shrinks and widens a session's sidebars, and folds their groups.

use zentry_wire::sidebar::{ChangeSidebar, Sidebar};
use zentry_wire::{Code, Error};

use crate::runtime::{Call, Handle, Handler};

impl Handler for ChangeSidebar {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Sidebar, Error> {
        let origin = call.person.as_ref().map_or(self.origin, |person| person.origin.clone());
        let server = handle.read(|state| match origin.session {
            Some(_) => state.engine.caller_session(&origin),
            None => state.session_of(&origin),
        });
        let remedy = "no one running session is meant; run this in one, or name it with --session";
        let server = server.ok_or_else(|| Error::new(Code::TargetNotFound, remedy))?;
        handle.host(Some(server))?.change_sidebar(self.change, origin.pane).await
    }
}
