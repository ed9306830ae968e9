//! Finds where a process runs from the process table, ignoring what it says of itself. This blocks.

use std::collections::HashMap;

use zentry_engine::fact::{PaneKey, ProcessId};
use zentry_engine::identity::is_shell;
use zentry_engine::manifest::{Catalog, Manifest};
use zentry_engine::text;
use zentry_platform::{os, processes};
use zentry_stores::Store;
use zentry_wire::caller::Terminal;
use zentry_wire::{Entry, EntryId, UNKNOWN};
use zentry_zellij::variables::PaneVariables;

use super::tmux;
use crate::resume::{capture, plan};

#[derive(Debug, Clone, Default)]
pub struct CallerOrigin {
    pub origin: Option<Terminal>,
    /// The conversation that an agent's shell tool says it runs for.
    pub thread: Option<String>,
    pub is_agent: bool,
    /// The panes that the caller may be running for. There are several only if its own is not known.
    pub candidate_panes: Vec<EntryId>,
    /// The caller ends with this process: its agent, or else the program that runs `zentry`.
    pub owner: Option<ProcessId>,
    pub label: String,
}

impl CallerOrigin {
    /// The id of its own pane's entry.
    pub fn pane(&self) -> Option<EntryId> {
        pane_of(self.origin.as_ref()?).map(EntryId::from)
    }
}

pub fn pane_of(terminal: &Terminal) -> Option<PaneKey> {
    let Terminal::Zellij { server_pid, pane_id, .. } = terminal else { return None };
    Some(PaneKey { server: *server_pid, pane: *pane_id })
}

struct Ancestor {
    pid: u32,
    argv: Vec<String>,
}

impl Ancestor {
    fn program(&self) -> &str {
        self.argv.first().map_or("", |program| text::file_name(program).trim_start_matches(['-', '.']))
    }

    /// A wrapper or a subshell ends with the command, while the script that it is part of goes on.
    fn only_passes_on(&self) -> bool {
        ["timeout", "gtimeout", "time", "xargs", "flock"].contains(&self.program())
            || is_shell(self.program()) && os::stat(self.pid).is_some_and(|stat| stat.is_fork)
    }
}

/// `pane` is the one whose first process `pid` descends from, and `entries` are all panes, if a sidecar knows them.
pub fn resolve(pid: u32, pane: Option<PaneKey>, entries: &[Entry], catalog: &Catalog) -> CallerOrigin {
    let chain: Vec<Ancestor> = os::lineage(pid).map(|pid| Ancestor { pid, argv: processes::argv(pid) }).collect();
    let environment = processes::first_environment(chain.iter().map(|ancestor| ancestor.pid));
    let agent_with =
        |ancestor: &Ancestor| entries.iter().find(|entry| entry.agent.is_some() && entry.pid == Some(ancestor.pid));
    let daemon_of =
        |ancestor: &Ancestor| catalog.manifests().find(|manifest| manifest.identity.is_daemon(&ancestor.argv));
    // Take the nearest, because an agent may have been started from another's shell tool.
    let nearest = chain.iter().find(|ancestor| agent_with(ancestor).is_some() || daemon_of(ancestor).is_some());
    let daemon = nearest.and_then(daemon_of);
    let thread = catalog.manifests().find_map(|manifest| thread_of(manifest, &environment));
    let (origin, agent) = match daemon {
        Some(manifest) => {
            let mut bound = entries.iter().filter(|entry| thread.is_some() && entry.conversation == thread);
            let entry = bound.next().filter(|_| bound.next().is_none());
            let in_tmux = || by_thread_in_tmux(manifest, thread.as_deref()?, &environment);
            (entry.and_then(terminal_of).or_else(in_tmux), entry)
        }
        None => (by_ancestry(&chain, pane, entries), nearest.and_then(agent_with)),
    };
    let mut found = CallerOrigin { origin, thread, ..CallerOrigin::default() };
    let own = found.pane().and_then(|id| entries.iter().find(|entry| entry.id == id));
    // A task, or anything else that has detached, keeps only the variables of the pane that it came from.
    let inherited = PaneVariables::of(&environment);
    let named = |entry: &&Entry| {
        entry.pane() == inherited.pane && entry.location().map(|at| &at.session) == inherited.session.as_ref()
    };
    let candidates: Vec<&Entry> = match (own, daemon) {
        (Some(own), _) => vec![own],
        (None, _) if found.origin.is_some() => Vec::new(),
        (None, Some(manifest)) => {
            entries.iter().filter(|entry| entry.agent.as_ref() == Some(&manifest.agent)).collect()
        }
        (None, None) => entries.iter().filter(named).collect(),
    };
    let is_marked = plan::markers(catalog).any(|marker| environment.contains_key(marker));
    found.is_agent = nearest.is_some() || is_marked || candidates.iter().any(|entry| entry.agent.is_some());
    found.candidate_panes = candidates.iter().map(|entry| entry.id.clone()).collect();
    let mut runners = chain.iter().filter(|ancestor| ancestor.program() != "zentry");
    let runner = runners.clone().find(|ancestor| !ancestor.only_passes_on()).or(runners.next());
    found.owner = agent.and_then(|agent| agent.pid).or(runner.map(|ancestor| ancestor.pid)).and_then(capture::identify);
    let name = agent.and_then(|agent| agent.name.as_deref().or(agent.agent.as_deref()));
    let name = name.or(daemon.map(|manifest| &*manifest.agent)).or(runner.map(Ancestor::program));
    found.label = text::one_line(name.filter(|name| !name.is_empty()).unwrap_or(UNKNOWN), 64);
    found
}

fn thread_of(manifest: &Manifest, environment: &HashMap<String, String>) -> Option<String> {
    let thread = environment.get(manifest.tasks.as_ref()?.thread_env.as_ref()?)?;
    plan::checked_id(thread).ok().map(str::to_owned)
}

fn terminal_of(entry: &Entry) -> Option<Terminal> {
    let PaneKey { server, pane } = entry.id.pane()?;
    Some(Terminal::Zellij { server_pid: server, session_name: entry.location()?.session.clone(), pane_id: pane })
}

fn by_ancestry(chain: &[Ancestor], pane: Option<PaneKey>, entries: &[Entry]) -> Option<Terminal> {
    (1..chain.len()).find_map(|at| {
        let (first, server) = (&chain[at - 1], &chain[at]);
        // The outermost process's variables are the most reliable: its descendants may have been given others.
        let variables = || processes::first_environment(chain[..at].iter().rev().map(|ancestor| ancestor.pid));
        if let Some(socket) = zentry_zellij::processes::server_socket(server.pid) {
            let unlisted = || Some(PaneKey { server: server.pid, pane: PaneVariables::of(&variables()).pane? });
            let key = pane.filter(|key| key.server == server.pid).or_else(unlisted)?;
            let listed = entries.iter().find(|entry| entry.id == key.into());
            // After a rename, the server's command line still has the old name.
            let started_as = || Some(text::path(&socket.file_name()?.to_string_lossy()));
            let session_name = listed.and_then(Entry::location).map(|at| at.session.clone()).or_else(started_as)?;
            return Some(Terminal::Zellij { server_pid: key.server, session_name, pane_id: key.pane });
        }
        let panes = tmux::panes_near(&server.program().starts_with("tmux").then(variables)?);
        let mut panes = panes.into_iter().map(|listed| listed.pane);
        panes.find(|pane| pane.pane_pid == first.pid && pane.server_pid == server.pid).map(Terminal::Tmux)
    })
}

/// The one pane that runs in the thread's folder and has the thread's name in its title.
fn by_thread_in_tmux(manifest: &Manifest, thread: &str, environment: &HashMap<String, String>) -> Option<Terminal> {
    let panes = tmux::panes_near(environment);
    panes.first()?;
    let conversation = Store::of(manifest, |name| environment.get(name).map(Into::into))?.locate(thread).ok()?;
    let (title, cwd) = conversation.title.zip(conversation.cwd)?;
    let mut fitting =
        panes.into_iter().filter(|listed| listed.cwd == cwd && manifest.topic(&listed.title).as_ref() == Some(&title));
    fitting.next().filter(|_| fitting.next().is_none()).map(|listed| Terminal::Tmux(listed.pane))
}
