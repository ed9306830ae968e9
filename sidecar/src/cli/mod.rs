//! The command line: a file for each verb.

mod agent;
mod answer;
mod argument;
mod caller;
mod check;
mod delegate;
mod demo;
mod doctor;
mod events;
mod explain;
mod focus;
mod handover;
mod history;
pub mod hook;
mod identity;
mod integration;
mod launch;
mod man;
mod output;
mod pane;
mod parked;
mod parking;
mod queue;
mod quota;
mod record;
mod remote;
mod replay;
mod report;
mod restore;
mod review;
mod review_page;
mod rpc;
mod setup;
mod sidebar;
mod sidecar;
mod skill;
mod sound;
mod start;
mod status;
mod status_line;
mod stop;
mod switcher;
mod task;
mod usage;
mod wait;
mod worktree;
mod zellij;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::{CommandFactory, Parser, Subcommand};
use output::Output;
use serde_json::json;
use zentry_wire::{Code, Error};

/// The agent sidebar for Zellij. With no command, starts or attaches a session that has it.
#[derive(Debug, Parser)]
#[command(name = "zentry", version, after_help = TARGETS)]
struct Cli {
    /// The session to start or attach [default: zentry]
    #[arg(short, long, value_name = "NAME")]
    session: Option<String>,
    /// Print JSON: one value, or one a line for a stream
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    verb: Option<Verb>,
}

const TARGETS: &str = "A TARGET is a pane id (%7 or 7), SESSION:%7, SESSION:TAB, SESSION:TAB.INDEX, an agent's name, \
                       task:ID or job:ID. With HOST/ before it, it is on that remote.";

#[derive(Debug, Subcommand)]
enum Verb {
    /// List the agents and their states
    Status(status::Args),
    /// Show the evidence for a pane's agent and state
    Explain(explain::Args),
    /// Go to a pane, or to the first in the inbox that waits
    Focus(focus::Args),
    /// Show what an agent has changed
    Review(review::Args),
    /// Open the switcher in this Zellij session
    Switcher,
    /// Shrink or widen the sidebar, or fold its groups
    Sidebar(sidebar::Args),
    /// Act on an agent
    #[command(subcommand)]
    Agent(agent::Verb),
    /// Read, type into or lock a pane or a task
    #[command(subcommand)]
    Pane(pane::Verb),
    /// Wait for some output, or for an agent's state
    #[command(subcommand)]
    Wait(wait::Verb),
    /// List, finish, remove and bring back git worktrees
    #[command(subcommand)]
    Worktree(worktree::Verb),
    /// Print every change, as lines of JSON
    Events(events::Args),
    /// See who drives the panes
    #[command(subcommand)]
    Caller(caller::Verb),
    /// Call a method of the sidecar's socket
    Rpc(rpc::Args),
    /// List past conversations, from the agents' own stores
    History(history::Args),
    /// Add up the tokens that conversations have used
    Usage(usage::Args),
    /// Show how much of each subscription is used
    Quota,
    /// Add Zentry's hooks to an agent's settings, or remove them
    #[command(subcommand)]
    Integration(integration::Action),
    /// Pass an agent's hook event, on standard input, to the sidecar
    Hook { agent: String },
    /// Note the quota in a status line's input, and pass that input on
    #[command(hide = true)]
    StatusLine { agent: String },
    /// Tell this pane's state, from a program of your own
    Report(report::Args),
    /// Run commands that outlive whoever started them
    #[command(subcommand)]
    Task(task::Verb),
    /// List other machines' agents here, over ssh
    #[command(subcommand)]
    Remote(remote::Verb),
    /// Print the skill that teaches an agent to use Zentry, or install it
    Skill(skill::Args),
    /// Run the Zellij that Zentry uses
    Zellij(zellij::Args),
    /// Make plain `zellij` show the sidebar
    Setup(setup::Args),
    /// Check the installation, and say how to mend it
    Doctor,
    /// Try Zentry on recorded agents, in a throwaway session
    Demo(demo::Args),
    /// Try the chimes
    #[command(subcommand)]
    Sound(sound::Verb),
    /// Check manifests, and record and replay panes
    #[command(subcommand)]
    Rules(Rules),
    /// Control the process that watches the panes
    #[command(subcommand)]
    Sidecar(sidecar::Verb),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the manual page, for `man -l -`
    Man,
}

#[derive(Debug, Subcommand)]
enum Rules {
    /// Find faults in your manifests
    Check(check::Args),
    /// Print the states that the rules read from a recording
    Replay(replay::Args),
    /// Capture a live pane as a recording
    Record(record::Args),
}

/// An error for a verb that has already printed its result, and must only end with this status.
#[derive(Debug)]
struct ExitStatus(u8);

impl std::fmt::Display for ExitStatus {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "exit status {}", self.0)
    }
}

impl std::error::Error for ExitStatus {}

/// `be_sidecar` is handed in, so that the commands know nothing of the sidecar but its socket.
pub fn run(be_sidecar: fn() -> Result<()>) -> ExitCode {
    let output = Output { json: std::env::args_os().take_while(|arg| arg != "--").any(|arg| arg == "--json") };
    let outcome = match Cli::try_parse() {
        Ok(cli) => dispatch(cli, be_sidecar),
        Err(usage) if output.json && usage.use_stderr() => {
            let message = usage.to_string();
            Err(Error::new(Code::Usage, zentry_engine::text::one_line(message.trim_start_matches("error: "), 600))
                .into())
        }
        Err(usage) => usage.exit(),
    };
    outcome.map_or_else(|error| fail(&error, output), |()| ExitCode::SUCCESS)
}

fn dispatch(Cli { session, json, verb }: Cli, be_sidecar: fn() -> Result<()>) -> Result<()> {
    let output = Output { json };
    let Some(verb) = verb else { return start::run(session, output) };
    if session.is_some() {
        bail!(Error::new(Code::Usage, "-s only starts or attaches a session; name one in a target, as SESSION:%7"));
    }
    match verb {
        Verb::Status(args) => status::run(args, output),
        Verb::Explain(args) => explain::run(args, output),
        Verb::Focus(args) => focus::run(args, output),
        Verb::Review(args) => review::run(args, output),
        Verb::Switcher => switcher::run(output),
        Verb::Sidebar(args) => sidebar::run(args, output),
        Verb::Agent(verb) => agent::run(verb, output),
        Verb::Pane(verb) => pane::run(verb, output),
        Verb::Wait(verb) => wait::run(verb, output),
        Verb::Worktree(verb) => worktree::run(verb, output),
        Verb::Events(args) => events::run(args),
        Verb::Caller(verb) => caller::run(verb, output),
        Verb::Rpc(args) => rpc::run(args),
        Verb::History(args) => history::run(args, output),
        Verb::Usage(args) => usage::run(args, output),
        Verb::Quota => quota::show(output),
        Verb::StatusLine { agent } => status_line::run(&agent),
        Verb::Integration(args) => integration::run(args, output),
        // `main` handles this verb before the command line is parsed.
        Verb::Hook { .. } => Ok(()),
        Verb::Report(args) => report::run(args, output),
        Verb::Task(verb) => task::run(verb, output),
        Verb::Remote(verb) => remote::run(verb, output),
        Verb::Skill(args) => skill::run(args, output),
        Verb::Zellij(args) => zellij::run(args),
        Verb::Setup(args) => setup::run(args, output),
        Verb::Doctor => doctor::run(output),
        Verb::Demo(args) => demo::run(args),
        Verb::Sound(verb) => sound::run(verb, output),
        Verb::Rules(Rules::Check(args)) => check::run(args, output),
        Verb::Rules(Rules::Replay(args)) => replay::run(args, output),
        Verb::Rules(Rules::Record(args)) => record::run(args, output),
        Verb::Sidecar(verb) => sidecar::run(verb, output, be_sidecar),
        Verb::Man => man::run(Cli::command(), output),
        Verb::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "zentry", &mut script);
            let script = String::from_utf8(script)?;
            output.print(&json!({"script": script}), || script.trim_end())
        }
    }
}

fn fail(error: &anyhow::Error, output: Output) -> ExitCode {
    if let Some(ExitStatus(status)) = error.downcast_ref() {
        return ExitCode::from(*status);
    }
    // As in `zentry status | head`.
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    let code = error.downcast_ref::<Error>().map_or(Code::Failed, |error| error.code);
    let message = format!("{error:#}").split('\n').map(zentry_engine::text::path).collect::<Vec<_>>().join("\n");
    let _ = match output.json {
        true => writeln!(io::stdout(), "{}", json!({"error": Error { code, message }})),
        false => writeln!(io::stderr(), "zentry: {message}"),
    };
    ExitCode::from(match code {
        Code::Usage => 2,
        Code::Timeout => 124,
        _ => 1,
    })
}
