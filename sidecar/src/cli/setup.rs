//! `zentry setup`

use anyhow::Result;
use serde_json::json;

use super::output::Output;
use super::start;
use crate::config::Config;
use crate::install::layout::HEADER;
use crate::install::setup::{self, Change};
use crate::paths;
use crate::zellij::program::Zellij;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Show the changes without making them
    #[arg(long)]
    dry_run: bool,
    /// Take them back
    #[arg(long)]
    undo: bool,
}

pub fn run(Args { dry_run, undo }: Args, output: Output) -> Result<()> {
    let changes = if undo { setup::plan_undo()? } else { setup::plan(&Zellij::find()?, Config::load()?.sidebar)? };
    let mut backups = Vec::new();
    if !dry_run {
        if !undo {
            start::prepare()?;
        }
        for change in &changes {
            backups.extend(change.apply()?);
        }
    }
    let listed: Vec<_> =
        changes.iter().map(|change| json!({"path": change.path.to_string_lossy(), "diff": diff(change)})).collect();
    let backup = backups.first().map(|path| path.to_string_lossy());
    output.print(&json!({"changes": listed, "applied": !dry_run, "backup": backup}), || {
        let outcome = match (changes.is_empty(), dry_run, undo) {
            (true, _, true) => "There is nothing to undo.",
            (true, _, false) => "Already set up.",
            (false, true, _) => "Nothing was changed.",
            (false, false, true) => "Plain `zellij` starts without the sidebar again.",
            (false, false, false) => {
                "New `zellij` sessions now have the sidebar. `zentry setup --undo` takes this back."
            }
        };
        let backups: String =
            backups.iter().map(|path| format!("The old file is kept as {}.\n", paths::short(path))).collect();
        format!("{}{backups}{outcome}", changes.iter().map(summary).collect::<String>())
    })
}

fn diff(Change { path, old, new }: &Change) -> String {
    crate::integration::diff::unified(path, old.as_deref(), new.as_deref())
}

/// The generated layout is long, and nothing of the user's.
fn summary(change: &Change) -> String {
    let is_layout = [&change.old, &change.new].into_iter().flatten().any(|text| text.starts_with(HEADER));
    match &change.new {
        Some(_) if is_layout => {
            format!("write {}: your default layout, with the sidebar\n", paths::short(&change.path))
        }
        None if is_layout => format!("remove {}\n", paths::short(&change.path)),
        _ => diff(change),
    }
}
