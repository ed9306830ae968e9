//! Keeps apart the state files of machines that share a home. Processes and panes mean nothing on another machine.
//!
//! Machines are numbered in the order of their first sidecar. The first has `agents.json`, and the second
//! `agents-2.json`. `machines/N.json` says which machine has a number.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use zentry_engine::launch::seat::fingerprint;

use crate::{files, os, paths};

const FORMAT: u32 = 1;
/// A sidecar that is giving way to this one lets go of its lock within this time.
const HANDOVER: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Machine {
    format: u32,
    /// A hash of the system's id. Clones share one, and containers may have none.
    id: Option<u32>,
    host: String,
}

/// This machine's number, with a lock that says that its sidecar runs.
struct Registration {
    number: usize,
    _lock: Option<File>,
}

static OWN: LazyLock<Registration> = LazyLock::new(|| {
    let (folder, machine) = (folder(), Machine::this());
    paths::make_private(&paths::state_dir()).and_then(|()| register(&folder, &machine)).unwrap_or_else(|error| {
        log::warn!("cannot register this machine: {error:#}");
        let known = registered(&folder);
        let own = known.iter().position(|other| other.as_ref().is_some_and(|other| other.id == machine.id));
        Registration { number: own.unwrap_or(known.len()) + 1, _lock: None }
    })
});

/// The name of this machine's state file. Only the sidecar may ask.
pub fn state_file(stem: &str) -> String {
    numbered(stem, OWN.number)
}

/// The names of that file for every machine.
pub fn all_state_files(stem: &str) -> Vec<String> {
    (1..=registered(&folder()).len().max(1)).map(|number| numbered(stem, number)).collect()
}

fn numbered(stem: &str, number: usize) -> String {
    if number == 1 { format!("{stem}.json") } else { format!("{stem}-{number}.json") }
}

fn folder() -> PathBuf {
    paths::state_dir().join("machines")
}

impl Machine {
    fn this() -> Self {
        let id = os::system().machine_id().filter(|id| !id.trim().is_empty()).map(|id| fingerprint(&id));
        Self { format: FORMAT, id, host: sysinfo::System::host_name().unwrap_or_default() }
    }
}

/// By number, from 1. `None` for a file that cannot be read.
fn registered(folder: &Path) -> Vec<Option<Machine>> {
    let read = |number: usize| files::read_if_present(&folder.join(format!("{number}.json"))).ok().flatten();
    (1..).map_while(read).map(|bytes| serde_json::from_slice(&bytes).ok()).collect()
}

fn register(folder: &Path, machine: &Machine) -> Result<Registration> {
    fs::create_dir_all(folder)?;
    // Two machines may come at once. Some network file systems have no locks, and then go without.
    let registering = File::create(folder.join("registering.lock"))?;
    registering.lock().ok();
    let known = registered(folder);
    let lock_of = |number: usize| {
        File::options().read(true).append(true).create(true).open(folder.join(format!("{number}.lock")))
    };
    let numbers = || (1..).zip(&known);
    let same = numbers().find(|(_, other)| other.as_ref() == Some(machine));
    // With the same id and another name, it is this machine renamed, unless a sidecar runs there now.
    let renamed = || {
        let mut alike = numbers().filter(|(_, other)| other.as_ref().is_none_or(|other| other.id == machine.id));
        alike.find(|(number, _)| lock_of(*number).is_ok_and(|lock| is_let_go(&lock)))
    };
    let number = same.or_else(renamed).map_or(known.len() + 1, |(number, _)| number);
    files::write_if_changed(&folder.join(format!("{number}.json")), &serde_json::to_vec(machine)?)?;
    let lock = lock_of(number)?;
    lock.try_lock_shared().ok();
    Ok(Registration { number, _lock: Some(lock) })
}

fn is_let_go(lock: &File) -> bool {
    let deadline = Instant::now() + HANDOVER;
    while matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock)) {
        if Instant::now() >= deadline {
            return false;
        }
        std::thread::sleep(HANDOVER / 20);
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    fn start(folder: &Path, id: Option<u32>, host: &str) -> Registration {
        register(folder, &Machine { format: FORMAT, id, host: host.into() }).unwrap()
    }

    #[test]
    fn a_machine_keeps_its_number_under_a_new_name_and_never_takes_anothers() {
        let folder = tempfile::tempdir().unwrap();
        let starts = [(1, "laptop"), (2, "laptop"), (1, "dhcp-17"), (3, "server"), (2, "desk"), (1, "laptop")];
        assert_eq!(starts.map(|(id, host)| start(folder.path(), Some(id), host).number), [1, 2, 1, 3, 2, 1]);
    }

    #[test]
    fn machines_with_one_id_that_have_run_together_stay_apart() {
        let folder = tempfile::tempdir().unwrap();
        let first = start(folder.path(), None, "node-a");
        assert_eq!((first.number, start(folder.path(), None, "node-b").number), (1, 2));
        drop(first);
        assert_eq!(["node-b", "node-a"].map(|host| start(folder.path(), None, host).number), [2, 1]);
    }
}
