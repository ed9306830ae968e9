//! Answers a dialog without going there: only the one that was shown, and only with a key that means "once".

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use tokio::time::{Instant, sleep};
use zentry_engine::input;
use zentry_engine::manifest::Verdict;
use zentry_platform::clock;
use zentry_wire::plugin::{Question, UserAction};
use zentry_wire::request::Origin;
use zentry_wire::script::{Answer, Choice, Dialog, TargetParams};
use zentry_wire::{Code, Entry, Error, Request, State};

use super::subject::{Pane, Sight, Subject};
use super::{Call, typing};
use crate::daemon::core::Handle;
use crate::daemon::remote;

/// Agents ignore keys for a moment after a dialog opens, lest it catch somebody's typing.
const SETTLED: Duration = Duration::from_millis(800);
const TAKEN_WITHIN: Duration = Duration::from_secs(5);
const GLANCE: Duration = Duration::from_millis(50);

struct Shown {
    dialog: Dialog,
    keys: Vec<(Choice, String)>,
    detail: Option<String>,
}

/// `None` if no dialog is on screen, whatever the other witnesses say.
fn shown(pane: &Pane, Sight { screen, reading, entry }: &Sight) -> Option<Shown> {
    let read = input::Dialog::read(pane.manifest().filter(|_| reading.verdict == Verdict::Blocked)?, screen);
    // With its time, so that the same command asked for later is another dialog.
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
fn age(entry: &Entry) -> Duration {
    entry.since.map_or(SETTLED, |since| Duration::from_millis(clock::now().saturating_sub(since)))
}

/// Once its state has caught up with it, and it has stood long enough to be drawn whole.
async fn settled(handle: &Handle, pane: &Pane) -> Result<Option<Shown>, Error> {
    pane.check_not_scrolled().await?;
    let deadline = Instant::now() + SETTLED * 3;
    loop {
        let sight = pane.look(handle).await?;
        let has_stood = sight.entry.state == Some(State::Blocked) && age(&sight.entry) >= SETTLED;
        if has_stood || !sight.is_blocked() || Instant::now() > deadline {
            return Ok(shown(pane, &sight));
        }
        sleep(GLANCE).await;
    }
}

pub async fn dialog_in(handle: &Handle, target: &str, origin: Origin) -> Result<Dialog, Error> {
    let pane = Pane::with_agent(handle, target, origin).await?;
    Ok(settled(handle, &pane).await?.ok_or_else(|| no_dialog(&pane))?.dialog)
}

/// `entry` is `None` for a pane of another machine.
pub async fn may_answer(handle: &Handle, call: &Call, entry: Option<&Entry>) -> Result<(), Error> {
    if entry.is_some_and(|entry| call.found.candidate_panes.contains(&entry.id)) {
        return Err(Error::new(Code::OwnPane, "an agent may never answer its own dialog; leave it to the user"));
    }
    if call.found.is_agent && !handle.call(|core| core.preferences.config.callers.allow_answers).await {
        let message = "answers from agents are off; leave it to the user, who can turn them on in Settings";
        return Err(Error::new(Code::AnswersOff, message));
    }
    Ok(())
}

pub async fn answer(handle: &Handle, call: &Call, Answer { target, choice, dialog }: Answer) -> Result<Dialog, Error> {
    let pane = Pane::with_agent(handle, &target, call.origin()).await?;
    may_answer(handle, call, Some(&pane.entry)).await?;
    give(handle, &pane, choice, dialog, Some(call)).await
}

async fn give(
    handle: &Handle,
    pane: &Pane,
    choice: Choice,
    named: Option<String>,
    call: Option<&Call>,
) -> Result<Dialog, Error> {
    let target = &pane.entry.target;
    let changed = || {
        let message =
            format!("{target} no longer shows that dialog; see `zentry agent answer {target}` for what it shows");
        Error::new(Code::DialogChanged, message)
    };
    let is_new = age(&pane.entry) < SETTLED;
    let Some(Shown { dialog, keys, detail }) = settled(handle, pane).await? else {
        return Err(if named.is_some() { changed() } else { no_dialog(pane) });
    };
    // With none named, the one that `status` was telling of. A witness can tell of a dialog before it is drawn.
    let was_told =
        pane.entry.state == Some(State::Blocked) && (is_new || detail.is_none() || detail == pane.entry.detail);
    if !named.map_or(was_told, |named| named == dialog.dialog) {
        return Err(changed());
    }
    let Some((_, key)) = keys.into_iter().find(|(offered, _)| *offered == choice) else {
        let message = format!("no key is known to do that just once in this dialog; answer it in {target}");
        return Err(Error::new(Code::AnswerUnsupported, message));
    };
    if let Some(call) = call {
        typing::claim(handle, call, &Subject::Pane(pane.clone())).await?;
    }
    let is_same = |now: &Shown| now.dialog.dialog == dialog.dialog;
    if !shown(pane, &pane.look(handle).await?).as_ref().is_some_and(is_same) {
        return Err(changed());
    }
    pane.type_text(key).await?;
    let deadline = Instant::now() + TAKEN_WITHIN;
    // Until its state has followed too, so that a wait that comes next does not take this dialog for a new one.
    while let Ok(sight) = pane.look(handle).await {
        match (shown(pane, &sight), Instant::now() > deadline) {
            // Never pressed twice: what shows may be a second dialog that looks the same.
            (Some(now), true) if is_same(&now) => {
                let message =
                    format!("the key was sent, but {target} still shows such a dialog; look before you answer again");
                return Err(Error::new(Code::AnswerNotTaken, message));
            }
            // With no choices left, it may be this one with the typed answer in it.
            (Some(now), false) if is_same(&now) || now.keys.is_empty() => sleep(GLANCE).await,
            (None, false) if sight.is_blocked() => sleep(GLANCE).await,
            _ => break,
        }
    }
    Ok(dialog)
}

pub async fn question_for_person(handle: &Handle, id: String) -> Result<Question, Error> {
    let Dialog { dialog, question, choices, target } =
        match remote::ask(handle, &Request::Question(TargetParams { target: id.clone() })).await {
            Some(far) => far?,
            None => dialog_in(handle, &id, Origin::default()).await?,
        };
    let asker = id.clone();
    let entry = handle.call(move |core| core.find(&asker, &Origin::default())).await?;
    let who = entry.name.or(entry.agent).unwrap_or_default();
    let hint = if choices.is_empty() { ". This one can be answered only there." } else { "" };
    Ok(Question {
        text: format!("{who} in {target} asks{hint}"),
        items: Vec::new(),
        quote: question.lines().map(String::from).collect(),
        others: choices
            .into_iter()
            .map(|choice| UserAction::Answer { id: id.clone(), dialog: dialog.clone(), choice })
            .collect(),
        yes: UserAction::Visit(id),
    })
}

pub async fn answer_as_person(handle: &Handle, id: &str, dialog: String, choice: Choice) -> Result<(), Error> {
    let request = Request::Answer(Answer { target: id.into(), choice, dialog: Some(dialog.clone()) });
    if let Some(far) = remote::ask::<Dialog>(handle, &request).await {
        return far.map(drop);
    }
    let pane = Pane::with_agent(handle, id, Origin::default()).await?;
    give(handle, &pane, choice, Some(dialog), None).await.map(drop)
}
