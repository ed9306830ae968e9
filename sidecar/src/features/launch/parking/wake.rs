//! Lets the process in a parked pane become its agent again, and follows that until it is ready.

use std::cell::RefCell;
use std::collections::HashMap;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use tokio::time::{Instant, sleep};
use zentry_engine::input::InputBox;
use zentry_engine::text;
use zentry_host::Content;
use zentry_platform::processes::is_alive;
use zentry_wire::parking::{Unpark, Wake};
use zentry_wire::request::Origin;
use zentry_wire::{Code, Entry, EntryId, Error, PaneKey, State};

use super::{Attending, park, parked_in};
use crate::features::launch::roster_keeper;
use crate::resume::roster::{Phase, Record};
use crate::resume::{capture, screen};
use crate::runtime::subject::{Pane, Subject};
use crate::runtime::{Call, Handle, Handler, footprint, hold};
use crate::state::launches::ParkEvent;

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// Agents draw their input box before they are done starting.
const STEADY: Duration = Duration::from_millis(700);
const STARTING: Duration = Duration::from_secs(90);
/// For the parking to finish, and for the pane's process to answer.
const BEGINS_WITHIN: Duration = Duration::from_secs(30);

/// Between the calls that wait for a wake, and the pane that carries it out.
#[derive(Default)]
struct Wakes {
    /// When a caller last accepted that flags are missing.
    consents: RefCell<HashMap<PaneKey, Instant>>,
    failures: RefCell<HashMap<PaneKey, (Instant, Error)>>,
}

fn note_failure(handle: &Handle, pane: PaneKey, error: &Error) {
    handle.resource::<Wakes>().failures.borrow_mut().insert(pane, (Instant::now(), error.clone()));
}

impl Handler for Wake {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Entry, Error> {
        let pane = Pane::with_started_agent(handle, &self.target, &call.origin()).await?;
        if let Some(key) = pane.entry.id.pane().filter(|_| pane.entry.parked) {
            hold::claim(handle, call, &Subject::Pane(pane.clone()))?;
            wake(handle, key, &self, &pane.entry.target).await?;
        }
        let gone =
            || Error::new(Code::AgentExited, format!("{} has been left; see `zentry agent reopen`", pane.entry.target));
        let mut entry = handle.view().pane(&pane.entry.id).filter(|it| it.agent.is_some()).cloned().ok_or_else(gone)?;
        footprint::measure(handle, [&mut entry]).await;
        Ok(entry)
    }
}

async fn wake(handle: &Handle, key: PaneKey, request: &Wake, target: &str) -> Result<(), Error> {
    let (wakes, began, mut is_told) = (handle.resource::<Wakes>(), Instant::now(), false);
    loop {
        if let Some((_, error)) = wakes.failures.borrow().get(&key).filter(|(at, _)| *at >= began) {
            return Err(error.clone());
        }
        let Some(record) = parked_in(handle, key) else { return Ok(()) };
        let resume = || format!("use `zentry agent resume {}`", record.conversation.as_deref().unwrap_or_default());
        match (record.phase(), record.process) {
            (Some(Phase::Waking), _) => is_told = true,
            (Some(Phase::Resting), Some(process)) if !is_alive(process) => {
                let message = format!("{target} has been put to another use, and was sent nothing; {}", resume());
                return Err(Error::new(Code::AgentExited, message));
            }
            (Some(Phase::Resting), Some(process)) if !is_told => {
                wakes.consents.borrow_mut().extend(request.yes.then(|| (key, Instant::now())));
                // It is ignored by default, so it cannot harm the agent that this process may just have become.
                process.pid.try_into().ok().and_then(Pid::from_raw).map(|pid| kill_process(pid, Signal::URG));
                is_told = true;
            }
            _ if began.elapsed() > BEGINS_WITHIN => {
                let message = format!("{target} is busy with something else; see `zentry pane read {target}`");
                return Err(Error::new(Code::AgentNotReady, message));
            }
            _ => {}
        }
        sleep(POLL_INTERVAL).await;
    }
}

impl Handler for Unpark {
    async fn handle(self, handle: &Handle, _: &Call) -> Result<(), Error> {
        let process = capture::identify(self.pid);
        let is_its = |record: &&Record| record.parked.is_some() && process.is_some() && record.process == process;
        let record = handle.read(|state| state.launches.running().find(is_its).cloned());
        let message = "no agent is parked in this pane any more; see `zentry history`";
        let record = record.ok_or(Error::new(Code::TargetNotFound, message))?;
        let key = record.pane_key();
        // An earlier sidecar may have agreed, and ended before it answered.
        if record.phase() != Some(&Phase::Waking) {
            begin(handle, &record, self.obstacle).await.inspect_err(|error| note_failure(handle, key, error))?;
        }
        if let Some(attending) = Attending::new(handle, key) {
            handle.spawn(async move |handle| {
                follow(handle, key).await.err().iter().for_each(|error| log::warn!("cannot wake an agent: {error}"));
                drop(attending);
            });
        }
        Ok(())
    }
}

async fn begin(handle: &Handle, record: &Record, obstacle: Option<Error>) -> Result<(), Error> {
    let key = record.pane_key();
    let consent = handle.resource::<Wakes>().consents.borrow_mut().remove(&key);
    let is_accepted = consent.is_some_and(|at| at.elapsed() < BEGINS_WITHIN);
    obstacle.filter(|error| !(is_accepted && error.code == Code::BypassUnconfirmed)).map_or(Ok(()), Err)?;
    if let Some(other) = handle.read(|state| other_holder(state, record)) {
        let message = format!("its conversation is open in {other}; go on there, or close that agent first");
        return Err(Error::new(Code::AgentNotReady, message));
    }
    handle.try_dispatch(ParkEvent::WakeBegan(key))?;
    roster_keeper::save_now(handle).await;
    Ok(())
}

/// Another pane whose agent holds the record's conversation, or is about to.
fn other_holder(state: &crate::state::State, record: &Record) -> Option<String> {
    let holds = |other: &&Record| {
        (&other.agent, &other.conversation) == (&record.agent, &record.conversation)
            && other.phase() != Some(&Phase::Resting)
            && other.process.is_none_or(is_alive)
    };
    let recorded: Vec<EntryId> = state.launches.running().filter(holds).map(|it| it.pane_key().into()).collect();
    let shows = |entry: &Entry| entry.pid.is_some() && entry.conversation == record.conversation;
    let mut others = state.view().entries.iter().filter(|entry| entry.id.pane() != Some(record.pane_key()));
    others.find(|entry| shows(entry) || recorded.contains(&entry.id)).map(|entry| entry.target.clone())
}

/// Ends the parking once the agent is ready. One that exits first is parked again.
pub async fn follow(handle: &Handle, key: PaneKey) -> Result<(), Error> {
    let (began, mut ready_since) = (Instant::now(), None);
    while let Some(record) = parked_in(handle, key) {
        if !record.process.is_some_and(is_alive) {
            return fail(handle, &record).await;
        }
        ready_since = is_ready(handle, key).await.then(|| ready_since.unwrap_or_else(Instant::now));
        if ready_since.is_some_and(|since| since.elapsed() >= STEADY) || began.elapsed() > STARTING {
            handle.try_dispatch(ParkEvent::Ended(key))?;
            roster_keeper::save_now(handle).await;
            tokio::task::spawn_blocking(move || record.conversation.as_deref().map(screen::remove));
            break;
        }
        sleep(POLL_INTERVAL * 2).await;
    }
    Ok(())
}

async fn is_ready(handle: &Handle, key: PaneKey) -> bool {
    let Ok(pane) = Pane::with_agent(handle, &EntryId::from(key).to_string(), &Origin::default()) else { return false };
    match pane.entry.state.filter(|_| pane.entry.pid.is_some()) {
        Some(State::Blocked) => true,
        Some(_) if pane.manifest.as_ref().is_some_and(|manifest| manifest.input.is_some()) => {
            let has_begun = pane.entry.is_at_rest()
                || handle.read(|state| state.engine.agent_status(&pane.entry)).is_some_and(|it| it.is_in_turn);
            has_begun && pane.look(handle).await.is_ok_and(|shown| shown.input_box(&pane) != InputBox::Absent)
        }
        state => state.is_some(),
    }
}

async fn fail(handle: &Handle, record: &Record) -> Result<(), Error> {
    let key = record.pane_key();
    sleep(STEADY).await;
    let screen = handle.host(Some(key.server))?.read(key.pane, Content::Screen).await.unwrap_or_default();
    let said = text::last_words(&screen);
    let message = format!("{} ended as it woke ({said}); it stays parked", record.agent);
    note_failure(handle, key, &Error::new(Code::AgentExited, &message));
    log::warn!("{message}");
    park::rest_again(handle, key).await
}
