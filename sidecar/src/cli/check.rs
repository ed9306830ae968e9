//! `zentry rules check`

use std::path::PathBuf;

use anyhow::{Result, bail};
use serde_json::json;
use zentry_platform::paths;

use super::Reported;
use super::output::{Output, table};
use crate::manifests;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Manifests, or folders of them [default: yours]
    paths: Vec<PathBuf>,
}

pub fn run(args: Args, output: Output) -> Result<()> {
    let expand = |path: PathBuf| if path.is_dir() { manifests::files_in(&path) } else { vec![path] };
    let files: Vec<PathBuf> = match args.paths.is_empty() {
        true => manifests::files_in(&paths::manifests_dir()),
        false => args.paths.into_iter().flat_map(expand).collect(),
    };
    let catalog = manifests::load(&files);
    let summaries = catalog.manifests().map(|manifest| {
        let rules = manifest.rules.iter().map(|rule| json!({"id": rule.id, "state": rule.verdict.name(), "priority": rule.priority}));
        json!({"agent": manifest.agent, "names": manifest.identity.names().collect::<Vec<_>>(), "rules": rules.collect::<Vec<_>>()})
    });
    output.print(
        &json!({"agents": summaries.collect::<Vec<_>>(), "files": files.len(), "faults": catalog.faults}),
        || {
            let rows = catalog.manifests().map(|manifest| {
                [
                    manifest.agent.clone(),
                    manifest.rules.len().to_string(),
                    manifest.identity.names().collect::<Vec<_>>().join(", "),
                ]
            });
            let rows: Vec<[String; 3]> =
                [["AGENT", "RULES", "NAMES"].map(String::from)].into_iter().chain(rows).collect();
            let faults: String = catalog.faults.iter().map(|fault| format!("\nskipped {fault}")).collect();
            format!(
                "{}\n\n{} of your {} files are sound.{faults}",
                table(&rows),
                files.len() - catalog.faults.len(),
                files.len()
            )
        },
    )?;
    if !catalog.faults.is_empty() {
        bail!(Reported);
    }
    Ok(())
}
