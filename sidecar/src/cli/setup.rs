//! `zentry setup`

mod cleanup;

use anyhow::{Result, bail};
use serde_json::json;
use zentry_platform::paths;
use zentry_zellij::config as zellij_config;
use zentry_zellij::layout::HEADER;
use zentry_zellij::program::Zellij;
use zentry_zellij::setup::{self, Change, Plan, Route};

use super::output::Output;
use super::start;
use crate::config::Config;
use crate::integration::Mode;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Show the changes without making them
    #[arg(long)]
    dry_run: bool,
    /// Take them back
    #[arg(long)]
    undo: bool,
    /// With --undo: also remove Zentry's hooks, skills, tasks, logs and all else that it wrote
    #[arg(long, requires = "undo")]
    all: bool,
}

pub fn run(Args { dry_run, undo, all }: Args, output: Output) -> Result<()> {
    if all {
        return remove_all(dry_run, output);
    }
    let mut backups = Vec::new();
    let Plan { changes, route } = if undo {
        let changes = setup::plan_undo()?;
        for change in changes.iter().filter(|_| !dry_run) {
            backups.extend(change.apply()?);
        }
        Plan { changes, route: Route::ByDefault }
    } else {
        let zellij = Zellij::find()?;
        let plan = setup::plan(&zellij, Config::load()?.sidebar.dock())?;
        if !dry_run {
            start::prepare()?;
            backups = plan.apply(&zellij)?;
        }
        plan
    };
    if let Route::ByHand(line) = &route {
        let file = paths::short(&zellij_config::file());
        if dry_run {
            bail!("{file} is read-only; without --dry-run, this writes the layout and gives you a line to add");
        }
        bail!(
            "{file} is read-only. The layout is ready; add this line above any other `default_layout` yourself: {line}"
        );
    }
    let backup = backups.first().map(|path| path.to_string_lossy());
    output.print(&json!({"changes": listed(&changes), "applied": !dry_run, "backup": backup}), || {
        let outcome = match (changes.is_empty(), dry_run, undo) {
            (true, _, true) => "There is nothing to undo.",
            (_, false, false) if route == Route::FromWelcome => {
                "Your welcome screen stays. Choose the layout `zentry` there for a session with the sidebar."
            }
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

fn remove_all(dry_run: bool, output: Output) -> Result<()> {
    let changes = setup::plan_undo()?;
    if !dry_run {
        cleanup::ensure_nothing_runs()?;
        changes.iter().try_for_each(|change| change.apply().map(drop))?;
    }
    let cleanup::Cleanup { removed, kept } = cleanup::run(if dry_run { Mode::DryRun } else { Mode::Apply })?;
    output.print(&json!({"changes": listed(&changes), "applied": !dry_run, "removed": removed, "kept": kept}), || {
        let lines = |verb: &str, items: &[String]| items.iter().map(|item| format!("{verb} {item}\n")).collect();
        let parts: [String; 3] =
            [changes.iter().map(summary).collect(), lines("remove", &removed), lines("keep", &kept)];
        let outcome = if dry_run { "Nothing was changed." } else { "You can now remove the program itself." };
        format!("{}{outcome}", parts.concat())
    })
}

fn listed(changes: &[Change]) -> Vec<serde_json::Value> {
    changes.iter().map(|change| json!({"path": change.path.to_string_lossy(), "diff": diff(change)})).collect()
}

fn diff(Change { path, old, new }: &Change) -> String {
    crate::integration::diff::unified(path, old.as_deref(), new.as_deref())
}

/// Leaves out the generated layout, which is long and holds nothing of the user's.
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
