//! Types the launch command again where a shell's start-up file has swallowed it.

use std::collections::HashSet;
use std::time::Duration;

use rustix::fs::{Mode, OFlags};
use zentry_engine::fact::PaneKey;
use zentry_platform::os;
use zentry_wire::request::Origin;

use crate::daemon::core::{Core, Handle};
use crate::daemon::session::{Command, Link};

const LOOK: Duration = Duration::from_millis(500);
/// A shell that has read the command runs it well within this many looks.
const STILL_LOOKS: usize = 4;
const MOST_TRIES: usize = 5;

pub async fn until_claimed(handle: Handle, link: Link, key: PaneKey) {
    let (mut last_screen, mut still, mut tries) = (None, 0, 0);
    while tries < MOST_TRIES {
        tokio::time::sleep(LOOK).await;
        // The session answers in order, so what it was told to type has been typed by then.
        let screen = link.ask(|reply| Command::Screen { pane: key.pane, reply }).await.ok();
        let unclaimed = move |core: &mut Core| {
            core.launches.plans.get(&key)?;
            let entry = core.engine.resolve(&zentry_wire::EntryId::from(key).to_string(), &Origin::default()).ok()?;
            Some((entry.pid, core.engine.entries().iter().filter_map(|entry| entry.pid).collect::<Vec<u32>>()))
        };
        let Some((pid, known)) = handle.call(unclaimed).await else { return };
        let shells = pid.map_or_else(|| unknown_shells(key.server, &known), |pid| vec![pid]);
        let is_waiting = !shells.is_empty() && shells.iter().all(|pid| waits_for_input(key.server, *pid) == Some(true));
        still = if is_waiting && screen.is_some() && screen == last_screen { still + 1 } else { 0 };
        last_screen = screen;
        if still >= STILL_LOOKS {
            link.tell(Command::Launch { pane: key.pane });
            (still, tries) = (0, tries + 1);
        }
    }
}

/// The first processes that no pane is known to have. On macOS, in a session that has had no client and so no plugin,
/// the pane's shell is only known to be one of them.
fn unknown_shells(server: u32, known: &[u32]) -> Vec<u32> {
    let taken: HashSet<u32> = known.iter().flat_map(|pid| os::lineage(*pid)).collect();
    let has_terminal = |pid: &u32| os::stat(*pid).is_some_and(|stat| stat.foreground.is_some());
    os::system().children(server).into_iter().filter(|pid| !taken.contains(pid)).filter(has_terminal).collect()
}

/// Whether this is the pane's shell, with the terminal to itself and nothing left to read.
fn waits_for_input(server: u32, pid: u32) -> Option<bool> {
    let shell = os::stat(pid).filter(|shell| shell.parent == server && shell.foreground == Some(shell.group))?;
    let is_busy = os::system().children(pid).into_iter().filter_map(os::stat).any(|child| child.group == shell.group);
    let flags = OFlags::RDONLY | OFlags::NOCTTY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let terminal = rustix::fs::open(os::terminal(pid)?, flags, Mode::empty()).ok()?;
    Some(!is_busy && rustix::io::ioctl_fionread(terminal).ok()? == 0)
}
