//! Gives an agent a prompt: only into an empty input box, and only once.

use std::rc::Rc;
use std::time::Duration;

use tokio::sync::OwnedMutexGuard;
use tokio::time::{Instant, sleep, timeout};
use zentry_engine::input::InputBox;
use zentry_engine::manifest::{Manifest, Verdict};
use zentry_engine::text;
use zentry_wire::parking::Wake;
use zentry_wire::script::{Prompt, Prompted};
use zentry_wire::status::Outcome;
use zentry_wire::{Code, Entry, Error, Millis, State};

use super::turns::Turns;
use super::{queue, transcript, typing, waits};
use crate::runtime::deadline::Deadline;
use crate::runtime::hold::{self, Held};
use crate::runtime::subject::{AgentScreen, Pane};
use crate::runtime::{Call, Handle, Handler};
use crate::state::control;

const POLL_INTERVAL: Duration = Duration::from_millis(40);
/// How long an agent at rest may show no input box: it may be starting, or redrawing.
const BOX_WITHIN: Duration = Duration::from_secs(3);
/// For a paste to show, and again for the turn to start.
const TAKEN_WITHIN: Duration = Duration::from_secs(20);
/// Some agents take an Enter that comes soon after a paste for part of it.
const AFTER_PASTE: Duration = Duration::from_millis(150);
const ENTER_AGAIN: Duration = Duration::from_millis(1500);
/// An input box that has gone for less than this may come back with the prompt still in it.
const REDRAWN_WITHIN: Duration = Duration::from_secs(2);
/// After this, a screen that looks as if it were loading is taken to be that way by its settings.
const LOADS_WITHIN: Millis = 15_000;
const STILL_SCREEN: Duration = Duration::from_secs(1);

#[derive(Default)]
struct Prompting(Turns);

/// A prompt whose turn has started.
struct Started {
    sent: Millis,
    entry: Entry,
}

#[derive(PartialEq)]
pub enum Readiness {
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
        if self.queue && self.wait {
            let message = "a queued prompt cannot be waited for; leave one out, or use `zentry wait agent-status`";
            return Err(Error::new(Code::BadRequest, message));
        }
        let starting = || format!("the agent in {} is still starting, and was sent nothing", self.target);
        let pane = deadline.bound(Pane::with_started_agent(handle, &self.target, &call.origin()), starting).await?;
        check_supported(pane.manifest.as_deref(), pane.entry.agent.as_deref().unwrap_or_default())?;
        if call.found.pane().as_ref() == Some(&pane.entry.id) {
            return Err(Error::new(Code::OwnPane, "an agent cannot prompt itself; name another"));
        }
        let unsent = format!("{} is still waking, and was sent nothing", pane.entry.target);
        let pane = deadline.bound(awake(handle, call, pane), || unsent.clone()).await?;
        if self.queue {
            queue::add(handle, call, &pane, text).await?;
            return Ok(unanswered(pane.entry_in(&handle.view()).unwrap_or(&pane.entry).clone()));
        }
        deliver(handle, call, pane, text, self.wait, deadline).await
    }
}

/// Wakes its agent, if that is parked.
pub async fn awake(handle: &Handle, call: &Call, pane: Pane) -> Result<Pane, Error> {
    if !pane.entry.parked {
        return Ok(pane);
    }
    let woken = handle.call(call, Wake { target: pane.entry.id.to_string(), yes: false }).await?;
    Pane::with_agent(handle, &woken.id.to_string(), &call.origin())
}

pub async fn deliver(
    handle: &Handle,
    call: &Call,
    pane: Pane,
    text: String,
    wait: bool,
    deadline: Deadline,
) -> Result<Prompted, Error> {
    let Started { sent, entry } = send_in_turn(handle, call, &pane, text, deadline).await?;
    if wait { until_answered(handle, call, &pane, sent, deadline).await } else { Ok(unanswered(entry)) }
}

pub fn unanswered(entry: Entry) -> Prompted {
    Prompted { entry, answer: None, answer_note: None, notes: Vec::new() }
}

pub async fn until_answered(
    handle: &Handle,
    call: &Call,
    pane: &Pane,
    sent: Millis,
    deadline: Deadline,
) -> Result<Prompted, Error> {
    let otherwise = || format!("the prompt was taken, and {}; do not send it again", pane.describe_state(handle));
    let entry = deadline.bound(pane.until(handle, |entry| has_ended_well(entry, sent)), otherwise).await?;
    transcript::with_answer(handle, call, pane, entry, Some(sent)).await
}

/// Prompts are typed one at a time, in the order in which they came.
pub async fn wait_for_turn(handle: &Handle, pane: &Pane) -> OwnedMutexGuard<()> {
    handle.resource::<Prompting>().0.wait(&pane.entry.id).await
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
    let turn = Rc::new(deadline.bound(async { Ok(wait_for_turn(handle, pane).await) }, unsent).await?);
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

/// An agent may draw its input box long before it has decided whether to ask something first.
pub fn is_loading(handle: &Handle, pane: &Pane, AgentScreen { screen, entry, .. }: &AgentScreen) -> bool {
    let pattern = pane.manifest.as_ref().and_then(|manifest| manifest.input.as_ref()?.loading.as_ref());
    let is_new = entry.turn.is_none() && entry.since.is_some_and(|since| handle.now().millis < since + LOADS_WITHIN);
    is_new && pattern.is_some_and(|pattern| pattern.is_match(&screen.text))
}

pub async fn readiness(handle: &Handle, pane: &Pane) -> Result<Readiness, Error> {
    let (target, deadline) = (&pane.entry.target, Instant::now() + BOX_WITHIN);
    loop {
        let shown = pane.look(handle).await?;
        let is_in_front = handle.read(|state| state.engine.agent_status(&shown.entry)).is_some_and(|it| it.owns_screen);
        match shown.input_box(pane) {
            _ if shown.entry.parked => {
                let message = format!("{target} has just been parked, and was sent nothing; prompt it again");
                return Err(Error::new(Code::AgentNotReady, message));
            }
            // Its box may still be on screen, while the shell would run what is typed.
            _ if !is_in_front => {
                let message =
                    format!("the agent in {target} is suspended or has exited; see `zentry pane read {target}`");
                return Err(Error::new(Code::AgentNotReady, message));
            }
            _ if shown.is_blocked() => return Err(shown.blocked_error()),
            InputBox::Draft(draft) => {
                let draft = text::one_line(&draft, 60);
                let message = format!("{target} has a draft in its input box ({draft}); send or clear that first");
                return Err(Error::new(Code::DraftPresent, message));
            }
            _ if shown.entry.state == Some(State::Working) => return Ok(Readiness::Working),
            _ if is_loading(handle, pane, &shown) => sleep(POLL_INTERVAL).await,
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
    let typing = hold::while_held(handle, call, pane, async |held| {
        if readiness(handle, pane).await? == Readiness::Working {
            return Ok(None);
        }
        check_held(handle, pane, held)?;
        paste(pane, text).await?;
        press_enter(handle, pane, held, async |_| Ok(())).await.map(Some)
    });
    let Some(sent) = typing.await? else { return Ok(None) };
    until_started(handle, pane, sent).await.map(|entry| Some(Started { sent, entry }))
}

pub fn check_held(handle: &Handle, pane: &Pane, held: &Held) -> Result<(), Error> {
    if held.lasts(handle) { Ok(()) } else { Err(control::taken_back(&pane.entry.target)) }
}

pub async fn until_started(handle: &Handle, pane: &Pane, sent: Millis) -> Result<Entry, Error> {
    let target = &pane.entry.target;
    let message = format!("{target} took the text, but no turn was seen to start; see `zentry pane read {target}`");
    let started = timeout(TAKEN_WITHIN, pane.until(handle, |entry| Ok(has_started(entry, sent)))).await;
    started.unwrap_or(Err(Error::new(Code::PromptNotStarted, message)))
}

fn has_started(entry: &Entry, sent: Millis) -> bool {
    entry.turn.is_some_and(|turn| turn.started >= sent) || entry.state == Some(State::Blocked)
}

pub async fn paste(pane: &Pane, text: &str) -> Result<(), Error> {
    // A last word such as `@src` or `:id` opens a list of completions, and Enter would take one. A space closes that.
    let may_complete = last_word(text).trim_end_matches(['.', '?', '!']).contains(|c: char| c.is_ascii_punctuation());
    pane.type_text(format!("\x1b[200~{text}{}\x1b[201~", if may_complete { " " } else { "" })).await
}

fn last_word(text: &str) -> &str {
    text.split_whitespace().next_back().unwrap_or_default()
}

/// Presses Enter only while the paste shows in the input box, and returns when it first did.
/// `on_shown` is told how the paste shows before that.
pub async fn press_enter(
    handle: &Handle,
    pane: &Pane,
    held: &Held,
    on_shown: impl AsyncFn(&str) -> Result<(), Error>,
) -> Result<Millis, Error> {
    let target = &pane.entry.target;
    let (deadline, mut sent) = (Instant::now() + TAKEN_WITHIN, None);
    // The draft that was last seen, and when Enter is due if it stays the same.
    let mut last: Option<(String, Instant)> = None;
    let keeps_sent_text = pane.manifest.as_ref().and_then(|it| it.input.as_ref()).is_some_and(|it| it.keeps_sent_text);
    // Its last word at the first Enter.
    let mut entered: Option<String> = None;
    let mut box_seen = Instant::now();
    while Instant::now() < deadline {
        sleep(POLL_INTERVAL).await;
        let shown = pane.look(handle).await?;
        match (shown.input_box(pane), sent) {
            (_, Some(sent)) if has_started(&shown.entry, sent) => return Ok(sent),
            (_, None) if shown.is_blocked() => return Err(shown.blocked_error()),
            (InputBox::Draft(draft), _) if !shown.is_blocked() => match &last {
                Some((same, due)) if *same == draft && Instant::now() < *due => {}
                Some((same, _)) if *same == draft => {
                    check_held(handle, pane, held)?;
                    // The end of a draft that is cut short cannot be compared.
                    if *entered.get_or_insert(last_word(&draft).to_owned()) != last_word(&draft)
                        && !draft.ends_with('…')
                    {
                        let message = format!(
                            "{target} has changed the prompt's last word, so it is not sent; see its input box"
                        );
                        return Err(Error::new(Code::PromptNotStarted, message));
                    }
                    sent.get_or_insert(handle.now().millis);
                    pane.type_text("\r").await?;
                    if let Some(sent) = sent.filter(|_| keeps_sent_text) {
                        return Ok(sent);
                    }
                    last = Some((draft, Instant::now() + ENTER_AGAIN));
                }
                _ if sent.is_some() => last = Some((draft, Instant::now() + ENTER_AGAIN)),
                _ => {
                    let due = Instant::now() + AFTER_PASTE;
                    on_shown(&draft).await?;
                    last = Some((draft, due));
                }
            },
            (InputBox::Absent, Some(_)) if !shown.is_blocked() && box_seen.elapsed() < REDRAWN_WITHIN => continue,
            (_, Some(sent)) => return Ok(sent),
            (_, None) => {}
        }
        box_seen = Instant::now();
    }
    let how = if sent.is_some() { "stays in the input box" } else { "never showed in the input box" };
    let is_command = last.is_some_and(|(draft, _)| draft.starts_with('/'));
    let why = if is_command { ", which takes its leading `/` for a command" } else { "" };
    let message = format!("the prompt {how} of {target}{why}; see `zentry pane read {target}`");
    Err(Error::new(Code::PromptNotStarted, message))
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
