//! `zentry remote`

mod serve;
mod window;

use anyhow::{Result, bail};
use serde_json::json;
use zentry_platform::clock;
use zentry_platform::files::FileState;
use zentry_wire::Method;
use zentry_wire::remote::{LinkState, Query, Remote, Remotes};
use zentry_wire::time::age;
use zentry_wire::{Code, Error, UNKNOWN};

use super::output::{Output, titled_table};
use crate::client::Sidecar;
use crate::ssh::hosts;

#[derive(Debug, clap::Subcommand)]
pub enum Verb {
    /// Link to a machine that has Zentry, or try a lost link again now
    Add {
        /// Whatever `ssh HOST` logs in to with no prompt
        host: String,
        /// Keep it even if it cannot be linked to now
        #[arg(long)]
        force: bool,
    },
    /// End a link, and forget its host
    Rm { host: String },
    /// List the remotes, and why any is down
    Ls,
    /// Be the far end of a link
    #[command(hide = true)]
    Serve,
    /// What a jump runs, in a floating pane
    #[command(hide = true)]
    Window { id: String },
    /// What a window runs, on the far machine
    #[command(hide = true)]
    Enter { id: String },
}

pub fn run(verb: Verb, output: Output) -> Result<()> {
    match verb {
        Verb::Add { host, force } => add(&host, force, output),
        Verb::Rm { host } => remove(&host, output),
        Verb::Ls => list(output),
        Verb::Serve => serve::run(),
        Verb::Window { id } => window::open(&id),
        Verb::Enter { id } => window::enter(id),
    }
}

/// The sidecar tries it, since that has no terminal to prompt on, and its environment is the one that counts.
fn add(host: &str, force: bool, output: Output) -> Result<()> {
    hosts::check(host)?;
    let mut sidecar = Sidecar::connect()?;
    let is_new = hosts::add(host)? == FileState::Changed;
    let remote: Remote = sidecar.without_timeout().ask_json(&Query::Try { host: host.into() }.request())?;
    if remote.state != LinkState::Up && !force {
        let error = remote.error.unwrap_or_else(|| Error::new(Code::RemoteUnavailable, format!("{host}: no answer")));
        if !is_new {
            bail!(error);
        }
        hosts::remove(host)?;
        bail!(Error { message: format!("{}. It was not added; --force adds it anyway", error.message), ..error });
    }
    output.print(&remote, || match (&remote.error, remote.agents.zip(remote.tasks)) {
        (_, Some((agents, tasks))) => format!("{host} is linked, with {agents} agent(s) and {tasks} task(s)."),
        (Some(error), _) => format!("{host} is added, and will be tried again. For now, {error}."),
        _ => format!("{host} is added."),
    })
}

fn remove(host: &str, output: Output) -> Result<()> {
    if hosts::remove(host)? == FileState::Unchanged {
        bail!(hosts::unknown(host));
    }
    output.print(&json!({"removed": host}), || format!("{host} is removed."))
}

fn list(output: Output) -> Result<()> {
    let listed: Remotes = match hosts::load()?.is_empty() {
        true => Remotes::default(),
        false => Sidecar::connect()?.ask_json(&Query::List.request())?,
    };
    let row = |remote: &Remote| {
        let state = match remote.state {
            LinkState::Connecting => "connecting",
            LinkState::Up => "up",
            LinkState::Down => "down",
        };
        let count = |count: Option<usize>| count.map_or(UNKNOWN.into(), |count| count.to_string());
        let cause = remote.error.as_ref().and_then(|error| error.message.split_once(": "));
        [
            remote.host.clone(),
            state.into(),
            age(Some(remote.since), clock::now()),
            remote.version.clone().unwrap_or_else(|| UNKNOWN.into()),
            count(remote.agents),
            count(remote.tasks),
            cause.map(|(_, cause)| cause.into()).unwrap_or_default(),
        ]
    };
    output.print(&listed, || match listed.remotes.is_empty() {
        true => "There is no remote. Add one with `zentry remote add HOST`.".into(),
        false => {
            titled_table(["HOST", "STATE", "FOR", "VERSION", "AGENTS", "TASKS", ""], listed.remotes.iter().map(row))
        }
    })
}
