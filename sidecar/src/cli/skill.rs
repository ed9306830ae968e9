//! `zentry skill`

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use zentry_engine::manifest::Manifest;
use zentry_platform::{files, paths};
use zentry_wire::{Code, Error};

use super::output::Output;
use crate::manifests;

const SKILL: &str = include_str!("task/SKILL.md");
const NAME: &str = "zentry-tasks";

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Put the skill where an agent looks for skills
    Install { agent: String },
}

pub fn run(args: Args, output: Output) -> Result<()> {
    let Some(Action::Install { agent }) = args.action else {
        return output.print(&json!({"skill": SKILL}), || SKILL.trim_end());
    };
    let catalog = manifests::catalog();
    let manifest = catalog.get(&agent)?;
    let path = path(manifest).ok_or_else(|| {
        let remedy = "save the output of `zentry skill` where it reads instructions";
        Error::new(Code::NoIntegration, format!("no folder of skills is known for {}; {remedy}", manifest.agent))
    })?;
    let changed = files::write_if_changed(&path, SKILL.as_bytes())?;
    output.print(&json!({"agent": manifest.agent, "path": path, "changed": changed}), || match changed {
        true => format!("Wrote {}. Restart {} to load it.", paths::short(&path), manifest.agent),
        false => format!("{} is up to date.", paths::short(&path)),
    })
}

pub(super) fn path(manifest: &Manifest) -> Option<PathBuf> {
    Some(skills_folder(manifest)?.join(NAME).join("SKILL.md"))
}

fn skills_folder(manifest: &Manifest) -> Option<PathBuf> {
    let folder = manifest.tasks.as_ref()?.skills.as_deref()?;
    if let Some(within) = folder.strip_prefix("~/.config/") {
        return Some(paths::xdg("XDG_CONFIG_HOME", ".config").join(within));
    }
    match paths::expand_home(folder, &paths::home()) {
        folder if folder.is_absolute() => Some(folder),
        folder => Some(zentry_stores::home(manifest, |variable| std::env::var_os(variable))?.join(folder)),
    }
}
