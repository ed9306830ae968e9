//! The methods by which a program drives panes, tasks and agents. None of them moves anybody's focus.

mod answer;
mod events;
mod output;
mod prompt;
mod queue;
mod start;
mod subject;
mod transcript;
mod typing;
mod waits;

use std::time::Duration;

pub use answer::{answer_as_person, question_for_person};
pub use events::Events;
pub use output::Outputs;
pub use queue::PromptQueues;
use serde_json::Value;
pub use subject::Subject;
use tokio::time::Instant;
use zentry_engine::text;
use zentry_wire::caller::{Caller, Callers, Identity};
use zentry_wire::request::Origin;
use zentry_wire::script::{Lock, Read, Text};
use zentry_wire::{Code, Entry, Error, Request};

use super::blocking;
use super::control::{self, Term};
use super::core::{Core, Handle};
use super::requests::{self, json};
use crate::callers::{self, CallerOrigin, ancestry};

const USUAL_LEASE: f64 = 60.0;
const LONGEST_LEASE: f64 = 3600.0;
const LONGEST_WAIT: f64 = 365.0 * 86_400.0;

/// An accepted caller, and where this call of its comes from.
#[derive(Debug, Clone)]
pub struct Call {
    pub caller: Caller,
    pub found: CallerOrigin,
}

impl Call {
    /// For targets that are relative to the caller's session.
    fn origin(&self) -> Origin {
        origin_of(&self.found)
    }
}

fn origin_of(found: &CallerOrigin) -> Origin {
    let key = found.origin.as_ref().and_then(ancestry::pane_of);
    Origin { ancestors: key.iter().map(|key| key.server).collect(), session: None, pane: key.map(|key| key.pane) }
}

/// `peer` is the process at the other end of the socket.
async fn locate(handle: &Handle, peer: Option<u32>) -> Result<CallerOrigin, Error> {
    handle.caught_up().await;
    let Some(pid) = peer else { return Ok(CallerOrigin::default()) };
    let pane = super::caller_pane::find(handle, zentry_platform::os::lineage(pid).collect()).await;
    let catalog = handle.call(|core| core.engine.catalog().clone()).await;
    let view = handle.view.borrow().clone();
    blocking(move || Ok(ancestry::resolve(pid, pane, &view.entries, &catalog))).await
}

pub async fn admit(handle: &Handle, identity: Identity, peer: Option<u32>) -> Result<Call, Error> {
    let found = locate(handle, peer).await?;
    let accept = move |core: &mut Core| {
        let registry = &mut core.control.registry;
        let caller = callers::accept(identity, &found, registry, &core.preferences.config.callers)?;
        if registry.remember(&caller) {
            core.control.save();
            core.refresh();
        }
        Ok(Call { caller, found })
    };
    handle.call(accept).await
}

/// For a request that goes to another machine: admits its caller as if it stayed here, and returns that one's label.
pub async fn vouch(
    handle: &Handle,
    request: &Request,
    identity: Identity,
    peer: Option<u32>,
) -> Result<Option<String>, Error> {
    use Request::*;
    let is_answer = match request {
        Answer(_) => true,
        Send(typing) => typing.force,
        Read(_) | Lock(_) | Unlock(_) | WaitOutput(_) | WaitStatus(_) | Events(_) | Prompt(_) | LastAnswer(_)
        | Question(_) => false,
        _ => return Ok(None),
    };
    let call = admit(handle, identity, peer).await?;
    if is_answer {
        answer::may_answer(handle, &call, None).await?;
    }
    Ok(Some(call.caller.label))
}

pub async fn answer(handle: &Handle, request: Request, identity: Identity, peer: Option<u32>) -> Result<Value, Error> {
    let call = || admit(handle, identity, peer);
    match request {
        Request::PaneStatus { target } => json(pane_status(handle, target, locate(handle, peer).await?).await),
        Request::Callers => {
            json(Ok(Callers { callers: handle.call(|core| core.control.registry.callers.clone()).await }))
        }
        Request::FocusCaller { caller } => {
            let origin = origin_of(&locate(handle, peer).await?);
            let (caller, pane) = control::focus(handle, caller, origin.clone()).await?;
            if pane.is_some() {
                requests::focus(handle, pane, origin).await?;
            }
            json(Ok(caller))
        }
        Request::Read(request) => json(read(handle, &call().await?, request).await),
        Request::Send(request) => json(typing::send(handle, &call().await?, request).await),
        Request::Lock(Lock { target, seconds }) => {
            let (call, length) = (call().await?, duration("seconds", seconds.unwrap_or(USUAL_LEASE), LONGEST_LEASE)?);
            let subject = Subject::find(handle, &call, &target).await?;
            subject.check_alive().await?;
            control::hold(handle, &subject, &call, Term::Lease(length)).await?;
            json(Ok(control::lease_of(handle, &subject).await))
        }
        Request::Unlock(aim) => {
            let call = call().await?;
            let subject = Subject::find(handle, &call, &aim.target).await?;
            control::unlock(handle, &subject, &call).await?;
            json(Ok(control::lease_of(handle, &subject).await))
        }
        Request::WaitOutput(request) => json(output::wait(handle, &call().await?, request).await),
        Request::WaitStatus(request) => json(waits::for_status(handle, &call().await?, request).await),
        Request::Start(request) => json(start::start(handle, &call().await?, request).await),
        Request::Prompt(request) => json(prompt::prompt(handle, &call().await?, request).await),
        Request::LastAnswer(aim) => json(transcript::last_answer(handle, &call().await?, &aim.target).await),
        Request::Question(aim) => json(answer::dialog_in(handle, &aim.target, call().await?.origin()).await),
        Request::Answer(request) => json(answer::answer(handle, &call().await?, request).await),
        other => requests::answer(handle, other).await,
    }
}

async fn pane_status(handle: &Handle, target: Option<String>, found: CallerOrigin) -> Result<Entry, Error> {
    // A task, which has left its pane's ancestry, is still taken to ask about that pane.
    let own =
        found.pane().or_else(|| found.candidate_panes.first().cloned().filter(|_| found.candidate_panes.len() == 1));
    let outside = || Error::new(Code::TargetNotFound, "this does not run in a pane that is known; name a TARGET");
    let (target, origin) = (target.or(own.map(String::from)).ok_or_else(outside)?, origin_of(&found));
    handle.call(move |core| core.entry(&target, &origin)).await
}

async fn read(handle: &Handle, call: &Call, Read { target, scrollback, lines }: Read) -> Result<Text, Error> {
    let subject = Subject::find(handle, call, &target).await?;
    let text = subject.read(scrollback || lines.is_some()).await?;
    let skipped = lines.map_or(0, |lines| text.lines().count().saturating_sub(lines));
    Ok(Text { target: subject.target(), text: text.lines().skip(skipped).collect::<Vec<_>>().join("\n") })
}

fn duration(field: &str, seconds: f64, most: f64) -> Result<Duration, Error> {
    let refusal = || Error::new(Code::BadRequest, format!("`{field}` cannot be {seconds}; give 0 to {most} seconds"));
    (0.0..=most).contains(&seconds).then(|| Duration::from_secs_f64(seconds)).ok_or_else(refusal)
}

/// When a caller stops waiting.
#[derive(Debug, Clone, Copy)]
struct Patience(Option<Instant>);

impl Patience {
    fn of(timeout: Option<f64>) -> Result<Self, Error> {
        let length = timeout.map(|seconds| duration("timeout", seconds, LONGEST_WAIT)).transpose()?;
        Ok(Self(length.map(|length| Instant::now() + length)))
    }

    /// `otherwise` says how things stand if time runs out.
    async fn bound<T>(
        self,
        work: impl Future<Output = Result<T, Error>>,
        otherwise: impl FnOnce() -> String,
    ) -> Result<T, Error> {
        let Some(deadline) = self.0 else { return work.await };
        let timed_out = |_| Err(Error::new(Code::Timeout, text::title(&format!("timed out: {}", otherwise()))));
        tokio::time::timeout_at(deadline, work).await.unwrap_or_else(timed_out)
    }
}

/// For work that must not be left half done if its caller goes.
async fn to_the_end<T: Send + 'static>(
    work: impl Future<Output = Result<T, Error>> + Send + 'static,
) -> Result<T, Error> {
    tokio::spawn(work).await.map_err(|error| Error::new(Code::Failed, error.to_string()))?
}
