//! Raw typing into a pane or a task.

use zentry_tasks::Key;
use zentry_wire::script::{MAX_TYPED, Sent, Typing};
use zentry_wire::{Code, Error};

use super::{Call, Subject, answer};
use crate::daemon::blocking;
use crate::daemon::core::Handle;

pub fn check_length(text: &str) -> Result<(), Error> {
    let message = || format!("at most {} kB can be typed; put the text in a file, and name that", MAX_TYPED / 1000);
    if text.len() > MAX_TYPED { Err(Error::new(Code::RequestTooLarge, message())) } else { Ok(()) }
}

pub async fn send(handle: &Handle, call: &Call, Typing { target, text, keys, force }: Typing) -> Result<Sent, Error> {
    let parse = |name: &String| {
        name.parse().map_err(|remedy| Error::new(Code::BadRequest, format!("`{name}` is not a key; {remedy}")))
    };
    let keys: Vec<Key> = keys.iter().map(parse).collect::<Result<_, _>>()?;
    let pressed: String = keys.iter().map(|key| String::from_utf8_lossy(key.bytes(false))).collect();
    let all = format!("{text}{pressed}");
    check_length(&all)?;
    let subject = Subject::find(handle, call, &target).await?;
    subject.check_alive().await?;
    if let Subject::Pane(pane) = &subject
        && pane.entry.agent.is_some()
    {
        match pane.look(handle).await? {
            sight if sight.is_blocked() && force => answer::may_answer(handle, call, Some(&pane.entry)).await?,
            sight if sight.is_blocked() => return Err(sight.blocked_error()),
            _ => {}
        }
    }
    claim(handle, call, &subject).await?;
    let sent = Sent { target: subject.target(), bytes: all.len() };
    match subject {
        Subject::Pane(pane) => pane.type_text(all).await?,
        Subject::Task(task) => {
            let typed = move || task.type_text(text.as_bytes()).and_then(|()| task.press(keys));
            blocking(move || typed().map_err(|error| Error::new(Code::Failed, format!("{error:#}")))).await?;
        }
    }
    Ok(sent)
}

/// Refuses what another controls, and otherwise shows this caller as its driver.
pub async fn claim(handle: &Handle, call: &Call, subject: &Subject) -> Result<(), Error> {
    let (id, target, process, call) = (subject.id(), subject.target(), subject.agent_process(), call.clone());
    handle
        .call(move |core| {
            core.control.check(&id, &target, &call).map(|()| core.note_driver(&id, process, &call.caller))
        })
        .await
}
