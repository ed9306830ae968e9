//! `zentry caller`

use std::env;

use anyhow::{Context, Result};
use serde_json::json;
use zentry_wire::UNKNOWN;
use zentry_wire::caller::{Caller, Callers, FocusCaller, ListCallers, Terminal};
use zentry_wire::request::{PaneStatus, Status};

use super::history;
use super::identity::Flags;
use super::output::{Output, titled_table};
use crate::callers::focus::ORIGIN_VARIABLE;
use crate::callers::{self, Registry, ancestry, tmux};
use crate::client::{self, Sidecar};
use crate::config;

#[derive(Debug, clap::Subcommand)]
pub enum Verb {
    /// Print, as JSON, who this process would be taken for. It starts nothing and records nothing
    Context(Flags),
    /// List the callers that are remembered by id
    Ls,
    /// Go to a caller: by its id, or by a pane that it controls
    Focus { caller: String },
    /// A focus_command for callers in tmux
    FocusTmux,
}

pub fn run(verb: Verb, output: Output) -> Result<()> {
    match verb {
        Verb::Context(flags) => context(&flags, output),
        Verb::Ls => {
            let listed: Callers = Sidecar::connect()?.ask(&ListCallers {})?;
            output.print(&listed, || render(&listed.callers))
        }
        Verb::Focus { caller } => {
            let caller: Caller = Sidecar::connect()?.without_timeout().ask(&FocusCaller { caller })?;
            output.print(&caller, || format!("Went to {}.", caller.label))
        }
        Verb::FocusTmux => focus_tmux(),
    }
}

fn context(flags: &Flags, output: Output) -> Result<()> {
    // Only a sidecar knows which pane holds a thread.
    let status = Status { target: None, all: true, watch: false, origin: client::origin() };
    let known = Sidecar::running()?.map(|mut sidecar| sidecar.ask(&status)).transpose()?.unwrap_or_default();
    let own = Sidecar::running()?.and_then(|mut it| it.ask(&PaneStatus { target: None }).ok());
    let pane = own.and_then(|entry| entry.id.pane());
    let found = ancestry::resolve(std::process::id(), pane, &known.agents, &history::catalog());
    let mut context =
        json!(callers::accept(flags.identity()?, &found, &Registry::default(), &config::Callers::default())?);
    (context["threadId"], context["isAgent"]) = (json!(found.thread), found.is_agent.into());
    output.print(&context, || format!("{context:#}"))
}

fn render(callers: &[Caller]) -> String {
    let row = |Caller { identity, origin, label }: &Caller| {
        let (id, kind, purpose) =
            (identity.agent_id.clone(), identity.agent_type.clone(), identity.agent_purpose.clone());
        [id, Some(label.clone()), kind, origin.as_ref().map(Terminal::to_string), purpose]
            .map(|cell| cell.unwrap_or_else(|| UNKNOWN.into()))
    };
    match callers {
        [] => "No caller has given an id.".into(),
        _ => titled_table(["ID", "NAME", "TYPE", "FROM", "PURPOSE"], callers.iter().rev().map(row)),
    }
}

fn focus_tmux() -> Result<()> {
    let origin = env::var(ORIGIN_VARIABLE).ok().and_then(|origin| serde_json::from_str(&origin).ok());
    let pane = origin.and_then(|origin| if let Terminal::Tmux(pane) = origin { Some(pane) } else { None });
    let pane = pane.context("this caller has no verified tmux pane; have it call Zentry from inside tmux")?;
    tmux::focus(&pane, env::var("ZENTRY_AGENT_FIELD_CLIENT_TTY").ok().as_deref())
}
