//! The sidecar: one process for each user, which watches every Zellij session.

mod anywhere;
mod core;
mod details;
mod discovery;
mod hooks;
mod launches;
mod log_file;
mod memory;
pub mod remote;
mod requests;
mod server;
mod session;
mod settings;
mod tasks;
mod user_files;
mod view;

use std::fs::{File, TryLockError};
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tokio::signal::unix::{SignalKind, signal};

use self::core::{Core, Handle};
pub use self::details::{context, details};
use crate::sources::{conversations, traces};
use crate::{install, paths};

/// How long the sidecar stays with no session and no client.
const LINGER: Duration = Duration::from_secs(5);

/// Returns at once if another sidecar runs.
pub fn run() -> Result<()> {
    // Fails only for a group leader: somebody runs it in a terminal on purpose.
    rustix::process::setsid().ok();
    paths::make_private(&paths::runtime_dir())?;
    // Held until after the listener is dropped, which removes the socket.
    let lock = File::create(paths::runtime_dir().join("sidecar.lock"))?;
    match lock.try_lock() {
        Err(TryLockError::WouldBlock) => return Ok(()),
        locked => locked.context("cannot lock the sidecar's folder")?,
    }
    log_file::start();
    log::info!("sidecar {} started as process {}", env!("CARGO_PKG_VERSION"), std::process::id());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(serve());
    runtime.shutdown_timeout(Duration::from_millis(200));
    match &outcome {
        Ok(why) => log::info!("sidecar ended: {why}"),
        Err(error) => log::error!("sidecar failed: {error:#}"),
    }
    outcome.map(drop)
}

async fn serve() -> Result<&'static str> {
    let listener = server::bind()?;
    let socket_inode = paths::socket().metadata()?.ino();
    if let Err(error) = install::assets::install() {
        log::warn!("{error:#}");
    }
    let (mut core, handle) = Core::new(memory::load());
    let mut user_files = user_files::UserFiles::default();
    user_files.reload(&handle);
    let teller = handle.clone();
    tokio::spawn(traces::run(handle.interest.clone(), move |facts| teller.tell(facts)));
    let teller = handle.clone();
    tokio::spawn(conversations::run(handle.interest.clone(), move |facts| teller.tell(facts)));
    tokio::spawn(user_files.follow(handle.clone()));
    tokio::spawn(launches::run(handle.clone()));
    let teller = handle.clone();
    tokio::spawn(crate::sources::tasks::run(move |seen| teller.post(|core| core.see_tasks(seen))));
    tokio::spawn(remote::run(handle.clone()));
    tokio::spawn(discovery::run(handle.clone()));
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let why = tokio::select! {
        () = core.run() => "asked to stop",
        () = server::accept(&listener, &handle) => "its socket failed",
        why = outstay(&handle, socket_inode) => why,
        _ = terminate.recv() => "terminated",
        _ = interrupt.recv() => "interrupted",
    };
    memory::save(&core.engine.memory());
    Ok(why)
}

/// Waits until the sidecar is of no more use.
async fn outstay(handle: &Handle, socket_inode: u64) -> &'static str {
    let mut needed = Instant::now();
    loop {
        tokio::time::sleep(Duration::from_secs(1)).await;
        if !paths::socket().metadata().is_ok_and(|socket| socket.ino() == socket_inode) {
            return "its socket was removed";
        }
        if handle.call(Core::is_needed).await {
            needed = Instant::now();
        } else if needed.elapsed() >= LINGER {
            return "nothing to watch";
        }
    }
}
