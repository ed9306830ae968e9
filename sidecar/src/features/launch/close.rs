//! Ends an agent, closes its pane if nothing else is lost by that, and keeps what it takes to reopen it.

use std::path::Path;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use tokio::time::{Instant, sleep, timeout};
use zentry_engine::fact::ProcessId;
use zentry_engine::input::InputBox;
use zentry_host::SeatedPane;
use zentry_platform::background::Background;
use zentry_platform::processes::is_alive;
use zentry_platform::{os, terminal};
use zentry_wire::launch::LaunchMode;
use zentry_wire::stop::{Close, Closed, Interrupt};
use zentry_wire::{Action, Code, Entry, EntryId, Error, State};

use super::candidates::{Candidate, consider_all};
use super::reopen::LastClosed;
use super::{census, pending, roster_keeper, shell};
use crate::resume::capture;
use crate::resume::roster::Record;
use crate::resume::screen::PLAIN_TERMINAL;
use crate::runtime::subject::{Pane, Subject};
use crate::runtime::{Call, Handle, Handler, Route, failed, hold};
use crate::state::Event;
use crate::state::launches::LaunchEvent;

const POLL_INTERVAL: Duration = Duration::from_millis(50);
pub const EXITS_WITHIN: Duration = Duration::from_secs(8);
/// A shell runs short commands to draw its prompt.
const PROMPT_DRAWN: Duration = Duration::from_secs(2);
const LISTED_WITHIN: Duration = Duration::from_secs(5);

impl Handler for Close {
    async fn handle(self, handle: &Handle, call: &Call) -> Result<Closed, Error> {
        let host = handle.read(|state| state.remotes.route(&self.target).map(|(mirror, _)| mirror.host.clone()));
        let closed = match host {
            Some(_) => handle.forward(call, self).await?,
            None => close(handle, call, self).await?,
        };
        handle.resource::<LastClosed>().host.replace(host);
        Ok(closed)
    }

    /// The machine is noted here, so that `reopen` goes there too.
    fn route_remote(&self, _: &Handle, _: &Call) -> Result<Route, Error> {
        Ok(Route::Here)
    }
}

/// While it lasts, the agent's end raises no alert.
struct Closing<'a>(&'a Handle, EntryId);

impl Drop for Closing<'_> {
    fn drop(&mut self) {
        self.0.dispatch(LaunchEvent::ClosingEnded(self.1.clone()));
    }
}

async fn close(handle: &Handle, call: &Call, Close { target, yes }: Close) -> Result<Closed, Error> {
    let pane = Pane::with_agent(handle, &target, &call.origin())?;
    let Entry { id, target, agent, .. } = Entry::clone(&pane.entry);
    if call.found.pane().as_ref() == Some(&id) {
        return Err(Error::new(Code::OwnPane, "an agent cannot close itself; name another"));
    }
    let process = handle.read(|state| state.agent_root(&pane.entry)).unwrap_or_default();
    if pane.entry.pid.is_none() && !pane.entry.parked && is_alive(process) {
        let message = format!("the agent's process is out of sight, as behind ssh; quit it in {target}");
        return Err(Error::new(Code::AgentNotReady, message));
    }
    let record = current_record(handle, &pane).await;
    if let Some(record) = record.as_ref().filter(|_| !yes) {
        // One that has had no prompt has no transcript yet.
        pending::read_transcript(handle, &pane, record).await.ok();
    }
    let obstacle = obstacle_to_reopening(handle, record).await;
    let losses = [losses(handle, &pane).await?, obstacle.iter().cloned().collect()].concat();
    if !yes && !losses.is_empty() {
        return Err(Error::new(Code::ConfirmationNeeded, format!("{}; pass --yes to close it", losses.join("; "))));
    }
    hold::claim(handle, call, &Subject::Pane(pane.clone()))?;
    handle.try_dispatch(LaunchEvent::ClosingBegan(id.clone()))?;
    let _closing = Closing(handle, id.clone());
    // A turn that runs in a daemon would go on without its agent.
    if !pane.entry.is_at_rest() {
        handle.call(call, Interrupt { target: id.to_string() }).await.ok();
    }
    let record = current_record(handle, &pane).await;
    let (shell, terminal) = (first_process(process, &id), os::system().terminal(process.pid));
    let helpers = shell.map(|pid| shell::helpers(pid, process)).unwrap_or_default();
    end(&[process].into_iter().chain(pane.entry.pid.and_then(capture::identify)).collect::<Vec<_>>()).await?;
    if let Some(path) = terminal {
        reset_terminal(&path, shell).await;
    }
    if let Some(record) = record {
        handle.dispatch(LaunchEvent::Closed(record.into()));
        roster_keeper::save_now(handle).await;
    }
    let kept = reason_to_keep(&pane, shell, &helpers).await?;
    if kept.is_none() {
        pane.host.close_pane(pane.number);
    }
    let has_gone = |entry: &Entry| kept.is_some() && entry.agent.as_ref().and(entry.pid).is_none();
    timeout(LISTED_WITHIN, handle.views().wait_for(|view| view.pane(&id).is_none_or(has_gone))).await.ok();
    let pane_closed = handle.try_dispatch(Event::Acted { id, action: Action::MarkRead }).is_err();
    let can_reopen = obstacle.is_none();
    let notes = kept.map(|why| format!("its pane stays, since {why}")).into_iter().chain(obstacle).collect();
    Ok(Closed { target, agent: agent.unwrap_or_default(), pane_closed, can_reopen, notes })
}

/// With what the agent has done in the last moment, and with the tab that it is in now.
pub async fn current_record(handle: &Handle, pane: &Pane) -> Option<Record> {
    census::add_new_agents(handle, &mut Background::default()).await;
    census::take(handle);
    let mut record = handle.read(|state| state.launches.record_of(&pane.entry).cloned())?;
    record.seat.tab_name.clone_from(&pane.entry.location()?.tab_name);
    Some(record)
}

async fn obstacle_to_reopening(handle: &Handle, record: Option<Record>) -> Option<String> {
    let why = match consider_all(handle.catalog(), record.into_iter().collect()).await.pop() {
        None => "there is no way to resume it".into(),
        Some(Candidate { record, report, .. }) => match report.error {
            Some(error) => error.split("; ").next().unwrap_or_default().into(),
            None if report.way != LaunchMode::Resume && record.prompted => "its conversation is not known".into(),
            None => report.notes.into_iter().next()?,
        },
    };
    Some(format!("it cannot be reopened as it is: {why}"))
}

async fn losses(handle: &Handle, pane: &Pane) -> Result<Vec<String>, Error> {
    let shown = pane.look(handle).await?;
    let Entry { target, state, queued, activity, .. } = &shown.entry;
    let input_box = shown.input_box(pane);
    let has_box = pane.manifest.as_ref().is_some_and(|manifest| manifest.input.is_some());
    let is_covered = has_box && input_box == InputBox::Absent && shown.entry.is_at_rest() && shown.entry.pid.is_some();
    let all = [
        (*state == Some(State::Blocked), "waits at a dialog"),
        (*state != Some(State::Blocked) && !shown.entry.is_at_rest(), "is in the middle of a turn"),
        (matches!(input_box, InputBox::Draft(_)), "has a draft in its input box"),
        (is_covered, "shows no input box, so it may have a draft"),
        (pane.check_not_scrolled().await.is_err(), "is scrolled back, and may be at work"),
        (*queued > 0, "has queued prompts"),
        (activity.background_shells.is_some_and(|count| count > 0), "has commands running in the background"),
        (pending::has_subagent(&shown.entry), "has a subagent at work"),
        (pending::has_timer(handle, &shown.entry), "has a timer that would not fire"),
    ];
    let found: Vec<&str> = all.into_iter().filter(|(holds, _)| *holds).map(|(_, words)| words).collect();
    let label = shown.entry.name.as_ref().unwrap_or(target);
    Ok((!found.is_empty()).then(|| format!("{label} {}", found.join(" and "))).into_iter().collect())
}

/// The pane's own process, which is usually a shell.
pub fn first_process(agent: ProcessId, id: &EntryId) -> Option<u32> {
    os::lineage(agent.pid).find(|pid| os::stat(*pid).map(|stat| stat.parent) == id.server())
}

/// Asks them to end, and kills those that do not.
pub async fn end(processes: &[ProcessId]) -> Result<(), Error> {
    let mut running: Vec<ProcessId> = processes.into();
    running.dedup();
    // A suspended agent takes its signal only once it is continued.
    for signals in [&[Signal::TERM, Signal::CONT][..], &[Signal::KILL]] {
        running.retain(|process| is_alive(*process));
        for pid in running.iter().filter_map(|process| Pid::from_raw(process.pid.try_into().ok()?)) {
            signals.iter().try_for_each(|signal| kill_process(pid, *signal)).ok();
        }
        if becomes_true(EXITS_WITHIN, || !running.iter().copied().any(is_alive)).await {
            return Ok(());
        }
    }
    Err(failed("the agent does not end; it may belong to another user"))
}

pub async fn becomes_true(within: Duration, is_true: impl Fn() -> bool) -> bool {
    let deadline = Instant::now() + within;
    while !is_true() && Instant::now() < deadline {
        sleep(POLL_INTERVAL).await;
    }
    is_true()
}

async fn reason_to_keep(pane: &Pane, shell: Option<u32>, helpers: &[u32]) -> Result<Option<&'static str>, Error> {
    if !becomes_true(PROMPT_DRAWN, || shell.is_none_or(|pid| shell::runs_only(pid, helpers))).await {
        return Ok(Some("something else runs there"));
    }
    Ok(lost_with(pane.number, &pane.host.seats().await?))
}

/// Zellij closes a tab with its last tiled terminal, and ends a session with its last tab.
fn lost_with(pane: u32, all: &[SeatedPane]) -> Option<&'static str> {
    let own = all.iter().find(|seated| seated.pane == pane)?;
    let neighbours: Vec<_> = all.iter().filter(|other| other.pane != pane && other.seat.tab == own.seat.tab).collect();
    match all.len() {
        1 => Some("it is the session's last"),
        _ if own.is_floating || neighbours.is_empty() => None,
        _ => neighbours.iter().all(|other| other.is_floating).then_some("its tab's floating panes would close with it"),
    }
}

async fn reset_terminal(path: &Path, shell: Option<u32>) {
    terminal::write(path, PLAIN_TERMINAL.as_bytes()).await.ok();
    // Its prompt may have gone with the alternate screen.
    shell.and_then(|pid| Pid::from_raw(pid.try_into().ok()?)).map(|shell| kill_process(shell, Signal::WINCH));
}

#[cfg(test)]
mod tests {
    use zentry_engine::launch::seat::Seat;

    use super::*;

    #[test]
    fn a_pane_stays_if_zellij_would_close_others_with_it() {
        let stays = |panes: &[(u32, bool)]| {
            let seated = |(pane, &(tab, is_floating)): (u32, &(u32, bool))| SeatedPane {
                pane,
                seat: Seat { tab, ..Seat::default() },
                is_floating,
                held_command: None,
            };
            lost_with(0, &(0..).zip(panes).map(seated).collect::<Vec<_>>()).is_some()
        };
        assert!(stays(&[(1, false)]) && stays(&[(1, false), (1, true), (2, false)]));
        assert!(!stays(&[(1, false), (2, false)]) && !stays(&[(1, false), (1, true), (1, false)]));
        assert!(!stays(&[(1, true), (1, false)]));
    }
}
