//! Lists the callers, and goes to one.

use std::time::Duration;

use zentry_wire::caller::{Caller, Callers, FocusCaller, ListCallers, Terminal};
use zentry_wire::request::Focus;
use zentry_wire::{Code, EntryId, Error};

use crate::callers::{self, ancestry, tmux};
use crate::effects::program;
use crate::runtime::{Call, Handle, Handler, blocking};

const FOCUS_COMMAND: Duration = Duration::from_secs(10);

impl Handler for ListCallers {
    async fn handle(self, handle: &Handle, _: &Call) -> Result<Callers, Error> {
        Ok(Callers { callers: handle.read(|state| state.control.registry.callers.clone()) })
    }
}

impl Handler for FocusCaller {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Caller, Error> {
        let caller = handle.read(|state| state.find_caller(&self.caller, &call.origin()))?;
        let kind = caller.identity.agent_type.as_deref();
        let definition = handle.read(|state| state.preferences.config.callers.definition(kind).cloned());
        let failed = |cause: String| Error::new(Code::FocusFailed, cause);
        match (definition.filter(|definition| !definition.focus_command.is_empty()), caller.origin.clone()) {
            (Some(definition), _) => {
                let variables = callers::focus::variables(&caller, &definition);
                program::run_with(&definition.focus_command, &variables, &[], FOCUS_COMMAND).await.map_err(
                    |error| {
                        failed(format!(
                            "the focus_command of `{}` failed ({error}); mend it in config.toml",
                            definition.name
                        ))
                    },
                )?;
            }
            (None, Some(Terminal::Tmux(pane))) => {
                let tty = caller.identity.agent_data.as_ref().and_then(|data| data.get("clientTty")).cloned();
                blocking(move || tmux::focus(&pane, tty.as_deref()).map_err(|error| failed(format!("{error:#}"))))
                    .await?;
            }
            (None, Some(terminal)) => {
                let target = ancestry::pane_of(&terminal).map(|key| EntryId::from(key).into());
                handle.call(call, Focus { target, origin: call.origin() }).await?;
            }
            (None, None) => {
                return Err(failed(format!("where {} runs is not known; give its type a focus_command", caller.label)));
            }
        }
        Ok(caller)
    }
}
