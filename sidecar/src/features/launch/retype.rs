//! Types the launch command, and types it again where a shell's start-up file has swallowed it.

use std::collections::HashSet;
use std::time::Duration;

use rustix::fs::{Mode, OFlags};
use zentry_engine::launch::shown;
use zentry_host::{Content, Host};
use zentry_platform::{os, processes};
use zentry_wire::PaneKey;

use crate::runtime::{Handle, own_binary};
use crate::state::State;

const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// A shell that has read the command runs it well within this many looks.
const STILL_LOOKS: usize = 4;
const MOST_TRIES: usize = 5;

/// No outside text is typed: the pane asks the sidecar what to run. The space keeps it out of most histories.
pub fn type_launch_command(host: &dyn Host, pane: u32) {
    host.run_in_shell(pane, format!(" {} agent launch", shown(&[own_binary()])));
}

pub async fn until_claimed(handle: &Handle, key: PaneKey) {
    let Ok(host) = handle.host(Some(key.server)) else { return };
    let (mut last_screen, mut still, mut tries) = (None, 0, 0);
    while tries < MOST_TRIES {
        tokio::time::sleep(POLL_INTERVAL).await;
        // The session answers in order, so what it was told to type has been typed by then.
        let screen = host.read(key.pane, Content::Screen).await.ok();
        let Some(shells) = handle.read(|state| shells_of_unclaimed(state, key)) else { return };
        let is_waiting = !shells.is_empty() && shells.iter().all(|pid| waits_for_input(key.server, *pid) == Some(true));
        still = if is_waiting && screen.is_some() && screen == last_screen { still + 1 } else { 0 };
        last_screen = screen;
        if still >= STILL_LOOKS {
            type_launch_command(&*host, key.pane);
            (still, tries) = (0, tries + 1);
        }
    }
}

/// On macOS, in a session that has had no client and so no plugin, the pane's shell is only known to be one of those
/// that no other pane has.
fn shells_of_unclaimed(state: &State, key: PaneKey) -> Option<Vec<u32>> {
    state.launches.plans.get(&key)?;
    if let Some(pid) = state.engine.entry(&key.into())?.pid {
        return Some(vec![pid]);
    }
    let taken: HashSet<u32> = state.view().entries.iter().filter_map(|entry| entry.pid).flat_map(os::lineage).collect();
    Some(processes::children_with_terminal(key.server).into_iter().filter(|pid| !taken.contains(pid)).collect())
}

/// Whether this is the pane's shell, with the terminal to itself and nothing left to read.
fn waits_for_input(server: u32, pid: u32) -> Option<bool> {
    let shell = os::stat(pid).filter(|shell| shell.parent == server && shell.foreground == Some(shell.group))?;
    let is_busy = os::system().children(pid).into_iter().filter_map(os::stat).any(|child| child.group == shell.group);
    let flags = OFlags::RDONLY | OFlags::NOCTTY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let terminal = rustix::fs::open(os::system().terminal(pid)?, flags, Mode::empty()).ok()?;
    Some(!is_busy && rustix::io::ioctl_fionread(terminal).ok()? == 0)
}
