//! What the engine is told, and what it asks for in return.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
pub use zentry_wire::PaneKey;
use zentry_wire::{Entry, Millis};

use zentry_wire::request::Reported;

use crate::attribution::ReceivedHook;
use crate::binding::{Claim, RecentConversation};
use crate::jobs::Job;
use crate::manifest::{Catalog, Manifest};
use crate::transcript::Observation;
use crate::witness::{Source, StateReport};

/// Pids get reused, so a process is its pid and its start time, in the system's own unit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ProcessId {
    pub pid: u32,
    pub start: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Process {
    pub id: ProcessId,
    pub parent: u32,
    pub group: u32,
    pub stopped: bool,
    /// The process has not called `exec` yet, so it still looks like its parent.
    pub is_fork: bool,
    pub started_at: Millis,
    /// The kernel's short name for it.
    pub name: String,
    pub exe: Option<String>,
    pub argv: Vec<String>,
    pub cwd: Option<String>,
    pub project: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ProcessTree {
    /// The pane's first process, then each generation in turn.
    pub processes: Vec<Process>,
    /// The process group that has the pane's terminal.
    pub foreground: u32,
}

impl ProcessTree {
    pub fn has(&self, pid: u32) -> bool {
        self.processes.iter().any(|process| process.id.pid == pid)
    }

    pub fn foreground_leader(&self) -> Option<&Process> {
        self.processes.iter().find(|process| process.group == self.foreground)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tab {
    pub id: u32,
    /// Counted from 0.
    pub position: u32,
    pub name: String,
    /// A bell rang in it, and nobody has been there since.
    pub bell: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct PaneListing {
    pub id: u32,
    pub tab: u32,
    pub title: String,
    /// The pane that a visit to its tab lands on.
    pub selected: bool,
    pub exited: bool,
    pub exit_code: Option<i32>,
    /// What Zellij was asked to run, where that has been looked up.
    pub command: Option<String>,
}

/// A session's tabs and panes.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SessionListing {
    pub name: String,
    pub tabs: Vec<Tab>,
    pub panes: Vec<PaneListing>,
    /// The panes that attached clients have in focus.
    pub watched: BTreeSet<u32>,
}

#[derive(Debug, Clone)]
pub enum Fact {
    SessionListing {
        server: u32,
        survey: SessionListing,
    },
    /// The session has stopped answering, so nothing is known of its panes until the next listing.
    SessionStalled {
        server: u32,
    },
    SessionEnded {
        server: u32,
    },
    /// `None` when the pane's processes cannot be seen.
    Processes {
        pane: PaneKey,
        tree: Option<ProcessTree>,
    },
    /// Something wrote to the pane's terminal.
    Output {
        pane: PaneKey,
    },
    Screen {
        pane: PaneKey,
        text: String,
    },
    /// Zentry presses the key that stops the turn of the pane's agent.
    InterruptKey {
        pane: PaneKey,
    },
    /// `process` is the [`WatchedAgent`]'s, so that a late report is not applied to the pane's next agent.
    StateReport {
        pane: PaneKey,
        process: ProcessId,
        source: Source,
        state_report: Option<StateReport>,
    },
    Conversation {
        pane: PaneKey,
        process: ProcessId,
        update: ConversationUpdate,
    },
    /// All the background sessions of one agent's home.
    Jobs {
        home: String,
        jobs: Vec<Job>,
    },
    Hook(Box<ReceivedHook>),
    Report {
        pane: PaneKey,
        report: SelfReport,
    },
    Manifests(Box<Catalog>),
}

/// What an agent's own files say of its conversation.
#[derive(Debug, Clone)]
pub enum ConversationUpdate {
    /// From a file that the agent keeps up to date. `None` when it no longer says.
    Standing(Option<Claim>),
    Claim(Claim),
    /// The recent conversations of its folder.
    Recent(Arc<[RecentConversation]>),
    /// The error says why it cannot be read yet.
    Transcript {
        id: String,
        read: Result<Box<Observation>, String>,
    },
}

/// From `zentry report`.
#[derive(Debug, Clone)]
pub struct SelfReport {
    pub state: Reported,
    pub message: Option<String>,
    pub name: String,
    /// The pid of the pane's job that it came from. The report ends with it.
    pub job: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Need {
    Blocked,
    Done,
    Failed,
    Exit,
    Bell,
    /// These two are about an account, and come with one of its agents.
    NearLimit,
    LimitReset,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Effect {
    /// Something that nobody is watching has begun to need attention.
    Alert { need: Need, entry: Box<Entry> },
}

/// An agent whose own files are worth reading.
#[derive(Debug, Clone)]
pub struct WatchedAgent {
    pub pane: PaneKey,
    /// The outermost process, which identifies this run of the agent.
    pub process: ProcessId,
    /// The innermost one, which does the work when the other is a launcher.
    pub worker: ProcessId,
    pub manifest: Arc<Manifest>,
    pub started: Millis,
    pub cwd: Option<String>,
    pub conversation: Option<String>,
    /// The conversation whose transcript to read. Unlike `conversation`, it stays set while the binding is suspended.
    pub transcript: Option<String>,
    /// Its screen has changed lately, so its files may have too.
    pub active: bool,
    pub wants_recent: bool,
}

impl WatchedAgent {
    /// The same process, under the same manifest.
    pub fn is_same_run(&self, other: &Self) -> bool {
        (self.pane, self.process, self.worker) == (other.pane, other.process, other.worker)
            && Arc::ptr_eq(&self.manifest, &other.manifest)
    }

    pub fn fact_of(&self, update: ConversationUpdate) -> Fact {
        Fact::Conversation { pane: self.pane, process: self.process, update }
    }
}

impl PartialEq for WatchedAgent {
    fn eq(&self, other: &Self) -> bool {
        self.is_same_run(other)
            && (&self.cwd, &self.conversation, &self.transcript, self.active, self.wants_recent)
                == (&other.cwd, &other.conversation, &other.transcript, other.active, other.wants_recent)
    }
}

/// How soon a change on a pane's screen must be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    /// Its agent works, and no status file would tell of a dialog.
    Quick,
    Usual,
    /// Its agent works, and its status file will say when that ends.
    Slow,
}

/// What the sources should be looking at.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Interest {
    pub screens: BTreeMap<PaneKey, Pace>,
    pub subjects: Vec<WatchedAgent>,
    pub with_jobs: Vec<AgentWithJobs>,
}

/// An agent whose sessions may run in the background while no pane has it.
#[derive(Debug, Clone)]
pub struct AgentWithJobs(pub Arc<Manifest>);

impl PartialEq for AgentWithJobs {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
