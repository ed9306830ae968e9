//! `zentry agent handover`

use std::io::{self, IsTerminal};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use zentry_engine::text;
use zentry_wire::conversation::{HandOver, Handover};
use zentry_wire::script::MAX_TYPED;
use zentry_wire::status::Certainty;
use zentry_wire::{Code, Error};

use super::argument;
use super::identity::Flags;
use super::output::Output;

#[derive(Debug, clap::Args)]
pub struct Args {
    target: String,
    /// The agent that takes over, such as codex
    #[arg(long, value_name = "AGENT")]
    to: String,
    /// A name for it
    #[arg(long)]
    name: Option<String>,
    /// Send this in place of the brief from the transcript, or - for standard input
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    brief: Option<String>,
    /// Only print the brief
    #[arg(long, conflicts_with = "yes")]
    dry_run: bool,
    /// Send the brief without asking
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    caller: Flags,
}

pub fn run(Args { target, to, name, brief, dry_run, yes, caller }: Args, output: Output) -> Result<()> {
    let brief = brief.map(|brief| argument::text_or_input(brief, MAX_TYPED)).transpose()?;
    let request = HandOver { target, to, name, brief, yes };
    let made: Handover = caller.ask(&request)?;
    if yes {
        return print_started(&made, output);
    }
    let can_ask = !dry_run && !output.json && io::stdin().is_terminal() && io::stdout().is_terminal();
    if made.binding == Some(Certainty::Inferred) && !output.json {
        eprintln!("zentry: this conversation is only inferred to be that of {}; check the brief", made.target);
    }
    if !can_ask {
        output.print(&made, || &made.brief)?;
        let unsent = Error::new(Code::ConfirmationNeeded, "nothing was started; add --yes to send this brief");
        return if dry_run || output.json { Ok(()) } else { Err(unsent.into()) };
    }
    let Some(brief) = review(&made)? else { return output.print(&made, || "Nothing was started.") };
    match caller.ask(&HandOver { brief: Some(brief.clone()), yes: true, ..request }) {
        Ok(started) => print_started(&started, output),
        Err(error) if brief == made.brief => Err(error),
        Err(error) => {
            let (_, kept) = draft(&brief)?.keep()?;
            eprintln!("zentry: your brief is in {}; give it with `--brief -`", kept.display());
            Err(error)
        }
    }
}

fn print_started(handover: &Handover, output: Output) -> Result<()> {
    if let Some(entry) = handover.started.as_ref().filter(|entry| entry.queued > 0 && !output.json) {
        eprintln!(
            "zentry: the brief is sent once its question is answered; see `zentry agent answer {}`",
            entry.target
        );
    }
    output.print(handover, || handover.started.as_ref().map_or("", |entry| &entry.target))
}

/// The brief as the person wants it sent, or `None` if they decline.
fn review(made: &Handover) -> Result<Option<String>> {
    let mut brief = made.brief.clone();
    loop {
        println!("{}\n", text::prose(&brief));
        let question = format!("Start {} in {} with this brief? [y]es, [e]dit, [N]o ", made.to, text::path(&made.cwd));
        match argument::ask(&question)?.as_deref() {
            Some("y" | "yes") => return Ok(Some(brief)),
            Some("e" | "edit") => match edited(&brief) {
                Ok(edited) => brief = edited,
                Err(error) => eprintln!("zentry: {error:#}"),
            },
            _ => return Ok(None),
        }
    }
}

fn draft(brief: &str) -> Result<tempfile::NamedTempFile> {
    let file = tempfile::Builder::new().prefix("zentry-brief-").suffix(".md").tempfile()?;
    fs::write(&file, format!("{brief}\n"))?;
    Ok(file)
}

fn edited(brief: &str) -> Result<String> {
    let named = ["VISUAL", "EDITOR"].into_iter().find_map(|name| env::var(name).ok().filter(|it| !it.is_empty()));
    let (editor, file) = (named.unwrap_or_else(|| "vi".into()), draft(brief)?);
    // By convention the variable is a shell command, to which the file is an argument.
    let status = Command::new("sh").args(["-c", &format!("{editor} \"$1\""), "sh"]).arg(file.path()).status()?;
    ensure!(status.success(), "`{editor}` failed, so the brief is unchanged; set EDITOR to your editor");
    Ok(fs::read_to_string(file.path()).context("cannot read the edited brief")?.trim().to_owned())
}
