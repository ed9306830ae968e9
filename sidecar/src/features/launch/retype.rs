//! Types the launch command, and types it again where a shell's start-up file or line editor has swallowed it.

use std::collections::HashSet;
use std::time::Duration;

use zentry_engine::fact::ProcessId;
use zentry_engine::launch::shown;
use zentry_host::{Content, Host};
use zentry_platform::{os, processes};
use zentry_wire::{Entry, PaneKey};

use super::close::becomes_true;
use super::shell;
use crate::runtime::{Handle, own_binary};
use crate::state::State;

const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// A shell that has read the command runs it well within this many looks.
const STILL_LOOKS: usize = 4;
const PROMPT_WITHIN: Duration = Duration::from_secs(5);
const MOST_TRIES: usize = 5;
/// `S` takes a line editor out of vi's command mode, and anywhere else Ctrl u erases it with the rest of the line.
const EMPTY_THE_LINE: &str = "S\x15";

/// No outside text is typed: the pane asks the sidecar what to run. The space keeps it out of most histories.
fn launch_command() -> String {
    format!(" {} agent launch", shown(&[own_binary()]))
}

pub fn type_launch_command(host: &dyn Host, pane: u32) {
    host.run_in_shell(pane, launch_command());
}

/// For a pane whose agent has just ended. Nothing is typed while any program but a shell has its terminal.
pub async fn at_the_prompt(handle: &Handle, key: PaneKey, agent: Option<ProcessId>) {
    let is_at_prompt = || {
        let front = handle.read(|state| state.engine.foreground_process(key)).filter(|pid| shell::is_interactive(*pid));
        front.is_some_and(|pid| shell::waits_for_input(key.server, pid, agent) == Some(true))
    };
    if becomes_true(PROMPT_WITHIN, is_at_prompt).await && handle.read(|state| state.launches.plans.contains_key(&key)) {
        handle.host(Some(key.server)).iter().for_each(|host| type_launch_command(&**host, key.pane));
    }
    until_claimed(handle, key, agent).await;
}

/// `last_agent` is the one that ran in the pane before, if any.
pub async fn until_claimed(handle: &Handle, key: PaneKey, last_agent: Option<ProcessId>) {
    let Ok(host) = handle.host(Some(key.server)) else { return };
    let (mut last_screen, mut still, mut tries) = (None, 0, 0);
    while tries < MOST_TRIES {
        tokio::time::sleep(POLL_INTERVAL).await;
        // The session answers in order, so what it was told to type has been typed by then.
        let screen = host.read(key.pane, Content::Screen).await.ok();
        let Some(shells) = handle.read(|state| shells_of_unclaimed(state, key)) else { return };
        let waits = |pid: &u32| shell::waits_for_input(key.server, *pid, last_agent) == Some(true);
        let is_waiting = !shells.is_empty() && shells.iter().all(waits);
        still = if is_waiting && screen.is_some() && screen == last_screen { still + 1 } else { 0 };
        last_screen = screen;
        if still >= STILL_LOOKS {
            host.run_in_shell(key.pane, format!("{EMPTY_THE_LINE}{}", launch_command()));
            (still, tries) = (0, tries + 1);
        }
    }
}

/// On macOS, in a session that has had no client and so no plugin, the pane's shell is only known to be one of those
/// that no other pane has.
fn shells_of_unclaimed(state: &State, key: PaneKey) -> Option<Vec<u32>> {
    state.launches.plans.get(&key)?;
    let pid_of = |entry: &Entry| entry.pid.or_else(|| state.engine.foreground_process(entry.id.pane()?));
    let entry = state.engine.entry(&key.into())?;
    if let Some(pid) = pid_of(&entry) {
        // The pane of a parked agent is not new, so its first process may be any program.
        return Some(Vec::from_iter(Some(pid).filter(|pid| !entry.parked || shell::is_interactive(*pid))));
    }
    let taken: HashSet<u32> = state.view().entries.iter().filter_map(pid_of).flat_map(os::lineage).collect();
    Some(processes::children_with_terminal(key.server).into_iter().filter(|pid| !taken.contains(pid)).collect())
}
