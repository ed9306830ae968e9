//! Finds Zellij's sessions, and gives each a task of its own.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::task::{spawn_blocking, spawn_local};
use zentry_engine::fact::ProcessId;
use zentry_engine::text;
use zentry_host::{HostContext, HostEvent};
use zentry_platform::changes::Changes;
use zentry_platform::os;
use zentry_platform::processes::is_alive;
use zentry_wire::Millis;

use crate::session::{self, Age, Unread};
use crate::sessions::{self, Socket};
use crate::{processes, saved};

const ESCAPE_INTERVAL: Duration = Duration::from_secs(5);

/// A socket's inode and time, which outlast a rename of its session.
type SocketId = (u64, Millis);
/// The running sessions' names, by server.
type Names = Rc<RefCell<BTreeMap<u32, String>>>;

/// Serves every session of this user, and never returns. It needs a runtime that allows `spawn_local`.
pub async fn run(mut context: HostContext) {
    spawn_local(escape_saved_layouts(track_names(&mut context)));
    let (mut changes, mut others) = (Changes::new(), OtherVersions::default());
    let mut first_search = Some(Unread::already_counted(&context));
    let mut known: HashMap<SocketId, watch::Sender<Socket>> = HashMap::new();
    loop {
        let folders = sessions::folders();
        changes.watch(folders.iter().cloned().chain([sessions::registry()]).collect());
        let mut old = std::mem::take(&mut known);
        for socket in folders.iter().flat_map(|folder| sessions::sockets_in(folder)) {
            let id = (socket.inode, socket.created);
            let task = old.remove(&id).unwrap_or_else(|| {
                let (sender, receiver) = watch::channel(socket.clone());
                let age = if first_search.is_some() { Age::OlderThanSidecar } else { Age::New };
                spawn_local(session::run(receiver, context.clone(), Unread::count(&context), age));
                sender
            });
            task.send_replace(socket);
            known.insert(id, task);
        }
        others.look(&context, &folders).await;
        first_search.take();
        let must_poll = known.is_empty() || !changes.is_watching();
        changes
            .wait(if must_poll { Duration::from_millis(250) } else { changes.interval(Duration::from_secs(2)) })
            .await;
    }
}

fn track_names(context: &mut HostContext) -> Names {
    let names = Names::default();
    let (tracked, emit) = (names.clone(), context.emit.clone());
    context.emit = Rc::new(move |event| {
        match &event {
            HostEvent::Described { health, .. } => drop(tracked.borrow_mut().insert(health.pid, health.name.clone())),
            HostEvent::Ended { server } => drop(tracked.borrow_mut().remove(server)),
            _ => {}
        }
        emit(event);
    });
    names
}

/// Keeps the saved layouts of running sessions readable, so that a client can attach or switch to them.
/// Zellij writes its own version back every second, so the sessions that need escaping are watched.
async fn escape_saved_layouts(names: Names) {
    let (mut changes, mut escaped) = (None, BTreeSet::<String>::new());
    loop {
        let running: BTreeSet<String> = names.borrow().values().cloned().collect();
        // One that has just ended may have been written once more.
        escaped.extend(running.iter().cloned());
        let escape = move || {
            escaped.retain(|name| {
                matches!(saved::escape_paths(name), Ok(saved::Paths::Escaped)) && running.contains(name)
            });
            escaped
        };
        escaped = spawn_blocking(escape).await.unwrap_or_default();
        if escaped.is_empty() {
            changes = None;
            tokio::time::sleep(ESCAPE_INTERVAL).await;
        } else {
            let changes = changes.get_or_insert_with(Changes::new);
            changes.watch(escaped.iter().map(|name| sessions::info_dir(name)).collect());
            changes.wait(ESCAPE_INTERVAL).await;
        }
    }
}

/// Sessions of a Zellij that speaks another protocol. The user is told, since their agents are not shown.
#[derive(Default)]
struct OtherVersions {
    /// `None` for a socket that a killed server left behind.
    servers: HashMap<SocketId, Option<ProcessId>>,
    warnings: Vec<String>,
}

impl OtherVersions {
    async fn look(&mut self, context: &HostContext, folders: &BTreeSet<PathBuf>) {
        let (mut old, mut warnings) = (std::mem::take(&mut self.servers), Vec::new());
        for socket in folders.iter().flat_map(|folder| sessions::of_other_versions(folder)) {
            let (id, path) = ((socket.inode, socket.created), socket.path.clone());
            let server = match old.remove(&id) {
                Some(known) => known,
                None => spawn_blocking(move || server_on(path)).await.unwrap_or_default(),
            };
            warnings.extend(server.is_some_and(is_alive).then(|| warning(&socket)));
            self.servers.insert(id, server);
        }
        if warnings != self.warnings {
            self.warnings.clone_from(&warnings);
            (context.emit)(HostEvent::Warnings(warnings));
        }
    }
}

/// By the process table: connecting to an unknown protocol could disturb the session.
fn server_on(socket: PathBuf) -> Option<ProcessId> {
    let serves =
        |pid: &u32| processes::server_socket(*pid).is_some_and(|it| it.canonicalize().is_ok_and(|it| it == socket));
    let pid = processes::all().into_iter().find(serves)?;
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
