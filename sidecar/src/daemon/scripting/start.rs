//! Starts an agent for a caller, and waits until it is ready.

use std::time::Duration;

use tokio::time::{Instant, sleep};
use zentry_engine::input::{InputBox, input_box};
use zentry_wire::launch::Launched;
use zentry_wire::request::Origin;
use zentry_wire::script::{Prompted, Start};
use zentry_wire::{Code, Error, State};

use super::subject::{self, Pane, Subject};
use super::{Call, Patience, prompt, to_the_end, typing};
use crate::daemon::core::Handle;
use crate::daemon::launches;

const GLANCE: Duration = Duration::from_millis(150);
/// Agents draw their input box before they are done starting, and may yet open a dialog.
const STEADY: Duration = Duration::from_millis(700);
const STARTING: Duration = Duration::from_secs(120);

pub async fn start(handle: &Handle, call: &Call, request: Start) -> Result<Prompted, Error> {
    let (text, patience) =
        (request.prompt.as_deref().map(prompt::checked).transpose()?, Patience::of(request.timeout)?);
    if request.wait && text.is_none() {
        return Err(Error::new(Code::BadRequest, "there is no answer to wait for; give a prompt"));
    }
    let agent = request.agent.clone();
    let manifest = handle.call(move |core| core.engine.catalog().get(&agent).cloned()).await?;
    if text.is_some() {
        prompt::check_supported(Some(&manifest), &manifest.agent)?;
    }
    let (wait, origin, opener) = (request.wait, call.origin(), handle.clone());
    let launched = to_the_end(async move { launches::fresh(&opener, manifest, request, origin).await }).await?;
    let starting = || format!("{} is still starting in {}", launched.agent, launched.target);
    let pane = patience.bound(ready(handle, &launched), starting).await?;
    typing::claim(handle, call, &Subject::Pane(pane.clone())).await?;
    match text {
        Some(_) if pane.entry.state == Some(State::Blocked) => {
            let Error { code, message } = subject::blocked(&pane.entry, None);
            Err(Error::new(code, format!("{} has started, but was not prompted: {message}", launched.agent)))
        }
        Some(text) => prompt::deliver(handle, call, pane, text, wait, patience).await,
        None => {
            let entry = handle.call(move |core| core.entry(&launched.id.to_string(), &Origin::default())).await?;
            Ok(Prompted { entry, answer: None, answer_note: None })
        }
    }
}

/// Or blocked, as by a question of trust.
async fn ready(handle: &Handle, Launched { id, target, agent, .. }: &Launched) -> Result<Pane, Error> {
    let (deadline, mut steady_since) = (Instant::now() + STARTING, None);
    while Instant::now() < deadline {
        sleep(GLANCE).await;
        let pane = Pane::find(handle, &id.to_string(), Origin::default()).await?;
        let entry = pane.entry.clone();
        if handle.call(move |core| core.launches.has_exited(&entry)).await {
            let screen = Subject::Pane(pane).read(false).await.unwrap_or_default();
            let said = screen.lines().rev().filter(|line| !line.is_empty()).nth(1).unwrap_or_default();
            let message = format!(
                "{agent} ended as it started ({}); see `zentry pane read {target}`",
                zentry_engine::text::title(said)
            );
            return Err(Error::new(Code::AgentExited, message));
        }
        let is_ready = match (pane.entry.state.filter(|_| pane.entry.agent.is_some()), pane.manifest()) {
            (Some(State::Idle | State::Done), Some(manifest)) if manifest.input.is_some() => {
                pane.look(handle).await.is_ok_and(|sight| input_box(manifest, &sight.screen) != InputBox::Absent)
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
