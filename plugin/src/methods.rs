//! The sidecar's methods that the plugin calls, and as much of their results as it shows.
//!
//! Results that hold an entry are read in part, since the code that reads one whole would be in every instance.

use serde::Deserialize;
use zentry_wire::Method;
use zentry_wire::conversation::{HandOver, UsageToday};
use zentry_wire::dialog::{Answer, Choice};
use zentry_wire::queue::{DropQueued, EditQueued, ListQueue, ResumeQueue};
use zentry_wire::request::{Explain, Origin};
use zentry_wire::script::{LastAnswer, Prompt, ReadDialog, Start};
use zentry_wire::start::{FolderQuery, ListLaunchOptions};
use zentry_wire::status::{Certainty, Witness};
use zentry_wire::stop::{Close, Reopen};

/// How long a prompt waits if its agent has just become busy, in seconds. It is then refused, unsent.
const PROMPT_TIMEOUT: f64 = 15.0;

/// A request, as it is written on the socket.
pub type Call = serde_json::Value;

pub fn prompt(id: &str, text: &str, queue: bool) -> Call {
    let timeout = (!queue).then_some(PROMPT_TIMEOUT);
    Prompt { target: id.into(), text: text.into(), wait: false, queue, timeout }.request()
}

pub fn last_answer(id: &str) -> Call {
    LastAnswer { target: id.into() }.request()
}

pub fn question(id: &str) -> Call {
    ReadDialog { target: id.into(), all_options: false }.request()
}

pub fn whole_question(id: &str) -> Call {
    ReadDialog { target: id.into(), all_options: true }.request()
}

/// Of `last_answer` or of `question`.
#[derive(Debug, Deserialize)]
pub struct RowText {
    pub answer: Option<String>,
    pub answer_note: Option<String>,
    pub question: Option<String>,
}

pub fn answer(id: &str, dialog: &str, choice: Choice, words: Option<String>, yes: bool) -> Call {
    let (reason, text) = if choice == Choice::Deny { (words, None) } else { (None, words) };
    Answer { reason, text, yes, ..Answer::new(id.into(), choice, Some(dialog.into())) }.request()
}

#[derive(Debug, Deserialize)]
pub struct Queue {
    pub prompts: Vec<QueuedPrompt>,
    pub paused: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct QueuedPrompt {
    pub id: u64,
    pub text: String,
}

pub fn queue(id: &str) -> Call {
    ListQueue { target: Some(id.into()) }.request()
}

pub fn edit_queued(id: &str, prompt: &QueuedPrompt, text: &str) -> Call {
    EditQueued { target: Some(id.into()), id: prompt.id, text: text.into() }.request()
}

pub fn drop_queued(id: &str, prompt: &QueuedPrompt) -> Call {
    DropQueued { target: Some(id.into()), id: prompt.id }.request()
}

pub fn resume_queue(id: &str, yes: bool) -> Call {
    ResumeQueue { target: id.into(), yes }.request()
}

pub fn close(id: &str, yes: bool) -> Call {
    Close { target: id.into(), yes }.request()
}

#[derive(Debug, Deserialize)]
pub struct Closed {
    pub can_reopen: bool,
}

pub fn reopen(yes: bool) -> Call {
    Reopen { target: None, yes }.request()
}

pub fn explain(id: &str) -> Call {
    Explain { target: id.into(), origin: Origin::default() }.request()
}

#[derive(Debug, Deserialize)]
pub struct Evidence {
    pub identity: String,
    pub basis: Option<String>,
    pub rule: Option<String>,
    pub matched: Option<String>,
    pub witnesses: Vec<Witness>,
    pub binding_evidence: Option<String>,
}

/// With no brief, it only asks for one.
pub fn handover(id: &str, to: &str, brief: Option<&str>) -> Call {
    HandOver { target: id.into(), to: to.into(), name: None, brief: brief.map(Into::into), yes: brief.is_some() }
        .request()
}

#[derive(Debug, Deserialize)]
pub struct Brief {
    pub brief: String,
    pub binding: Option<Certainty>,
}

fn machine(host: Option<&str>) -> Option<String> {
    host.map(|host| format!("{host}/"))
}

pub fn launch_options(host: Option<&str>) -> Call {
    ListLaunchOptions { target: machine(host) }.request()
}

pub fn folders(host: Option<&str>, start: &str, cwd: Option<String>) -> Call {
    FolderQuery { start: start.into(), cwd, target: machine(host) }.request()
}

/// A folder of this machine, or of a remote.
pub struct Site<'a> {
    pub host: Option<&'a str>,
    pub session: Option<String>,
    pub cwd: String,
}

pub fn start(agent: &str, Site { host, session, cwd }: Site<'_>, worktree: bool, prompt: Option<&str>) -> Call {
    let (target, worktree, prompt) = (machine(host), worktree.then(String::new), prompt.map(Into::into));
    Start { agent: agent.into(), target, session, cwd, worktree, prompt, ..Start::default() }.request()
}

/// Of `start`, `reopen` or `handover`.
#[derive(Debug, Deserialize)]
pub struct Started {
    id: Option<String>,
    started: Option<Box<Started>>,
}

impl Started {
    pub fn id(self) -> Option<String> {
        self.id.or(self.started.and_then(|entry| entry.id))
    }
}

pub fn usage_today() -> Call {
    UsageToday {}.request()
}
