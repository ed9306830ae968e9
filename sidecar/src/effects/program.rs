//! Runs a helper program, and never leaves it behind.

use std::io::ErrorKind;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use zentry_platform::paths;

pub async fn run(argv: &[String], input: &[u8], limit: Duration) -> Result<()> {
    run_with(argv, &[], input, limit).await
}

pub async fn run_with(argv: &[String], variables: &[(String, String)], input: &[u8], limit: Duration) -> Result<()> {
    let (program, args) = argv.split_first().context("no program is named")?;
    let mut command = Command::new(paths::expand_home(program, &paths::home()));
    command
        .args(args)
        .envs(variables.iter().cloned())
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0)
        .kill_on_drop(true);
    let mut child = match command.spawn() {
        Err(error) if error.kind() == ErrorKind::NotFound => bail!("not installed"),
        spawned => spawned?,
    };
    let group = child.id().and_then(|pid| Pid::from_raw(pid.try_into().ok()?));
    let finish = async {
        if let Some(mut stdin) = child.stdin.take() {
            // A program that does not want its input is no failure.
            stdin.write_all(input).await.ok();
        }
        child.wait().await
    };
    let Ok(status) = tokio::time::timeout(limit, finish).await else {
        group.map(|group| kill_process_group(group, Signal::KILL)).transpose()?;
        child.wait().await?;
        bail!("stopped after {} s", limit.as_secs());
    };
    let status = status?;
    ensure!(status.success(), "{status}");
    Ok(())
}
