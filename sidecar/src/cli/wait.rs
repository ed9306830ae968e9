//! `zentry wait`

use std::time::Instant;

use anyhow::Result;
use zentry_wire::script::{Found, WaitOutput, WaitStatus};
use zentry_wire::{Entry, State, UNKNOWN};

use super::identity::Flags;
use super::output::Output;

#[derive(Debug, clap::Subcommand)]
pub enum Verb {
    /// Until a pane or a task shows some text. What is on its screen already counts
    Output {
        target: String,
        #[arg(
            long = "match",
            value_name = "TEXT",
            required_unless_present = "regex",
            conflicts_with = "regex",
            allow_hyphen_values = true
        )]
        text: Option<String>,
        #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
        regex: Option<String>,
        #[command(flatten)]
        limit: Limit,
        #[command(flatten)]
        caller: Flags,
    },
    /// Until an agent has a state. It is an error if the agent exits or its turn fails
    AgentStatus {
        target: String,
        /// working, blocked, done, failed or idle; several with commas. `done` is a turn's end, seen or not
        #[arg(long, value_name = "STATE", required = true, value_delimiter = ',', value_parser = state)]
        status: Vec<State>,
        #[command(flatten)]
        limit: Limit,
        #[command(flatten)]
        caller: Flags,
    },
}

#[derive(Debug, clap::Args)]
pub struct Limit {
    /// Give up after this long, with status 124 [default: never]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<f64>,
}

/// Also takes `90s` or `5m`.
pub fn seconds(given: &str) -> Result<f64, String> {
    let plain = given.trim().parse().ok().filter(|seconds: &f64| seconds.is_finite() && *seconds >= 0.0);
    let with_unit = || humantime::parse_duration(given.trim()).ok().map(|length| length.as_secs_f64());
    plain.or_else(with_unit).ok_or_else(|| "give a number of seconds, or a time such as 90s or 5m".into())
}

fn state(given: &str) -> Result<State, String> {
    let known = [State::Working, State::Blocked, State::Done, State::Failed, State::Idle];
    let found = known.into_iter().find(|state| state.name().eq_ignore_ascii_case(given.trim()));
    found.ok_or_else(|| format!("use {}", known.map(State::name).join(", ")))
}

pub fn run(verb: Verb, output: Output) -> Result<()> {
    let began = Instant::now();
    let left = |limit: &Limit| limit.timeout.map(|timeout| (timeout - began.elapsed().as_secs_f64()).max(0.0));
    match verb {
        Verb::Output { target, text, regex, limit, caller } => {
            let wanted = WaitOutput { target, text, regex, timeout: None };
            let found: Found = caller.keep_asking(|| WaitOutput { timeout: left(&limit), ..wanted.clone() })?;
            output.print(&found, || &found.line)
        }
        Verb::AgentStatus { target, status, limit, caller } => {
            let wanted = WaitStatus { target, status, timeout: None };
            let entry: Entry = caller.keep_asking(|| WaitStatus { timeout: left(&limit), ..wanted.clone() })?;
            output.print(&entry, || summary(&entry))
        }
    }
}

pub fn summary(entry: &Entry) -> String {
    let detail = entry.detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default();
    format!("{} is {}{detail}", entry.target, entry.state.map_or(UNKNOWN, State::name))
}
