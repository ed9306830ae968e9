//! Records an agent as parked, ends its processes, and leaves a process in its pane that can become it again.

use std::time::Duration;

use tokio::time::{sleep, timeout};
use zentry_engine::fact::ProcessId;
use zentry_engine::launch::ObservedLaunch;
use zentry_engine::manifest::Manifest;
use zentry_engine::parking::LastSeen;
use zentry_host::{Content, Placement};
use zentry_platform::os;
use zentry_platform::processes::is_alive;
use zentry_wire::parking::Park;
use zentry_wire::request::Origin;
use zentry_wire::{Code, Entry, EntryId, Error, PaneKey};

use super::refusal::{self, refused};
use super::{Attending, parked_in};
use crate::features::launch::close::{EXITS_WITHIN, becomes_true, current_record, end, first_process};
use crate::features::launch::{census, pending, retype, roster_keeper, shell};
use crate::resume::plan::{self, Plan};
use crate::resume::roster::{Parked, Phase, Record};
use crate::resume::{capture, screen};
use crate::runtime::subject::Pane;
use crate::runtime::{Call, Handle, Handler, blocking, failed, footprint, hold};
use crate::state::launches::ParkEvent;

/// A hook or a status line is over within this time.
const BRIEF_COMMAND: Duration = Duration::from_secs(1);
const CLAIMED_WITHIN: Duration = Duration::from_secs(15);

/// What has been read of a running agent.
struct Launch {
    /// With the flags and variables that are kept off the disk.
    plan: Plan,
    processes: Vec<ProcessId>,
    /// Its pane goes back to a shell's prompt when it ends.
    has_shell: bool,
}

impl Handler for Park {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Entry, Error> {
        let pane = Pane::with_agent(handle, &self.target, &call.origin())?;
        if call.found.pane().as_ref() == Some(&pane.entry.id) {
            return Err(refused(&pane.entry, "an agent cannot park itself; name another"));
        }
        let key = pane.entry.id.pane().ok_or_else(|| refused(&pane.entry, "it has no pane"))?;
        let key = match parked_in(handle, key).as_ref().and_then(Record::phase) {
            Some(Phase::Waking) => return Err(refused(&pane.entry, "it is waking; wait for that")),
            Some(_) => key,
            None => {
                // Checked before the hold too, so that a refusal never costs the person a keystroke.
                refusal::check(handle, &pane).await?;
                hold::while_held(handle, call, &pane, async |_| park(handle, &pane, key).await).await?
            }
        };
        let id = EntryId::from(key);
        let rests = handle.until(|state| {
            let is_settled = |record: &Record| !record.is_stopping() && record.process.is_some();
            state.launches.parked_in(key).is_none_or(is_settled)
                && state.view().pane(&id).is_none_or(|it| it.pid.is_none() || !it.parked)
        });
        timeout(CLAIMED_WITHIN, rests).await.ok();
        let mut entry = handle.read(|state| state.find(&id.to_string(), &Origin::default()))?;
        footprint::measure(handle, [&mut entry]).await;
        if entry.parked { Ok(entry) } else { Err(refused(&entry, "it went on running; try again")) }
    }
}

/// Returns the pane that it is parked in.
async fn park(handle: &Handle, pane: &Pane, key: PaneKey) -> Result<PaneKey, Error> {
    let Some(_attending) = Attending::new(handle, key) else {
        return Err(refused(&pane.entry, "it is being parked or woken already; wait for that"));
    };
    let no_way = || refused(&pane.entry, "there is no way to resume it; add [launch] to its manifest");
    let record = current_record(handle, pane).await.ok_or_else(no_way)?;
    let Launch { plan, processes, has_shell } = read_launch(handle, pane, &record).await?;
    let (conversation, dump) = (record.conversation.clone(), pane.host.read(pane.number, Content::Styled).await?);
    let kept = conversation.clone().unwrap_or_default();
    blocking(move || screen::write(&kept, &dump).map_err(failed)).await?;
    let unreadable = |error: Error| refused(&pane.entry, format!("{}; close it instead", error.message));
    pending::read_transcript(handle, pane, &record).await.map_err(unreadable)?;
    let entry = refusal::check(handle, pane).await?;
    census::take(handle);
    let last_seen = LastSeen::of(&entry, &handle.read(|state| state.engine.work(&entry)).unwrap_or_default());
    let parked = Parked { phase: Phase::Stopping { processes: processes.clone() }, last_seen };
    handle.try_dispatch(ParkEvent::Began(record.key(), parked.into()))?;
    let stop = async {
        roster_keeper::save_or_fail(handle).await.map_err(|error| refused(&entry, error))?;
        // The disk may have been slow.
        if refusal::check(handle, pane).await?.conversation != conversation {
            return Err(refused(&entry, "it has just changed its conversation; try again"));
        }
        if has_shell { Ok(key) } else { replace_pane(handle, key).await }
    };
    let cancel = async |key, error| {
        handle.try_dispatch(ParkEvent::Ended(key)).ok();
        roster_keeper::save_now(handle).await;
        Err(error)
    };
    let key = match stop.await {
        Ok(key) => key,
        Err(error) => return cancel(key, error).await,
    };
    match end(&processes).await {
        Ok(()) => rest(handle, key, plan).await.map(|()| key),
        Err(error) => cancel(key, error).await,
    }
}

async fn read_launch(handle: &Handle, pane: &Pane, record: &Record) -> Result<Launch, Error> {
    let seen = handle.read(|state| state.engine.observed_launch(record.pane_key()).cloned()).unwrap_or_default();
    let read = async || {
        let (manifest, entry) = (pane.manifest.clone().unwrap_or_default(), Entry::clone(&pane.entry));
        let (record, seen) = (record.clone(), seen.clone());
        blocking(move || launch_of(&manifest, &entry, record, &seen).map_err(|why| refused(&entry, why))).await
    };
    match read().await {
        Err(_) => sleep(BRIEF_COMMAND).await,
        launch => return launch,
    }
    read().await
}

/// Fails with the reason why it could not come back as it is.
fn launch_of(manifest: &Manifest, entry: &Entry, record: Record, seen: &ObservedLaunch) -> Result<Launch, String> {
    let exited = || "it has just exited".to_owned();
    let (worker, outermost) = entry.pid.zip(record.process).ok_or_else(exited)?;
    let id = record.conversation.ok_or("its conversation is not exactly known; prompt it first")?;
    if record.outlives_session {
        return Err("it runs inside another program, such as tmux; start it in the pane itself".into());
    }
    let processes = refusal::processes_to_end(manifest, outermost.pid, worker)?;
    let (recipe, environment) = capture::running(manifest, worker, seen, Some(record.recipe)).ok_or_else(exited)?;
    if !manifest.store.as_ref().map_or(record.prompted, |_| plan::locate(manifest, &recipe, &id).is_some()) {
        return Err("nothing has been said in its conversation; close it instead".into());
    }
    let woken = Plan::resume(manifest, recipe.clone(), &id).and_then(|plan| plan.check().map(|()| plan));
    if let Some(note) = woken.map_err(|error| error.message)?.recipe.notes.first() {
        return Err(format!("it could not wake as it is, since {note}; close it instead"));
    }
    let leader = os::stat(outermost.pid).ok_or_else(exited)?.group;
    let has_shell = os::stat(leader).is_some_and(|leader| shell::is_interactive(leader.parent));
    if !has_shell && first_process(outermost, &entry.id) != Some(leader) {
        return Err("another program has started it, and would go on without it; start it from a shell".into());
    }
    Ok(Launch { plan: Plan { environment, ..Plan::parked(&manifest.agent, recipe, &id) }, processes, has_shell })
}

/// For a pane that would close with its agent, or offer to run its command anew.
async fn replace_pane(handle: &Handle, from: PaneKey) -> Result<PaneKey, Error> {
    let Record { seat, recipe, .. } = parked_in(handle, from).ok_or_else(closed)?;
    let placement = Placement::Instead { pane: from.pane, tab: seat.tab_name };
    let to = handle.host(Some(from.server))?.open_shell(placement, recipe.cwd).await?;
    handle.try_dispatch(ParkEvent::Moved { from, to })?;
    roster_keeper::save_now(handle).await;
    Ok(PaneKey { pane: to, ..from })
}

fn closed() -> Error {
    Error::new(Code::AgentExited, "the agent was closed meanwhile; see `zentry agent reopen`")
}

async fn rest(handle: &Handle, key: PaneKey, plan: Plan) -> Result<(), Error> {
    let agent = parked_in(handle, key).and_then(|record| record.process);
    handle.try_dispatch(ParkEvent::Stopped(key, plan.into()))?;
    roster_keeper::save_now(handle).await;
    handle.spawn(async move |handle| retype::at_the_prompt(handle, key, agent).await);
    Ok(())
}

/// For an agent whose processes have ended, and of which only the record is left.
pub async fn rest_again(handle: &Handle, key: PaneKey) -> Result<(), Error> {
    let plan = parked_in(handle, key).as_ref().and_then(Record::parked_plan).ok_or_else(closed)?;
    let key = if handle.read(|state| state.engine.is_open(key)) { key } else { replace_pane(handle, key).await? };
    rest(handle, key, plan).await
}

/// An earlier sidecar may or may not have asked the agent to end. If it goes on running, it may be in use by now.
pub async fn finish_or_cancel(handle: &Handle, record: &Record) -> Result<(), Error> {
    let Some(Phase::Stopping { processes }) = record.phase() else { return Ok(()) };
    if !becomes_true(EXITS_WITHIN, || !record.process.is_some_and(is_alive)).await {
        return handle.try_dispatch(ParkEvent::Ended(record.pane_key()));
    }
    end(processes).await?;
    rest_again(handle, record.pane_key()).await
}
