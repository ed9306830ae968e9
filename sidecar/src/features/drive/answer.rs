//! Answers a dialog without going there: only the one that was shown, and never twice.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use tokio::time::{Instant, sleep};
use zentry_engine::input::{self, Step};
use zentry_engine::manifest::Verdict;
use zentry_wire::dialog::Choice;
use zentry_wire::script::{Answer, Dialog, ReadDialog};
use zentry_wire::{Action, Code, Entry, Error, Millis, State};

use super::prompt;
use crate::runtime::deadline::Deadline;
use crate::runtime::hold::Held;
use crate::runtime::subject::{AgentScreen, Pane, Subject};
use crate::runtime::{Call, Handle, Handler, Route, hold};
use crate::state::Event;

/// Agents ignore keys for a moment after a dialog opens, lest it catch somebody's typing.
const SETTLED: Duration = Duration::from_millis(800);
/// A status file or a hook can tell of a dialog well before a busy agent has drawn it.
const DRAWN_WITHIN: Duration = Duration::from_secs(5);
const TAKEN_WITHIN: Duration = Duration::from_secs(5);
/// In seconds. Some agents go on with their turn after a denial, and the reason waits for its end.
const REASON_WITHIN: f64 = 120.0;
const POLL_INTERVAL: Duration = Duration::from_millis(50);

struct Shown {
    dialog: Dialog,
    read: input::Dialog,
    detail: Option<String>,
}

/// `None` if no dialog is on screen, whatever the other witnesses say.
fn shown(pane: &Pane, AgentScreen { screen, reading, entry }: &AgentScreen) -> Option<Shown> {
    let read = input::Dialog::read(pane.manifest.as_ref().filter(|_| reading.verdict == Verdict::Blocked)?, screen);
    // The hash includes its time, so that the same command asked for later is another dialog.
    let mut hasher = DefaultHasher::new();
    (read.normalized(), entry.pid, entry.since).hash(&mut hasher);
    let dialog = Dialog {
        target: entry.target.clone(),
        dialog: format!("{:016x}", hasher.finish()),
        question: read.text.clone(),
        choices: read.choices(),
        options: read.options.list.clone(),
        multiple: read.options.multiple,
        has_more_options: read.options.scrolls,
        is_cut: read.is_cut,
    };
    Some(Shown { dialog, read, detail: reading.detail.clone() })
}

fn no_dialog(pane: &Pane) -> Error {
    Error::new(Code::NoDialog, format!("{} shows no dialog, so there is nothing to answer", pane.entry.target))
}

/// What nobody saw begin is old.
fn has_lasted(handle: &Handle, since: Option<Millis>, least: Duration) -> bool {
    since.is_none_or(|since| Duration::from_millis(handle.now().millis.saturating_sub(since)) >= least)
}

fn drawn_at(handle: &Handle, entry: &Entry) -> Option<Millis> {
    handle.read(|state| state.engine.agent_status(entry)?.dialog_since)
}

/// Waits until the entry's state has caught up with the dialog, and the dialog has had time to be drawn whole.
async fn settled(handle: &Handle, pane: &Pane) -> Result<Option<Shown>, Error> {
    pane.check_not_scrolled().await?;
    let deadline = Instant::now() + DRAWN_WITHIN + SETTLED * 2;
    loop {
        let now = pane.look(handle).await?;
        let drawn = drawn_at(handle, &now.entry);
        let has_waited = match (now.reading.verdict == Verdict::Blocked, now.entry.state == Some(State::Blocked)) {
            (true, true) => drawn.is_some() && has_lasted(handle, drawn.max(now.entry.since), SETTLED),
            (true, false) => false,
            (false, true) => has_lasted(handle, now.entry.since, DRAWN_WITHIN),
            (false, false) => true,
        };
        if has_waited || Instant::now() > deadline {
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
        let first = settled(handle, &pane).await?.ok_or_else(|| no_dialog(&pane))?;
        if !self.all_options {
            return Ok(first.dialog);
        }
        may_answer(handle, call, Some(&pane.entry))?;
        Ok(with_all_options(handle, call, &pane, first).await?.dialog)
    }

    fn route_remote(&self, handle: &Handle, call: &Call) -> Result<Route, Error> {
        if self.all_options {
            may_answer(handle, call, None)?;
        }
        Ok(Route::Forward)
    }
}

fn did_not_follow(pane: &Pane) -> Error {
    let message = format!("the dialog in {} did not follow the keys; look before you answer again", pane.entry.target);
    Error::new(Code::AnswerNotTaken, message)
}

/// Chooses nothing, and leaves the cursor where it was.
async fn with_all_options(handle: &Handle, call: &Call, pane: &Pane, first: Shown) -> Result<Shown, Error> {
    let Some(mut survey) = input::Survey::of(&first.read) else { return Ok(first) };
    let _turn = handle.resource::<Answering>().0.wait(&pane.entry.id).await;
    let walk = async |held: &Held| {
        let mut deadline = Instant::now() + TAKEN_WITHIN;
        loop {
            prompt::check_held(handle, pane, held)?;
            let now = shown(pane, &pane.look(handle).await?);
            match now.map(|mut now| (survey.step(&mut now.read), now)) {
                Some((Step::Finish(_), Shown { dialog, read, detail })) => {
                    let (choices, options) = (read.choices(), read.options.list.clone());
                    let dialog = Dialog { choices, options, has_more_options: false, ..dialog };
                    return Ok(Shown { dialog, read, detail });
                }
                Some((Step::Type(key), _)) => {
                    pane.type_text(key).await?;
                    deadline = Instant::now() + TAKEN_WITHIN;
                }
                _ if Instant::now() > deadline => return Err(did_not_follow(pane)),
                _ => {}
            }
            sleep(POLL_INTERVAL).await;
        }
    };
    hold::while_held(handle, call, pane, walk).await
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
        let new_for = if drawn_at(handle, &pane.entry).is_some() { SETTLED } else { DRAWN_WITHIN };
        let is_new = !has_lasted(handle, pane.entry.since, new_for);
        let Some(Shown { dialog, read, detail }) = settled(handle, &pane).await? else {
            return Err(if self.dialog.is_some() { changed() } else { no_dialog(&pane) });
        };
        // With none named, it must be the one that `status` told of. A witness can tell of a dialog before it is drawn.
        let was_told =
            pane.entry.state == Some(State::Blocked) && (is_new || detail.is_none() || detail == pane.entry.detail);
        if !self.dialog.as_ref().map_or(was_told, |named| *named == dialog.dialog) {
            return Err(changed());
        }
        let Shown { dialog, read, .. } = match self.choice {
            Choice::Approve | Choice::Deny => Shown { dialog, read, detail },
            _ => with_all_options(handle, call, &pane, Shown { dialog, read, detail }).await?,
        };
        let mut keys = input::Answering::new(read, &self)?;
        // Checked now, so that a reason that cannot be sent leaves the dialog as it is.
        let reason = keys.follow_up.as_deref().map(prompt::checked).transpose()?;
        if reason.is_some() {
            prompt::check_supported(pane.manifest.as_deref(), pane.entry.agent.as_deref().unwrap_or_default())?;
        }
        // Two answers to one dialog would send the second key to whatever follows it.
        let turn = handle.resource::<Answering>().0.wait(&pane.entry.id).await;
        hold::claim(handle, call, &Subject::Pane(pane.clone()))?;
        let is_long = keys.is_long();
        let mut give = async |held: Option<&Held>| match shown(&pane, &pane.look(handle).await?) {
            Some(now) if now.dialog.dialog == dialog.dialog => {
                type_keys(handle, call, &pane, &mut keys, now, held).await
            }
            _ => Err(changed()),
        };
        let last = match is_long {
            true => hold::while_held(handle, call, &pane, async |held| give(Some(held)).await).await?,
            false => give(None).await?,
        };
        until_taken(handle, &pane, &last).await?;
        drop(turn);
        if let Some(reason) = reason {
            let sent =
                prompt::deliver(handle, call, pane.clone(), reason, false, Deadline::after(Some(REASON_WITHIN))?);
            sent.await.map_err(|Error { code, message }| {
                Error::new(code, format!("it was denied, but the reason was not sent: {message}"))
            })?;
        }
        Ok(dialog)
    }

    fn route_remote(&self, handle: &Handle, call: &Call) -> Result<Route, Error> {
        may_answer(handle, call, None).map(|()| Route::Forward)
    }
}

#[derive(Default)]
struct Answering(super::turns::Turns);

/// Returns the dialog as it stood at the last key.
async fn type_keys(
    handle: &Handle,
    call: &Call,
    pane: &Pane,
    keys: &mut input::Answering,
    first: Shown,
    held: Option<&Held>,
) -> Result<Dialog, Error> {
    let (mut now, mut deadline) = (Some(first), Instant::now() + TAKEN_WITHIN);
    loop {
        held.map_or(Ok(()), |held| prompt::check_held(handle, pane, held))?;
        match now.map(|now| (keys.step(&now.read), now.dialog)) {
            Some((Step::Finish(key), dialog)) => {
                // Whoever answers without going there must hear of the next dialog. The user has not seen an agent's.
                if !call.found.is_agent {
                    handle.try_dispatch(Event::Acted { id: pane.entry.id.clone(), action: Action::MarkRead })?;
                }
                return pane.type_text(key).await.map(|()| dialog);
            }
            Some((Step::Type(key), _)) => {
                pane.type_text(key).await?;
                deadline = Instant::now() + TAKEN_WITHIN;
            }
            // A screen that is half drawn can look like another dialog, so that too is given time.
            _ if Instant::now() > deadline => return Err(did_not_follow(pane)),
            _ => {}
        }
        sleep(POLL_INTERVAL).await;
        now = shown(pane, &pane.look(handle).await?);
    }
}

/// Waits for the entry's state too, so that a wait that comes next does not take this dialog for a new one.
async fn until_taken(handle: &Handle, pane: &Pane, answered: &Dialog) -> Result<(), Error> {
    let (deadline, target) = (Instant::now() + TAKEN_WITHIN, &answered.target);
    let (mut latest, mut drawn) = (None, Instant::now());
    while let Ok(screen) = pane.look(handle).await {
        let now = shown(pane, &screen);
        let id = now.as_ref().map(|now| now.dialog.dialog.clone());
        if latest != id {
            (latest, drawn) = (id, Instant::now());
        }
        match (now, Instant::now() > deadline) {
            // The key is never pressed twice: what shows may be a second dialog that looks the same.
            (Some(now), true) if now.dialog.dialog == answered.dialog => {
                let message =
                    format!("the key was sent, but {target} still shows such a dialog; look before you answer again");
                return Err(Error::new(Code::AnswerNotTaken, message));
            }
            // With no choices left, it may be this one with the typed answer in it.
            (Some(now), false) if now.dialog.dialog == answered.dialog || now.dialog.choices.is_empty() => {}
            // The next question is drawn in steps, and reaches the entry a moment later.
            (Some(_), false) if drawn.elapsed() < SETTLED => {}
            (None, false) if screen.is_blocked() => {}
            _ => break,
        }
        sleep(POLL_INTERVAL).await;
    }
    Ok(())
}
