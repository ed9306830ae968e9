//! Agent information: who a pane's controller is, and going to it.

use std::time::Duration;

use zentry_wire::caller::{Caller, Identity, Terminal};
use zentry_wire::plugin::{Question, UserAction};
use zentry_wire::request::Origin;
use zentry_wire::{Code, Error, UNKNOWN};

use crate::callers::{self, ancestry, tmux};
use crate::config::Definition;
use crate::daemon::core::{Core, Handle};
use crate::effects::program;

const FOCUS_COMMAND: Duration = Duration::from_secs(10);

impl Core {
    /// By its id, or by a pane or task that it controls.
    fn find_caller(&self, named: &str, origin: &Origin) -> Result<(Caller, Option<Definition>), Error> {
        let of_pane = || match self.engine.resolve(named, origin) {
            Ok(entry) => self.control.caller_of(&entry.id.to_string(), entry.agent.and(entry.pid)),
            Err(_) => self.control.caller_of(named, None),
        };
        let caller = self.control.registry.get(named).or_else(of_pane).ok_or_else(|| {
            let message = format!("`{named}` is no caller's id, and nothing that one controls; see `zentry caller ls`");
            Error::new(Code::CallerNotFound, message)
        })?;
        let definition = self.preferences.config.callers.definition(caller.identity.agent_type.as_deref());
        Ok((caller.clone(), definition.cloned()))
    }
}

pub async fn information(handle: &Handle, id: String) -> Result<Question, Error> {
    let asked = id.clone();
    let gather = move |core: &mut Core| {
        let controller = core.entry(&asked, &Origin::default())?.controller.unwrap_or_default();
        // Of another machine's caller, only its id and label are known here.
        let identity = Identity { agent_id: controller.agent_id.clone(), ..Identity::default() };
        let bare = Caller { identity, origin: None, label: controller.label.clone() };
        Ok::<_, Error>((controller.banner(), core.find_caller(&asked, &Origin::default()).unwrap_or((bare, None))))
    };
    let (banner, (caller, definition)) = handle.call(gather).await?;
    let lines = describe(&caller, definition.as_ref()).into_iter().map(|(label, value)| format!("{label}: {value}"));
    Ok(Question {
        text: "Agent information".into(),
        items: vec![(banner.unwrap_or("It was the last to control this").into(), lines.collect())],
        quote: Vec::new(),
        yes: UserAction::FocusCaller(id.clone()),
        others: banner.map(|_| UserAction::TakeBack(id)).into_iter().collect(),
    })
}

fn describe(Caller { identity, origin, label }: &Caller, definition: Option<&Definition>) -> Vec<(String, String)> {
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
        lines
            .extend(data.remove(&field.name).map(|value| (field.label.as_ref().unwrap_or(&field.name).clone(), value)));
    }
    lines.extend(data);
    lines
}

/// Also returns the entry to go to, where that is left to whoever asked.
pub async fn focus(handle: &Handle, named: String, origin: Origin) -> Result<(Caller, Option<String>), Error> {
    let (caller, definition) = handle.call(move |core| core.find_caller(&named, &origin)).await?;
    let failed = |cause: String| Error::new(Code::FocusFailed, cause);
    if let Some(definition) = definition.filter(|definition| !definition.focus_command.is_empty()) {
        let variables = callers::focus::variables(&caller, &definition);
        program::run_with(&definition.focus_command, &variables, &[], FOCUS_COMMAND).await.map_err(|error| {
            failed(format!("the focus_command of `{}` failed ({error}); mend it in config.toml", definition.name))
        })?;
        return Ok((caller, None));
    }
    let pane = match caller.origin.clone() {
        Some(Terminal::Tmux(pane)) => {
            let tty = caller.identity.agent_data.as_ref().and_then(|data| data.get("clientTty")).cloned();
            let go = move || tmux::focus(&pane, tty.as_deref()).map_err(|error| failed(format!("{error:#}")));
            crate::daemon::blocking(go).await.map(|()| None)?
        }
        Some(terminal) => ancestry::pane_of(&terminal).map(|key| zentry_wire::EntryId::from(key).to_string()),
        None => return Err(failed(format!("where {} runs is not known; give its type a focus_command", caller.label))),
    };
    Ok((caller, pane))
}
