//! Gives an agent a prompt: only into an empty input box, and only once.

use std::rc::Rc;
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};
use zentry_engine::input::{InputBox, input_box};
use zentry_engine::manifest::{Manifest, Verdict};
use zentry_engine::text;
use zentry_wire::script::{Prompt, Prompted};
use zentry_wire::status::Outcome;
use zentry_wire::{Code, Entry, Error, Millis, State};

use super::turns::Turns;
use super::{transcript, typing, waits};
use crate::runtime::deadline::Deadline;
use crate::runtime::hold::{self, Held};
use crate::runtime::subject::{AgentScreen, Pane, Subject};
use crate::runtime::{Call, Handle, Handler};
use crate::state::control::{self, ControlEvent, Term};

const POLL_INTERVAL: Duration = Duration::from_millis(40);
/// How long an agent at rest may show no input box: it may be starting, or redrawing.
const BOX_WITHIN: Duration = Duration::from_secs(3);
/// For a paste to show, and again for the turn to start.
const TAKEN_WITHIN: Duration = Duration::from_secs(20);
/// Some agents take an Enter that comes soon after a paste for part of it.
const AFTER_PASTE: Duration = Duration::from_millis(150);
const ENTER_AGAIN: Duration = Duration::from_millis(1500);
const STILL_SCREEN: Duration = Duration::from_secs(1);

#[derive(Default)]
struct Prompting(Turns);

/// A prompt whose turn has started.
struct Started {
    sent: Millis,
    entry: Entry,
}

#[derive(PartialEq)]
enum Readiness {
    Ready,
    Working,
}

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
    let message = format!("{agent} has no [input] in its manifest, so a draft cannot be told; use `zentry pane send`");
    manifest.and_then(|it| it.input.as_ref()).map(drop).ok_or(Error::new(Code::PromptUnsupported, message))
}

impl Handler for Prompt {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Prompted, Error> {
        let (text, deadline) = (checked(&self.text)?, Deadline::after(self.timeout)?);
        let pane = Pane::with_agent(handle, &self.target, &call.origin())?;
        deliver(handle, call, pane, text, self.wait, deadline).await
    }
}

pub async fn deliver(
    handle: &Handle,
    call: &Call,
    pane: Pane,
    text: String,
    wait: bool,
    deadline: Deadline,
) -> Result<Prompted, Error> {
    check_supported(pane.manifest.as_deref(), pane.entry.agent.as_deref().unwrap_or_default())?;
    if call.found.pane().as_ref() == Some(&pane.entry.id) {
        return Err(Error::new(Code::OwnPane, "an agent cannot prompt itself; name another"));
    }
    let Started { sent, entry } = send_in_turn(handle, call, &pane, text, deadline).await?;
    if !wait {
        return Ok(Prompted { entry, answer: None, answer_note: None });
    }
    let otherwise = || format!("the prompt was taken, and {}; do not send it again", pane.describe_state(handle));
    let entry = deadline.bound(pane.until(handle, |entry| has_ended_well(entry, sent)), otherwise).await?;
    transcript::with_answer(handle, &pane, entry, Some(sent)).await
}

/// Waits for the prompts that came earlier to start their turns, and then for the agent to be at rest.
async fn send_in_turn(
    handle: &Handle,
    call: &Call,
    pane: &Pane,
    text: String,
    deadline: Deadline,
) -> Result<Started, Error> {
    let unsent = || format!("{}, and was sent nothing", pane.describe_state(handle));
    let turn = handle.resource::<Prompting>().0.wait(&pane.entry.id);
    let turn = Rc::new(deadline.bound(async { Ok(turn.await) }, unsent).await?);
    loop {
        deadline.bound(come_to_rest(handle, pane), unsent).await?;
        let (call, pane, text, turn) = (call.clone(), pane.clone(), text.clone(), turn.clone());
        // The typing goes on if its caller leaves, and keeps the next prompt waiting.
        let typing = handle.to_the_end(async move |handle| {
            let _turn = turn;
            submit(handle, &call, &pane, &text).await
        });
        if let Some(started) = typing.await? {
            return Ok(started);
        }
    }
}

/// A dialog can open at any moment of a turn, and would take what is typed for its answer.
async fn come_to_rest(handle: &Handle, pane: &Pane) -> Result<(), Error> {
    let is_met = |entry: &Entry| Ok(entry.is_at_rest() || matches!(entry.state, None | Some(State::Blocked)));
    let mut last_screen = None;
    loop {
        if let Ok(outcome) = timeout(STILL_SCREEN, pane.until(handle, is_met)).await {
            return outcome.map(drop);
        }
        // A pane that was scrolled back in the middle of a turn would seem to work for ever.
        if last_screen.replace(pane.look(handle).await?.screen.text) == last_screen {
            pane.check_not_scrolled().await?;
        }
    }
}

fn box_of(pane: &Pane, shown: &AgentScreen) -> InputBox {
    pane.manifest.as_ref().map_or(InputBox::Absent, |manifest| input_box(manifest, &shown.screen))
}

async fn readiness(handle: &Handle, pane: &Pane) -> Result<Readiness, Error> {
    let (target, deadline) = (&pane.entry.target, Instant::now() + BOX_WITHIN);
    loop {
        let shown = pane.look(handle).await?;
        match box_of(pane, &shown) {
            _ if shown.is_blocked() => return Err(shown.blocked_error()),
            InputBox::Draft(draft) => {
                let draft = text::one_line(&draft, 60);
                let message = format!("{target} has a draft in its input box ({draft}); send or clear that first");
                return Err(Error::new(Code::DraftPresent, message));
            }
            _ if shown.entry.state == Some(State::Working) => return Ok(Readiness::Working),
            // The state may be about to follow the screen, or may rest on a better witness.
            InputBox::Empty if shown.reading.verdict != Verdict::Working || Instant::now() > deadline => {
                return Ok(Readiness::Ready);
            }
            _ if Instant::now() > deadline => {
                let message =
                    format!("{target} shows no input box; see `zentry pane read {target}`, and close what covers it");
                return Err(Error::new(Code::AgentNotReady, message));
            }
            _ => sleep(POLL_INTERVAL).await,
        }
    }
}

/// `None` if the prompt must wait for another turn first.
async fn submit(handle: &Handle, call: &Call, pane: &Pane, text: &str) -> Result<Option<Started>, Error> {
    pane.check_not_scrolled().await?;
    // Checked before the hold too, so that a refusal never costs the person a keystroke.
    if readiness(handle, pane).await? == Readiness::Working {
        return Ok(None);
    }
    let held = hold::hold(handle, call, &Subject::Pane(pane.clone()), Term::Typing).await?;
    let typed = match readiness(handle, pane).await {
        Ok(Readiness::Ready) => type_in(handle, pane, text, &held).await.map(Some),
        other => other.map(|_| None),
    };
    if held.lasts(handle) {
        handle.dispatch(ControlEvent::TypingEnded(held.id));
    }
    let (Some(sent), target) = (typed?, &pane.entry.target) else { return Ok(None) };
    let message = format!("{target} took the text, but no turn was seen to start; see `zentry pane read {target}`");
    let started = timeout(TAKEN_WITHIN, pane.until(handle, |entry| Ok(has_started(entry, sent)))).await;
    started.unwrap_or(Err(Error::new(Code::PromptNotStarted, message))).map(|entry| Some(Started { sent, entry }))
}

fn has_started(entry: &Entry, sent: Millis) -> bool {
    entry.turn.is_some_and(|turn| turn.started >= sent) || entry.state == Some(State::Blocked)
}

/// Pastes, and presses Enter only while the paste shows in the input box. Returns when that was first pressed.
async fn type_in(handle: &Handle, pane: &Pane, text: &str, held: &Held) -> Result<Millis, Error> {
    let target = &pane.entry.target;
    let check_held = || if held.lasts(handle) { Ok(()) } else { Err(control::taken_back(target)) };
    check_held()?;
    pane.type_text(format!("\x1b[200~{text}\x1b[201~")).await?;
    let (deadline, mut sent) = (Instant::now() + TAKEN_WITHIN, None);
    // The draft that was last seen, and when Enter is due if it stays the same.
    let mut last: Option<(String, Instant)> = None;
    while Instant::now() < deadline {
        sleep(POLL_INTERVAL).await;
        let shown = pane.look(handle).await?;
        match (box_of(pane, &shown), sent) {
            (_, Some(sent)) if has_started(&shown.entry, sent) => return Ok(sent),
            (_, None) if shown.is_blocked() => return Err(shown.blocked_error()),
            (InputBox::Draft(draft), _) if !shown.is_blocked() => match &last {
                Some((same, due)) if *same == draft && Instant::now() < *due => {}
                Some((same, _)) if *same == draft => {
                    check_held()?;
                    sent.get_or_insert(handle.now().millis);
                    pane.type_text("\r").await?;
                    last = Some((draft, Instant::now() + ENTER_AGAIN));
                }
                _ => last = Some((draft, Instant::now() + if sent.is_some() { ENTER_AGAIN } else { AFTER_PASTE })),
            },
            (_, Some(sent)) => return Ok(sent),
            (_, None) => {}
        }
    }
    let how = if sent.is_some() { "stays in the input box" } else { "never showed in the input box" };
    Err(Error::new(Code::PromptNotStarted, format!("the prompt {how} of {target}; see `zentry pane read {target}`")))
}

/// Fails if the turn has ended in any other way.
fn has_ended_well(entry: &Entry, sent: Millis) -> Result<bool, Error> {
    let is_ours = entry.turn.is_some_and(|turn| turn.started >= sent);
    match entry.outcome().filter(|_| is_ours) {
        _ if !entry.is_at_rest() => Ok(false),
        Some(Outcome::Done) => Ok(true),
        Some(Outcome::Failed) => Err(waits::turn_failed(entry)),
        _ => {
            let message = format!("the turn in {} was interrupted, and has no answer; prompt it again", entry.target);
            Err(Error::new(Code::TurnInterrupted, message))
        }
    }
}
