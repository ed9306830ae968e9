//! `zentry rules record`

use std::fs::OpenOptions;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde_json::json;
use tokio::signal::unix::{SignalKind, signal};
use zentry_engine::LOOK_INTERVAL;
use zentry_engine::cast::{self, Recorder};
use zentry_wire::Millis;
use zentry_wire::request::{Explain, ReadScreen};
use zentry_wire::status::{Explanation, Screen};

use super::output::Output;
use crate::client::{self, Sidecar};

/// Recording stops before the file is too large for `replay`.
const MOST_BYTES: usize = cast::MAX_SIZE - (8 << 20);

#[derive(Debug, clap::Args)]
pub struct Args {
    target: String,
    /// The file to create [default: pane-ID.cast]
    file: Option<PathBuf>,
    /// Stop after this long, if Ctrl-C has not come
    #[arg(long, value_name = "N", default_value_t = 3600, value_parser = clap::value_parser!(u64).range(1..=80_000))]
    seconds: u64,
}

#[tokio::main(flavor = "current_thread")]
pub async fn run(Args { target, file, seconds }: Args, output: Output) -> Result<()> {
    let mut sidecar = Sidecar::connect()?;
    let Explanation { entry, .. } = sidecar.ask(&Explain { target, origin: client::origin() })?;
    let path = file.unwrap_or_else(|| format!("pane-{}.cast", entry.pane().unwrap_or_default()).into());
    let request = ReadScreen { target: entry.id.to_string(), origin: client::origin() };
    let mut screen: Screen = sidecar.ask(&request)?;
    let created = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&path);
    let mut file = created.with_context(|| format!("cannot create {}; name a new file", path.display()))?;
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    eprintln!("Recording {} to {}. Press Ctrl-C to stop.", entry.target, path.display());

    let (start, mut recorder, mut shown, mut bytes) = (Instant::now(), Recorder::default(), None, 0);
    let elapsed = || start.elapsed().as_millis() as Millis;
    while elapsed() < seconds * 1000 && bytes < MOST_BYTES {
        if shown.as_ref() != Some(&screen) {
            let frame = recorder.frame(elapsed(), shown.insert(screen));
            file.write_all(frame.as_bytes())?;
            bytes += frame.len();
        }
        tokio::select! {
            () = tokio::time::sleep(Duration::from_millis(LOOK_INTERVAL)) => {}
            _ = interrupt.recv() => break,
            _ = terminate.recv() => break,
        }
        let Ok(next) = sidecar.ask(&request).inspect_err(|error| eprintln!("Stopped: {error}")) else { break };
        screen = next;
    }
    file.write_all(recorder.end(elapsed()).as_bytes())?;
    let value = json!({"file": path.to_string_lossy(), "agent": entry.agent, "seconds": elapsed() as f64 / 1000.0});
    let agent = entry.agent.as_deref().unwrap_or("NAME");
    output.print(&value, || format!("Replay it with: zentry rules replay {} --agent {agent}", path.display()))
}
