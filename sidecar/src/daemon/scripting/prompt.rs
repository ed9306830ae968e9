//! Gives an agent a prompt: only into an empty input box, and with a receipt.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep};
use zentry_engine::input::{InputBox, input_box};
use zentry_engine::manifest::{Manifest, Verdict};
use zentry_engine::text;
use zentry_platform::clock;
use zentry_wire::script::{Prompt, Prompted};
use zentry_wire::status::Outcome;
use zentry_wire::{Code, Entry, Error, Millis, State};

use super::subject::{Pane, Sight, Subject};
use super::{Call, Patience, to_the_end, transcript, typing, waits};
use crate::daemon::control::{self, Term};
use crate::daemon::core::Handle;

const GLANCE: Duration = Duration::from_millis(40);
/// How long an agent at rest may show no input box: it may be starting, or redrawing.
const BOX_COMING: Duration = Duration::from_secs(3);
/// For a paste to show, and again for the turn to start.
const RECEIPT: Duration = Duration::from_secs(20);
/// Some agents take an Enter that comes soon after a paste for part of it.
const AFTER_PASTE: Duration = Duration::from_millis(150);
const ENTER_AGAIN: Duration = Duration::from_millis(1500);
const STILL_SCREEN: Duration = Duration::from_secs(1);

/// With line ends as a paste has them. Control characters could end the paste early, and press keys.
pub fn checked(prompt: &str) -> Result<String, Error> {
    typing::check_length(prompt)?;
    let prompt = prompt.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n").trim().to_owned();
    let cause = match prompt.chars().find(|c| c.is_control() && !matches!(c, '\n' | '\t')) {
        Some(c) => format!("the prompt holds the control character {}; remove it", c.escape_unicode()),
        None if prompt.is_empty() => "the prompt is empty; give some text".into(),
        None if prompt.starts_with('!') => {
            "agents run a prompt that starts with `!` in a shell; begin it otherwise".into()
        }
        None => return Ok(prompt),
    };
    Err(Error::new(Code::BadPrompt, cause))
}

pub fn check_supported(manifest: Option<&Manifest>, agent: &str) -> Result<(), Error> {
    let message =
        || format!("{agent} has no [input] in its manifest, so a draft cannot be told; use `zentry pane send`");
    manifest
        .and_then(|manifest| manifest.input.as_ref())
        .map(drop)
        .ok_or_else(|| Error::new(Code::PromptUnsupported, message()))
}

pub async fn prompt(handle: &Handle, call: &Call, request: Prompt) -> Result<Prompted, Error> {
    let (text, patience) = (checked(&request.text)?, Patience::of(request.timeout)?);
    let pane = Pane::with_agent(handle, &request.target, call.origin()).await?;
    deliver(handle, call, pane, text, request.wait, patience).await
}

pub(super) async fn deliver(
    handle: &Handle,
    call: &Call,
    pane: Pane,
    text: String,
    wait: bool,
    patience: Patience,
) -> Result<Prompted, Error> {
    check_supported(pane.manifest().map(AsRef::as_ref), pane.entry.agent.as_deref().unwrap_or_default())?;
    if call.found.pane().as_ref() == Some(&pane.entry.id) {
        return Err(Error::new(Code::OwnPane, "an agent cannot prompt itself; name another"));
    }
    let (sent, entry) = send_in_turn(handle, call, &pane, text, patience).await?;
    if !wait {
        return Ok(Prompted { entry, answer: None, answer_note: None });
    }
    let otherwise = || format!("the prompt was taken, and {}; do not send it again", waits::standing(handle, &pane));
    let entry = patience.bound(turn_end(handle, &pane, sent), otherwise).await?;
    transcript::with_answer(handle, &pane, entry, Some(sent)).await
}

/// Waits for the prompts that came earlier to start their turns, and then for the agent to be at rest.
async fn send_in_turn(
    handle: &Handle,
    call: &Call,
    pane: &Pane,
    text: String,
    patience: Patience,
) -> Result<(Millis, Entry), Error> {
    let unsent = || format!("{}, and was sent nothing", waits::standing(handle, pane));
    let id = pane.entry.id.to_string();
    let queue = handle.call(move |core| core.prompts.of(id)).await;
    let place = Arc::new(patience.bound(async { Ok(queue.lock_owned().await) }, unsent).await?);
    loop {
        patience.bound(come_to_rest(handle, pane), unsent).await?;
        let (typing, place) = (submit(handle.clone(), call.clone(), pane.clone(), text.clone()), place.clone());
        // The typing goes on if its caller leaves, and keeps the next prompt waiting.
        let typing = async move {
            let _place = place;
            typing.await
        };
        if let Some(started) = to_the_end(typing).await? {
            return Ok(started);
        }
    }
}

/// A dialog can open at any moment of a turn, and would take what is typed for its answer.
async fn come_to_rest(handle: &Handle, pane: &Pane) -> Result<(), Error> {
    let mut last_screen = None;
    loop {
        let judge = |entry: Option<&Entry>| {
            let entry = pane.still(entry)?;
            Ok((waits::is_at_rest(entry) || matches!(entry.state, None | Some(State::Blocked))).then_some(()))
        };
        if let Ok(outcome) = tokio::time::timeout(STILL_SCREEN, waits::until(handle, &pane.entry.id, judge)).await {
            return outcome;
        }
        // A pane that was scrolled back in the middle of a turn would seem to work for ever.
        if last_screen.replace(pane.look(handle).await?.screen.text) == last_screen {
            pane.check_not_scrolled().await?;
        }
    }
}

fn box_of(pane: &Pane, sight: &Sight) -> InputBox {
    pane.manifest().map_or(InputBox::Absent, |manifest| input_box(manifest, &sight.screen))
}

/// Says no if the agent turns out to be working.
async fn is_open_to_prompt(handle: &Handle, pane: &Pane) -> Result<bool, Error> {
    let (target, deadline) = (&pane.entry.target, Instant::now() + BOX_COMING);
    loop {
        let sight = pane.look(handle).await?;
        match box_of(pane, &sight) {
            _ if sight.is_blocked() => return Err(sight.blocked_error()),
            InputBox::Draft(draft) => {
                let message = format!(
                    "{target} has a draft in its input box ({}); send or clear that first",
                    text::one_line(&draft, 60)
                );
                return Err(Error::new(Code::DraftPresent, message));
            }
            _ if sight.entry.state == Some(State::Working) => return Ok(false),
            // The state may be about to follow the screen, or may rest on a better witness.
            InputBox::Empty if sight.reading.verdict != Verdict::Working || Instant::now() > deadline => {
                return Ok(true);
            }
            _ if Instant::now() > deadline => {
                let message =
                    format!("{target} shows no input box; see `zentry pane read {target}`, and close what covers it");
                return Err(Error::new(Code::AgentNotReady, message));
            }
            _ => sleep(GLANCE).await,
        }
    }
}

/// When it was sent, and the entry as its turn started. `None` if it must wait for another turn first.
async fn submit(handle: Handle, call: Call, pane: Pane, text: String) -> Result<Option<(Millis, Entry)>, Error> {
    pane.check_not_scrolled().await?;
    // Once before the hold too, so that a refusal never costs the person a keystroke.
    if !is_open_to_prompt(&handle, &pane).await? {
        return Ok(None);
    }
    let hold = control::hold(&handle, &Subject::Pane(pane.clone()), &call, Term::Typing).await?;
    let typed = match is_open_to_prompt(&handle, &pane).await {
        Ok(true) => type_in(&handle, &pane, &text, &hold).await.map(Some),
        other => other.map(|_| None),
    };
    // Unless it has been taken back: the pane's hold may be another's by now.
    if hold.has_changed().is_ok() {
        let id = pane.entry.id.to_string();
        handle.call(move |core| core.loosen(&id, Term::Typing)).await;
    }
    let Some(sent) = typed? else { return Ok(None) };
    let judge = |entry: Option<&Entry>| pane.still(entry).map(|entry| has_started(entry, sent).then(|| entry.clone()));
    let target = &pane.entry.target;
    let message = format!("{target} took the text, but no turn was seen to start; see `zentry pane read {target}`");
    let started = tokio::time::timeout(RECEIPT, waits::until(&handle, &pane.entry.id, judge)).await;
    started.unwrap_or(Err(Error::new(Code::PromptNotStarted, message))).map(|entry| Some((sent, entry)))
}

fn has_started(entry: &Entry, sent: Millis) -> bool {
    entry.turn.is_some_and(|turn| turn.started >= sent) || entry.state == Some(State::Blocked)
}

/// Pastes, and presses Enter only while the paste shows in the input box. Returns when that was first pressed.
async fn type_in(handle: &Handle, pane: &Pane, text: &str, hold: &watch::Receiver<bool>) -> Result<Millis, Error> {
    let check_held = || hold.has_changed().map(drop).map_err(|_| control::taken_back(&pane.entry.target));
    check_held()?;
    pane.type_text(format!("\x1b[200~{text}\x1b[201~")).await?;
    let (deadline, mut sent) = (Instant::now() + RECEIPT, None);
    let mut shown: Option<(String, Instant)> = None;
    while Instant::now() < deadline {
        sleep(GLANCE).await;
        let sight = pane.look(handle).await?;
        match (box_of(pane, &sight), sent) {
            (_, Some(sent)) if has_started(&sight.entry, sent) => return Ok(sent),
            (_, None) if sight.is_blocked() => return Err(sight.blocked_error()),
            (InputBox::Draft(draft), _) if !sight.is_blocked() => match &shown {
                Some((same, due)) if *same == draft && Instant::now() < *due => {}
                Some((same, _)) if *same == draft => {
                    check_held()?;
                    sent.get_or_insert(clock::now());
                    pane.type_text("\r").await?;
                    shown = Some((draft, Instant::now() + ENTER_AGAIN));
                }
                _ => shown = Some((draft, Instant::now() + if sent.is_some() { ENTER_AGAIN } else { AFTER_PASTE })),
            },
            (_, Some(sent)) => return Ok(sent),
            (_, None) => {}
        }
    }
    let target = &pane.entry.target;
    let how = if sent.is_some() { "stays in the input box" } else { "never showed in the input box" };
    Err(Error::new(Code::PromptNotStarted, format!("the prompt {how} of {target}; see `zentry pane read {target}`")))
}

async fn turn_end(handle: &Handle, pane: &Pane, sent: Millis) -> Result<Entry, Error> {
    let judge = |entry: Option<&Entry>| {
        let entry = pane.still(entry)?;
        let is_ours = entry.turn.is_some_and(|turn| turn.started >= sent);
        match waits::outcome(entry).filter(|_| is_ours) {
            _ if !waits::is_at_rest(entry) => Ok(None),
            Some(Outcome::Done) => Ok(Some(entry.clone())),
            Some(Outcome::Failed) => Err(waits::failed(entry)),
            _ => {
                let message =
                    format!("the turn in {} was interrupted, and has no answer; prompt it again", entry.target);
                Err(Error::new(Code::TurnInterrupted, message))
            }
        }
    };
    waits::until(handle, &pane.entry.id, judge).await
}
