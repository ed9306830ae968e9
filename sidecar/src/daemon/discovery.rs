//! Finds Zellij's sessions, and gives each a task of its own.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::time::Duration;

use tokio::sync::watch;
use zentry_engine::fact::ProcessId;
use zentry_engine::text;
use zentry_platform::changes::Changes;
use zentry_platform::{os, processes};
use zentry_wire::Millis;
use zentry_zellij::sessions::{self, Socket};

use super::core::Handle;
use super::session;

/// Counts one piece of work that others wait for, until it is dropped.
pub struct Pending(watch::Sender<usize>);

impl Pending {
    pub fn new(count: &watch::Sender<usize>) -> Self {
        count.send_modify(|count| *count += 1);
        Self(count.clone())
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        self.0.send_modify(|count| *count -= 1);
    }
}

pub async fn run(handle: Handle) {
    let (mut changes, mut others) = (Changes::new(), OtherVersions::default());
    let mut searching = Some(Pending(handle.unread_sessions.clone()));
    let mut known: HashMap<(u64, Millis), watch::Sender<Socket>> = HashMap::new();
    loop {
        let folders = sessions::folders();
        changes.watch(folders.iter().cloned().chain([sessions::registry()]).collect());
        let mut old = std::mem::take(&mut known);
        for socket in folders.iter().flat_map(|folder| sessions::sockets_in(folder)) {
            let key = (socket.inode, socket.created);
            let task = old.remove(&key).unwrap_or_else(|| {
                let (sender, receiver) = watch::channel(socket.clone());
                let unread = Pending::new(&handle.unread_sessions);
                tokio::spawn(session::run(receiver, handle.clone(), unread, searching.is_none()));
                sender
            });
            task.send_replace(socket);
            known.insert(key, task);
        }
        others.look(&handle, &folders).await;
        searching.take();
        let is_timed = known.is_empty() || !changes.is_watching();
        changes.wait(Duration::from_millis(if is_timed { 250 } else { 2000 })).await;
    }
}

/// Sessions of a Zellij that speaks another protocol. The user is told, since their agents are not shown.
#[derive(Default)]
struct OtherVersions {
    /// By the socket's inode and time. `None` for one that a killed server left behind.
    servers: HashMap<(u64, Millis), Option<ProcessId>>,
    warnings: Vec<String>,
}

impl OtherVersions {
    async fn look(&mut self, handle: &Handle, folders: &BTreeSet<PathBuf>) {
        let (mut old, mut warnings) = (std::mem::take(&mut self.servers), Vec::new());
        for socket in folders.iter().flat_map(|folder| sessions::of_other_versions(folder)) {
            let (key, path) = ((socket.inode, socket.created), socket.path.clone());
            let server = match old.remove(&key) {
                Some(known) => known,
                None => tokio::task::spawn_blocking(move || server_on(path)).await.unwrap_or_default(),
            };
            warnings.extend(server.is_some_and(processes::is_alive).then(|| warning(&socket)));
            self.servers.insert(key, server);
        }
        if warnings != self.warnings {
            self.warnings.clone_from(&warnings);
            handle.post(|core| core.set_warnings("other versions of Zellij", warnings));
        }
    }
}

/// By the process table: connecting to an unknown protocol could upset the session.
fn server_on(socket: PathBuf) -> Option<ProcessId> {
    let serves = |pid: &u32| {
        processes::zellij_server_socket(*pid).is_some_and(|it| it.canonicalize().is_ok_and(|it| it == socket))
    };
    let pid = processes::zellij_processes().into_iter().find(serves)?;
    Some(ProcessId { pid, start: os::stat(pid)?.start })
}

fn warning(socket: &Socket) -> String {
    let folder = socket.path.parent().and_then(|folder| folder.file_name()).unwrap_or_default().to_string_lossy();
    // Up to 0.43 the folder is named after the version, and since then after the protocol.
    let (version, remedy) = match folder.starts_with(char::is_numeric) {
        true => (format!("Zellij {folder}"), "end it and start it with Zellij 0.45 or later"),
        false => ("a newer Zellij".into(), "upgrade Zentry"),
    };
    text::path(&format!("the session {} runs {version}, so its agents are not shown; {remedy}", socket.name))
}
