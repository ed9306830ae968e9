//! `zentry rules replay`

use std::path::PathBuf;

use anyhow::Result;
use zentry_engine::cast::{self, Cast};
use zentry_engine::manifest::Catalog;
use zentry_engine::replay::{Change, Moment, replay};
use zentry_engine::user_file::Fault;
use zentry_platform::files;
use zentry_wire::{Code, Error, Millis, State, UNKNOWN};

use super::output::Output;
use crate::manifests;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// An asciicast v2 recording
    file: PathBuf,
    /// The agent whose rules read it
    #[arg(long, value_name = "NAME")]
    agent: String,
    /// Use the manifests in this folder in place of the built-in ones and yours
    #[arg(long, value_name = "DIR", env = "ZENTRY_MANIFESTS")]
    manifests: Option<PathBuf>,
    /// Print the screen at this time, and the rule that wins on it
    #[arg(long, value_name = "SECONDS")]
    screen_at: Option<f64>,
}

pub fn run(args: Args, output: Output) -> Result<()> {
    let catalog = manifests::warn_of_faults(match &args.manifests {
        Some(folder) => manifests::load_with(&manifests::files_in(folder), Catalog::only),
        None => manifests::catalog(),
    });
    let manifest = catalog.get(&args.agent)?.clone();
    let cast = files::read_limited(&args.file, cast::MAX_SIZE)
        .map_err(|error| Fault::new(format!("cannot be read: {error}")))
        .and_then(|bytes| Cast::parse(&bytes))
        .map_err(|fault| Error::new(Code::BadRecording, fault.in_file(args.file.display())))?;
    let until = args.screen_at.map(|seconds| (seconds * 1000.0) as Millis);
    let replay = replay(&cast, manifest, until);
    match until {
        Some(_) => print_screen(&replay.moment(), output),
        None => replay.changes.iter().try_for_each(|change| print_change(change, output)),
    }
}

fn print_change(change: &Change, output: Output) -> Result<()> {
    output.print(change, || {
        let (state, rule) = (change.state.map_or(UNKNOWN, State::name), change.rule.as_deref().unwrap_or(UNKNOWN));
        let detail = change.detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default();
        format!("{:7.2}  {state:8} {rule}{detail}", change.at as f64 / 1000.0)
    })
}

fn print_screen(moment: &Moment<'_>, output: Output) -> Result<()> {
    output.print(moment, || {
        let facts = [
            ("title", Some(moment.title)),
            ("topic", moment.topic.as_deref()),
            ("state", moment.state.map(State::name)),
            ("rule", moment.rule),
            ("detail", moment.detail),
        ];
        let facts = facts.map(|(label, value)| format!("{label:7}{}", value.unwrap_or(UNKNOWN)));
        format!("{}\n\n{}", moment.text, facts.join("\n"))
    })
}
