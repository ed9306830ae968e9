//! `zentry pane`

use anyhow::Result;
use zentry_platform::clock;
use zentry_wire::request::PaneStatus;
use zentry_wire::script::{Lease, Lock, Read, Sent, Text, Typing, Unlock};
use zentry_wire::time::age;
use zentry_wire::{Entry, Snapshot};

use super::identity::Flags;
use super::output::Output;
use super::{status, wait};

#[derive(Debug, clap::Subcommand)]
pub enum Verb {
    /// Show all that is known of a pane: by default, of this one
    Status {
        target: Option<String>,
        #[command(flatten)]
        caller: Flags,
    },
    /// Print a pane's screen
    Read {
        target: String,
        /// Also what has scrolled off it
        #[arg(long)]
        scrollback: bool,
        /// Only the last N lines, of the scrollback too
        #[arg(long, short = 'n', value_name = "N")]
        lines: Option<usize>,
        #[command(flatten)]
        caller: Flags,
    },
    /// Type into a pane. To give an agent work, use `zentry agent prompt`
    Send {
        target: String,
        /// Typed as it is; put `--` before a text that starts with a dash
        #[arg(required_unless_present_any = ["keys", "enter"])]
        text: Option<String>,
        /// A key to press after the text, such as C-c, Escape or Up; may be repeated
        #[arg(long = "key", value_name = "KEY")]
        keys: Vec<String>,
        /// Press Enter at the end
        #[arg(long)]
        enter: bool,
        /// Type even into an agent's dialog
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        caller: Flags,
    },
    /// Hold people's typing, and other callers, off a pane for a while
    Lock {
        target: String,
        /// How long, up to an hour; lock again to renew it [default: 60]
        #[arg(long = "for", value_name = "SECONDS", value_parser = wait::seconds)]
        seconds: Option<f64>,
        #[command(flatten)]
        caller: Flags,
    },
    /// End a lock
    Unlock {
        target: String,
        #[command(flatten)]
        caller: Flags,
    },
}

pub fn run(verb: Verb, output: Output) -> Result<()> {
    match verb {
        Verb::Status { target, caller } => {
            let entry: Entry = caller.ask(&PaneStatus { target })?;
            output.print(&entry, || {
                status::render(&Snapshot { agents: vec![entry.clone()], ..Snapshot::default() }, true)
            })
        }
        Verb::Read { target, scrollback, lines, caller } => {
            let read: Text = caller.ask(&Read { target, scrollback, lines })?;
            output.print(&read, || &read.text)
        }
        Verb::Send { target, text, mut keys, enter, force, caller } => {
            keys.extend(enter.then(|| "Enter".into()));
            let sent: Sent = caller.ask(&Typing { target, text: text.unwrap_or_default(), keys, force })?;
            if output.json { output.print(&sent, || "") } else { Ok(()) }
        }
        Verb::Lock { target, seconds, caller } => print(&caller.ask(&Lock { target, seconds })?, output),
        Verb::Unlock { target, caller } => print(&caller.ask(&Unlock { target })?, output),
    }
}

fn print(lease: &Lease, output: Output) -> Result<()> {
    let Lease { target, until, input_locked } = lease;
    output.print(lease, || match until.map(|until| age(Some(clock::now()), until + 500)) {
        Some(left) if *input_locked => format!("{target} is locked for {left}"),
        Some(left) => format!("{target} is yours for {left}, but people's typing could not be held off it"),
        None => format!("{target} is not locked"),
    })
}
