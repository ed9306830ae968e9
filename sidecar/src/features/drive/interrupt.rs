//! Stops a turn. At rest the same key may rewind the conversation or quit, so none is pressed on a guess.

use std::time::Duration;

use tokio::time::{Instant, sleep};
use zentry_engine::fact::Fact;
use zentry_engine::input::{InputBox, InterruptKeys};
use zentry_engine::manifest::Verdict;
use zentry_engine::tracker;
use zentry_wire::request::Origin;
use zentry_wire::stop::Interrupt;
use zentry_wire::{Code, Entry, Error, State};

use super::answer::may_answer;
use super::queue;
use super::turns::Turns;
use crate::runtime::subject::{AgentScreen, Pane, Subject};
use crate::runtime::{Call, Handle, Handler, Route, hold};
use crate::state::Event;

const POLL_INTERVAL: Duration = Duration::from_millis(25);
const STOPS_WITHIN: Duration = Duration::from_millis(tracker::STOPS_WITHIN);
/// Agents ignore keys for a moment after a dialog opens. One that goes on after its dialog has shown that by then, too.
const SETTLED: Duration = Duration::from_millis(900);

#[derive(Default)]
struct Interrupting(Turns);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Scene {
    Dialog,
    Working,
    /// It works, and the key may only leave this mode of its input box.
    InsertMode,
    /// It has taken the key, and asks for it once more.
    AsksAgain,
    /// Its state has not followed its screen yet.
    Changing,
}

impl Handler for Interrupt {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Entry, Error> {
        let pane = Pane::with_agent(handle, &self.target, &call.origin())?;
        let (target, agent) = (&pane.entry.target, pane.entry.agent.as_deref().unwrap_or_default());
        if call.found.pane().as_ref() == Some(&pane.entry.id) {
            return Err(Error::new(Code::OwnPane, "an agent cannot interrupt itself; name another"));
        }
        let message = format!("{agent} has no [interrupt] in its manifest; stop it in {target}");
        let keys = pane.manifest.as_ref().and_then(|manifest| manifest.interrupt.as_ref());
        let keys = keys.ok_or(Error::new(Code::InterruptUnsupported, message))?;
        let _turn = handle.resource::<Interrupting>().0.wait(&pane.entry.id).await;
        pane.check_not_scrolled().await?;
        if !matches!(pane.entry_in(&handle.view())?.state, Some(State::Working | State::Blocked)) {
            let message = format!("{}, so there is nothing to interrupt", pane.describe_state(handle));
            return Err(Error::new(Code::NotWorking, message));
        }
        stop(handle, call, &pane, keys).await
    }

    fn route_remote(&self, handle: &Handle, call: &Call) -> Result<Route, Error> {
        let entry = handle.read(|state| state.find(&self.target, &Origin::default()));
        if entry.is_ok_and(|entry| entry.state == Some(State::Blocked)) {
            may_answer(handle, call, None)?;
        }
        Ok(Route::Forward)
    }
}

/// Presses at most one key for each scene, and waits until the agent is at rest.
async fn stop(handle: &Handle, call: &Call, pane: &Pane, keys: &InterruptKeys) -> Result<Entry, Error> {
    let (deadline, target) = (Instant::now() + STOPS_WITHIN, &pane.entry.target);
    let (mut answered, mut last) = (Vec::new(), (Scene::Changing, Instant::now()));
    let mut told = String::new();
    while Instant::now() < deadline {
        let shown = pane.look(handle).await?;
        // The session's own slower reads can miss a short turn, and with it that its prompt was put back.
        // A screen that is half way between the two would hide that too.
        let is_before_or_after = match shown.input_box(pane) {
            InputBox::Empty => shown.reading.verdict == Verdict::Working,
            InputBox::Draft(_) => shown.reading.verdict.is_rest(),
            InputBox::Absent => false,
        };
        if let Some(key) = shown.entry.id.pane().filter(|_| is_before_or_after && shown.screen.text != told) {
            told.clone_from(&shown.screen.text);
            handle.dispatch(Event::Observed(vec![Fact::Screen { pane: key, text: told.clone() }]));
        }
        if shown.entry.is_at_rest() {
            return Ok(shown.entry);
        }
        let scene = scene(&shown, keys);
        if scene != last.0 {
            last = (scene, Instant::now());
        }
        let has_settled = last.1.elapsed() >= SETTLED;
        let key = match scene {
            _ if answered.contains(&scene) => None,
            Scene::Dialog if has_settled => Some(dialog_key(handle, call, &shown, keys)?),
            Scene::Working | Scene::InsertMode if answered.is_empty() || has_settled => Some(&keys.key),
            Scene::AsksAgain => Some(&keys.key),
            _ => None,
        };
        if let Some(key) = key {
            hold::claim(handle, call, &Subject::Pane(pane.clone()))?;
            queue::pause_for_interrupt(handle, &shown.entry);
            // An early interrupt may leave no trace on screen or in the transcript.
            if let Some(pane) = shown.entry.id.pane().filter(|_| matches!(scene, Scene::Working | Scene::AsksAgain)) {
                handle.dispatch(Event::Observed(vec![Fact::InterruptKey { pane }]));
            }
            pane.type_text(key).await?;
            answered.push(scene);
            if scene == Scene::AsksAgain {
                answered.push(Scene::Working);
            }
        }
        sleep(POLL_INTERVAL).await;
    }
    let message = format!("{target} has not stopped; see `zentry pane read {target}` before you try again");
    Err(Error::new(Code::InterruptNotTaken, message))
}

fn scene(shown: &AgentScreen, keys: &InterruptKeys) -> Scene {
    let AgentScreen { screen, reading, entry } = shown;
    // A screen that no rule knows reads as idle too, as while some agents stream.
    let shows_rest = reading.rule.is_some() && reading.verdict.is_rest();
    match entry.state {
        _ if shows_rest => Scene::Changing,
        Some(State::Blocked) if reading.verdict == Verdict::Blocked => Scene::Dialog,
        _ if shown.is_blocked() => Scene::Changing,
        Some(State::Working) if keys.again.as_ref().is_some_and(|again| again.is_match(&screen.text)) => {
            Scene::AsksAgain
        }
        Some(State::Working) if keys.insert_mode.as_ref().is_some_and(|mode| mode.is_match(&screen.text)) => {
            Scene::InsertMode
        }
        Some(State::Working) => Scene::Working,
        _ => Scene::Changing,
    }
}

/// At a dialog outside a turn, such as the question of trust, the key would quit the agent.
fn dialog_key<'a>(
    handle: &Handle,
    call: &Call,
    shown: &AgentScreen,
    keys: &'a InterruptKeys,
) -> Result<&'a String, Error> {
    let is_in_turn = handle.read(|state| state.engine.agent_status(&shown.entry)).is_some_and(|it| it.is_in_turn);
    let key = keys.at_dialog.as_ref().filter(|_| is_in_turn).ok_or_else(|| shown.blocked_error())?;
    may_answer(handle, call, Some(&shown.entry)).map(|()| key)
}
