//! `zentry agent start`, `prompt` and `result`

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use zentry_wire::script::{LastAnswer, MAX_TYPED, Prompt, Prompted, Start};
use zentry_wire::{Code, Error, State, UNKNOWN};

use super::identity::Flags;
use super::output::Output;
use super::wait::{self, Limit};
use super::{argument, history, queue};
use crate::config::Config;
use crate::resume::capture;

#[derive(Debug, clap::Args)]
pub struct StartArgs {
    /// As its manifest names it, such as claude or codex; or a preset of config.toml
    agent: String,
    /// A name for it, which also works as a target
    #[arg(long)]
    name: Option<String>,
    /// Start it on this remote
    #[arg(long, value_name = "HOST")]
    remote: Option<String>,
    /// The folder to run it in [default: the current one; on a remote, the home folder]
    #[arg(long, value_name = "FOLDER")]
    cwd: Option<PathBuf>,
    /// Run it in a new git worktree of that folder, on this branch or a new one
    #[arg(long, value_name = "BRANCH", num_args = 0..=1, default_missing_value = "")]
    worktree: Option<String>,
    /// The Zellij session to start it in [default: the caller's, or the only one]
    #[arg(long = "session", id = "in_session", value_name = "NAME")]
    session: Option<String>,
    /// The tab to put it in, which is made if need be [default: its name]
    #[arg(long, value_name = "NAME")]
    tab: Option<String>,
    /// Its first prompt, or - for standard input
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    prompt: Option<String>,
    /// Wait for that turn to end, and print its answer
    #[arg(long, requires = "prompt")]
    wait: bool,
    #[command(flatten)]
    limit: Limit,
    /// Arguments for the agent itself
    #[arg(last = true)]
    args: Vec<String>,
    #[command(flatten)]
    caller: Flags,
}

#[derive(Debug, clap::Args)]
pub struct PromptArgs {
    target: String,
    /// The prompt, or - for standard input; put `--` before one that starts with a dash
    text: String,
    /// Wait for the turn to end, and print its answer
    #[arg(long)]
    wait: bool,
    /// Return at once. It is sent when the turns before it have ended well
    #[arg(long, conflicts_with = "wait")]
    queue: bool,
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    caller: Flags,
}

#[derive(Debug, clap::Args)]
pub struct ResultArgs {
    target: String,
    #[command(flatten)]
    caller: Flags,
}

pub fn start(args: StartArgs, output: Output) -> Result<()> {
    let StartArgs { agent, name, remote, cwd, worktree, session, tab, prompt, wait, limit, args, caller } = args;
    let target = remote.map(|host| format!("{host}/"));
    let cwd = cwd.unwrap_or_else(|| ".".into());
    // A remote has its own folders, presets and variables.
    let (cwd, variables) = match target {
        Some(_) => (cwd, BTreeMap::new()),
        None => (existing_folder(&cwd)?, store_variables(&agent)?),
    };
    let cwd = cwd.to_str().context("the folder's path is not UTF-8; rename it")?.to_owned();
    let prompt = prompt.map(|prompt| argument::text_or_input(prompt, MAX_TYPED)).transpose()?;
    let request = Start {
        agent,
        name,
        target,
        cwd,
        worktree,
        session,
        tab,
        args,
        variables,
        prompt,
        wait,
        timeout: limit.timeout,
    };
    let started: Prompted = caller.ask(&request)?;
    started.notes.iter().for_each(|note| eprintln!("zentry: {}", zentry_engine::text::path(note)));
    if started.entry.state == Some(State::Blocked) && !output.json {
        eprintln!("zentry: {}", wait::summary(&started.entry));
    }
    if started.entry.queued > 0 && !output.json {
        eprintln!("zentry: {}", queue::summary(&started.entry));
    }
    if wait { print_answer(&started, output) } else { output.print(&started, || &started.entry.target) }
}

fn existing_folder(path: &Path) -> Result<PathBuf, Error> {
    path.canonicalize().ok().filter(|found| found.is_dir()).ok_or_else(|| {
        Error::new(Code::FolderMissing, format!("there is no folder {}; name one that is there", path.display()))
    })
}

fn store_variables(agent: &str) -> Result<BTreeMap<String, String>, Error> {
    let catalog = history::catalog();
    // A preset's name means nothing while the config has a fault, which an agent's own name does not need.
    let config = if catalog.get(agent).is_ok() { Config::default() } else { Config::load()? };
    let plain = config.preset(agent, &catalog).map_or(agent, |preset| &preset.agent);
    catalog.get(plain).map(|manifest| capture::variables(manifest, |name| env::var(name).ok()))
}

pub fn prompt(PromptArgs { target, text, wait, queue, limit, caller }: PromptArgs, output: Output) -> Result<()> {
    let request =
        Prompt { target, text: argument::text_or_input(text, MAX_TYPED)?, wait, queue, timeout: limit.timeout };
    let prompted: Prompted = caller.ask(&request)?;
    if wait {
        print_answer(&prompted, output)
    } else if queue {
        output.print(&prompted, || queue::summary(&prompted.entry))
    } else {
        output.print(&prompted, || format!("{} has started on it", prompted.entry.target))
    }
}

pub fn result(ResultArgs { target, caller }: ResultArgs, output: Output) -> Result<()> {
    print_answer(&caller.ask(&LastAnswer { target })?, output)
}

fn print_answer(prompted: &Prompted, output: Output) -> Result<()> {
    if let Some(note) = prompted.answer_note.as_ref().filter(|_| !output.json) {
        eprintln!("zentry: the answer is not known: {note}; see `zentry pane read {}`", prompted.entry.target);
    }
    output.print(prompted, || prompted.answer.as_deref().unwrap_or(UNKNOWN))
}
