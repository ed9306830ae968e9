//! `zentry rules check`

use std::path::PathBuf;

use anyhow::{Result, bail};
use serde_json::json;

use super::ExitStatus;
use super::output::{Output, titled_table};
use crate::manifests;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Manifests, or folders of them [default: yours]
    paths: Vec<PathBuf>,
}

pub fn run(args: Args, output: Output) -> Result<()> {
    let expand = |path: PathBuf| if path.is_dir() { manifests::files_in(&path) } else { vec![path] };
    let files: Vec<PathBuf> = match args.paths.is_empty() {
        true => manifests::user_files(),
        false => args.paths.into_iter().flat_map(expand).collect(),
    };
    let catalog = manifests::load(&files);
    let summaries = catalog.manifests().map(|manifest| {
        let rules = manifest.rules.iter().map(|rule| json!({"id": rule.id, "state": rule.verdict.name(), "priority": rule.priority}));
        json!({"agent": manifest.agent, "names": manifest.identity.names().collect::<Vec<_>>(), "rules": rules.collect::<Vec<_>>()})
    });
    let report = json!({"agents": summaries.collect::<Vec<_>>(), "files": files.len(), "faults": catalog.faults});
    output.print(&report, || {
        let rows = catalog.manifests().map(|it| {
            [it.agent.clone(), it.rules.len().to_string(), it.identity.names().collect::<Vec<_>>().join(", ")]
        });
        let (table, sound) = (titled_table(["AGENT", "RULES", "NAMES"], rows), files.len() - catalog.faults.len());
        let faults: String = catalog.faults.iter().map(|fault| format!("\nskipped {fault}")).collect();
        format!("{table}\n\n{sound} of your {} files are sound.{faults}", files.len())
    })?;
    if !catalog.faults.is_empty() {
        bail!(ExitStatus(1));
    }
    Ok(())
}
