//! `zentry status`

use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::Result;
use zentry_engine::text;
use zentry_platform::{clock, paths};
use zentry_wire::request::Status;
use zentry_wire::time::age;
use zentry_wire::{Entry, Snapshot, State, UNKNOWN};

use super::output::{Output, table, titled_table};
use crate::client::{self, Sidecar};
use crate::details;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Only this pane or task
    target: Option<String>,
    /// Every pane of this machine, not only agents and what needs attention
    #[arg(long)]
    all: bool,
    /// Print again at each change
    #[arg(long)]
    watch: bool,
}

pub fn run(Args { target, all, watch }: Args, output: Output) -> Result<()> {
    let in_full = target.is_some();
    let request = Status { target, all, watch, origin: client::origin() };
    let before = match watch {
        true if io::stdout().is_terminal() => "\x1b[H\x1b[2J",
        true => "\n",
        false => "",
    };
    let print = |snapshot: &Snapshot| output.print(snapshot, || format!("{before}{}", render(snapshot, in_full)));
    loop {
        let mut sidecar = Sidecar::connect()?;
        print(&sidecar.ask(&request)?)?;
        if !watch {
            return Ok(());
        }
        while let Some(snapshot) = sidecar.next_reply()? {
            print(&snapshot)?;
        }
        anyhow::ensure!(!client::stopped_marker().exists(), "the sidecar was stopped; run this again to start it");
    }
}

pub fn render(snapshot: &Snapshot, in_full: bool) -> String {
    let now = clock::now();
    let titles = ["TARGET", "AGENT", "STATE", "FOR", "MODEL", "CONTEXT", "FOLDER", "ABOUT"];
    let entries = || snapshot.agents.iter().chain(&snapshot.tasks);
    let mut text = match entries().next() {
        None => "No agent is running. Start one, such as `claude` or `codex`, in any Zellij pane.".into(),
        _ => titled_table(titles, entries().map(|entry| row(entry, now))),
    };
    if let Some(entry) = entries().next().filter(|_| in_full) {
        text += &format!("\n\n{}", table(details::details(entry).into_iter().map(<[String; 2]>::from)));
    }
    text.extend(snapshot.warnings.iter().map(|warning| format!("\nwarning: {warning}")));
    text
}

fn row(entry: &Entry, now: u64) -> [String; 8] {
    let agent = entry.agent.as_deref().unwrap_or(UNKNOWN);
    let mark = match entry {
        Entry { stale: true, .. } => " (stale)",
        Entry { parked: true, .. } => " (parked)",
        Entry { snoozed_until: Some(_), .. } => " (snoozed)",
        Entry {
            attention: true,
            state: None | Some(State::Idle | State::Working | State::Running | State::Exited),
            ..
        } => " (unread)",
        _ => "",
    };
    let limit = details::limit(entry).map(|limit| format!("limit {limit}"));
    let about: Vec<&str> =
        [&limit, &entry.command, &entry.topic, &entry.detail].into_iter().flatten().map(String::as_str).collect();
    [
        entry.target.clone(),
        entry.name.as_ref().map_or_else(|| agent.into(), |name| format!("{agent} ({name})")),
        format!("{}{mark}", entry.state.map_or(UNKNOWN, State::name)),
        age(entry.since, now),
        entry.usage.model.clone().unwrap_or_else(|| UNKNOWN.into()),
        details::context(&entry.usage).unwrap_or_else(|| UNKNOWN.into()),
        entry.cwd.as_deref().map_or_else(|| UNKNOWN.into(), |cwd| paths::short(Path::new(cwd))),
        if about.is_empty() { UNKNOWN.into() } else { text::one_line(&about.join(": "), 80) },
    ]
}
