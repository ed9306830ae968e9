//! Starts an agent for a caller, and waits until it is ready.

use std::time::Duration;

use tokio::time::{Instant, sleep};
use zentry_engine::input::InputBox;
use zentry_engine::text;
use zentry_host::Content;
use zentry_platform::paths;
use zentry_platform::processes::is_alive;
use zentry_wire::launch::{LaunchFresh, Launched};
use zentry_wire::request::Origin;
use zentry_wire::script::{Prompted, Start};
use zentry_wire::{Code, Entry, Error, State};

use super::{prompt, queue};
use crate::runtime::deadline::Deadline;
use crate::runtime::subject::{AgentScreen, Pane, Subject};
use crate::runtime::{Call, Handle, Handler, hold, remote};

const POLL_INTERVAL: Duration = Duration::from_millis(150);
/// Agents draw their input box before they are done starting, and may yet open a dialog.
pub const STEADY: Duration = Duration::from_millis(700);
const STARTING: Duration = Duration::from_secs(120);

impl Handler for Start {
    async fn handle(mut self, handle: &Handle, call: &Call) -> Result<Prompted, Error> {
        remote::check_arrived(self.target.as_deref())?;
        if self.target.is_some() {
            let home = paths::home();
            self.cwd = home.join(paths::expand_home(&self.cwd, &home)).to_string_lossy().into_owned();
        }
        let (manifest, flags) = handle.read(|state| state.agent_or_preset(&self.agent))?;
        (self.agent, self.args) = (manifest.agent.clone(), [flags, self.args].concat());
        let (text, deadline) =
            (self.prompt.as_deref().map(prompt::checked).transpose()?, Deadline::after(self.timeout)?);
        if self.wait && text.is_none() {
            return Err(Error::new(Code::BadRequest, "there is no answer to wait for; give a prompt"));
        }
        if text.is_some() {
            prompt::check_supported(Some(&manifest), &manifest.agent)?;
        }
        let (wait, own) = (self.wait, call.clone());
        let launched = handle.to_the_end(async move |handle| handle.call(&own, LaunchFresh(self)).await).await?;
        let starting = || format!("{} is still starting in {}", launched.agent, launched.target);
        let pane = deadline.bound(until_ready_or_blocked(handle, &launched), starting).await?;
        hold::claim(handle, call, &Subject::Pane(pane.clone()))?;
        let started = match text {
            Some(text) => first_prompt(handle, call, pane, text, wait, deadline).await,
            None => Ok(prompt::unanswered(pane.entry_in(&handle.view())?.clone())),
        };
        Ok(Prompted { notes: launched.notes, ..started? })
    }
}

/// It goes through the queue, since the agent may yet ask something first, such as whether to trust the folder.
async fn first_prompt(
    handle: &Handle,
    call: &Call,
    pane: Pane,
    text: String,
    wait: bool,
    deadline: Deadline,
) -> Result<Prompted, Error> {
    let (since, target) = (handle.now().millis, &pane.entry.target);
    // A disk that cannot be written need not stop it.
    let Ok(id) = queue::add(handle, call, &pane, text.clone()).await else {
        return prompt::deliver(handle, call, pane, text, wait, deadline).await;
    };
    let is_decided = |entry: &Entry| match handle.read(|state| state.queue.get(id).map(|prompt| prompt.pause)) {
        Ok(Some(pause)) => {
            let message = format!("the prompt for {target} is kept, since {}; see `zentry agent queue`", pause.words());
            Err(Error::new(Code::PromptNotStarted, message))
        }
        Ok(None) => Ok(!wait && entry.queue_paused.is_some()),
        Err(_) => Ok(true),
    };
    let still_queued = || format!("{}, and the prompt is queued; do not send it again", pane.describe_state(handle));
    let entry = deadline.bound(pane.until(handle, is_decided), still_queued).await?;
    if !wait {
        return Ok(prompt::unanswered(entry));
    }
    if entry.state != Some(State::Blocked) && entry.turn.is_none_or(|turn| turn.started < since) {
        let message = format!("the prompt has left the queue of {target}, and no turn was seen to start");
        return Err(Error::new(Code::PromptNotStarted, message));
    }
    prompt::until_answered(handle, call, &pane, since, deadline).await
}

async fn until_ready_or_blocked(handle: &Handle, Launched { id, target, agent, .. }: &Launched) -> Result<Pane, Error> {
    let (deadline, mut steady_since) = (Instant::now() + STARTING, None);
    while Instant::now() < deadline {
        sleep(POLL_INTERVAL).await;
        let pane = Pane::find(handle, &id.to_string(), &Origin::default())?;
        let has_exited = handle.read(|state| {
            let mut there = state.launches.running().filter(|record| id.pane() == Some(record.pane_key()));
            there.all(|record| record.process.is_some_and(|process| !is_alive(process)))
        });
        if has_exited {
            let screen = Subject::Pane(pane).read(Content::Screen).await.unwrap_or_default();
            let said = text::last_words(&screen);
            let message = format!("{agent} ended as it started ({said}); see `zentry pane read {target}`");
            return Err(Error::new(Code::AgentExited, message));
        }
        let is_ready = match (pane.entry.state.filter(|_| pane.entry.agent.is_some()), &pane.manifest) {
            (Some(State::Idle | State::Done), Some(manifest)) if manifest.input.is_some() => {
                let takes_text = |shown: AgentScreen| {
                    shown.input_box(&pane) != InputBox::Absent && !prompt::is_loading(handle, &pane, &shown)
                };
                pane.look(handle).await.is_ok_and(takes_text)
            }
            (state, _) => matches!(state, Some(State::Idle | State::Done | State::Blocked | State::Failed)),
        };
        steady_since = is_ready.then(|| steady_since.unwrap_or_else(Instant::now));
        if steady_since.is_some_and(|since| since.elapsed() >= STEADY) {
            return Ok(pane);
        }
    }
    let message = format!("{agent} has not come up in {target}; see `zentry pane read {target}`");
    Err(Error::new(Code::AgentNotReady, message))
}
