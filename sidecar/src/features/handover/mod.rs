//! Starts another agent in an agent's folder, with a brief made from its transcript.

use serde_json::json;
use zentry_platform::processes;
use zentry_wire::conversation::{HandOver, Handover};
use zentry_wire::script::Prompted;
use zentry_wire::{Code, Entry, Error};

use crate::resume::{capture, plan};
use crate::runtime::subject::Pane;
use crate::runtime::{Call, Handle, Handler, blocking, failed};

impl Handler for HandOver {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Handover, Error> {
        let pane = Pane::with_agent(handle, &self.target, &call.origin())?;
        let (entry, (next, _)) = (Entry::clone(&pane.entry), handle.read(|state| state.agent_or_preset(&self.to))?);
        if next.input.is_none() {
            let message = format!("{} has no [input] in its manifest, so it cannot be sent a brief", next.agent);
            return Err(Error::new(Code::PromptUnsupported, message));
        }
        let cwd = entry.cwd.clone().ok_or_else(|| {
            Error::new(Code::FolderMissing, format!("the folder of {} is not known; use `agent start`", entry.target))
        })?;
        let brief = match self.brief {
            Some(brief) => brief,
            None => make_brief(handle, &pane, cwd.clone()).await?,
        };
        let (target, to) = (entry.target.clone(), next.agent.clone());
        let mut handover = Handover { target, to, cwd, binding: entry.binding, brief, started: None };
        if self.yes {
            // The new agent keeps its store where it would if it were started from the old one's shell.
            let (pid, kept) = (entry.pid, pane.parked_recipe(handle).unwrap_or_default().variables);
            let environment =
                blocking(move || Ok(pid.map_or(kept.into_iter().collect(), processes::environment))).await?;
            let params = json!({
                "agent": self.to,
                "name": self.name,
                "cwd": handover.cwd,
                "session": entry.location().map(|location| &location.session),
                "variables": capture::variables(&next, |name| environment.get(name).cloned()),
                "prompt": handover.brief,
            });
            let started = handle.call_json(call, json!({"method": "start", "params": params})).await?;
            handover.started = Some(serde_json::from_value::<Prompted>(started).map_err(failed)?.entry);
        }
        Ok(handover)
    }
}

async fn make_brief(handle: &Handle, pane: &Pane, cwd: String) -> Result<String, Error> {
    let entry = Entry::clone(&pane.entry);
    let target = entry.target.clone();
    let refuse = move |cause: &str| {
        let message = format!("no brief can be made for {target}: {cause}; use `zentry agent start --prompt`");
        Error::new(Code::ConversationUnknown, message)
    };
    let parked = pane.parked_recipe(handle);
    let manifest = pane.manifest_with_store().ok_or_else(|| refuse("its transcript cannot be read from here"))?;
    let Some(id) = entry.conversation.clone() else {
        let why = handle.read(|state| state.engine.explain(entry).ok()?.binding_evidence);
        return Err(refuse(&format!(
            "its conversation is not known{}",
            why.map_or(String::new(), |it| format!(" ({it})"))
        )));
    };
    blocking(move || {
        let store =
            plan::store_of_agent(&manifest, &entry, parked.as_ref()).ok_or_else(|| refuse("its store is not known"))?;
        let brief = store.locate(&id).and_then(|conversation| store.brief(&conversation, &cwd));
        brief.map_err(|error| refuse(&format!("{error:#}")))
    })
    .await
}
