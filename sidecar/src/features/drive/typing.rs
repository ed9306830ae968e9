//! Raw reading and typing, in a pane or a task.

use zentry_host::Content;
use zentry_tasks::Key;
use zentry_wire::script::{MAX_TYPED, Read, Sent, Text, Typing};
use zentry_wire::{Code, Error};

use super::answer::may_answer;
use crate::runtime::subject::Subject;
use crate::runtime::{Call, Handle, Handler, Route, blocking, failed, hold};

pub fn check_length(text: &str) -> Result<(), Error> {
    let message = || format!("at most {} kB can be typed; put the text in a file, and name that", MAX_TYPED / 1000);
    if text.len() > MAX_TYPED { Err(Error::new(Code::RequestTooLarge, message())) } else { Ok(()) }
}

impl Handler for Read {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Text, Error> {
        let subject = Subject::find(handle, &self.target, &call.origin()).await?;
        let text = subject
            .read(if self.scrollback || self.lines.is_some() { Content::Scrollback } else { Content::Screen })
            .await?;
        let skipped = self.lines.map_or(0, |lines| text.lines().count().saturating_sub(lines));
        Ok(Text { target: subject.target(), text: text.lines().skip(skipped).collect::<Vec<_>>().join("\n") })
    }
}

impl Handler for Typing {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Sent, Error> {
        let Self { target, text, keys, force } = self;
        let parse = |name: &String| {
            name.parse().map_err(|remedy| Error::new(Code::BadRequest, format!("`{name}` is not a key; {remedy}")))
        };
        let keys: Vec<Key> = keys.iter().map(parse).collect::<Result<_, _>>()?;
        let pressed: String = keys.iter().map(|key| String::from_utf8_lossy(key.bytes(false))).collect();
        let all = format!("{text}{pressed}");
        check_length(&all)?;
        let subject = Subject::find(handle, &target, &call.origin()).await?;
        subject.check_alive().await?;
        if let Subject::Pane(pane) = &subject
            && pane.entry.agent.is_some()
        {
            match pane.look(handle).await? {
                shown if shown.is_blocked() && force => may_answer(handle, call, Some(&pane.entry))?,
                shown if shown.is_blocked() => return Err(shown.blocked_error()),
                _ => {}
            }
        }
        hold::claim(handle, call, &subject)?;
        let sent = Sent { target: subject.target(), bytes: all.len() };
        match subject {
            Subject::Pane(pane) => pane.type_text(all).await?,
            Subject::Task(task) => {
                blocking(move || task.type_text(text.as_bytes()).and_then(|()| task.press(keys)).map_err(failed))
                    .await?
            }
        }
        Ok(sent)
    }

    fn route_remote(&self, handle: &Handle, call: &Call) -> Result<Route, Error> {
        if self.force {
            may_answer(handle, call, None)?;
        }
        Ok(Route::Forward)
    }
}
