//! Answers a dialog without going there: only the one that was shown, and only with a key that means "once".

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use tokio::time::{Instant, sleep};
use zentry_engine::input;
use zentry_engine::manifest::Verdict;
use zentry_wire::script::{Answer, Choice, Dialog, ReadDialog};
use zentry_wire::{Code, Entry, Error, State};

use crate::runtime::subject::{AgentScreen, Pane, Subject};
use crate::runtime::{Call, Handle, Handler, Route, hold};

/// Agents ignore keys for a moment after a dialog opens, lest it catch somebody's typing.
const SETTLED: Duration = Duration::from_millis(800);
const TAKEN_WITHIN: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(50);

struct Shown {
    dialog: Dialog,
    keys: Vec<(Choice, String)>,
    detail: Option<String>,
}

/// `None` if no dialog is on screen, whatever the other witnesses say.
fn shown(pane: &Pane, AgentScreen { screen, reading, entry }: &AgentScreen) -> Option<Shown> {
    let read = input::Dialog::read(pane.manifest.as_ref().filter(|_| reading.verdict == Verdict::Blocked)?, screen);
    // The hash includes its time, so that the same command asked for later is another dialog.
    let mut hasher = DefaultHasher::new();
    (read.normalized(), entry.pid, entry.since).hash(&mut hasher);
    let choices = read.keys.iter().map(|(choice, _)| *choice).collect();
    let (target, dialog) = (entry.target.clone(), format!("{:016x}", hasher.finish()));
    Some(Shown {
        dialog: Dialog { target, dialog, question: read.text, choices },
        keys: read.keys,
        detail: reading.detail.clone(),
    })
}

fn no_dialog(pane: &Pane) -> Error {
    Error::new(Code::NoDialog, format!("{} shows no dialog, so there is nothing to answer", pane.entry.target))
}

/// How long it has been in its state.
fn age(handle: &Handle, entry: &Entry) -> Duration {
    entry.since.map_or(SETTLED, |since| Duration::from_millis(handle.now().millis.saturating_sub(since)))
}

/// Waits until the entry's state has caught up with the dialog, and the dialog has had time to be drawn whole.
async fn settled(handle: &Handle, pane: &Pane) -> Result<Option<Shown>, Error> {
    pane.check_not_scrolled().await?;
    let deadline = Instant::now() + SETTLED * 3;
    loop {
        let now = pane.look(handle).await?;
        let has_stood = now.entry.state == Some(State::Blocked) && age(handle, &now.entry) >= SETTLED;
        if has_stood || !now.is_blocked() || Instant::now() > deadline {
            return Ok(shown(pane, &now));
        }
        sleep(POLL_INTERVAL).await;
    }
}

/// `entry` is `None` for a pane of another machine.
pub fn may_answer(handle: &Handle, call: &Call, entry: Option<&Entry>) -> Result<(), Error> {
    if entry.is_some_and(|entry| call.found.candidate_panes.contains(&entry.id)) {
        return Err(Error::new(Code::OwnPane, "an agent may never answer its own dialog; leave it to the user"));
    }
    if call.found.is_agent && !handle.read(|state| state.preferences.config.callers.allow_answers) {
        let message = "answers from agents are off; leave it to the user, who can turn them on in Settings";
        return Err(Error::new(Code::AnswersOff, message));
    }
    Ok(())
}

impl Handler for ReadDialog {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Dialog, Error> {
        let pane = Pane::with_agent(handle, &self.target, &call.origin())?;
        Ok(settled(handle, &pane).await?.ok_or_else(|| no_dialog(&pane))?.dialog)
    }
}

impl Handler for Answer {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Dialog, Error> {
        let pane = Pane::with_agent(handle, &self.target, &call.origin())?;
        may_answer(handle, call, Some(&pane.entry))?;
        let target = &pane.entry.target;
        let changed = || {
            let message =
                format!("{target} no longer shows that dialog; see `zentry agent answer {target}` for what it shows");
            Error::new(Code::DialogChanged, message)
        };
        let is_new = age(handle, &pane.entry) < SETTLED;
        let Some(Shown { dialog, keys, detail }) = settled(handle, &pane).await? else {
            return Err(if self.dialog.is_some() { changed() } else { no_dialog(&pane) });
        };
        // With none named, it must be the one that `status` told of. A witness can tell of a dialog before it is drawn.
        let was_told =
            pane.entry.state == Some(State::Blocked) && (is_new || detail.is_none() || detail == pane.entry.detail);
        if !self.dialog.map_or(was_told, |named| named == dialog.dialog) {
            return Err(changed());
        }
        let Some((_, key)) = keys.into_iter().find(|(offered, _)| *offered == self.choice) else {
            let message = format!("no key is known to do that just once in this dialog; answer it in {target}");
            return Err(Error::new(Code::AnswerUnsupported, message));
        };
        // Two answers to one dialog would send the second key to whatever follows it.
        let _turn = handle.resource::<Answering>().0.wait(&pane.entry.id).await;
        hold::claim(handle, call, &Subject::Pane(pane.clone()))?;
        if shown(&pane, &pane.look(handle).await?).is_none_or(|now| now.dialog.dialog != dialog.dialog) {
            return Err(changed());
        }
        pane.type_text(key).await?;
        until_taken(handle, &pane, &dialog).await.map(|()| dialog)
    }

    fn route_remote(&self, handle: &Handle, call: &Call) -> Result<Route, Error> {
        may_answer(handle, call, None).map(|()| Route::Forward)
    }
}

#[derive(Default)]
struct Answering(super::turns::Turns);

/// Waits for the entry's state too, so that a wait that comes next does not take this dialog for a new one.
async fn until_taken(handle: &Handle, pane: &Pane, answered: &Dialog) -> Result<(), Error> {
    let (deadline, target) = (Instant::now() + TAKEN_WITHIN, &answered.target);
    while let Ok(screen) = pane.look(handle).await {
        match (shown(pane, &screen), Instant::now() > deadline) {
            // The key is never pressed twice: what shows may be a second dialog that looks the same.
            (Some(now), true) if now.dialog.dialog == answered.dialog => {
                let message =
                    format!("the key was sent, but {target} still shows such a dialog; look before you answer again");
                return Err(Error::new(Code::AnswerNotTaken, message));
            }
            // With no choices left, it may be this one with the typed answer in it.
            (Some(now), false) if now.dialog.dialog == answered.dialog || now.keys.is_empty() => {}
            (None, false) if screen.is_blocked() => {}
            _ => break,
        }
        sleep(POLL_INTERVAL).await;
    }
    Ok(())
}
