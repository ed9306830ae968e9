//! A repository's open pull requests, from `gh`. This runs only where the configuration allows it.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use tokio::process::Command;
use zentry_engine::text;
use zentry_wire::git::PullRequest;

const TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    number: u64,
    url: String,
    head_ref_name: String,
}

/// The user's own, by branch, in one call.
pub async fn list(checkout: &Path) -> Result<BTreeMap<String, PullRequest>> {
    let mut gh = Command::new("gh");
    gh.args(["pr", "list", "--author", "@me", "--limit", "100", "--json", "number,url,headRefName"]);
    // gh runs git, to read the remotes.
    gh.current_dir(checkout).env("GIT_OPTIONAL_LOCKS", "0").env("GIT_CONFIG_PARAMETERS", "'core.fsmonitor='");
    let output = gh.env("GH_PROMPT_DISABLED", "1").stdin(Stdio::null()).kill_on_drop(true).output();
    let output = tokio::time::timeout(TIMEOUT, output).await?.context("cannot run gh")?;
    ensure!(output.status.success(), "gh failed: {}", text::one_line(&String::from_utf8_lossy(&output.stderr), 200));
    let listed: Vec<Listed> = serde_json::from_slice(&output.stdout).context("gh printed no list")?;
    let by_branch = |it: Listed| (it.head_ref_name, PullRequest { number: it.number, url: Some(text::path(&it.url)) });
    Ok(listed.into_iter().map(by_branch).collect())
}
